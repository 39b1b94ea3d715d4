//! Filing a bot's report.

use std::path::Path;

use anyhow::ensure;
use lamplight_rules::desks::report::Report;
use lamplight_rules::desks::status;
use lamplight_rules::reading::names::check_id;
use lamplight_rules::time::stamp::Setting;
use lamplight_rules::{Refusal, limits};

use super::{config_head, json_file};
use crate::clock;
use crate::folder::Unreadable;

#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Filed {
    /// The file's name within the office.
    pub file: String,
    /// Set if the old file could not be carried over: why, and where a copy of it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

/// Applies a report to a desk's file and stamps it. Every way in ends here. The cost does not
/// depend on the office's size.
pub fn report(office: &Path, id: &str, report: &Report) -> anyhow::Result<Filed> {
    write(office, id, report, None)
}

/// Puts a whole status in place of the desk's file, and stamps it.
pub fn replace(office: &Path, id: &str, status: &[u8]) -> anyhow::Result<Filed> {
    status::read(status, Setting { zone: None, written: clock::now() }).map_err(Refusal)?;
    write(office, id, &Report::default(), Some(status))
}

fn write(
    office: &Path,
    id: &str,
    report: &Report,
    replacement: Option<&[u8]>,
) -> anyhow::Result<Filed> {
    check_id(id).map_err(Refusal)?;
    let folder = super::open(office)?;
    let config = config_head(&folder);
    let name = json_file(&folder, id);
    let refusal = |cause: &str| Refusal(format!("{name}: {cause}"));
    ensure!(
        config.desk_id(&name).is_some(),
        refusal(
            "it matches `ignore` in the config, so nobody would see this report; use another id, or change `ignore`"
        )
    );
    folder.update(&name, limits::STATUS_FILE, |current| {
        let (current, too_large) = match current {
            Err(cause @ Unreadable::TooLarge(_)) => (Some(Vec::new()), Some(cause.to_string())),
            other => (other.map_err(|cause| refusal(&cause.to_string()))?, None),
        };
        // Stamped under the lock, so that stamps never run backwards.
        let setting = Setting { zone: config.timezone.as_ref(), written: clock::now() };
        let mut filed = Filed { file: name.clone(), notice: None };
        let rewritten = match replacement {
            None => report.apply(current.as_deref(), setting),
            Some(status) => report.apply_in_place_of(current.as_deref(), status, setting),
        };
        let Some(rewritten) = rewritten.map_err(|cause| refusal(&cause))? else {
            return Ok((None, filed));
        };
        let loss = match replacement {
            None => rewritten.loss,
            Some(_) => current
                .filter(|old| !old.is_empty())
                .and_then(|old| status::read(&old, setting).err()),
        };
        if let Some(cause) = loss.or(too_large) {
            filed.notice = Some(format!(
                "{name}: {cause} It was rewritten, and the old content is kept in {}.",
                folder.keep_copy(&name)?
            ));
        }
        Ok((Some(rewritten.text), filed))
    })
}
