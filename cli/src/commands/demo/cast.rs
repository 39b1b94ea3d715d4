//! The example office's bots and what they say.

use std::ops::Range;

use lamplight_rules::desks::report::Report;
use lamplight_shared::State;
use lamplight_shared::time::{DAY, HOUR, MINUTE};

pub const BLOCK: &str = "The bank export is missing two days";

/// What a bot is there to show.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Busy,
    Resting,
    Blocked,
    Silent,
    Parked,
    /// On the roster, with no file.
    Absent,
}

impl Part {
    /// What the bot last said, and how many seconds ago.
    pub fn last_word(self, pick: impl FnOnce(Range<i64>) -> i64) -> Option<(State, i64)> {
        Some(match self {
            Self::Busy => (State::Working, pick(0..20 * MINUTE)),
            Self::Resting => (State::Idle, pick(20 * MINUTE..3 * HOUR)),
            Self::Blocked => (State::Blocked, 47 * MINUTE),
            Self::Silent => (State::Working, 26 * HOUR),
            Self::Parked => (State::Parked, 5 * DAY),
            Self::Absent => return None,
        })
    }
}

pub struct Bot {
    pub id: String,
    pub name: String,
    pub room: String,
    pub role: &'static str,
    pub part: Part,
    trade: &'static Trade,
    seat: usize,
}

pub struct Task {
    doing: &'static str,
    pub done: &'static str,
}

struct Trade {
    room: &'static str,
    /// Each seat's name, role and part.
    seats: [(&'static str, &'static str, Part); 4],
    tasks: [Task; 4],
}

const fn task(doing: &'static str, done: &'static str) -> Task {
    Task { doing, done }
}

static TRADES: [Trade; 4] = [
    Trade {
        room: "Billing",
        seats: [
            ("Ledger", "Reconciliation", Part::Blocked),
            ("Tally", "Invoices", Part::Busy),
            ("Dunning", "Reminders", Part::Silent),
            ("Abacus", "Forecasts", Part::Resting),
        ],
        tasks: [
            task("Matching this month's payouts", "Matched 412 payouts"),
            task("Drafting invoices for renewals", "Sent 38 renewal invoices"),
            task("Chasing overdue accounts", "Recovered 6 overdue accounts"),
            task("Updating the cash forecast", "Published the cash forecast"),
        ],
    },
    Trade {
        room: "Engineering",
        seats: [
            ("Sentry", "Code review", Part::Busy),
            ("Patch", "Dependencies", Part::Busy),
            ("Flake", "Test health", Part::Resting),
            ("Ferry", "Migrations", Part::Parked),
        ],
        tasks: [
            task("Reviewing the search refactor", "Reviewed 9 pull requests"),
            task("Trying the new TLS library", "Upgraded 14 dependencies"),
            task("Bisecting a flaky checkout test", "Fixed a race in the checkout test"),
            task("Rehearsing the orders migration", "Moved orders to the new schema"),
        ],
    },
    Trade {
        room: "Support",
        seats: [
            ("Triage", "Inbox", Part::Busy),
            ("Quill", "Help articles", Part::Busy),
            ("Babel", "Translation", Part::Resting),
            ("Echo", "Follow-ups", Part::Busy),
        ],
        tasks: [
            task("Sorting the overnight inbox", "Routed 126 tickets"),
            task("Rewriting the refunds article", "Refreshed 5 help articles"),
            task("Translating the release notes", "Translated the release notes"),
            task("Checking on last week's tickets", "Closed 21 solved tickets"),
        ],
    },
    Trade {
        room: "Research",
        seats: [
            ("Scout", "Market watch", Part::Busy),
            ("Atlas", "Crawling", Part::Absent),
            ("Digest", "Summaries", Part::Busy),
            ("Prism", "Evaluations", Part::Resting),
        ],
        tasks: [
            task("Reading this week's changelogs", "Filed the market brief"),
            task("Crawling the standards sites", "Indexed 2,400 pages"),
            task("Summarising new papers", "Summarised 17 papers"),
            task("Scoring the new prompts", "Scored 3 prompt variants"),
        ],
    },
];

impl Bot {
    /// After the first sixteen, names repeat with a number, all is well, and rooms grow to twelve.
    pub fn number(index: usize) -> Self {
        let (generation, seat) = (index / 16, index % 4);
        let trade = &TRADES[index / 4 % TRADES.len()];
        let (name, role, part) = trade.seats[seat];
        let numbered = |text: &str, number: usize| {
            if number == 0 { text.to_owned() } else { format!("{text} {}", number + 1) }
        };
        let name = numbered(name, generation);
        let part = if generation == 0 || part == Part::Resting { part } else { Part::Busy };
        Self {
            id: name.to_lowercase().replace(' ', "-"),
            name,
            room: numbered(trade.room, generation / 3),
            role,
            part,
            trade,
            seat,
        }
    }

    pub fn task(&self, round: usize) -> &'static Task {
        &self.trade.tasks[(self.seat + round) % self.trade.tasks.len()]
    }

    pub fn report(&self, state: State, round: usize) -> Report {
        let doing = match state {
            State::Idle => "Waiting for the next batch",
            State::Parked => "Paused until the next release",
            State::Working | State::Blocked => self.task(round).doing,
        };
        Report {
            state: Some(state),
            doing: Some(doing.to_owned()),
            next: Some(self.task(round + 1).doing.to_owned()),
            ..Report::default()
        }
    }

    pub fn bio(&self) -> String {
        format!(
            "{} looks after {} for {}. It asks a person before anything that cannot be undone.\n",
            self.name,
            self.role.to_lowercase(),
            self.room
        )
    }

    pub fn daily_report(&self) -> String {
        format!("- {}.\n- Under way: {}.\n", self.task(1).done, self.task(0).doing.to_lowercase())
    }
}
