//! Healthchecks' pings, as reports.

use lamplight_shared::State;
use lamplight_shared::wording::cut;

use crate::desks::report::{JobEvent, Report};
use crate::reading::decode;

/// `signal` is what follows the token in the path. `None` if it is not one of the protocol's.
pub fn report(signal: &str, body: &[u8]) -> Option<Report> {
    // A body is usually a log, whose last line says the most.
    let words = decode(body)
        .text
        .lines()
        .map(str::trim)
        .rfind(|line| !line.is_empty())
        .map(|line| cut(line, 200));
    let failure = |cause: String| Report {
        block: Some(words.as_ref().map_or(cause.clone(), |words| format!("{cause}: {words}"))),
        ..Report::default()
    };
    Some(match signal {
        "start" => Report { event: Some(JobEvent::Started), doing: words, ..Report::default() },
        "log" => Report { event: Some(JobEvent::Logged), doing: words, ..Report::default() },
        "fail" => failure("the job failed".to_owned()),
        code => match if code.is_empty() { 0 } else { code.parse::<u8>().ok()? } {
            0 => Report { state: Some(State::Idle), doing: words, ..Report::default() },
            code => failure(format!("exit status {code}")),
        },
    })
}
