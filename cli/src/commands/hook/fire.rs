//! One event from a runtime. The agent waits for this process, reads its output as context and
//! takes exit code 2 as a veto, so whatever goes wrong, it ends soon, quietly and with 0.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::panic;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use lamplight_rules::jobs::hooks::Runtime;
use lamplight_rules::jobs::hooks::payload::Payload;
use lamplight_rules::time::cadence::Period;
use lamplight_shared::Size;

use super::Destination;
use super::deadline::within;
use super::follow::Firing;
use super::log::keep;
use crate::options::{self, Folders};
use crate::{delivery, output};

/// Claude Code gives all of a conversation's closing hooks a second and a half.
const USUAL_WAIT: Duration = Duration::from_millis(800);
/// For the witness to be started, once the hook's own time is up.
const HAND_OVER: Duration = Duration::from_millis(200);
/// An event carries a tool's whole output.
const EVENT_LIMIT: Size = Size(64 << 20);
const CURSOR_PROMPT: &str = "beforeSubmitPrompt";

pub fn run(runtime: Runtime, destination: Destination, folders: &Folders) {
    panic::set_hook(Box::new(|_| {}));
    let at = delivery::now();
    let deadline = Instant::now() + destination.wait().map_or(USUAL_WAIT, Period::std);
    let payload =
        within(deadline, "the event did not end in time; close standard input after it", || {
            Payload::read(&options::read_input(Path::new("-"), EVENT_LIMIT)?)
                .map_err(|cause| anyhow!(cause))
        });
    if payload.as_ref().map_or(runtime == Runtime::Cursor, |read| read.name() == CURSOR_PROMPT) {
        let_cursor_continue();
    } else if payload.as_ref().is_ok_and(Payload::awaits_a_decision) {
        let _ = output::plain("{}\n");
    }
    let reported = payload.and_then(|payload| {
        let folders = folders.clone();
        report(Firing { installed: runtime, payload, at, destination, folders }, deadline)
    });
    if let Err(error) = reported {
        keep(folders.clone(), runtime.word(), &error);
    }
}

fn report(firing: Firing, deadline: Instant) -> anyhow::Result<()> {
    let late = "the event took too long to record and was given up; check the disk of the state folder, or allow longer with --wait";
    let Some(errand) = within(deadline, late, move || firing.record())? else { return Ok(()) };
    let (courier, file) = (errand.courier.clone(), errand.file.clone());
    let late = "the report took too long and was left to the witness; check the server, or what holds the desk's lock, or allow longer with --wait";
    within(deadline, late, move || courier.send(&file)).inspect_err(|_| {
        let _ = within(Instant::now() + HAND_OVER, "", move || errand.leave_to_witness());
    })
}

/// If the command line that could not be parsed was a runtime's call, logs the error and says so.
pub fn absorb_usage_error(error: &clap::Error) -> bool {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    let Some(hook) = words.iter().position(|word| word == "hook") else { return false };
    let is_a_value = |at: usize| at > 0 && ["--dir", "--state-dir"].contains(&&*words[at - 1]);
    let is_first = (0..hook).all(|at| words[at].starts_with('-') || is_a_value(at));
    let is_for_people = |word: &str| ["install", "uninstall", "log"].contains(&word);
    let named =
        words[hook..].iter().find(|word| is_for_people(word) || Runtime::from_word(word).is_some());
    // An empty shell variable leaves `--dir hook claude`, but a folder can be called `hook` too.
    let is_the_command = is_first && (named.is_some() || !is_a_value(hook));
    let is_a_person = io::stdin().is_terminal() || named.is_some_and(|word| is_for_people(word));
    if !error.use_stderr() || !is_the_command || is_a_person {
        return false;
    }
    panic::set_hook(Box::new(|_| {}));
    // A runtime whose event is left unread gets a broken pipe.
    let _ = within(Instant::now() + USUAL_WAIT, "", || {
        Ok(io::copy(&mut io::stdin(), &mut io::sink())?)
    });
    if named.is_some_and(|word| word == Runtime::Cursor.word()) {
        let_cursor_continue();
    }
    let folder = |option: &str, variable: &str| {
        let apart = arguments.windows(2).find(|pair| pair[0] == option).map(|pair| pair[1].clone());
        let joined = words.iter().find_map(|word| word.strip_prefix(option)?.strip_prefix('='));
        let values = [apart, joined.map(OsString::from), std::env::var_os(variable)];
        values.into_iter().flatten().find(|value| !value.is_empty()).map(PathBuf::from)
    };
    let folders = Folders {
        dir: folder("--dir", "LAMPLIGHT_DIR").unwrap_or_else(|| "office".into()),
        state_dir: folder("--state-dir", "LAMPLIGHT_STATE_DIR"),
    };
    let text = error.to_string();
    let cause = text.lines().next().and_then(|line| line.strip_prefix("error: "));
    let cause = cause.unwrap_or("no runtime is named");
    let error = anyhow!("{cause}; run `lamplight hook install` again");
    keep(folders, named.map_or("hook", |word| word), &error);
    true
}

fn let_cursor_continue() {
    let _ = output::plain("{\"continue\":true}\n");
}
