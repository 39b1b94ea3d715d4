//! Giving up on work that takes too long.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use anyhow::anyhow;

/// Work that is late is left to end with the process, which no atomic write minds.
pub fn within<T: Send + 'static>(
    deadline: Instant,
    if_late: &'static str,
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let result = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            Err(anyhow!("Lamplight has a bug ({message}); please report it"))
        });
        let _ = sender.send(result);
    })?;
    let left = deadline.saturating_duration_since(Instant::now());
    receiver.recv_timeout(left).map_err(|_| anyhow!(if_late))?
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let deadline = Instant::now() + Duration::from_secs(600);
        let error = within::<()>(deadline, "late", || panic!("out of {}", "cheese")).unwrap_err();
        assert!(error.to_string().contains("out of cheese"), "{error}");
    }
}
