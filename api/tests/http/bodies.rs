//! Damaged bodies on the routes that write.

use lamplight_service::reader::Reader;
use lamplight_service::state::access::Scope;
use lamplight_store::clock;
use lamplight_testing::seeded;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use crate::Site;

#[test]
fn a_damaged_body_is_refused_in_words_and_changes_nothing_or_leaves_a_readable_file() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _entered = runtime.enter();
    let site = Site::new();
    let [desk, runs, producer] =
        [Scope::Desk("bot".into()), Scope::Runs, Scope::Producer("p".into())]
            .map(|scope| site.bearer(scope));
    let receipt =
        r#"{"producer":"p","at":"2027-03-09T08:15:00Z","outcome":"ok","examined":1,"produced":1}"#;
    let writes = [
        ("PUT", "/api/desks/bot", &desk, r#"{"state":"idle","doing":"Matching payouts"}"#),
        (
            "PATCH",
            "/api/desks/bot",
            &desk,
            r#"{"block":"No export","did":["Closed"],"every":"5m"}"#,
        ),
        (
            "POST",
            "/api/desks/bot/notes",
            &desk,
            r#"{"kind":"topic","topic":"a","text":"In cents"}"#,
        ),
        ("PUT", "/api/runs/r", &runs, r#"{"tasks":[{"id":"a"},{"id":"b","needs":["a"]}]}"#),
        ("POST", "/api/runs/r", &runs, r#"{"op":"claim","owner":"worker@host","lease":"9m"}"#),
        ("POST", "/api/producers/p/receipts", &producer, receipt),
    ];
    let send = |(method, path, token, _): (&str, &str, &String, &str), body: &str| {
        let headers = [("authorization", token.as_str()), ("content-type", "application/json")];
        runtime.block_on(site.send(method, path, &headers, body))
    };
    for write in writes {
        let response = send(write, write.3);
        assert_eq!(response.status / 100, 2, "{}: {}", write.1, response.text());
    }
    let office = || {
        let records = Reader::read(&site.storage, clock::now()).records().clone();
        let files = ["bot.json", "runs/r.json", "runs/r.jsonl"]
            .map(|name| std::fs::read(site.office.join(name)).unwrap());
        (files, records.receipts.clone(), records)
    };
    let cases = (
        any::<Index>(),
        any::<Index>(),
        select(&["", "\"", "\\", "}", ",", "0", "x", "\0", "夜"][..]),
    );
    let outcome = TestRunner::new(seeded(100)).run(&cases, |(write, offset, stray)| {
        let write = *write.get(&writes);
        let (mut body, offset) = (write.3.to_owned(), offset.index(write.3.len()));
        body.replace_range(offset..=offset, stray);
        let (before, response, after) = (office(), send(write, &body), office());
        if response.status / 100 == 2 {
            prop_assert!(
                after.2.desks["bot"].failure.is_none() && after.2.runs["r"].failure.is_none()
            );
            prop_assert!(after.1["p"][0].receipt.is_ok());
        } else {
            prop_assert!(
                response.status / 100 == 4 && response.text().len() > 20,
                "{} {}: {} {}",
                write.1,
                body,
                response.status,
                response.text()
            );
            prop_assert!((before.0, before.1) == (after.0, after.1), "{} {}", write.1, body);
        }
        Ok(())
    });
    outcome.unwrap();
}
