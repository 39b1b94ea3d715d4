//! Agents' events, through the tracker and the jobs file to the board.

mod endings;
mod evidence;
mod orders;
mod requests;

use lamplight_rules::jobs::hooks::payload::Payload;
use lamplight_rules::jobs::hooks::{Attendance, Circumstances, Runtime, Tracker, Watch};
use lamplight_rules::jobs::{Job, JobsFile, Moment};
use lamplight_rules::judge;
use lamplight_shared::jobs::{JobRow, JobStatus};
use serde_json::{Value, json};

use crate::support::{Office, noon};

/// One desk and its conversations, each with a witness unless its circumstances say otherwise.
struct Desk {
    trackers: Vec<Tracker>,
    /// The conversation that is spoken of.
    current: usize,
    file: JobsFile,
    now: Moment,
    keeps_words: bool,
    sent: Vec<Job>,
}

fn circumstances(runtime: Runtime, attendance: Attendance) -> Circumstances {
    let (watch, has_all_events) = (Watch::Heartbeats, runtime != Runtime::Cursor);
    Circumstances { runtime, attendance, watch, has_all_events, ..Circumstances::default() }
}

fn attended(runtime: Runtime) -> Desk {
    Desk::new(circumstances(runtime, Attendance::Attended))
}

fn headless(runtime: Runtime) -> Desk {
    Desk::new(circumstances(runtime, Attendance::Headless))
}

/// An event about a shell command. Its id is left out where the runtimes leave it out.
fn bash(name: &str, command: &str) -> Value {
    let mut event = json!({ "hook_event_name": name, "tool_name": "Bash", "tool_input": { "command": command } });
    if name != "PermissionRequest" {
        event["tool_use_id"] = format!("call {command}").into();
    }
    event
}

fn named(name: &str) -> Value {
    json!({ "hook_event_name": name })
}

fn with(mut event: Value, field: &str, value: impl Into<Value>) -> Value {
    event[field] = value.into();
    event
}

fn by_subagent(event: Value) -> Value {
    with(event, "agent_id", "helper")
}

fn stop_leaving(kind: &str) -> Value {
    with(
        named("Stop"),
        "background_tasks",
        json!([{ "id": "helper", "type": kind, "status": "running" }]),
    )
}

impl Desk {
    fn new(circumstances: Circumstances) -> Self {
        let (file, now) = (JobsFile::default(), Moment::start_of(noon()));
        let mut desk = Self {
            trackers: Vec::new(),
            current: 0,
            file,
            now,
            keeps_words: false,
            sent: Vec::new(),
        };
        desk.open(circumstances);
        desk
    }

    fn open(&mut self, circumstances: Circumstances) -> &mut Self {
        self.current = self.trackers.len();
        self.trackers.push(Tracker::new((self.current as u64 + 1) << 32));
        self.tracker().circumstances = circumstances;
        self
    }

    fn tracker(&mut self) -> &mut Tracker {
        &mut self.trackers[self.current]
    }

    fn act(&mut self, action: impl FnOnce(&mut Tracker, Moment) -> Vec<Job>) -> &mut Self {
        let now = self.now;
        let jobs = action(self.tracker(), now);
        // Each hook is a process of its own, so nothing survives but what is stored.
        let stored = serde_json::to_string(self.tracker()).unwrap();
        *self.tracker() = serde_json::from_str(&stored).unwrap();
        self.sent.extend(jobs.clone());
        self.file.apply(jobs, now);
        self
    }

    fn hear(&mut self, event: Value) -> &mut Self {
        self.now = self.now + 100;
        self.hear_as_of(self.now, &event)
    }

    fn hear_as_of(&mut self, at: Moment, event: &Value) -> &mut Self {
        let payload = Payload::read(event.to_string().as_bytes()).unwrap();
        let event = payload.event(self.keeps_words).unwrap();
        self.act(|tracker, _| event.map_or(Vec::new(), |event| tracker.apply(&event, at)))
    }

    fn says(&mut self, names: &str) -> &mut Self {
        names.split(' ').fold(self, |desk, name| desk.hear(named(name)))
    }

    fn runs(&mut self, command: &str) -> &mut Self {
        self.hear(bash("PreToolUse", command)).hear(bash("PostToolUse", command))
    }

    fn asks(&mut self, command: &str) -> &mut Self {
        self.hear(bash("PreToolUse", command)).hear(bash("PermissionRequest", command))
    }

    fn is_killed(&mut self) -> &mut Self {
        self.act(|tracker, now| tracker.lose(None, now))
    }

    /// The witnesses tick whenever they ask to.
    fn passes(&mut self, seconds: i64) -> &mut Self {
        let (until, current) = (self.now + seconds * 1_000, self.current);
        let due = |(index, tracker): (usize, &Tracker)| {
            let has_witness =
                matches!(tracker.circumstances.watch, Watch::Heartbeats | Watch::Changes);
            Some((tracker.next_tick().filter(|at| has_witness && *at <= until)?, index))
        };
        while let Some((at, index)) = self.trackers.iter().enumerate().filter_map(due).min() {
            (self.now, self.current) = (at.max(self.now), index);
            self.act(Tracker::tick);
            assert!(self.tracker().next_tick().is_none_or(|next| next > at), "it would spin");
        }
        (self.now, self.current) = (until, current);
        self
    }

    /// Nothing at all is heard from the host.
    fn is_cut_off_for(&mut self, seconds: i64) -> &mut Self {
        self.now = self.now + seconds * 1_000;
        self
    }

    fn office(&self) -> Office {
        let (mut office, now) = (Office::default(), self.now.stamp());
        let record = office.0.jobs.entry("desk".to_owned()).or_default();
        *record = record.after(Ok(self.file.clone()), now, now);
        office
    }

    fn rows(&self) -> Vec<JobRow> {
        judge::jobs(&self.office().0, "desk", self.now.stamp())
    }

    /// What the board says needs a person.
    fn attention(&self) -> String {
        let board = self.office().board(self.now.stamp());
        board.attention.iter().map(|item| item.text.clone()).collect()
    }

    #[track_caller]
    fn is(&mut self, statuses: &[JobStatus]) -> &mut Self {
        assert_eq!(self.rows().iter().map(|row| row.status).collect::<Vec<_>>(), statuses);
        self
    }

    #[track_caller]
    fn is_calm(&mut self) -> &mut Self {
        assert_eq!(self.attention(), "");
        self
    }

    #[track_caller]
    fn needs(&mut self, words: &str) -> &mut Self {
        assert!(self.attention().contains(words), "{words:?} is not in {:?}", self.attention());
        self
    }
}
