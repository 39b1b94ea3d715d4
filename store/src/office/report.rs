//! Filing a bot's report.

use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use lamplight_shared::change::Report;
use lamplight_shared::limits;
use lamplight_shared::reading::config;
use lamplight_shared::reading::names::check_id;
use lamplight_shared::reading::stamp::Setting;

use super::{config_head, json_file};
use crate::clock;
use crate::folder::Unreadable;

#[derive(Debug, Default)]
pub struct Filed {
    /// Set if the old file could not be carried over: why, and where a copy of it is.
    pub notice: Option<String>,
}

/// Applies a report to a desk's file and stamps it. The cost does not depend on the office's size.
pub fn report(office: &Path, id: &str, report: &Report) -> anyhow::Result<Filed> {
    check_id(id).map_err(|cause| anyhow!(cause))?;
    let folder = super::open(office)?;
    let config = config_head(&folder);
    let name = json_file(&folder, id);
    ensure!(
        config.desk_id(&name).is_some(),
        "{} matches `ignore` in {}, so nobody would see this report; use another id, or change `ignore`",
        folder.shown(&name),
        config::FILE_NAME
    );
    folder.update(&name, limits::STATUS_FILE, |current| {
        let (current, too_large) = match current {
            Err(cause @ Unreadable::TooLarge(_)) => (Some(Vec::new()), Some(cause.to_string())),
            other => (other.with_context(|| folder.shown(&name))?, None),
        };
        // Stamped under the lock, so that stamps never run backwards.
        let setting = Setting { zone: config.timezone.as_ref(), written: clock::now() };
        let rewritten = report
            .apply(current.as_deref(), setting)
            .map_err(|cause| anyhow!("{}: {cause}", folder.shown(&name)))?;
        let notice = rewritten.loss.or(too_large).map(|cause| {
            let copy = folder.shown(&folder.keep_copy(&name)?);
            anyhow::Ok(format!(
                "{}: {cause} It was rewritten, and the old content is kept in {copy}.",
                folder.shown(&name)
            ))
        });
        Ok((Some(rewritten.text), Filed { notice: notice.transpose()? }))
    })
}
