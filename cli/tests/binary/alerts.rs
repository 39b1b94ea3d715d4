//! Alerts, against a receiver on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use lamplight_shared::AttentionKind;
use lamplight_store::clock;
use serde_json::{Value, json};

use crate::support::{PASSWORD, Place, Ran, Served, assert_mentions, eventually, header};

const SECRET: &str = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";

#[derive(Clone)]
pub struct Received {
    at: Instant,
    path: String,
    headers: HashMap<String, String>,
    pub body: String,
}

pub struct Receiver {
    pub url: String,
    /// A status, and any header lines after it.
    answer: Arc<Mutex<&'static str>>,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Receiver {
    pub fn start() -> Self {
        Self::refusing("", |_| false)
    }

    /// Answers with `status` to a body that it finds fault with, and does not keep it.
    fn refusing(status: &'static str, finds_fault: fn(&str) -> bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/secret-path", listener.local_addr().unwrap());
        let receiver =
            Self { url, answer: Arc::new(Mutex::new("200 OK")), received: Arc::default() };
        let (answer, received) = (receiver.answer.clone(), receiver.received.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().map(BufReader::new) {
                let head: Vec<_> = (&mut stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else {
                    continue;
                };
                let headers: HashMap<_, _> = head
                    .iter()
                    .filter_map(|line| line.split_once(": "))
                    .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
                    .collect();
                let mut body = String::new();
                let _ = (&mut stream)
                    .take(headers.get("content-length").map_or(0, |length| length.parse().unwrap()))
                    .read_to_string(&mut body);
                if finds_fault(&body) {
                    let _ =
                        write!(stream.get_mut(), "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n");
                    continue;
                }
                let reply = format!(
                    "HTTP/1.1 {}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n",
                    answer.lock().unwrap()
                );
                received.lock().unwrap().push(Received {
                    at: Instant::now(),
                    path: path.to_owned(),
                    headers,
                    body,
                });
                let _ = stream.get_mut().write_all(reply.as_bytes());
            }
        });
        receiver
    }

    fn serve(&self, place: &Place) -> Served {
        let mut command =
            place.command(&["serve", "--hold", "1s", "--notify", &format!("webhook+{}", self.url)]);
        place.start(
            command.env("LAMPLIGHT_PASSWORD", PASSWORD).env("LAMPLIGHT_WEBHOOK_SECRET", SECRET),
        )
    }

    pub fn nth(&self, number: usize) -> Received {
        eventually(|| self.received.lock().unwrap().get(number).cloned())
    }

    /// Each item of a message, as `news subject`.
    pub fn items(&self, number: usize) -> Vec<String> {
        let body: Value = serde_json::from_str(&self.nth(number).body).unwrap();
        body["data"]["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| {
                format!("{} {}", item["news"].as_str().unwrap(), item["subject"].as_str().unwrap())
            })
            .collect()
    }

    pub fn all_items(&self) -> Vec<String> {
        let messages = self.received.lock().unwrap().len();
        (0..messages).flat_map(|number| self.items(number)).collect()
    }

    /// Shows that nothing else was sent: messages come in order, and this one is the next.
    #[track_caller]
    pub fn assert_quiet_until(&self, number: usize, place: &Place) {
        place.ok(&["report", "marker", "--block", "The end"]);
        assert_eq!(self.items(number), ["needs marker"]);
    }
}

fn expiring(place: &Place, id: &str, state: &str, age: i64) {
    place.write("lamplight.toml", "[tiers]\nfresh = '1s'\naging = '1h'");
    place.write(
        &format!("{id}.json"),
        json!({ "state": state, "updated": clock::now() + -age }).to_string(),
    );
}

fn settled(place: &Place) {
    eventually(|| {
        std::fs::read_to_string(place.path("state/alerts.json"))
            .ok()
            .filter(|text| text.contains("\"owed\": []"))
    });
}

