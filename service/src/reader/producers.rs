//! Keeps the records in step with each producer's latest receipts.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use lamplight_rules::config::ProducerConfig;
use lamplight_rules::reading::names::check_id;
use lamplight_rules::receipts::cycles::for_the_board;
use lamplight_rules::records::Records;
use lamplight_rules::time::zone::Zone;
use lamplight_shared::Stamp;
use lamplight_store::Version;

use super::{Changes, list, set_fault};
use crate::Storage;
use crate::office::RECEIPTS;
use crate::office::key_notice::KnownKeys;
use crate::office::shelf::Shelf;

const KEYS: &str = "keys";

#[derive(Default)]
pub(super) struct Producers {
    keys: KnownKeys,
    /// These say how far back a cycle reaches.
    settings: (BTreeMap<String, ProducerConfig>, Option<Zone>),
    /// For each producer, the versions of all that its record was read from.
    seen: HashMap<String, Vec<(String, Version)>>,
}

impl Producers {
    pub fn refresh(
        &mut self,
        storage: &Storage,
        changes: &Changes,
        records: &mut Arc<Records>,
        now: Stamp,
    ) {
        let (office, config) = (&*storage.office, &records.config);
        if (&self.settings.0, &self.settings.1) != (&config.producers, &config.timezone) {
            self.settings = (config.producers.clone(), config.timezone.clone());
            self.seen.clear();
        } else if !changes.rescan && changes.under(RECEIPTS).next().is_none() {
            return;
        }
        let mut ids = list(office, RECEIPTS, records, now);
        ids.retain(|id| check_id(id).is_ok());
        let keys = if ids.is_empty() { Ok(KnownKeys::default()) } else { KnownKeys::load(storage) };
        let cause =
            keys.as_ref().err().map(|error| format!("No receipt can be checked, because {error}."));
        set_fault(records, KEYS, cause, now);
        let Ok(keys) = keys else { return };
        if self.keys != keys {
            self.keys = keys;
            self.seen.clear();
        }
        let mut receipts = BTreeMap::new();
        let zone = records.config.schedule_zone();
        for id in ids {
            let is_unchanged = self.seen.get(&id).is_some_and(|seen| {
                seen.iter().all(|(path, version)| office.is_at(path, Some(*version)))
            });
            let recent =
                records.receipts.get(&id).filter(|_| is_unchanged).cloned().unwrap_or_else(|| {
                    let mut shelf = Shelf::new(office, &id, self.keys.demand(&id));
                    let cadence = records.config.producer_cadence(&id);
                    let recent = for_the_board(&mut shelf, &cadence, &zone, now);
                    let settled = shelf
                        .seen
                        .into_iter()
                        .map(|(path, version)| Some((path, version?.settled()?)));
                    self.seen.remove(&id);
                    self.seen.extend(settled.collect::<Option<_>>().map(|seen| (id.clone(), seen)));
                    recent.into()
                });
            receipts.extend((!recent.is_empty()).then_some((id, recent)));
        }
        if receipts != records.receipts {
            Arc::make_mut(records).receipts = receipts;
        }
    }
}
