//! The service on a real store.

mod channels;
mod damage;
mod operations;
mod reading;
mod slow;
mod state;
mod writing;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lamplight_rules::judge;
use lamplight_service::reader::Reader;
use lamplight_service::{Service, Storage};
use lamplight_shared::Board;
use lamplight_store::folder::Folder;
use lamplight_store::{Store, clock};
use tempfile::TempDir;

/// An office with room beside it for things that must stay outside.
struct Scratch {
    root: TempDir,
    office: PathBuf,
}

impl Scratch {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let office = root.path().join("office");
        fs::create_dir(&office).unwrap();
        Self { root, office }
    }

    /// These two choose the backend. Tests that name no path hold for any.
    fn office_store(&self) -> Arc<dyn Store> {
        Arc::new(Folder::office(&self.office))
    }

    fn state_store(&self) -> Arc<dyn Store> {
        Arc::new(Folder::state(&self.state_path()))
    }

    fn state_path(&self) -> PathBuf {
        self.outside().join("state")
    }

    fn outside(&self) -> &Path {
        self.root.path()
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.office.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.office.join(name)).unwrap()
    }

    fn storage(&self) -> Storage {
        Storage::new(self.office_store(), self.state_store())
    }

    fn service(&self) -> Service {
        Service::new(self.storage())
    }

    fn reader(&self) -> Reader {
        Reader::read(&self.storage(), clock::now())
    }
}

fn status(doing: &str) -> String {
    format!(r#"{{"state": "working", "doing": "{doing}", "updated": "{}"}}"#, clock::now())
}

fn board(reader: &Reader) -> Board {
    judge::board(reader.records(), clock::now()).board
}
