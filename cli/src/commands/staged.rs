//! `lamplight check --staged`.

use std::path::Path;

use lamplight_rules::desks::ownership::owner;
use lamplight_service::Storage;
use lamplight_service::office::config;
use lamplight_shared::wording::{Severity, count};
use lamplight_store::git;

use crate::output::{self, Outcome, Screen};

/// Fails if the next commit would touch a file of any desk but `id`.
pub fn check(dir: &Path, id: &str, as_json: bool) -> anyhow::Result<Outcome> {
    let config = config::head(Storage::folders(dir, None).office()?);
    let trespass = |path: &String| {
        let owner = owner(&config, path).filter(|owner| *owner != id)?;
        Some(format!("{} belongs to {owner}, not to {id}.", dir.join(path).display()))
    };
    let faults: Vec<_> = git::staged(dir)?.iter().filter_map(trespass).collect();
    if as_json {
        output::json(&serde_json::json!({ "ok": faults.is_empty(), "faults": faults }))?;
    } else if !faults.is_empty() {
        let mut screen = Screen::new();
        faults.iter().for_each(|fault| screen.line(output::style(Severity::Notice), fault));
        let remedy = format!(
            "Take {} out of the commit with `git restore --staged FILE`.",
            count(faults.len(), "file")
        );
        screen.line(output::style(Severity::Alarm), &remedy);
        screen.show()?;
    }
    Ok(if faults.is_empty() { Outcome::Fine } else { Outcome::Failed })
}