#[test]
fn a_bot_that_expires_with_no_viewer_alerts_once_and_a_parked_one_stays_quiet() {
    let (place, receiver) = (Place::new(), Receiver::start());
    expiring(&place, "bot", "working", 3_598);
    expiring(&place, "resting", "parked", 3_598);
    let _served = receiver.serve(&place);
    assert_eq!(receiver.items(0), ["needs bot"]);
    place.ok(&["report", "bot"]);
    assert_eq!(receiver.items(1), ["recovered bot"]);
    receiver.assert_quiet_until(2, &place);

    let Received { headers, body, .. } = receiver.nth(0);
    place.write(
        "signed",
        format!("{}.{}.{body}", headers["webhook-id"], headers["webhook-timestamp"]),
    );
    let key: String = (0..32).map(|byte| format!("{byte:02x}")).collect();
    let mac = place.sh_ok(&format!("openssl dgst -sha256 -mac HMAC -macopt hexkey:{key} -binary office/signed | openssl base64 -A"));
    assert_eq!(headers["webhook-signature"], format!("v1,{mac}"));
}

#[test]
fn a_hundred_desks_that_go_stale_together_send_one_message() {
    let (place, receiver) = (Place::new(), Receiver::start());
    (0..100).for_each(|number| expiring(&place, &format!("bot-{number}"), "idle", 3_597));
    let _served = receiver.serve(&place);
    assert_eq!(receiver.items(0).len(), 100);
    receiver.assert_quiet_until(1, &place);
}

#[test]
fn a_restart_with_twenty_alerted_desks_sends_nothing_and_one_that_went_meanwhile_is_gone() {
    let (place, receiver) = (Place::new(), Receiver::start());
    (0..20).for_each(|number| expiring(&place, &format!("bot-{number}"), "idle", 9_000));
    let served = receiver.serve(&place);
    assert_eq!(receiver.items(0).len(), 20);
    settled(&place);
    served.stop();
    let served = receiver.serve(&place);
    receiver.assert_quiet_until(1, &place);
    settled(&place);
    served.stop();
    place.sh_ok("rm office/bot-7.json");
    let _served = receiver.serve(&place);
    assert_eq!(receiver.items(2), ["gone bot-7"]);
}

#[test]
fn a_receiver_that_is_down_is_on_the_board_and_gets_the_same_alert_after_a_restart() {
    let (place, receiver) = (Place::new(), Receiver::start());
    *receiver.answer.lock().unwrap() = "503 Down\r\nretry-after: 2";
    place.ok(&["report", "bot", "--block", "No key"]);
    let served = receiver.serve(&place);
    let board = served
        .board_when(|board| board.attention.iter().any(|item| item.kind == AttentionKind::Fault));
    assert!(
        receiver.nth(1).at - receiver.nth(0).at >= std::time::Duration::from_secs(2),
        "Retry-After was not honoured"
    );
    drop(served);
    let said = [format!("{board:?}"), place.sh_ok("cat log state/alerts.json")].concat();
    assert!(said.contains("not reaching webhook-") && !said.contains("secret-path"));

    *receiver.answer.lock().unwrap() = "200 OK";
    let failed = receiver.received.lock().unwrap().len();
    let _served = receiver.serve(&place);
    assert_eq!(receiver.nth(failed).headers["webhook-id"], receiver.nth(0).headers["webhook-id"]);
    assert_eq!(receiver.items(failed), ["needs bot"]);
}

#[test]
fn a_snooze_outlasts_a_restart_and_keeps_its_item_on_the_board() {
    let (place, receiver) = (Place::new(), Receiver::start());
    place.ok(&["report", "bot", "--block", "No key"]);
    let served = place.serve();
    let session = served.sign_in(PASSWORD);
    let headers = [
        ("cookie", header(&session, "set-cookie").split(';').next().unwrap()),
        ("content-type", "application/json"),
    ];
    let snooze = |subject: &str| {
        served
            .send(
                "POST",
                "snooze",
                &headers,
                &json!({ "kind": "blocked", "subject": subject, "for": "1h" }).to_string(),
            )
            .status()
    };
    assert_eq!([snooze("bot"), snooze("nobody")], [204, 404]);
    served.board_when(|board| board.attention[0].snoozed_until.is_some());
    drop(served);
    let _served = receiver.serve(&place);
    receiver.assert_quiet_until(0, &place);
}

