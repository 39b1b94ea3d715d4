use std::fs;
use std::os::unix::fs::PermissionsExt;

use lamplight_store::clock;
use lamplight_store::state::access::{Access, Scope, Session, Token};
use lamplight_store::state::{StateFolder, password};

use crate::Scratch;

fn state(scratch: &Scratch) -> StateFolder {
    StateFolder::locate(Some(&scratch.outside().join("state")), &scratch.office).unwrap()
}

#[test]
fn only_hashes_are_stored_and_only_the_owner_can_read_them() {
    let scratch = Scratch::new();
    let state = state(&scratch);
    let generated = password::ensure(&state, None).unwrap().unwrap();
    assert_eq!(password::ensure(&state, None).unwrap(), None);
    let secrets = state.update(|access: &mut Access| {
        let token = access.add_token(Token {
            scope: Scope::Read,
            label: String::new(),
            created: clock::now(),
        });
        Ok([token, access.add_session(Session { renewed: clock::now(), secure: false }), generated])
    });
    let file = state.path().join("access.json");
    let stored = fs::read_to_string(&file).unwrap();
    assert!(
        stored.contains("$argon2id$")
            && secrets.unwrap().iter().all(|secret| !stored.contains(secret))
    );
    assert_eq!(
        [state.path(), &file].map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777),
        [0o700, 0o600]
    );
}

#[test]
fn a_damaged_or_newer_file_is_never_overwritten() {
    let scratch = Scratch::new();
    let state = state(&scratch);
    state.open().unwrap();
    for (text, cause) in [
        ("{\"version\": 1, \"tok", "is damaged"),
        ("{\"version\": 2, \"tokens\": 7}", "newer Lamplight"),
    ] {
        fs::write(state.path().join("access.json"), text).unwrap();
        let refusal = state.update(|_: &mut Access| Ok(())).unwrap_err().to_string();
        assert!(refusal.contains("access.json") && refusal.contains(cause), "{refusal}");
        assert_eq!(fs::read_to_string(state.path().join("access.json")).unwrap(), text);
    }
}

#[test]
fn the_state_folder_may_not_lie_in_the_office() {
    let scratch = Scratch::new();
    let refusal = StateFolder::locate(
        Some(&scratch.outside().join("absent/../office/.state")),
        &scratch.office,
    )
    .unwrap_err();
    assert!(refusal.to_string().contains("inside the office"));
}

#[test]
fn each_office_has_one_default_state_folder_however_it_is_named() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(&scratch.office, scratch.outside().join("alias")).unwrap();
    let default = |name: &str| {
        StateFolder::locate(None, &scratch.outside().join(name)).unwrap().path().to_owned()
    };
    assert_eq!(
        [default("alias"), default("office/../office/")],
        [default("office"), default("office")]
    );
    assert_ne!(default("office"), default("elsewhere/office"));
}

#[test]
fn a_state_folder_that_anyone_may_write_to_is_refused() {
    let scratch = Scratch::new();
    let state = state(&scratch);
    state.open().unwrap();
    fs::set_permissions(state.path(), fs::Permissions::from_mode(0o777)).unwrap();
    assert!(state.load::<Access>().unwrap_err().to_string().contains("every user may write"));
}
