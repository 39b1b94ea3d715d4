use std::fs;
use std::time::Duration;

use lamplight_rules::desks::report::Report;
use lamplight_rules::digest::digest;
use lamplight_service::operations::{Operation, RetireDesk};
use lamplight_service::state::access::Scope;
use lamplight_service::{Actor, Service};
use lamplight_store::clock;

use crate::{Site, report};

#[tokio::test]
async fn a_matching_tag_gets_304_however_a_proxy_passed_it_on() {
    let site = Site::new();
    let bearer = site.bearer(Scope::Read);
    let first = site.get("/api/board", &[("authorization", &bearer)]).await;
    for (form, status) in [
        (r#"W/"TAG""#, 304),
        (r#""TAG""#, 304),
        (r#""other", W/"TAG""#, 304),
        (r#"W/"TAG-gzip""#, 304),
        (r#""TAG-br""#, 304),
        (r#""TAG-zstd""#, 304),
        ("*", 304),
        (r#""TAG0""#, 200),
        ("TAG", 200),
        ("\"", 200),
        ("W/\"", 200),
        ("", 200),
    ] {
        let offered = form.replace("TAG", first.tag());
        let response = site
            .get("/api/board", &[("authorization", &bearer), ("if-none-match", &offered)])
            .await;
        assert_eq!((response.status, response.body.is_empty()), (status, status == 304), "{form}");
        for repeated in ["etag", "cache-control", "vary", "lamplight-build"] {
            assert_eq!(response.header(repeated), first.header(repeated), "{repeated}");
        }
    }
}

#[tokio::test]
async fn since_gives_a_delta_from_any_remembered_tag_and_the_whole_board_from_any_other() {
    let site = Site::new();
    let bearer = site.bearer(Scope::Read);
    let auth = [("authorization", bearer.as_str())];
    let mut seen = vec![site.get("/api/board", &auth).await];
    for (id, block) in [
        ("a", Some("No key")),
        ("b", Some("No time")),
        ("a", None),
        ("a", Some("Back")),
        ("b", None),
    ] {
        match block {
            Some(reason) => report(
                &site.storage,
                id,
                Report { block: Some(reason.into()), ..Report::default() },
            ),
            None => {
                let service = Service::new(site.storage.clone());
                service.execute(&Actor::Local, RetireDesk::on(id, ())).unwrap();
            }
        }
        seen.push(
            site.until("/api/board", &auth, |response| {
                response.board().desk(id).is_some() == block.is_some()
            })
            .await,
        );
    }
    let whole = seen.last().unwrap();
    for earlier in &seen {
        let delta = site.get(&format!("/api/board?since={}", earlier.tag()), &auth).await;
        assert_eq!(
            (delta.board().base.as_deref(), delta.tag()),
            (Some(earlier.tag()), whole.tag())
        );
        assert!(delta.board().desk("ledger").is_none());
        let mut board = earlier.board();
        board.apply(delta.board());
        assert_eq!(board, whole.board());
    }
    assert_eq!(site.get("/api/board?since=forgotten", &auth).await.body, whole.body);
}

#[tokio::test]
async fn a_whole_status_carries_on_the_block_that_its_file_tells_of() {
    let site = Site::new();
    let bearer = site.bearer(Scope::Desk("ledger".into()));
    let path = site.office.join("ledger.json");
    let put = async |state: &str| {
        let body = format!(r#"{{"state":"{state}","updated":"2026-05-01T00:00:00Z"}}"#);
        let response =
            site.send("PUT", "/api/desks/ledger", &[("authorization", &bearer)], &body).await;
        assert_eq!(response.status, 200);
        fs::read_to_string(&path).unwrap()
    };
    fs::write(&path, r#"{"state":"blocked","updated":"2026-03-09T08:15:00Z"}"#).unwrap();
    for _ in 0..2 {
        assert!(put("blocked").await.contains(r#""2026-03-09T08:15:00Z/"#));
    }
    assert!(!put("idle").await.contains("blocked_span"));
    let again = put("blocked").await;
    assert!(again.contains("blocked_span") && !again.contains("2026-0"), "{again}");
}

#[tokio::test]
async fn an_echo_comes_back_on_any_answer_and_only_when_sent() {
    let site = Site::new();
    let bearer = site.bearer(Scope::Read);
    for (credential, tag, status) in [(&*bearer, "*", 304), (&bearer, "", 200), ("", "", 401)] {
        let headers = [("echo", "4711"), ("authorization", credential), ("if-none-match", tag)];
        let response = site.get("/api/board", &headers).await;
        assert_eq!((response.status, response.header("echo")), (status, "4711"));
        assert_eq!(site.get("/api/board", &headers[1..]).await.header("echo"), "");
    }
}

#[tokio::test]
async fn a_frozen_snapshot_does_not_look_live() {
    let site = Site::with(None, Duration::ZERO);
    let bearer = site.bearer(Scope::Read);
    for path in ["/", "/api/board", "/api/desks/ledger", "/metrics", "/healthz"] {
        assert_eq!(
            site.get(path, &[("authorization", &bearer), ("if-none-match", "*")]).await.status,
            503,
            "{path}"
        );
    }
}

#[tokio::test]
async fn assets_come_in_the_best_coding_that_is_accepted() {
    let site = Site::new();
    let bearer = site.bearer(Scope::Read);
    for (accepted, body, coding) in [
        ("gzip, br", "brotli", "br"),
        ("br;q=0, gzip;q=0.5", "gzip", "gzip"),
        ("identity", "plain", ""),
    ] {
        let response = site
            .get("/assets/app.js", &[("authorization", &bearer), ("accept-encoding", accepted)])
            .await;
        assert_eq!((response.text(), response.header("content-encoding")), (body, coding));
    }
}

#[tokio::test]
async fn the_first_response_of_a_large_office_is_cut_to_fit() {
    let site = Site::new();
    let bearer = site.bearer(Scope::Read);
    for number in 0..600 {
        let doing: String = (0..6).map(|part| format!("{:x}", digest(&(number, part)))).collect();
        let text =
            format!(r#"{{"state": "idle", "doing": "{doing}", "updated": "{}"}}"#, clock::now());
        fs::write(site.office.join(format!("bot-{number}.json")), text).unwrap();
    }
    site.until("/api/board", &[("authorization", &bearer)], |response| {
        response.board().desks.len() == 601
    })
    .await;
    let plain = site.get("/", &[("authorization", &bearer)]).await;
    let packed = site.get("/", &[("authorization", &bearer), ("accept-encoding", "gzip")]).await;
    assert!(plain.text().contains(" more"));
    assert!(
        [plain, packed].iter().all(|response| (10_000..=13_200).contains(&response.body.len()))
    );
}
