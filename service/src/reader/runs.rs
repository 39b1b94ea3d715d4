//! Keeps the records in step with the runs' documents.

use std::sync::Arc;

use lamplight_rules::records::Records;
use lamplight_rules::runs::record::RunContent;
use lamplight_shared::Stamp;
use lamplight_store::{Store, Version};

use super::versions::Versions;
use super::{Changes, in_parallel, list};
use crate::office::RUNS;
use crate::office::run_file::RunFile;

#[derive(Default)]
pub(super) struct RunFiles(Versions);

impl RunFiles {
    pub fn refresh(
        &mut self,
        office: &dyn Store,
        changes: &Changes,
        records: &mut Arc<Records>,
        now: Stamp,
    ) {
        let listing = changes.rescan.then(|| list(office, RUNS, records, now));
        let ids = self.0.outdated(office, RUNS, changes, listing, records.runs.keys());
        let readings = in_parallel(&ids, |id| {
            let (run, version) = RunFile::new(office, id).read(&records.config, now)?;
            Some((run.map(RunContent::from), version))
        });
        for (id, reading) in ids.into_iter().zip(readings) {
            self.0.record(&id, reading.as_ref().and_then(|(_, version)| *version));
            let record = reading.map(|(content, version)| {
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
