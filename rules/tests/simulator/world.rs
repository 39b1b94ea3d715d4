//! Makes up a story from a seed.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::story::{Act, End, Event, MINUTE, Run, Settings, Source, Story};

/// Jobs and acts begin before this, which leaves time to see what the silence after them brings.
const BUSY: i64 = 100 * MINUTE;
/// Things happen this far apart, and heartbeats half-way between, so that the two seconds by which
/// clocks may differ never put their order in doubt.
const STEP: i64 = 6;

pub fn story(seed: u64) -> Story {
    let mut world = World { rng: Rng::with_seed(seed), taken: BTreeSet::new(), runs: Vec::new() };
    let settings = world.settings();
    // Few sources to a story, or some trouble would always be on show and hide the rest.
    let sources = world.pick(&[0, 1, 1, 1, 2, 2, 2, 3]);
    // An ending with no `rid` is paired with its start by a guess, which other jobs would spoil.
    if sources == 0 {
        world.pings(false);
    }
    for _ in 0..sources {
        match world.rng.usize(..8) {
            0 | 1 => world.series(Source::Wrap),
            2 => world.series(Source::Git),
            3 => world.series(Source::Service),
            4 => world.series(Source::Unattended),
            5 => world.pings(true),
            _ => world.conversations(),
        }
    }
    let acts = world.acts();
    world.runs.sort_by_key(|run| run.began);
    Story { settings, runs: world.runs, acts }
}

struct World {
    rng: Rng,
    /// The times at which something happens.
    taken: BTreeSet<i64>,
    runs: Vec<Run>,
}

impl World {
    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn minutes(&mut self, percent: u8, choices: &[i64]) -> Option<i64> {
        self.chance(percent).then(|| self.pick(choices) * MINUTE)
    }

    /// A free time, up to one of these many minutes after `at`.
    fn after(&mut self, at: i64, minutes: &[i64]) -> i64 {
        let longest = self.pick(minutes) * MINUTE;
        let mut at = at + self.rng.i64(1..=longest / STEP) * STEP;
        while !self.taken.insert(at) {
            at += STEP;
        }
        at
    }

    fn settings(&mut self) -> Settings {
        let (every, schedule) = (self.minutes(35, &[10, 25, 45]), self.minutes(30, &[15, 20, 30]));
        Settings {
            every,
            schedule,
            grace: self.minutes(40, &[2, 8]).filter(|_| every.or(schedule).is_some()),
            limit: self.minutes(30, &[4, 15, 50]),
            tolerate: self.pick(&[0, 0, 0, 1, 2]),
            on_demand: self.pick(&[None, None, Some(true), Some(false)]),
        }
    }

    fn acts(&mut self) -> Vec<(i64, Act)> {
        use Act::{Block, Dismiss, Idle, Park, Report, Working};
        let reports = self.pick(&[0, 0, 2, 6]);
        let mut acts = Vec::new();
        for index in 0..reports + self.pick(&[0, 2, 6]) {
            let act = self.pick(&[Report, Idle, Idle, Working, Park, Block, Block]);
            let act = if index < reports { act } else { Dismiss };
            acts.push((self.after(0, &[BUSY / MINUTE + 30]), act));
        }
        acts.sort_by_key(|(at, _)| *at);
        acts
    }

    /// Jobs from one source, which may overlap.
    fn series(&mut self, source: Source) {
        let has_names = matches!(source, Source::Wrap | Source::Git | Source::Service);
        let names: &[_] = match has_names && self.chance(30) {
            true => &[None, Some("export"), Some("backup")],
            false => &[None],
        };
        let mut at = self.after(0, &[1, 20]);
        while at < BUSY {
            let name = self.pick(names);
            let ended = self.run(source, name, None, at);
            let overlaps = source != Source::Service && self.chance(25);
            at = self.after(if overlaps { at } else { ended }, &[1, 10, 20, 40]);
        }
    }

    /// Nobody could tell apart two runs at once with no `rid`, or pair such an ending with a start
    /// that may not have been sent. So such pings never overlap, and all or none have a start.
    fn pings(&mut self, has_rid: bool) {
        let starts = self.chance(75);
        let mut at = self.after(0, &[1, 20]);
        while at < BUSY {
            let ended = self.run(Source::Ping { has_rid }, None, None, at);
            let sends_no_start = if has_rid { self.chance(20) } else { !starts };
            if let Some(run) = self.runs.pop_if(|_| sends_no_start) {
                let ending = run.events.get(1).copied();
                self.runs.extend(ending.map(|it| Run { began: it.0, events: vec![it], ..run }));
            }
            let overlaps = has_rid && self.chance(30);
            at = self.after(if overlaps { at } else { ended }, &[1, 10, 20, 40]);
        }
    }

