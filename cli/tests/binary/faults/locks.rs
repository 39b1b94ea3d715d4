//! Locks that another process holds for as long as it likes.

use std::io::{Read, Write};
use std::net::TcpStream;

use lamplight_shared::time::DAY;
use lamplight_store::Store;
use lamplight_store::folder::Folder;

use super::clock::{serve_with, set_clock};
use super::{is_signed_in, session};
use crate::receiver::Receiver;
use crate::support::{Ran, Sandbox, assert_mentions, eventually, header};

#[test]
fn pings_to_a_locked_desk_hold_up_only_that_desk_and_are_not_lost() {
    let sandbox = Sandbox::new();
    let served = sandbox.serve();
    let [held, free] = ["held", "free"].map(|id| sandbox.ok(&["token", "new", "--desk", id]));
    let office = Folder::office(&sandbox.path("office"));
    let lock = office.lock("jobs/held.json").unwrap();
    let ping = |_| {
        let mut stream = TcpStream::connect(served.url.trim_start_matches("http://")).unwrap();
        write!(stream, "GET /ping/{held} HTTP/1.1\r\nhost: x\r\n\r\n").unwrap();
        stream
    };
    let waiting: Vec<_> = (0..520).map(ping).collect();

    assert_eq!(served.send("GET", &format!("ping/{free}"), &[], "").status(), 200);
    let board = served.board_when(|board| board.desk("free").is_some());
    assert!(board.desk("held").is_none());
    assert_eq!(served.get("api/desks/free", &[]).status(), 200);
    assert!(served.threads() < 50, "{}", served.threads());

    drop(lock);
    for mut stream in waiting {
        let mut status = [0; 12];
        stream.read_exact(&mut status).unwrap();
        assert_eq!(&status, b"HTTP/1.1 200");
    }
}

#[test]
fn polls_sign_ins_and_alerts_go_on_while_the_state_is_locked() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::start());
    let served =
        serve_with(&sandbox, 0, &["--hold", "0", "--notify", &format!("webhook+{}", receiver.url)]);
    let earlier = session(&served);
    let state = Folder::state(&sandbox.path("state"));
    let names = ["access.json", "alerts.json", "history.jsonl", "last-config.json", "snoozes.json"];
    let locks = names.map(|name| state.lock(name).unwrap());

    set_clock(&sandbox, 2 * DAY);
    let renewed = served.send("GET", "api/board", &[("cookie", &earlier)], "");
    assert!(header(&renewed, "set-cookie").starts_with(&earlier));
    let later = session(&served);
    assert!(is_signed_in(&served, &later));
    receiver.assert_quiet_until(0, &sandbox);
    // No wait for a lock has run out, so nothing above waited for one.
    assert_eq!(sandbox.sh("grep 'has been locked' log").code, 1);

    drop(locks);
    eventually(|| {
        (sandbox.sh("grep -c renewed state/access.json").out.trim() == "2").then_some(())
    });
    drop(served);
    assert!(is_signed_in(&serve_with(&sandbox, 2 * DAY, &[]), &later));
}

#[test]
fn a_second_server_on_one_state_folder_is_refused_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let served = sandbox.serve();
    let cookie = session(&served);
    let mut second = sandbox.command(&["serve", "--listen", "127.0.0.1:0"]);
    let refused = Ran::of(second.env("LAMPLIGHT_PASSWORD", "another"));
    assert_eq!(refused.code, 1);
    assert_mentions(&refused.err, &["another Lamplight server is using", "--state-dir"]);
    assert!(is_signed_in(&served, &cookie));
    drop(served);
    assert!(is_signed_in(&sandbox.serve(), &cookie));
}
