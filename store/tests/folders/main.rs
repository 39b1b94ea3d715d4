//! The office and state folders, on a real file system.

mod damage;
mod reading;
mod state;
mod writing;

use std::fs;
use std::path::{Path, PathBuf};

use lamplight_rules::judge;
use lamplight_shared::Board;
use lamplight_store::clock;
use lamplight_store::office::{Office, Reader};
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

    fn place(&self) -> Office {
        Office { dir: self.office.clone(), state_dir: Some(self.outside().join("state")) }
    }

    fn reader(&self) -> Reader {
        Reader::open(&self.place(), clock::now()).unwrap()
    }
}

fn status(doing: &str) -> String {
    format!(r#"{{"state": "working", "doing": "{doing}", "updated": "{}"}}"#, clock::now())
}

fn board(reader: &Reader) -> Board {
    judge::board(reader.records(), clock::now()).board
}
