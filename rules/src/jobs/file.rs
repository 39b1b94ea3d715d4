//! `jobs/<id>.json`: a desk's open jobs, and the endings that still matter.

use std::collections::HashMap;

use lamplight_shared::Stamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::mending::{Family, Linked, silenced};
use super::{Ending, Job, Moment, Outcome};
use crate::limits::MOST_TOLERATED;
use crate::reading::{decode, json};
use crate::time::stamp::CLOCK_SKEW;

const FORMAT: u32 = 1;
const FORMAT_FIELD: &str = "lamplight_jobs";
/// Past this many, those heard from least recently count as lost.
const MOST_OPEN: usize = 128;
const MOST_ENDED: usize = 256;
/// So many of the latest endings are kept whether they matter or not, to know repeats by.
const RECENT: usize = 8;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobsFile {
    /// The format's version. It also tells this from someone else's file in a folder of that name.
    lamplight_jobs: u32,
    /// A ping made the desk, which is therefore expected daily unless it is given a cadence.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub created_by_ping: bool,
    /// When the desk's first job began.
    pub first: Option<Moment>,
    /// When the bot last reported a state while no job was open, which mends all before it.
    pub cleared: Option<Moment>,
    /// The latest ending that is no longer here.
    forgotten: Option<Moment>,
    /// How many endings have been logged.
    #[serde(default)]
    pub logged: u64,
    /// In the order in which they began.
    pub jobs: Vec<Job>,
}

impl Default for JobsFile {
    fn default() -> Self {
        Self {
            lamplight_jobs: FORMAT,
            created_by_ping: false,
            first: None,
            cleared: None,
            forgotten: None,
            logged: 0,
            jobs: Vec::new(),
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum NotJobs {
    /// Whole JSON that is not Lamplight's.
    Foreign,
    /// Each of these holds a sentence with the remedy.
    Newer(String),
    Damaged(String),
}

impl JobsFile {
    /// `written` is when the file was last modified. No time in it is believed to be later.
    pub fn read(bytes: &[u8], written: Stamp) -> Result<Self, NotJobs> {
        let quick =
            serde_json::from_slice::<Self>(bytes).ok().filter(|file| file.lamplight_jobs <= FORMAT);
        let mut file = quick.map_or_else(|| Self::read_with_care(bytes), Ok)?;
        let latest = Moment::end_of(written + CLOCK_SKEW);
        file.jobs.truncate(MOST_OPEN + MOST_ENDED);
        file.jobs.iter_mut().for_each(|job| job.bound(latest));
        for moment in [&mut file.first, &mut file.cleared, &mut file.forgotten] {
            *moment = moment.filter(|moment| *moment <= latest);
        }
        file.sort();
        Ok(file)
    }

    /// Whether it says that it is a jobs file, however damaged it may be.
    pub fn is_marked(bytes: &[u8]) -> bool {
        decode(bytes).text.contains(&format!("\"{FORMAT_FIELD}\""))
    }

    /// For a file that a person or git has had a hand in.
    fn read_with_care(bytes: &[u8]) -> Result<Self, NotJobs> {
        let text = decode(bytes).text;
        if !text.contains(FORMAT_FIELD)
            && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok()
        {
            return Err(NotJobs::Foreign);
        }
        let fields: serde_json::Value = json::read_as(bytes).map_err(NotJobs::Damaged)?;
        if let Some(format) = fields[FORMAT_FIELD].as_u64().filter(|format| *format > FORMAT.into())
        {
            return Err(NotJobs::Newer(format!(
                "It was written by a newer Lamplight (format {format}); upgrade this one."
            )));
        }
        json::read_as(bytes).map_err(NotJobs::Damaged)
    }

    /// Stands in for a file that could not be read. Whatever trouble that held has not been mended.
    pub fn in_place_of_damaged(now: Moment) -> Self {
        let mut unknown = Job::new(format!("damaged-{}", now.stamp().unix()), "lamplight", now);
        let summary = "the record of this desk's jobs was damaged, so how they ended is unknown";
        unknown.end(Ending::new(now, Outcome::Lost, Some(summary.to_owned())));
        Self { first: Some(now), jobs: vec![unknown], ..Self::default() }
    }

    pub fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("a job has only string keys") + "\n"
    }

    pub fn job(&self, id: &str) -> Option<&Job> {
        self.jobs.iter().find(|job| job.id == id)
    }

    pub fn last_ending(&self) -> Option<Stamp> {
        self.jobs.iter().filter_map(|job| Some(job.ending.as_ref()?.at.stamp())).max()
    }

    /// Whether any of its open jobs is being kept alive by heartbeats.
    pub fn expects_heartbeats(&self, now: Moment) -> bool {
        let mut open = self.jobs.iter().filter(|job| job.ending.is_none());
        open.any(|job| job.lost_after.is_some() && !job.has_fallen_silent(now))
    }

    /// False if no settings could make any of its jobs an unmended failure.
    pub fn may_have_failures(&self, now: Moment) -> bool {
        let may_be_lost = |job: &Job| {
            (job.lost_after.is_none() || job.has_fallen_silent(now)).then(|| silenced(job))
        };
        let family = Family::new(&self.jobs, self.cleared, may_be_lost);
        family.jobs.iter().any(|linked| family.is_unmended(linked))
    }

    /// Takes in the latest descriptions of some jobs. Returns the jobs whose endings are new or have
    /// changed, for the log, or `None` if the file has not changed at all.
    pub fn apply(&mut self, reported: Vec<Job>, now: Moment) -> Option<Vec<Job>> {
        let before: HashMap<_, _> =
            self.ended().into_iter().map(|job| (job.id, job.ending)).collect();
        let accepted = reported.into_iter().map(|job| self.accept(job)).filter(|is_new| *is_new);
        if accepted.count() == 0 {
            return None;
        }
        self.sort();
        self.give_up_on_the_silent(now);
        let mut ended = self.ended();
        ended.retain(|job| before.get(&job.id) != Some(&job.ending));
        self.logged += ended.len() as u64;
        self.forget();
        Some(ended)
    }

    fn accept(&mut self, mut job: Job) -> bool {
        match self.jobs.iter_mut().find(|known| known.id == job.id) {
            Some(known) if known.sequence >= job.sequence => return false,
            Some(known) => {
                // Each report's times are moved by a slightly different amount.
                job.began = known.began;
                *known = job;
            }
            // A late copy of the beginning of a job that has ended, and been forgotten.
            None if job.ending.is_none() && Some(job.seen) <= self.forgotten => return false,
            None => {
                self.first = Some(self.first.map_or(job.began, |first| first.min(job.began)));
                self.jobs.push(job);
            }
        }
        true
    }

    /// Their sequences stay as they are, so that any later word from them still corrects this.
    fn give_up_on_the_silent(&mut self, now: Moment) {
        let mut open: Vec<_> = self.jobs.iter_mut().filter(|job| job.ending.is_none()).collect();
        open.sort_by_key(|job| std::cmp::Reverse(job.seen));
        for (rank, job) in open.into_iter().enumerate() {
            if job.has_fallen_silent(now) {
                job.ending = Some(silenced(job));
            } else if rank >= MOST_OPEN {
                let summary =
                    format!("the desk has more than {MOST_OPEN} jobs that have not ended");
                job.ending = Some(Ending::new(job.seen, Outcome::Lost, Some(summary)));
            }
        }
    }

    /// With the endings that their children give them.
    fn ended(&self) -> Vec<Job> {
        let with_ending = |linked: Linked<'_>| {
            Some(Job { ending: Some(linked.ending?.into_owned()), ..linked.job.clone() })
        };
        self.family().jobs.into_iter().filter_map(with_ending).collect()
    }

    /// Drops the endings that no rule can need again.
    fn forget(&mut self) {
        let family = self.family();
        let mut kept = vec![false; self.jobs.len()];
        let mut counts = HashMap::new();
        let mut ended = 0;
        for (index, linked) in family.jobs.iter().enumerate().rev() {
            let role = Role::of(linked, &family);
            let group = (role, linked.parent, role.is_by_name().then_some(&linked.job.name));
            let count = counts.entry(group).or_insert(0);
            *count += 1;
            let matters = *count <= role.how_many_matter() && ended < MOST_ENDED;
            kept[index] = role == Role::Open || matters || ended < RECENT;
            ended += usize::from(kept[index] && role != Role::Open);
        }
        // Without its parent, a child's old failure would count as the desk's own.
        for (index, linked) in family.jobs.iter().enumerate() {
            kept[index] &=
                linked.ending.is_none() || linked.parent.is_none_or(|parent| kept[parent]);
        }
        let dropped = family.jobs.iter().zip(&kept).filter(|(_, kept)| !**kept);
        self.forgotten = self.forgotten.max(dropped.map(|(linked, _)| linked.last_alive()).max());
        let mut kept = kept.into_iter();
        self.jobs.retain(|_| kept.next() == Some(true));
    }

    fn family(&self) -> Family<'_> {
        Family::new(&self.jobs, self.cleared, |_| None)
    }

