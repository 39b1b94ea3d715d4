//! The outward ping, whose absence tells someone else that this server has died.

use std::time::Duration;

use lamplight_api::Server;
use lamplight_shared::records::Records;

use super::courier::Courier;

const FAILURES_THAT_COUNT: u32 = 3;

pub(super) fn keep(server: &Server, courier: &Courier, url: &str, pause: Duration) {
    let mut failures = 0;
    loop {
        if server.with_board(|_, records| !records.faults.contains_key(Records::FOLDER))
            == Some(true)
        {
            let failure = courier.ping(url).err();
            failures = if failure.is_some() { failures + 1 } else { 0 };
            let cause = failure.filter(|_| failures >= FAILURES_THAT_COUNT);
            server.set_fault(
                "heartbeat",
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
