//! A run's task table.

use lamplight_shared::runs::TaskRow;
use lamplight_shared::wording::span;
use leptos::prelude::*;

use super::section::RunSection;
use crate::components::text::BotText;

/// What a diagnosis has where there is nothing to say.
const BLANK: &str = "-";

#[component]
pub fn TaskTable(tasks: Vec<TaskRow>, left_out: String) -> impl IntoView {
    view! {
        <RunSection class="tasks" heading="Tasks">
            <table>
                <thead>
                    <tr>
                        <th>"Task"</th>
                        <th>"Status"</th>
                        <th>"Owner"</th>
                        <th>"Held"</th>
                        <th>"p95"</th>
                        <th>"Progress"</th>
                        <th>"Heartbeat"</th>
                        <th>"Trace"</th>
                    </tr>
                </thead>
                <tbody>
                    {tasks.into_iter().map(|task| view! { <Task task /> }).collect_view()}
                </tbody>
            </table>
            <p class="lead"><BotText text=left_out /></p>
        </RunSection>
    }
}

#[component]
fn Task(task: TaskRow) -> impl IntoView {
    let class = format!("is-{}", if task.stuck { "stuck" } else { task.status.word() });
    let status = task.status_text();
    let heartbeat = task.heartbeat_age_seconds.map(|seconds| format!("{} ago", span(seconds)));
    view! {
        <tr class=class>
            <th><BotText text=task.id /></th>
            <Cell class="look" text=status />
            <Cell class="owner" text=task.owner />
            <Cell class="held" text=task.held />
            <Cell class="p95" text=task.p95 />
            <Cell class="progress" text=task.progress />
            <Cell class="beat" text=heartbeat.unwrap_or(BLANK.to_owned()) />
            <TraceCell uri=task.trace_uri.unwrap_or(BLANK.to_owned()) />
        </tr>
    }
}

/// On a phone the stylesheet leaves out blank cells, and labels the others by their class.
#[component]
fn Cell(class: &'static str, text: String) -> impl IntoView {
    let class = if text == BLANK { "blank" } else { class };
    view! { <td class=class><BotText text /></td> }
}

#[component]
fn TraceCell(uri: String) -> impl IntoView {
    if is_on_the_web(&uri) {
        view! { <td class="trace"><a href=uri>"Open trace"</a></td> }.into_any()
    } else {
        view! { <Cell class="trace" text=uri /> }.into_any()
    }
}

/// Any other scheme could run a script or open a program.
fn is_on_the_web(uri: &str) -> bool {
    let has =
        |scheme: &str| uri.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme));
    has("http://") || has("https://")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_web_addresses_are_links() {
        assert!(
            is_on_the_web("https://traces.example/1") && is_on_the_web("HTTP://traces.example")
        );
        for uri in ["javascript:go('https://')", " https://x", "//x", "s3://x", "帳簿帳簿", ""]
        {
            assert!(!is_on_the_web(uri), "{uri}");
        }
    }
}