#[test]
fn notify_test_tries_every_kind_and_repeats_no_address() {
    let (place, receiver) = (Place::new(), Receiver::start());
    let targets = ["ntfy", "slack", "discord", "telegram", "webhook"]
        .map(|kind| format!("{kind}+{}?chat_id=1", receiver.url))
        .join(" ");
    let test = |targets: &str| {
        Ran::of(place.command(&["notify", "test"]).env("LAMPLIGHT_NOTIFY", targets))
    };
    assert_eq!(
        (
            test(&targets).out.matches(": delivered").count(),
            receiver.nth(4).body.contains("a test")
        ),
        (5, true)
    );
    *receiver.answer.lock().unwrap() = "403 Forbidden";
    for (ran, cause) in [(test(&targets), "403"), (test(&receiver.url), "KIND+URL")] {
        let said = ran.out + &ran.err;
        assert!(ran.code == 1 && !said.contains("secret-path"));
        assert_mentions(&said, &[cause]);
    }
}

#[test]
fn the_heartbeat_goes_out_only_while_the_office_can_be_read() {
    let (place, receiver) = (Place::bare(), Receiver::start());
    let served = place.start(
        place
            .command(&["serve", "--heartbeat-every", "1s", "--heartbeat-url", &receiver.url])
            .env("LAMPLIGHT_PASSWORD", PASSWORD),
    );
    std::thread::sleep(std::time::Duration::from_millis(1_500));
    assert!(receiver.received.lock().unwrap().is_empty());
    place.ok(&["init"]);
    assert_eq!(receiver.nth(1).path, "/secret-path");
    *receiver.answer.lock().unwrap() = "500 Oops";
    served.board_when(|board| board.attention.iter().any(|item| item.subject == "heartbeat"));
}

#[test]
fn a_restart_does_not_pass_for_the_recovery_of_a_heartbeat_nor_does_giving_it_up() {
    let (place, receiver, switch) = (Place::new(), Receiver::start(), Receiver::start());
    *switch.answer.lock().unwrap() = "500 Oops";
    let serve = |options: &[&str]| {
        let mut command = place.command(&["serve", "--hold", "0", "--notify"]);
        command.arg(format!("webhook+{}", receiver.url)).args(options);
        place.start(command.env("LAMPLIGHT_PASSWORD", PASSWORD))
    };
    let served = serve(&["--heartbeat-url", &switch.url, "--heartbeat-every", "1s"]);
    assert_eq!(receiver.items(0), ["needs heartbeat"]);
    settled(&place);
    served.stop();
    let served = serve(&["--heartbeat-url", &switch.url, "--heartbeat-every", "1h"]);
    receiver.assert_quiet_until(1, &place);
    settled(&place);
    served.stop();
    let _served = serve(&[]);
    assert_eq!(receiver.items(2), ["gone heartbeat"]);
}

#[test]
fn a_message_that_is_too_large_for_its_receiver_arrives_in_parts() {
    let (place, receiver) =
        (Place::new(), Receiver::refusing("413 Too Large", |body| body.len() > 1_200));
    (0..10).for_each(|number| expiring(&place, &format!("bot-{number}"), "idle", 9_000));
    let _served = receiver.serve(&place);
    let mut items = [receiver.items(0), receiver.items(1)].concat();
    items.sort();
    assert_eq!(items, (0..10).map(|number| format!("needs bot-{number}")).collect::<Vec<_>>());
    assert_ne!(receiver.nth(0).headers["webhook-id"], receiver.nth(1).headers["webhook-id"]);
    receiver.assert_quiet_until(2, &place);
}

