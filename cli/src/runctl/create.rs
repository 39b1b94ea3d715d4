//! `runctl create`.

use std::path::PathBuf;

use anyhow::anyhow;
use clap::Args;
use lamplight_rules::limits;
use lamplight_rules::runs::plan::{Plan, PlannedTask};
use lamplight_rules::time::cadence::Period;
use lamplight_service::operations::{CreateRun, Operation};

use crate::backend::Backend;
use crate::options;
use crate::output::Outcome;

/// Begin a run
#[derive(Args)]
#[command(after_help = "\
Examples:
  runctl create run_0412 --task crawl --task embed:crawl --task publish:crawl,embed
  runctl create run_0412 --plan plan.json     (see `lamplight schema plan`)")]
pub struct Create {
    #[arg(value_parser = options::id)]
    run: String,
    /// A task, and the tasks that must be done before it; may be repeated
    #[arg(
        long,
        value_name = "ID[:NEED,NEED]",
        required_unless_present = "plan",
        conflicts_with = "plan"
    )]
    task: Vec<String>,
    /// A JSON file of tasks with their needs, p95s and totals, or - for standard input
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// How long it may go without progress [default: 20m, or the longest p95 among running tasks]
    #[arg(long, value_name = "TIME")]
    stall_after: Option<Period>,
    /// How many times a task may be claimed and still be retried [default: 3]
    #[arg(long, value_name = "N")]
    max_attempts: Option<u32>,
}

impl Create {
    pub fn run(self, backend: &Backend) -> anyhow::Result<Outcome> {
        let mut plan = match &self.plan {
            Some(path) => Plan::read(&options::read_input(path, limits::RUN)?)
                .map_err(|cause| anyhow!("{}: {cause}", path.display()))?,
            None => Plan {
                tasks: self.task.iter().map(|text| planned(text)).collect(),
                ..Plan::default()
            },
        };
        let stall_after =
            self.stall_after.map(|period| u32::try_from(period.seconds()).unwrap_or(u32::MAX));
        plan.stall_after_seconds = stall_after.or(plan.stall_after_seconds);
        plan.max_attempts = self.max_attempts.or(plan.max_attempts);
        backend.execute(CreateRun::on(&self.run, plan))?;
        Ok(Outcome::Fine)
    }
}

fn planned(text: &str) -> PlannedTask {
    let (id, needs) = text.split_once(':').unwrap_or((text, ""));
    let needs = needs.split(',').map(str::trim).filter(|need| !need.is_empty());
    PlannedTask { id: id.trim().to_owned(), needs: needs.collect(), ..PlannedTask::default() }
}
