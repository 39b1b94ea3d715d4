//! Modes, lock files and the state folder's location.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use lamplight_store::Store;
use lamplight_store::folder::{Folder, state_path};
use tempfile::TempDir;

use crate::conformance::put;

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o7777
}

#[test]
fn a_file_in_the_office_keeps_its_mode_and_one_in_the_state_becomes_private() {
    let root = TempDir::new().unwrap();
    let file = root.path().join("a.json");
    put(&Folder::office(root.path()), "a.json", "{}");
    assert_eq!(mode(&file), 0o644);
    for (before, after) in [(0o664, 0o664), (0o640, 0o640), (0o4755, 0o755)] {
        fs::set_permissions(&file, Permissions::from_mode(before)).unwrap();
        put(&Folder::office(root.path()), "a.json", "{}");
        assert_eq!(mode(&file), after);
    }
    put(&Folder::state(root.path()), "a.json", "{}");
    assert_eq!(mode(&file), 0o600);
}

#[test]
fn a_lock_file_has_the_name_that_every_release_gives_it() {
    let root = TempDir::new().unwrap();
    put(&Folder::office(root.path()), "Ledger.json", "{}");
    assert!(root.path().join(".locks/2da7256f7ded562c").exists());
}

#[test]
fn thousands_of_copies_are_pruned_by_the_next_one() {
    let root = TempDir::new().unwrap();
    for name in (1..=3_000).map(|number| format!("a.json.unreadable-{number}")) {
        fs::write(root.path().join(name), "").unwrap();
    }
    let office = Folder::office(root.path());
    put(&office, "a.json", "{");
    let copy = office.lock("a.json").unwrap().keep_copy("a.json").unwrap();
    assert_eq!(copy, "a.json.unreadable-3001");
    assert_eq!(office.list("").unwrap().iter().filter(|name| name.contains("unread")).count(), 10);
}

#[test]
fn a_subscription_is_lost_with_its_folder() {
    let root = TempDir::new().unwrap();
    let path = root.path().join("office");
    fs::create_dir(&path).unwrap();
    let subscription = Folder::office(&path).follow(&[], Box::new(drop));
    fs::rename(&path, root.path().join("away")).unwrap();
    assert!(subscription.is_lost());
}

#[test]
fn the_state_folder_may_not_lie_in_the_office() {
    let root = TempDir::new().unwrap();
    let chosen = root.path().join("absent/../office/.state");
    let refusal = state_path(Some(&chosen), &root.path().join("office")).unwrap_err();
    assert!(refusal.to_string().contains("inside the office"));
}

#[test]
fn each_office_has_one_default_state_folder_however_it_is_named() {
    let root = TempDir::new().unwrap();
    fs::create_dir(root.path().join("office")).unwrap();
    symlink("office", root.path().join("alias")).unwrap();
    let default = |name: &str| state_path(None, &root.path().join(name)).unwrap();
    assert_eq!(default("alias"), default("office"));
    assert_eq!(default("office/../office/"), default("office"));
    assert_ne!(default("office"), default("elsewhere/office"));
}

#[test]
fn a_state_folder_that_anyone_may_write_to_is_refused() {
    let root = TempDir::new().unwrap();
    fs::set_permissions(root.path(), Permissions::from_mode(0o777)).unwrap();
    assert!(Folder::state(root.path()).check().unwrap_err().contains("every user may write"));
}