#[test]
fn a_message_whose_words_are_refused_arrives_without_them_and_holds_up_nothing() {
    let place = Place::new();
    let receiver = Receiver::refusing("400 Bad Request", |body| body.contains("taboo"));
    place.sh_ok("lamplight report ledger --block taboo");
    let _served = receiver.serve(&place);
    assert_eq!(receiver.items(0), ["needs ledger"]);
    assert!(receiver.nth(0).body.contains("This receiver refused the details (blocked)"));
    place.sh_ok("lamplight report scout --block 'No key'");
    assert!(receiver.nth(1).body.contains("No key"));
}

#[test]
fn a_private_authority_is_trusted_only_when_it_is_named() {
    const SERVER: &str = "
import http.server, ssl
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers['content-length']))
        self.send_response(204)
        self.end_headers()
server = http.server.HTTPServer(('127.0.0.1', 0), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain('own.pem', 'own.key')
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()";
    let place = Place::new();
    place.sh_ok(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout own.key -out own.pem \
           -subj /CN=own -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    );
    let mut python = place.program("python3");
    let python = python.args(["-c", SERVER]).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = python.spawn().unwrap();
    let mut port = String::new();
    BufReader::new(server.stdout.take().unwrap()).read_line(&mut port).unwrap();
    let target = format!("webhook+https://127.0.0.1:{}/", port.trim());
    let said = ["own.pem", "", "own.key", "absent"].map(|file| {
        let mut command = place.command(&["notify", "test", "--notify", &target]);
        let ran = Ran::of(command.env("LAMPLIGHT_CA_FILE", file));
        format!("{} {}{}", ran.code, ran.out, ran.err)
    });
    server.kill().unwrap();
    server.wait().unwrap();
    assert_mentions(&said[0], &["0 webhook-", ": delivered"]);
    assert_mentions(&said[1], &["1 webhook-", "unknown authority"]);
    assert_mentions(&said[2], &["LAMPLIGHT_CA_FILE", "own.key", "holds no certificate"]);
    assert_mentions(&said[3], &["LAMPLIGHT_CA_FILE", "absent", "cannot be read"]);
}

#[test]
fn a_comma_within_an_address_separates_nothing() {
    let (place, receiver) = (Place::new(), Receiver::start());
    let targets = format!("webhook+{0}?tags=a,b,slack+{0}, ntfy+{0},", receiver.url);
    assert_eq!(place.ok(&["notify", "test", "--notify", &targets]).lines().count(), 3);
    assert_eq!(receiver.nth(2).path, "/secret-path?tags=a,b");
}

#[test]
fn a_real_ntfy_server_that_starts_late_still_gets_the_alert() {
    let place = Place::new();
    // ntfy cannot say which port it took.
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    place.ok(&["report", "café", "--block", "@everyone see https://example.org"]);
    let mut command = place.command(&[
        "serve",
        "--hold",
        "0",
        "--notify",
        &format!("ntfy+http://{address}/bots"),
    ]);
    let _served = place.start(command.env("LAMPLIGHT_PASSWORD", PASSWORD));
    eventually(|| place.sh("grep -q 'not delivered' log").code.eq(&0).then_some(()));

    let mut ntfy = place
        .program("ntfy")
        .args(["serve", "--listen-http", &address])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let fetch = || {
        serde_json::from_str::<Value>(
            &place.sh(&format!("curl -s 'http://{address}/bots/json?poll=1'")).out,
        )
        .ok()
    };
    let message = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| eventually(fetch)));
    ntfy.kill().unwrap();
    ntfy.wait().unwrap();
    let message = message.unwrap();
    assert_eq!(
        (&message["title"], &message["priority"]),
        (&json!("Lamplight: 1 thing needs you"), &json!(4))
    );
    assert_eq!(
        message["message"],
        "café is blocked: @\u{200b}everyone see https:\u{200b}//example.\u{200b}org"
    );
}
