//! Stores what the server must know of its office after a restart.

use std::sync::{Arc, Mutex};

use lamplight_rules::records::Records;
use lamplight_store::Store;

use crate::reader::Reader;
use crate::state::StateFile;
use crate::state::config::{LastConfig, LastOffice};
use crate::tasks::{Inbox, Saver, Supervisor};
use crate::{Result, locked};

const SUBJECT: &str = "last-config";

#[derive(Default)]
pub(super) struct Remembered {
    unsaved_config: Mutex<Option<LastConfig>>,
    office: Mutex<Option<LastOffice>>,
    saver: Arc<Saver>,
}

impl Remembered {
    pub fn start(supervisor: &Supervisor, state: Arc<dyn Store>, inbox: Arc<Inbox>) -> Arc<Self> {
        let remembered = Arc::new(Self::default());
        let saving = remembered.clone();
        let report = move |cause: Option<&str>| {
            let sentence = |cause| {
                format!("The config would not be remembered after a restart, because {cause}.")
            };
            inbox.set_fault(SUBJECT, cause.map(sentence));
        };
        remembered.saver.start(supervisor, "config", move || saving.save(&*state), report);
        remembered
    }

    /// Returns at once.
    pub fn update(&self, reader: &mut Reader) {
        if let Some(config) = reader.take_new_config() {
            *locked(&self.unsaved_config) = Some(config);
            self.saver.request();
        }
        let records = reader.records();
        if !records.faults.contains_key(Records::FOLDER) {
            let office = LastOffice { was_in_use: records.has_anything() };
            if locked(&self.office).replace(office) != Some(office) {
                self.saver.request();
            }
        }
    }

    fn save(&self, state: &dyn Store) -> Result<()> {
        let office = *locked(&self.office);
        if let Some(office) = office
            && office != LastOffice::load(state)?
        {
            office.save(state)?;
        }
        let Some(config) = locked(&self.unsaved_config).clone() else { return Ok(()) };
        if config.text != LastConfig::load(state)?.text {
            config.save(state)?;
        }
        locked(&self.unsaved_config).take_if(|unsaved| *unsaved == config);
        Ok(())
    }
}
