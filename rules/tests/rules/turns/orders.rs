//! Events that come twice, out of order or at random.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::support::seeded;

/// A turn's events, each with whether a person is needed after it, and how the turn ends.
fn turn(tools: &[bool], ending: usize) -> (Vec<(Value, bool)>, JobStatus) {
    let mut events = vec![(named("UserPromptSubmit"), false)];
    for (index, is_asked) in tools.iter().enumerate() {
        let command = format!("step {index}");
        events.push((bash("PreToolUse", &command), false));
        events.extend(is_asked.then(|| (bash("PermissionRequest", &command), true)));
        events.push((bash("PostToolUse", &command), false));
    }
    let endings = [
        ("Stop", JobStatus::Done),
        ("Interrupt", JobStatus::Stopped),
        ("StopFailure", JobStatus::Failed),
    ];
    let (name, status) = endings[ending];
    events.push((named(name), status == JobStatus::Failed));
    (events, status)
}

fn any_event() -> impl Strategy<Value = Value> {
    let kinds = select(
        &["permission_prompt", "ToolPermission", "elicitation_dialog", "elicitation_complete"][..],
    );
    (select(Runtime::Claude.events()), select(&["a", "b"][..]), kinds, 0..6).prop_map(
        |(name, command, kind, twist)| {
            let event = with(bash(name, command), "notification_type", kind);
            match twist {
                0 => by_subagent(event),
                1 => with(event, "tool_use_id", Value::Null),
                2 => with(stop_leaving("subagent"), "hook_event_name", name),
                _ => event,
            }
        },
    )
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn events_that_overtake_or_repeat_one_another_leave_the_same_desk(
        tools in prop::collection::vec(any::<bool>(), 0..4), ending in 0..3usize,
        delays in prop::collection::vec(0..350i64, 16), repeated: Index, cut: Index,
    ) {
        let (events, status) = turn(&tools, ending);
        let heard = &events[..=cut.index(events.len())];
        let mut order: Vec<_> = (0..heard.len()).collect();
        order.push(repeated.index(heard.len()));
        let mut order: Vec<_> = order.into_iter().zip(delays).collect();
        order.sort_by_key(|(index, delay)| *index as i64 * 100 + delay);
        let mut desk = attended(Runtime::Claude);
        let began = desk.now;
        desk.now = began + 3_000;
        for (index, _) in order {
            desk.hear_as_of(began + index as i64 * 100, &heard[index].0);
        }
        let needs_a_person = heard[heard.len() - 1].1;
        prop_assert_eq!(!desk.attention().is_empty(), needs_a_person);
        let open = if needs_a_person { JobStatus::Waiting } else { JobStatus::Running };
        desk.is(&[if heard.len() == events.len() { status } else { open }]);
    }

    #[test]
    fn whatever_was_heard_nothing_is_left_open_once_the_runtime_has_gone(
        runtime in select(&Runtime::ALL[..]),
        attendance in select(&[Attendance::Attended, Attendance::Headless, Attendance::Unknown][..]),
        events in prop::collection::vec((any_event(), select(&[0, 0, 3, 200][..])), 1..25),
    ) {
        let mut desk = Desk::new(circumstances(runtime, attendance));
        for (event, seconds) in events {
            desk.hear(event).passes(seconds);
            prop_assert!(desk.file.jobs.iter().filter(|job| job.ending.is_none()).count() <= 1);
        }
        prop_assert!(desk.is_killed().file.jobs.iter().all(|job| job.ending.is_some()));
        prop_assert_eq!(desk.tracker().next_tick(), None);
    }
}
