//! Plans, runs, their logs and the changes that come over HTTP.

use lamplight_rules::desks::status;
use lamplight_rules::runs::change::Change;
use lamplight_rules::runs::log::{self, Entry};
use lamplight_rules::runs::needs::Needs;
use lamplight_rules::runs::plan::{Plan, PlannedTask};
use lamplight_rules::runs::{read, write};
use lamplight_shared::runs::TaskStatus;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use super::{assert_has_remedy, damage, damaged, savings, setting, words};
use crate::support::{noon, seeded};

prop_compose! {
    /// Each task after the first needs an earlier one.
    fn plan()(tasks in prop::collection::btree_map(words(), any::<(Index, Option<u32>)>(), 1..6)) -> Plan {
        let ids: Vec<_> = tasks.keys().cloned().collect();
        let task = |(place, (id, (need, total))): (usize, (String, (Index, _)))| {
            let needs = Needs::from_iter((place > 0).then(|| need.get(&ids[..place])));
            PlannedTask { id, needs, total, ..PlannedTask::default() }
        };
        Plan { tasks: tasks.into_iter().enumerate().map(task).collect(), ..Plan::default() }
    }
}

fn document(plan: &Plan) -> String {
    write::new_document(&plan.start("r", noon()).unwrap())
}

proptest! {
    #![proptest_config(seeded(3000))]

    /// A status file is read as a tree, and a run is not.
    #[test]
    fn a_run_has_the_same_grammar_as_a_status_file(
        start in prop::sample::select(&["", "{", "{a:", "{a:[", "{\"a\":{b:1"][..]),
        middle in prop::collection::vec(prop::sample::select(&[
            "{", "}", "[", "]", "{}", "[]", ",", ",", ":", "k:", "null:", "'k':", "1", "1 ", "-", "NaN", "0xF ", "true ",
            "\"é\"", "\"", "\"\\x41\"", "\n", "\r\n", "/**/", "//\n", "/*", "“",
        ][..]), 0..6),
        end in prop::sample::select(&["", "}", "]}", "}}\n"][..]),
    ) {
        let text = [start, &middle.concat(), end].concat();
        let cause = read::read(text.as_bytes(), Some("r"), setting()).unwrap_err();
        match status::read(text.as_bytes(), setting()) {
            Ok(_) => prop_assert!(cause.contains("no list of `tasks`"), "{}", cause),
            Err(expected) => prop_assert_eq!(cause, expected),
        }
    }
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn a_plan_and_its_run_read_back_however_they_were_saved(plan in plan()) {
        for bytes in savings(&format!("{:#}", json!(plan))) {
            prop_assert_eq!(&Plan::read(&bytes).unwrap(), &plan);
        }
        let run = plan.start("r", noon()).unwrap();
        for bytes in savings(&document(&plan)) {
            prop_assert_eq!(&read::read(&bytes, None, setting()).unwrap(), &run);
        }
    }

    #[test]
    fn a_plan_with_a_cycle_or_with_damage_gets_a_remedy(mut plan in plan(), task: Index, damage in damage()) {
        let begun = Plan::read(&damaged(&json!(plan).to_string(), &damage))
            .and_then(|plan| plan.start("r", noon()).map_err(|refusal| refusal.0));
        begun.err().inspect(|cause| assert_has_remedy(cause));
        // Every task leads back to the first.
        plan.tasks[0].needs = Needs::from_iter([&task.get(&plan.tasks).id]);
        prop_assert!(plan.start("r", noon()).unwrap_err().0.contains("dependency cycle"));
    }

    #[test]
    fn a_damaged_run_is_never_finished_and_a_claim_on_it_holds_or_is_refused(plan in plan(), damage in damage(), owner in words(), end: Index) {
        let text = document(&plan);
        let cut_short = &text.as_bytes()[..end.index(text.len() - 1)];
        assert_has_remedy(&read::read(cut_short, None, setting()).unwrap_err());

        let claim = Change::Claim { task: None, owner: owner.clone(), lease: None };
        prop_assert_eq!(&serde_json::from_value::<Change>(json!(claim)).unwrap(), &claim);
        let bytes = damaged(&text, &damage);
        let written = write::apply(&claim, &bytes, "r", setting(), noon());
        match read::read(&bytes, Some("r"), setting()) {
            Ok(run) => prop_assert!(!run.is_finished()),
            Err(cause) => {
                assert_has_remedy(&cause);
                prop_assert!(written.is_err());
            }
        }
        if let Ok(write::Written { text: Some(text), outcome, .. }) = written {
            let run = read::read(text.as_bytes(), Some("r"), setting()).unwrap();
            let task = run.tasks.iter().find(|task| Some(&task.id) == outcome.task.as_ref()).unwrap();
            prop_assert_eq!((task.status, &task.owner, task.fence()), (TaskStatus::InProgress, &Some(owner), outcome.fence));
        }
    }

    #[test]
    fn a_log_holds_what_was_committed_wherever_its_writers_were_killed(
        writes in prop::collection::vec((prop::option::of(words()), prop::option::weighted(0.4, any::<Index>())), 1..12),
    ) {
        let (mut bytes, mut happened, mut version) = (Vec::new(), Vec::new(), 0);
        for (what, killed_at) in writes {
            // With no words it is a heartbeat.
            let entry = what.map(|what| Entry { what, version: version + 1, ..Entry::creation(noon()) });
            let tail = &bytes[bytes.len().saturating_sub(log::TAIL as usize)..];
            let line = log::addition(tail, entry.as_ref(), version + 1).unwrap_or_default();
            bytes.extend(&line.as_bytes()[..killed_at.map_or(line.len(), |place| place.index(line.len() + 1))]);
            if killed_at.is_none() {
                version += 1;
                happened.extend(entry);
            }
            prop_assert_eq!(&log::committed(&bytes, version), &happened);
        }
        for saved in savings(&String::from_utf8_lossy(&bytes)) {
            prop_assert_eq!(&log::committed(&saved, version), &happened);
        }
    }
}
