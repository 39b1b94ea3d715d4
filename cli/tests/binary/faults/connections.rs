//! Thousands of connections to the test's own server, most of them stalled.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::clock::{serve_with_false_timers, set_clock};
use super::{await_needs, serve_after, through};
use crate::support::{Sandbox, Served, eventually};

const HEALTH: &str = "GET /healthz HTTP/1.1\r\nhost: a\r\n\r\n";
/// Silent; stalled in the head; stalled in the body; idle after an answer.
const OPENINGS: [&str; 4] = [
    "",
    "GET /api/board HTTP/1.1\r\nhos",
    "POST /login HTTP/1.1\r\nhost: a\r\ncontent-type: application/x-www-form-urlencoded\r\ncontent-length: 99\r\n\r\npass",
    HEALTH,
];

fn open(served: &Served, opening: &str) -> TcpStream {
    let mut stream = TcpStream::connect(served.url.trim_start_matches("http://")).unwrap();
    stream.write_all(opening.as_bytes()).unwrap();
    stream.set_nonblocking(true).unwrap();
    stream
}

fn is_open(mut stream: &TcpStream) -> bool {
    stream.read_to_end(&mut Vec::new()).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

/// Returns how many of the 2,000 are open at the end.
fn serve_in_a_crowd(limit: &str) -> usize {
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most }).unwrap();
    let sandbox = Sandbox::new();
    sandbox.ok(&["report", "job"]);
    let served = sandbox.start(&mut serve_after(&sandbox, limit));
    let mut crowd = Vec::new();
    for _ in 0..20 {
        crowd.extend(OPENINGS.iter().cycle().take(100).map(|opening| open(&served, opening)));
        assert_eq!(served.board().attention, []);
    }
    sandbox.sh_ok(
        &(through(&sandbox, &served, "--desk job") + "lamplight report job --block 'No key'"),
    );
    await_needs(&served, &["blocked:job"]);
    let still_open = crowd.iter().filter(|stream| is_open(stream)).count();
    assert!(served.stop().success());
    still_open
}

#[test]
fn two_thousand_connections_are_held_despite_the_usual_soft_limit() {
    assert_eq!(serve_in_a_crowd("ulimit -S -n 1024"), 2_000);
}

#[test]
fn past_a_hard_limit_the_quietest_connections_make_room() {
    assert!((600..1_024).contains(&serve_in_a_crowd("ulimit -n 1024")));
}

#[test]
fn every_kind_of_stalled_connection_is_closed_in_the_end() {
    let sandbox = Sandbox::new();
    set_clock(&sandbox, 0);
    let served = sandbox.start(&mut serve_with_false_timers(&sandbox));
    let stalled = OPENINGS.map(|opening| open(&served, opening));
    // This one asks for more than the buffers between us hold, and reads none of it.
    sandbox.write("notes/decisions.md", "word ".repeat(800_000));
    let ask = format!(
        "GET /api/notes HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {}\r\n\r\n",
        served.token
    );
    let mut deaf = open(&served, &ask.repeat(20));
    eventually(|| deaf.peek(&mut [0]).ok());
    assert!(stalled.iter().all(is_open));

    let mut offset = 0;
    eventually(|| {
        offset += 60;
        set_clock(&sandbox, offset);
        // The server's timers look at the clock only when something wakes them.
        served.send("GET", "healthz", &[], "");
        std::thread::sleep(Duration::from_millis(50));
        (!stalled.iter().any(is_open) && deaf.write(b"\r\n").is_err()).then_some(())
    });
}

#[test]
fn a_refused_write_says_that_its_connection_ends_so_that_no_proxy_uses_it_again() {
    let sandbox = Sandbox::new();
    let served = sandbox.serve();
    for length in [2, 1 << 20] {
        let head =
            format!("PUT /api/desks/a HTTP/1.1\r\nhost: a\r\ncontent-length: {length}\r\n\r\n");
        let mut stream = open(&served, &head);
        stream.set_nonblocking(false).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(
            answer.starts_with("HTTP/1.1 401") && answer.contains("connection: close"),
            "{answer}"
        );
    }
}
