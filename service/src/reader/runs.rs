//! Keeps the records in step with the runs' documents.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use lamplight_rules::reading::names::desk_id;
use lamplight_rules::records::Records;
use lamplight_rules::runs::record::RunContent;
use lamplight_shared::Stamp;
use lamplight_store::{Store, Version};

use super::{Changes, in_parallel, list};
use crate::office::RUNS;
use crate::office::run_file::RunFile;

/// Each run's version when it was last read, by id.
#[derive(Default)]
pub(super) struct RunFiles(HashMap<String, Version>);

impl RunFiles {
    pub fn refresh(
        &mut self,
        office: &dyn Store,
        changes: &Changes,
        records: &mut Arc<Records>,
        now: Stamp,
    ) {
        let mut ids: BTreeSet<_> = changes
            .under(RUNS)
            .filter(|name| !name.contains('/'))
            .filter_map(desk_id)
            .map(str::to_owned)
            .collect();
        if changes.rescan {
            let names = list(office, RUNS, records, now);
            let listed: HashMap<_, _> =
                names.iter().filter_map(|name| Some((desk_id(name)?, name))).collect();
            let is_unchanged = |id: &str, name: &str| {
                office.is_at(&format!("{RUNS}/{name}"), self.0.get(id).copied())
            };
            ids.extend(
                listed
                    .iter()
                    .filter(|(id, name)| !is_unchanged(id, name))
                    .map(|(id, _)| (*id).to_owned()),
            );
            ids.extend(records.runs.keys().filter(|id| !listed.contains_key(id.as_str())).cloned());
        }
        let ids = Vec::from_iter(ids);
        let readings = in_parallel(&ids, |id| {
            let (run, version) = RunFile::new(office, id).read(&records.config, now)?;
            Some((run.map(RunContent::from), version))
        });
        for (id, reading) in ids.into_iter().zip(readings) {
            self.0.remove(&id);
            let record = reading.map(|(content, version)| {
                self.0.extend(
                    version.and_then(Version::settled).map(|version| (id.clone(), version)),
                );
                let earlier = records.runs.get(&id).cloned().unwrap_or_default();
                earlier.after(content, version.map_or(now, Version::written), now)
            });
            if record.as_ref() != records.runs.get(&id) {
                let runs = &mut Arc::make_mut(records).runs;
                runs.remove(&id);
                runs.extend(record.map(|record| (id, record)));
            }
        }
    }
}
