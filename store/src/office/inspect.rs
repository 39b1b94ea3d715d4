//! Reading one named file as an office of its own.

use std::path::Path;

use anyhow::{Context, anyhow};
use lamplight_rules::config::{self, Config};
use lamplight_rules::desks::record::DeskRecord;
use lamplight_rules::desks::status;
use lamplight_rules::limits;
use lamplight_rules::records::Records;
use lamplight_rules::time::stamp::Setting;
use lamplight_shared::Stamp;

use super::reader::read_config;
use crate::folder::{Folder, io_cause};

/// Reads a config, or a status file under the config that lies beside it.
pub fn inspect(file: &Path, now: Stamp) -> anyhow::Result<Records> {
    let (folder, name) = beside(file)?;
    let is_config = name.to_lowercase().ends_with(".toml");
    let mut records = Records::default();
    match read_config(&folder, if is_config { name } else { config::FILE_NAME }, Config::read).0 {
        Ok(config) => records.config = config,
        Err(cause) => records.set_fault(config::FILE_NAME, Some(cause), now),
    }
    if !is_config {
        let id = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let content =
            folder.read(name, limits::STATUS_FILE).transpose().context("the file has just gone")?;
        let written = content.as_ref().map_or(now, |content| content.version.written().min(now));
        let setting = Setting { zone: records.config.timezone.as_ref(), written };
        let reading = content
            .map_err(|cause| cause.to_string())
            .and_then(|content| status::read(&content.bytes, setting));
        let mut record = DeskRecord::default();
        record.update(reading, written, now);
        records.desks.insert(id.to_owned(), record);
        records.config.desks.retain(|other, _| other == id);
        records
            .config
            .rooms
            .values_mut()
            .for_each(|room| room.desks.retain(|other| other.as_ref() == id));
    }
    Ok(records)
}

/// The folder that an existing file lies in, and its name there.
pub(super) fn beside(file: &Path) -> anyhow::Result<(Folder, &str)> {
    let missing = || format!("there is no file {}; check the path", file.display());
    let name = file.file_name().and_then(|name| name.to_str()).with_context(missing)?;
    let parent =
        file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let folder = Folder::open(parent)
        .map_err(|error| anyhow!("{} cannot be read ({})", file.display(), io_cause(&error)))?;
    anyhow::ensure!(folder.has(name), missing());

    Ok((folder, name))
}
