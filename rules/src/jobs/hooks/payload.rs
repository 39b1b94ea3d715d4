//! The JSON that a runtime gives its hook.

use serde::Deserialize;
use serde_json::Value;

use crate::desks::report::conversation::{Event, Step};
use crate::reading::decode;

/// Only these fields are ever held, so no prompt, tool input or reply can get further. Each may be
/// absent or of any type. The runtimes' event names do not clash, so one reading serves them all,
/// and Cursor is understood when it runs Claude Code's hooks.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    hook_event_name: Value,
    conversation_id: Value,
    session_id: Value,
    agent_id: Value,
    session_title: Value,
    tool_name: Value,
    notification_type: Value,
    source: Value,
    status: Value,
    error: Value,
    is_interrupt: Value,
    cwd: Value,
    workspace_roots: Value,
}

impl Payload {
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        const REMEDY: &str = "the runtime must pass its event on standard input";
        let text = decode(bytes).text;
        if !text.trim_start().starts_with('{') {
            return Err(format!("the event is not a JSON object; {REMEDY}"));
        }
        // The position alone, since the parser's own words can quote the input.
        let payload: Self = serde_json::from_str(&text).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            format!("the event is not valid JSON at line {line}, column {column}; {REMEDY}")
        })?;
        match payload.name() {
            "" => Err(format!("the event has no hook_event_name; {REMEDY}")),
            _ => Ok(payload),
        }
    }

    pub fn name(&self) -> &str {
        text(&self.hook_event_name).unwrap_or_default()
    }

    /// Where the agent is now, which may be anywhere within its project.
    pub fn working_folder(&self) -> Option<&str> {
        text(&self.cwd)
    }

    pub fn workspace(&self) -> Option<&str> {
        text(&self.workspace_roots[0])
    }

    /// `None` for an event that says nothing about the desk.
    pub fn event(&self) -> Option<Event> {
        let owned = |value| text(value).map(str::to_owned);
        Some(Event {
            id: owned(&self.conversation_id).or(owned(&self.session_id)).unwrap_or_default(),
            step: self.step()?,
            subagent: owned(&self.agent_id),
            title: owned(&self.session_title),
            branch: None,
            tool: owned(&self.tool_name),
        })
    }

    fn step(&self) -> Option<Step> {
        let permission = || {
            let tool = text(&self.tool_name).unwrap_or("a tool");
            Step::Asked(format!("Needs permission to use {tool}"))
        };
        let question = || Step::Asked("Has a question for you".to_owned());
        Some(match self.name() {
            // Compaction happens in the middle of a turn.
            "SessionStart" if self.source == "compact" => return None,
            "SessionStart" | "sessionStart" => Step::Opened,
            "UserPromptSubmit" | "BeforeAgent" | "beforeSubmitPrompt" => Step::TurnBegan,
            "PostToolUseFailure" | "postToolUseFailure" if self.is_interrupt == true => {
                Step::Waiting
            }
            "PostToolUse" | "PostToolUseFailure" | "AfterTool" | "postToolUse"
            | "postToolUseFailure" => Step::ToolFinished,
            "PermissionRequest" if self.tool_name == "AskUserQuestion" => question(),
            "PermissionRequest" => permission(),
            "Notification" => match text(&self.notification_type)? {
                "permission_prompt" | "ToolPermission" => permission(),
                "elicitation_dialog" | "elicitation_url_dialog" | "agent_needs_input" => question(),
                "idle_prompt" => Step::Waiting,
                _ => return None,
            },
            "StopFailure" => Step::Failed(match text(&self.error).filter(|code| is_code(code)) {
                Some(code) => format!("The API failed: {}", code.replace('_', " ")),
                None => "The API failed".to_owned(),
            }),
            "Stop" | "stop" if self.status == "error" => {
                Step::Failed("The turn ended in an error".to_owned())
            }
            "Stop" | "Interrupt" | "AfterAgent" | "stop" => Step::TurnEnded,
            "SessionEnd" | "sessionEnd" => Step::Closed,
            _ => return None,
        })
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

/// A word such as `rate_limit`, as opposed to a message, which could quote anything.
fn is_code(text: &str) -> bool {
    text.len() <= 40 && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
}
