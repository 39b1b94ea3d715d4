use lamplight_rules::alerts::message::{Item, Message, News};
use lamplight_rules::alerts::wire::{Secret, Target};
use lamplight_rules::alerts::{Alerts, Rules};
use lamplight_rules::records::Records;
use lamplight_shared::time::DAY;
use lamplight_shared::{AttentionKind, Stamp};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Office, assert_mentions, file, noon, seeded};

struct Watcher {
    office: Office,
    alerts: Alerts,
    rules: Rules,
    now: Stamp,
}

impl Watcher {
    fn new() -> Self {
        Self {
            office: Office::default(),
            alerts: Alerts::default(),
            rules: Rules { hold: 120, ..Rules::default() },
            now: noon(),
        }
    }

    fn say(&mut self, id: &str, state: &str) {
        self.office.write(id, &file(json!({ "state": state, "updated": self.now })), self.now);
    }

    /// Looks once a second, and returns each message's texts, joined.
    fn pass(&mut self, seconds: i64) -> Vec<String> {
        let messages = (0..seconds).map(|_| {
            self.now = self.now + 1;
            self.alerts.look(&self.office.board(self.now), &self.office.0, &self.rules, self.now)
        });
        messages
            .filter(|items| !items.is_empty())
            .map(|items| items.into_iter().map(|item| item.text).collect::<Vec<_>>().join(" "))
            .collect()
    }
}

const NOTHING: [&str; 0] = [];
const BLOCKED: &str = "a is blocked, with no reason given.";

#[test]
fn one_message_when_it_has_lasted_the_hold_and_one_when_it_is_well() {
    let mut watcher = Watcher::new();
    watcher.say("a", "blocked");
    assert_eq!(watcher.pass(120), NOTHING);
    watcher.say("a", "idle");
    assert_eq!(watcher.pass(300), NOTHING);
    watcher.say("a", "blocked");
    assert_eq!(watcher.pass(900), [BLOCKED]);
    watcher.say("a", "idle");
    assert_eq!(watcher.pass(300), ["a has recovered."]);
}

#[test]
fn a_sleep_begins_the_hold_afresh() {
    let mut watcher = Watcher::new();
    watcher.say("a", "blocked");
    watcher.pass(100);
    watcher.now = watcher.now + 3_000;
    assert_eq!([watcher.pass(120).len(), watcher.pass(5).len()], [0, 1]);
}

#[test]
fn those_that_begin_within_seconds_of_each_other_make_one_message() {
    let mut watcher = Watcher::new();
    for id in ["a", "b", "c"] {
        watcher.say(id, "blocked");
        watcher.pass(4);
    }
    assert_eq!(
        watcher.pass(300).iter().map(|text| text.matches("blocked").count()).collect::<Vec<_>>(),
        [3]
    );
}

#[test]
fn only_a_subject_that_was_read_and_is_healthy_has_recovered() {
    type End = fn(&mut Watcher);
    let endings: [(End, &[&str]); 5] = [
        (
            |watcher| drop(watcher.office.0.desks.remove("a")),
            &["a is gone from the board; it was last blocked."],
        ),
        (|watcher| watcher.say("a", "parked"), &["a now counts as parked; it was last blocked."]),
        (
            |watcher| watcher.office.write("a", &file(json!({ "usual_every": "1d" })), watcher.now),
            &[],
        ),
        // Another kind of trouble, which the filter leaves out, is no recovery.
        (|watcher| watcher.now = watcher.now + 2 * DAY, &[]),
        (|watcher| watcher.office.0 = Records::default(), &[]),
    ];
    for (number, (end, expected)) in endings.into_iter().enumerate() {
        let mut watcher = Watcher::new();
        watcher.rules.kinds = vec![AttentionKind::Blocked];
        watcher.say("a", "blocked");
        watcher.pass(200);
        end(&mut watcher);
        watcher.office.0.set_fault(
            Records::FOLDER,
            (number == 4).then(|| "Gone.".to_owned()),
            watcher.now,
        );
        assert_eq!(watcher.pass(200), expected);
    }
}

#[test]
fn reminders_come_until_it_is_snoozed_and_it_stays_on_the_board() {
    let mut watcher = Watcher::new();
    watcher.rules.remind = Some(600);
    watcher.say("a", "blocked");
    assert_eq!(watcher.pass(800), [BLOCKED.to_owned(), format!("Still: {BLOCKED}")]);
    let until = watcher.now + 2_000;
    watcher.office.0.snoozes.insert("desk:a".to_owned(), until);
    assert_eq!(watcher.office.board(watcher.now).attention[0].snoozed_until, Some(until));
    assert_eq!([watcher.pass(1_999).len(), watcher.pass(9).len()], [0, 1]);
}

#[test]
fn reminders_go_on_after_the_clock_is_set_back() {
    let mut watcher = Watcher::new();
    watcher.rules.remind = Some(600);
    watcher.say("a", "blocked");
    assert_eq!(watcher.pass(200), [BLOCKED]);
    watcher.now = watcher.now + -30 * DAY;
    watcher.say("a", "blocked");
    assert_eq!(watcher.pass(700), [(); 2].map(|()| format!("Still: {BLOCKED}")));
}

