//! Which of an office's files belong to one desk alone.

use crate::config::Config;
use crate::reading::names::stem_of;

/// The desk whose status file, jobs file, bio or report lies at this path within the office.
pub fn owner<'a>(config: &Config, path: &'a str) -> Option<&'a str> {
    match path.split_once('/') {
        None => config.desk_id(path),
        Some(("bios", name)) => stem_of(name, "md").filter(|_| !name.contains('/')),
        Some(("jobs", name)) => stem_of(name, "json").filter(|_| !name.contains('/')),
        Some(("reports", rest)) => rest.split_once('/').map(|(id, _)| id),
        Some(_) => None,
    }
}
