//! The outward ping, whose absence tells someone else that this server has died.

use std::time::Duration;

use lamplight_api::Server;
use lamplight_rules::records::Records;

use super::courier::Courier;

pub(super) const SUBJECT: &str = "heartbeat";
const FAILURES_THAT_COUNT: u32 = 3;

/// A `fault` that was told before a restart stands until a ping gets through.
pub(super) fn keep(
    server: &Server,
    courier: &Courier,
    url: &str,
    pause: Duration,
    fault: Option<String>,
) {
    let mut failures = if fault.is_some() { FAILURES_THAT_COUNT } else { 0 };
    server.set_fault(SUBJECT, fault);
    loop {
        if server.with_board(|_, records| !records.faults.contains_key(Records::FOLDER))
            == Some(true)
        {
            let failure = courier.ping(url).err();
            failures = if failure.is_some() { failures + 1 } else { 0 };
            let cause = failure.filter(|_| failures >= FAILURES_THAT_COUNT);
            server.set_fault(
                SUBJECT,
                cause.map(|failure| {
                    format!(
                        "The outward heartbeat is failing ({}); check --heartbeat-url.",
                        failure.cause
                    )
                }),
            );
        }
        std::thread::sleep(pause);
    }
}
