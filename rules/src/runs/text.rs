//! A diagnosis as one screen of rows. The terminal only aligns, colours and escapes them.

use lamplight_shared::runs::{Diagnosis, TaskStatus};
use lamplight_shared::wording::{Severity, cut};

use super::document::Task;

pub(super) const NOTHING: &str = "-";
pub(super) const NOT_RECORDED: &str = "not recorded";
/// How many tasks one screen lists.
pub const TASKS_ON_A_SCREEN: usize = 14;
/// How many rows it gives to what is blocked, and how many offers it spells out.
const BLOCKED_ON_A_SCREEN: usize = 6;
const OFFERED_ON_A_SCREEN: usize = 4;
const WIDEST_CELL: usize = 32;
const WIDEST_TEXT: usize = 100;

/// Rows whose columns line up.
pub struct Section {
    pub heading: &'static str,
    pub rows: Vec<(Severity, Vec<String>)>,
}

/// A count without a total is a count, never a share of the whole.
pub(super) fn progress(task: &Task) -> String {
    let progress = task.progress.unwrap_or_default();
    let count = task.output.as_ref().and_then(|output| output.count);
    match (task.status, progress.done.or(count), progress.total) {
        (TaskStatus::Done, done, total) => {
            count.or(total).or(done).map_or(NOTHING.to_owned(), |count| count.to_string())
        }
        (_, Some(done), Some(total)) => format!("{done}/{total}"),
        (_, Some(done), None) => done.to_string(),
        (TaskStatus::InProgress, None, _) => NOT_RECORDED.to_owned(),
        (_, None, _) => NOTHING.to_owned(),
    }
}

pub fn headline(diagnosis: &Diagnosis) -> String {
    let (name, state) =
        (cut(&diagnosis.run.id, WIDEST_TEXT), diagnosis.run.state.word().to_uppercase());
    format!("{name}   {}   {state}", diagnosis.summary.join("   "))
}

/// The sections that have rows. Unless `is_whole`, long ones end in a count of what is left out.
pub fn sections(diagnosis: &Diagnosis, is_whole: bool) -> Vec<Section> {
    let calm = |cells: &[&str]| {
        (Severity::Calm, cells.iter().map(|cell| (*cell).to_owned()).collect::<Vec<_>>())
    };
    let cell = |text: &str| if is_whole { text.to_owned() } else { cut(text, WIDEST_CELL) };
    let text = |text: &str| if is_whole { text.to_owned() } else { cut(text, WIDEST_TEXT) };
    let more = |count: usize, what: &str| {
        (count > 0).then(|| calm(&[&format!("and {count} more {what}; --all shows them")]))
    };
    let [most_blocked, most_offered] = [BLOCKED_ON_A_SCREEN, OFFERED_ON_A_SCREEN]
        .map(|most| if is_whole { usize::MAX } else { most });

    let mut tasks = vec![calm(&["TASK", "STATUS", "OWNER", "HELD", "P95", "PROGRESS"])];
    tasks.extend(diagnosis.tasks.iter().map(|task| {
        let (_, cells) = calm(&[
            &cell(&task.id),
            task.status.word(),
            &cell(&task.owner),
            &task.held,
            &task.p95,
            &task.progress,
        ]);
        (if task.stuck { Severity::Alarm } else { Severity::Calm }, cells)
    }));
    tasks.extend(
        (!diagnosis.left_out.is_empty())
            .then(|| calm(&[&format!("{}; --all shows them", diagnosis.left_out)])),
    );

    let mut reasons: Vec<_> = diagnosis.blocked.iter().collect();
    reasons.sort_by_key(|blockage| blockage.reason == "dependency");
    let blocked = reasons
        .iter()
        .take(most_blocked)
        .map(|blockage| calm(&[&cell(&blockage.task), &blockage.reason, &text(&blockage.detail)]));

    let by_task: Vec<_> =
        diagnosis.recovery.chunk_by(|one, other| one.task == other.task).collect();
    // With too many to spell out, each task keeps its recommended one.
    let each = if diagnosis.recovery.len() > most_offered { 1 } else { most_offered };
    let spelled: Vec<_> =
        by_task.iter().take(most_offered).flat_map(|offers| offers.iter().take(each)).collect();
    let offers = spelled.iter().flat_map(|offer| {
        [
            (Severity::Notice, vec![offer.command.clone()]),
            calm(&[&format!("  safe: {}", offer.sentence)]),
        ]
    });
    let recent = diagnosis.recent.iter().map(|event| {
        calm(&[&event.at.clock(), format!("{}  {}", text(&event.what), cell(&event.by)).trim_end()])
    });
    let sections = [
        ("", tasks),
        (
            "BLOCKED",
            blocked.chain(more(reasons.len().saturating_sub(most_blocked), "blocked")).collect(),
        ),
        (
            "RECOVERY",
            offers.chain(more(diagnosis.recovery.len() - spelled.len(), "offered")).collect(),
        ),
        ("NOTES", diagnosis.notes.iter().map(|note| calm(&[note])).collect()),
        ("RECENT", recent.collect()),
    ];
    sections
        .into_iter()
        .filter(|(_, rows)| !rows.is_empty())
        .map(|(heading, rows)| Section { heading, rows })
        .collect()
}