    fn conversations(&mut self) {
        for _ in 0..self.rng.usize(1..=3) {
            let (conversation, reports_interrupts) = (self.taken.len(), self.chance(70));
            let source = Source::Attended { conversation, reports_interrupts };
            let mut at = self.after(0, &[10, 90]);
            while at < BUSY {
                let index = self.runs.len();
                let ended = self.run(source, None, None, at);
                at = self.after(ended, &[2, 20]);
                let last = self.runs[index].events.last().map(|(_, event)| *event);
                if !matches!(last, Some(Event::End(End::Done | End::Failed | End::Stopped))) {
                    break;
                }
                if self.chance(35) {
                    let event = self.pick(&[Event::Close, Event::Vanish]);
                    self.runs[index].events.push((at, event));
                    break;
                }
            }
        }
    }

    /// Adds a job and then its children, and returns when it ended or died.
    fn run(
        &mut self,
        source: Source,
        name: Option<&'static str>,
        parent: Option<usize>,
        began: i64,
    ) -> i64 {
        let patience = match source {
            Source::Wrap | Source::Service => Some(self.pick(&[2, 6]) * MINUTE),
            Source::Unattended => Some(3 * MINUTE),
            Source::Attended { .. } => Some(15 * MINUTE),
            Source::Git | Source::Ping { .. } => None,
        };
        let takes_a_limit = matches!(source, Source::Wrap | Source::Git);
        let limit = self.minutes(20, &[3, 45]).filter(|_| takes_a_limit);
        let (id, events) = (self.taken.len(), vec![(began, Event::Begin)]);
        let mut run =
            Run { id, source, name, parent, limit, patience, began, events, heartbeats: vec![] };
        let over = self.live(&mut run);
        if run.is_service() {
            // Nor is its uptime ever exactly what its recovery takes.
            run.events.iter_mut().skip(1).for_each(|(at, _)| *at += 1);
        }
        let can_nest = !run.is_ping() && self.chance(if parent.is_some() { 10 } else { 20 });
        self.runs.push(run);
        let mut at = began;
        for _ in 0..if can_nest { self.rng.usize(1..=3) } else { 0 } {
            at = self.after(at, &[1, 1 + (over - began) / MINUTE / 2]);
            if at < over.min(BUSY) {
                let (source, name) = self.pick(&[
                    (Source::Wrap, None),
                    (Source::Wrap, None),
                    (Source::Wrap, Some("export")),
                    (Source::Unattended, None),
                ]);
                self.run(source, name, Some(id), at);
            }
        }
        over
    }

    fn live(&mut self, run: &mut Run) -> i64 {
        let lengths: &[_] = match run.source {
            _ if run.parent.is_some() => &[1, 1, 1, 10],
            Source::Service => &[2, 8, 20, 60],
            Source::Unattended => &[1, 1, 2, 5, 25],
            Source::Attended { .. } => &[1, 1, 2, 5, 40],
            _ => &[1, 2, 5, 5, 15, 60],
        };
        let mut waits = Vec::new();
        for number in 0..if run.is_turn() { self.rng.usize(..5) } else { 0 } {
            let at = self.work(run, lengths);
            let event = match self.rng.usize(..4) {
                0 => {
                    waits.push(number);
                    Event::Ask(number)
                }
                1 | 2 if !waits.is_empty() => {
                    Event::Answer(waits.remove(self.rng.usize(..waits.len())))
                }
                _ => Event::Step { in_tool: self.chance(40) },
            };
            run.events.push((at, event));
        }
        if run.patience.is_some() && waits.is_empty() && self.chance(8) {
            let fell_asleep = self.work(run, &[2]);
            let woke = self.after(fell_asleep, &[5, 30]);
            run.events.push((woke, Event::Wake(woke - fell_asleep)));
        }
        let over = self.work(run, lengths);
        let end = match self.rng.usize(..20) {
            0 | 1 => None,
            2 if run.is_turn() => Some(End::Lost),
            3 | 4 if !run.is_ping() => Some(End::Stopped),
            5..=8 => Some(End::Failed),
            _ if run.is_service() => Some(End::Failed),
            _ => Some(End::Done),
        };
        run.events.extend(end.map(|end| (over, Event::End(end))));
        over
    }

    /// Lets some time pass after the job's last event, with heartbeats, and returns its end.
    fn work(&mut self, run: &mut Run, minutes: &[i64]) -> i64 {
        let from = run.last_event();
        let until = self.after(from, minutes);
        if let Some(pause) = run.patience.map(|patience| patience * 7 / 10) {
            run.heartbeats.extend((from + pause - STEP / 2..until).step_by(pause as usize));
        }
        until
    }
}