#[test]
fn a_job_that_fails_each_time_it_is_restarted_is_told_and_one_that_then_succeeds_is_not() {
    let attempt = |watcher: &mut Watcher, ending: &str| {
        let running = file(json!({ "usual_every": "1d", "updated": watcher.now }));
        watcher.office.write("a", &running, watcher.now);
        let mut told = watcher.pass(50);
        watcher.say("a", ending);
        told.extend(watcher.pass(10));
        told
    };
    let mut watcher = Watcher::new();
    let told: Vec<_> = (0..9).flat_map(|_| attempt(&mut watcher, "blocked")).collect();
    assert_eq!(told, [BLOCKED]);
    let mut watcher = Watcher::new();
    let endings = ["blocked", "blocked", "idle", "blocked", "idle"];
    assert_eq!(endings.map(|ending| attempt(&mut watcher, ending)).concat(), NOTHING);
}

#[test]
fn a_snooze_never_leaves_recovered_as_the_last_word_on_a_relapse() {
    for (relapses, expected) in [(true, &NOTHING[..]), (false, &["a has recovered."][..])] {
        let mut watcher = Watcher::new();
        watcher.say("a", "blocked");
        watcher.pass(200);
        watcher.office.0.snoozes.insert("desk:a".to_owned(), watcher.now + 300);
        watcher.say("a", "idle");
        assert_eq!(watcher.pass(100), NOTHING);
        watcher.say("a", if relapses { "blocked" } else { "idle" });
        assert_eq!(watcher.pass(400), expected);
    }
}

#[test]
fn a_state_that_cannot_be_read_lifts_no_block() {
    let mut watcher = Watcher::new();
    watcher.say("a", "blocked");
    watcher.pass(200);
    watcher.say("a", "failed");
    assert_eq!(watcher.pass(200), NOTHING);
    watcher.say("a", "idle");
    assert_eq!(watcher.pass(9), ["a has recovered."]);
}

fn message(text: &str, items: usize) -> Message {
    let item = Item {
        news: News::Needs,
        kind: AttentionKind::Blocked,
        subject: "a".into(),
        since: noon(),
        text: text.into(),
    };
    Message { id: "msg_1".into(), at: noon(), items: vec![item; items] }
}

fn request(target: &str, message: &Message) -> (String, Value) {
    let request = target.parse::<Target>().unwrap().request(message, None, None, noon());
    (request.url, serde_json::from_str(&request.body).unwrap())
}

#[test]
fn each_service_gets_its_own_shape() {
    let message = message("a is blocked", 1);
    let (url, ntfy) = request("ntfy+https://h.test/sub/topic?auth=x", &message);
    assert_eq!(
        (url.as_str(), &ntfy["topic"], &ntfy["title"]),
        ("https://h.test/sub/?auth=x", &json!("topic"), &json!("Lamplight: 1 thing needs you"))
    );
    assert_eq!(
        request("slack+https://h.test/x", &message).1["blocks"][1]["text"]["type"],
        "plain_text"
    );
    let (url, discord) = request("discord+https://h.test/x", &message);
    assert_eq!(
        (url.as_str(), &discord["allowed_mentions"]),
        ("https://h.test/x?wait=true", &json!({ "parse": [] }))
    );
    let (url, telegram) = request("telegram+https://h.test/bot1:x?chat_id=-5", &message);
    assert_eq!(
        (url.as_str(), &telegram["chat_id"]),
        ("https://h.test/bot1:x/sendMessage?chat_id=-5", &json!("-5"))
    );
    assert_eq!(request("webhook+https://h.test/x", &message).1["data"]["items"][0]["subject"], "a");
    for (target, remedy) in [
        ("https://h.test/x", "KIND+URL"),
        ("ntfy+https://h.test/", "topic"),
        ("telegram+https://h.test/x", "chat_id"),
    ] {
        assert_mentions(target.parse::<Target>().err().unwrap(), &[remedy]);
    }
}

#[test]
fn a_webhook_is_signed_as_the_standard_says() {
    let secret: Secret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=".parse().unwrap();
    assert_eq!(
        secret.sign("msg_1", Stamp::from_unix(1_800_000_000), r#"{"type":"bot.silent"}"#),
        "v1,q5YnaowaRTIYcpjlmIwwW61E8hLwPWarDUMePc9sctw="
    );
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn no_text_mentions_anyone_forms_a_link_or_outgrows_a_service(
        parts in prop::collection::vec(prop::sample::select(&["@everyone", "<!channel>", "<@U1>", "https://evil.test", "www.evil.test", "[a](b)", "```", "</pre>", "夜", "&"][..]), 1..60),
        items in 1..200_usize,
    ) {
        let message = message(&parts.concat(), items);
        for (target, field, limit) in [("ntfy", "message", 4_096), ("slack", "text", 3_000), ("discord", "content", 2_000), ("telegram", "text", 4_096)] {
            let text = request(&format!("{target}+https://h.test/x?chat_id=1"), &message).1[field].as_str().unwrap().to_owned();
            prop_assert!(text.len() <= limit && ["@e", "@U", "://", ".test", "]("].iter().all(|live| !text.contains(live)), "{}", text);
            prop_assert!(!["slack", "telegram"].contains(&target) || !text.contains("<!") && text.matches("</pre>").count() <= 1);
            prop_assert!(target != "discord" || text.matches("```").count() == 2);
        }
    }
}

#[test]
fn a_comma_ends_an_address_before_any_other_however_mistyped() {
    let first = "ntfy+https://a.test/t?tags=x,slack,y&click=https://b.test";
    assert_eq!(Vec::from_iter(Target::split(first)), [first]);
    for second in [
        "slack+https://c.test/key",
        "Slack+HTTPS://c.test/key",
        "slack:https://c.test/key",
        "slack+htps://c.test/key",
        "slack+c.test/key",
        "slak+https:/c.test/key",
        "https://c.test/key",
    ] {
        assert_eq!(Vec::from_iter(Target::split(&format!("{first},{second},"))), [first, second]);
    }
}
