use lamplight_rules::runs::document::{Run, Task};
use lamplight_shared::Stamp;
use lamplight_shared::runs::{Action, RunState, TaskStatus};
use proptest::prelude::*;
use serde_json::json;

use super::Blackboard;
use crate::support::seeded;

const TASKS: [&str; 4] = ["a", "b", "c", "d"];

/// The table of conditions, written out again from the manual.
fn is_safe(action: Action, task: &Task, run: &Run, now: Stamp) -> bool {
    let is_abandoned = task.status == TaskStatus::InProgress && {
        let expires = task.lease_expires.unwrap();
        now > expires && task.heartbeat_at.is_none_or(|beat| beat <= expires || now - beat > 90)
    };
    let is_needed = run
        .tasks
        .iter()
        .any(|other| !other.status.is_finished() && other.needs().any(|need| need == task.id));
    match action {
        Action::Release => is_abandoned,
        Action::Accept => {
            is_abandoned
                && task.output.is_some()
                && task.progress.is_some_and(|progress| progress.done == progress.total)
        }
        Action::Retry => task.status == TaskStatus::Failed && task.attempts().unwrap() < 3,
        Action::Cancel => {
            !task.status.is_finished()
                && !is_needed
                && (is_abandoned || task.status != TaskStatus::InProgress)
        }
        Action::Escalate => true,
    }
}

fn check_actions(board: &Blackboard) -> Result<(), TestCaseError> {
    let (run, shown) = (board.run(), board.show());
    prop_assert_eq!(shown.run.state < RunState::Running, shown.tasks.iter().any(|task| task.stuck));
    for (task, row) in run.tasks.iter().zip(&shown.tasks) {
        let offers: Vec<_> = shown.recovery.iter().filter(|offer| offer.task == task.id).collect();
        prop_assert_eq!(row.stuck, !offers.is_empty());
        for action in Action::ALL {
            let mut trial = board.clone();
            let outcome = trial.try_change(json!({ "op": "recover", "action": action, "task": task.id, "fence": task.fence() }));
            prop_assert_eq!(
                outcome.is_ok(),
                is_safe(action, task, &run, board.now),
                "{:?} {:?}",
                action,
                outcome
            );
            prop_assert!(outcome.is_ok() || offers.iter().all(|offer| offer.action != action));
            prop_assert!(outcome.is_ok() || (trial.text == board.text && trial.log == board.log));
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn under_any_operations_fences_only_rise_and_offers_are_true(
        steps in prop::collection::vec((0..16_usize, 0..4_usize, prop::sample::select(&[0, 0, 0, 0, 0, 1, -1][..]), 0..3_u64), 1..40),
    ) {
        let tasks = json!([{ "id": "a", "total": 2 }, { "id": "b", "total": 2 }, { "id": "c", "needs": ["a"], "total": 2 }, { "id": "d", "needs": ["b", "c"], "total": 2 }]);
        let mut board = Blackboard::planned(json!({ "tasks": tasks }));
        for (kind, task, fence_error, done) in steps {
            let before = board.run();
            let fence = before.tasks[task].fence().saturating_add_signed(fence_error);
            let holds_it = before.tasks[task].status == TaskStatus::InProgress && fence == before.tasks[task].fence();
            let task = TASKS[task];
            let change = match kind {
                0..=3 => json!({ "op": "claim", "task": task, "owner": "w@h", "lease": "1m" }),
                4 => json!({ "op": "heartbeat", "task": task, "fence": fence }),
                5 | 6 => json!({ "op": "progress", "task": task, "fence": fence, "done": done, "uri": "u" }),
                7 => json!({ "op": "done", "task": task, "fence": fence }),
                8 => json!({ "op": "fail", "task": task, "fence": fence }),
                9..=13 => json!({ "op": "recover", "action": Action::ALL[kind - 9], "task": task }),
                _ => {
                    board.wait([30, 70, 1_300][done as usize]);
                    json!({ "op": "claim", "owner": "w@h", "lease": "1m" })
                }
            };
            _ = board.try_change(change);
            let after = board.run();
            prop_assert!(before.tasks.iter().zip(&after.tasks).all(|(old, new)| old.fence() <= new.fence()));
            prop_assert!(!(4..=8).contains(&kind) || (after.version > before.version) == holds_it);
            check_actions(&board)?;
        }
        // The log alone leads to the statuses and fences that the document has.
        let statuses = |board: &Blackboard, at| board.show_at(at).tasks.iter().map(|task| (task.status, task.fence)).collect::<Vec<_>>();
        let (expected, then) = (statuses(&board, None), board.now);
        board.wait(1);
        board.act("escalate", "a").unwrap();
        prop_assert_eq!(statuses(&board, Some(then)), expected);
    }
}
