//! The JSON that a runtime gives its hook.

use serde::Deserialize;
use serde_json::Value;

use crate::reading::decode;

/// Only these fields are ever held, so no prompt, tool input or reply can get further. Each may be
/// absent or of any type. The runtimes' event names do not clash, so one reading serves them all,
/// and Cursor is understood when it runs Claude Code's hooks.
#[derive(Default, Deserialize)]
#[serde(default)]
#[allow(dead_code)] // PORT ME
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
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}
