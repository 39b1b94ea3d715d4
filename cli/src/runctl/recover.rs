//! The five recovery actions. Their conditions are checked where the document is written.

use clap::Args;
use lamplight_rules::runs::change::Change;
use lamplight_service::operations::{ChangeRun, Operation};
use lamplight_shared::runs::{Action, TaskStatus};

use crate::backend::Backend;
use crate::options;
use crate::output::{self, Outcome, PLAIN, Screen};

#[derive(Args)]
pub struct Recover {
    #[arg(value_parser = options::id)]
    run: String,
    task: String,
    /// Refuse if the task has changed hands since it had this fence
    #[arg(long, value_name = "N")]
    fence: Option<u64>,
    /// Why, for the record
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = options::words)]
    reason: Option<String>,
    /// Who is acting [default: USER@HOST]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
}

impl Recover {
    pub fn run(self, action: Action, backend: &Backend) -> anyhow::Result<Outcome> {
        let Self { run, task, fence, reason, by } = self;
        let change = Change::Recover {
            action,
            task: task.clone(),
            fence,
            by: Some(by.unwrap_or_else(super::whoami)),
            reason,
        };
        let outcome = backend.execute(ChangeRun::on(&run, change))?;
        outcome.notice.inspect(|notice| output::notice(notice));
        let status = match outcome.status {
            _ if action == Action::Escalate => "escalated",
            TaskStatus::Pending => "pending, waiting for a worker",
            status => status.word(),
        };
        let mut screen = Screen::new();
        screen.line(PLAIN, &format!("{task} is {status}; its fence is {}", outcome.fence));
        screen.show().map(|()| Outcome::Fine)
    }
}
