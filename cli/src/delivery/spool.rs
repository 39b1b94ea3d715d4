//! The endings that this host has not yet delivered: one private file for each destination.

use std::fmt;

use lamplight_rules::jobs::{Ending, Job, Output};
use lamplight_service::state::StateFile;
use lamplight_service::{Error, Result};
use lamplight_shared::jobs::JobStatus;
use lamplight_shared::time::DAY;
use lamplight_store::folder::{Folder, short_name};
use lamplight_store::{Lease, Store};
use serde::{Deserialize, Serialize};

use super::now;
use crate::options::Folders;

const MOST_KEPT: usize = 200;
/// In milliseconds: as long as a desk's log would have kept it.
const KEPT_FOR: i64 = 30 * DAY * 1_000;

pub struct Spool {
    folder: Result<Folder>,
    key: String,
}

/// One description of a job, with its desk.
#[derive(Clone, Serialize, Deserialize)]
pub struct Parcel {
    pub desk: String,
    pub job: Job,
    pub output: Option<Output>,
}

#[derive(Default, Serialize, Deserialize)]
struct Unsent {
    /// Oldest first.
    endings: Vec<Parcel>,
}

impl StateFile for Unsent {
    /// The folder that has one for each destination.
    const NAME: &'static str = "unsent";
    const VERSION: u32 = 1;
}

impl Spool {
    pub fn new(folders: &Folders, destination: &str) -> Self {
        Self {
            folder: folders.host().map_err(Error::failed),
            key: format!("{}/{}.json", Unsent::NAME, short_name(destination.as_bytes())),
        }
    }

    /// The right to be the one process that keeps trying this destination.
    pub fn lease(&self) -> Option<Box<dyn Lease>> {
        self.folder.as_ref().ok()?.lease(&self.key.replace('/', "-")).ok()?
    }

    pub fn keep(&self, parcel: &Parcel, tell: &dyn Fn(&str)) -> Result<()> {
        let crowded_out = self.update(|endings| {
            endings.retain(|other| !parcel.replaces(other));
            endings.push(parcel.clone());
            (endings.len() > MOST_KEPT).then(|| endings.remove(least_needed(endings)))
        })?;
        if let Some(other) = crowded_out {
            tell(&format!("{other} is given up, since {MOST_KEPT} others wait to be sent"));
        }
        Ok(())
    }

    /// Oldest first.
    pub fn waiting(&self, tell: &dyn Fn(&str)) -> Vec<Parcel> {
        // Where there can be no spool, nothing has been kept.
        let Ok(folder) = &self.folder else { return Vec::new() };
        if !matches!(folder.version(&self.key), Ok(Some(_))) {
            return Vec::new();
        }
        let unsent = Unsent::load_at(folder, &self.key).unwrap_or_else(|error| {
            tell(&format!("the endings that were kept cannot be sent: {error}"));
            Unsent::default()
        });
        let now = now();
        let (expired, waiting): (Vec<_>, _) =
            unsent.endings.into_iter().partition(|parcel| now - parcel.job.seen > KEPT_FOR);
        if self.remove(&expired).is_ok() {
            for parcel in expired {
                tell(&format!("{parcel} is given up, since it could not be sent for 30 days"));
            }
        }
        waiting
    }

    pub fn remove(&self, settled: &[Parcel]) -> Result<()> {
        if settled.is_empty() {
            return Ok(());
        }
        self.update(|endings| endings.retain(|kept| !settled.iter().any(|it| it.replaces(kept))))
    }

    fn update<R>(&self, change: impl FnOnce(&mut Vec<Parcel>) -> R) -> Result<R> {
        let folder = self.folder.as_ref().map_err(Error::clone)?;
        Unsent::update_at(folder, &self.key, |unsent| Ok(change(&mut unsent.endings)))
    }
}

/// The oldest ending of some work that has ended again since, and one without trouble if possible.
/// A job that runs every minute then cannot crowd out the only word of a nightly one.
fn least_needed(endings: &[Parcel]) -> usize {
    let need = |index: &usize| {
        let Parcel { desk, job, .. } = &endings[*index];
        let is_the_same_work = |it: &Parcel| it.desk == *desk && it.job.name == job.name;
        let is_the_latest = !endings[index + 1..].iter().any(is_the_same_work);
        (is_the_latest, job.ending.as_ref().is_some_and(Ending::is_trouble))
    };
    (0..endings.len()).min_by_key(need).unwrap_or(0)
}

impl Parcel {
    fn replaces(&self, other: &Self) -> bool {
        (&self.desk, &self.job.id) == (&other.desk, &other.job.id)
            && self.job.sequence >= other.job.sequence
    }
}

impl fmt::Display for Parcel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ending = self.job.ending.as_ref();
        let status = ending.map_or(JobStatus::Running, |ending| ending.outcome.into()).word();
        let (desk, at) = (&self.desk, self.job.seen.stamp());
        write!(formatter, "the ending of a job of {desk} ({status} at {at})")
    }
}