    fn sort(&mut self) {
        self.jobs.sort_by(|left, right| (left.began, &left.id).cmp(&(right.began, &right.id)));
    }
}

/// What an ending may still be needed for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Open,
    Failure,
    Loss,
    /// Only its own conversation mends it, so each is needed.
    AttendedTrouble,
    /// It mends failures and blocks, and counts for the cadence.
    Success,
    /// A service's time up does the same.
    Uptime,
    /// A person's prompt ends a block.
    Prompt,
    Other,
}

impl Role {
    fn of(linked: &Linked<'_>, family: &Family<'_>) -> Self {
        let is_unmended = family.is_unmended(linked);
        match linked.ending.as_ref().map(|ending| ending.outcome) {
            None => Self::Open,
            Some(_) if linked.job.is_attended() && is_unmended => Self::AttendedTrouble,
            Some(_) if linked.job.is_attended() => Self::Prompt,
            Some(Outcome::Failed) if is_unmended => Self::Failure,
            Some(_) if is_unmended => Self::Loss,
            Some(_) if linked.job.service => Self::Uptime,
            Some(Outcome::Done) => Self::Success,
            Some(_) => Self::Other,
        }
    }

    fn is_by_name(self) -> bool {
        !matches!(self, Self::AttendedTrouble | Self::Prompt)
    }

    fn how_many_matter(self) -> usize {
        match self {
            Self::Open | Self::AttendedTrouble => usize::MAX,
            Self::Failure => MOST_TOLERATED + 1,
            Self::Loss | Self::Success | Self::Uptime | Self::Prompt => 1,
            Self::Other => 0,
        }
    }
}
