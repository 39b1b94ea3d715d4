use lamplight_rules::desks::status::is_foreign;
use lamplight_rules::reading::names::{check_id, desk_id};
use lamplight_rules::time::stamp::{self, Setting};
use lamplight_shared::State;
use proptest::prelude::*;
use serde_json::json;

use crate::support::{assert_mentions, at, file, noon, read, seeded};

const CLEAN: &str = r#"{
  "name": "Zoë",
  "state": "idle",
  "doing": "Naïve search",
  "updated": "2027-03-09T11:30:00Z",
  "week": [{"at": "2027-03-08T10:00:00Z", "did": "Reindexed"}]
}"#;

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn however_it_was_saved_or_typed_it_reads_as_the_clean_file() {
    let clean = read(CLEAN).unwrap();
    assert_eq!((clean.name.as_deref(), clean.state), (Some("Zoë"), Some(State::Idle)));
    assert_eq!(
        (clean.updated, clean.week.len(), clean.problems.len()),
        (Some(at("2027-03-09T11:30:00Z")), 1, 0)
    );
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        format!("// mine\n{}\n/* end */", CLEAN.replace("}]", "},],")),
        format!("```json\n{CLEAN}\n```\n"),
        CLEAN.replace('"', "'"),
        CLEAN.replace("\"name\"", "name").replace("\"idle\",", "\"idle\""),
        CLEAN.replace("state", "State").replace("idle", " IDLE ").replace("\"at", "\"AT"),
        CLEAN.replace(['[', ']'], ""),
        CLEAN.replace(
            "\"week\"",
            r#""block": "None", "next": "", "role": null, "every": "", "week""#,
        ),
        CLEAN.replace("\"week\"", r#""$schema": "x", "block": false, "State": "idle", "week""#),
    ];
    let encoded = [utf16(CLEAN, u16::to_le_bytes), utf16(CLEAN, u16::to_be_bytes)];
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        assert_eq!(read(&bytes).as_ref(), Ok(&clean), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn stamps_are_read_as_common_writers_spell_them() {
    for spelling in [
        "2027-03-09T12:30:00+01:00",
        "2027-03-09t11:30:00z",
        "2027-03-09T06:30:00-0500",
        "2027-03-09T13:30:00+02",
        "2027-03-09T11:30:00.1234567+00:00",
        "2027-03-09T11:30:00,123456789+00:00",
        "2027-03-09 11:30:00.25+00:00",
        "2027-03-09 12:30:00 +0100",
        "2027-03-09 11:30:00 UTC",
        "2027-03-09 11:30:00.5 +0000 UTC",
        "2027-03-09 11:30:00Z",
        "2027-03-09T11:30Z",
        "2027/03/09 11:30:00 +00:00",
        "20270309T113000Z",
        "Tue, 09 Mar 2027 11:30:00 GMT",
        "Tue Mar  9 11:30:00 UTC 2027",
        "Tue Mar  9 11:30:00 AM UTC 2027",
        "1804591800",
        "1804591800.75",
        "1804591800000",
        "1804591800000000000",
        "/Date(1804591800000)/",
    ] {
        let status = read(file(json!({ "updated": spelling }))).unwrap();
        assert_eq!(
            (status.updated, status.problems),
            (Some(at("2027-03-09T11:30:00Z")), vec![]),
            "{spelling}"
        );
    }
    assert_eq!(
        read(file(json!({ "updated": 1_804_591_800 }))).unwrap().updated,
        Some(at("2027-03-09T11:30:00Z"))
    );
}

#[test]
fn an_ambiguous_stamp_is_never_guessed() {
    for spelling in
        ["03/09/2027 11:30:00", "2027-03-09", "now", "20270309", "0", "NaN", "2027-03-09 11:30 CST"]
    {
        let status = read(file(json!({ "updated": spelling }))).unwrap();
        assert_eq!(status.updated, None, "{spelling}");
        assert_mentions(&status.problems[0], &["`updated`", spelling, "such as"]);
    }
    let local = read(file(json!({ "updated": "2027-03-09T11:30:00" }))).unwrap();
    assert_eq!(local.updated, None);
    assert_mentions(&local.problems[0], &["add an offset", "`timezone`"]);
}

#[test]
fn a_local_stamp_is_read_in_the_zone_and_the_repeated_hour_by_when_it_was_written() {
    let zone = "Europe/Berlin".parse().unwrap();
    let read = |text, written| {
        stamp::read(text, Setting { zone: Some(&zone), written: at(written) }).unwrap()
    };
    assert_eq!(read("2027-07-01 14:00:00", "2027-07-01T12:00:00Z"), at("2027-07-01T12:00:00Z"));
    for written in ["2027-10-31T00:30:00Z", "2027-10-31T01:30:00Z"] {
        assert_eq!(read("2027-10-31T02:30:00", written), at(written));
    }
}

#[test]
fn a_bad_field_costs_only_itself() {
    for (fields, parts) in [
        (json!({ "state": "away" }), &["`state`", "away", "idle, working, blocked or parked"][..]),
        (json!({ "state": null }), &["`state` is missing"]),
        (json!({ "updated": null }), &["`updated` is missing"]),
        (json!({ "every": 15 }), &["`every`", "a unit"]),
        (json!({ "on_demand": "maybe" }), &["`on_demand`", "true or false"]),
        (json!({ "role": { "a": 1 } }), &["`role` is an object"]),
        (json!({ "week": ["Tidied"] }), &["`week` entry 1", "Tidied"]),
        (json!({ "State": "idle" }), &["`state` is given more than once"]),
    ] {
        let text = file(fields).replacen('{', r#"{"doing":"Sorting","#, 1);
        let status = read(&text).unwrap();
        assert_eq!(
            (status.doing.as_deref(), status.problems.len()),
            (Some("Sorting"), 1),
            "{text}"
        );
        assert_mentions(&status.problems[0], parts);
    }
    assert_eq!(read(file(json!({ "state": "away" }))).unwrap().state, None);
}

#[test]
fn good_week_entries_outlive_bad_ones_and_a_flood_of_bad_ones_is_summed_up() {
    let mut week = vec![json!({ "at": "a while ago", "did": "Lost" }); 500];
    week.push(json!({ "at": "2027-03-08", "did": "Kept" }));
    let status = read(file(json!({ "week": week }))).unwrap();
    assert_eq!(
        (status.week.len(), status.week[0].did.as_str(), status.problems.len()),
        (1, "Kept", 4)
    );
    assert_mentions(&status.problems[0], &["entry 1", "Lost", "a while ago"]);
    assert_mentions(&status.problems[3], &["497 more"]);
}

#[test]
fn other_fields_are_kept_as_written() {
    let status =
        read(r#"{"model": "m-2", "tokens": 123456789012345678901234, "_state": [1, 2]}"#).unwrap();
    let extra: Vec<_> =
        status.extra.iter().map(|field| (field.name.as_str(), field.value.as_str())).collect();
    assert_eq!(
        extra,
        [("model", "m-2"), ("tokens", "123456789012345678901234"), ("_state", "[1, 2]")]
    );
}

#[test]
fn bytes_that_are_not_utf8_are_named_and_the_rest_is_read() {
    let latin: Vec<u8> = CLEAN.chars().map(|character| character as u8).collect();
    let status = read(latin).unwrap();
    assert_eq!(status.state, Some(State::Idle));
    assert_mentions(&status.problems[0], &["Line 2", "save the file as UTF-8"]);
}

#[test]
fn an_unreadable_file_gets_its_cause() {
    let nested =
        |levels: usize| format!("{{\"a\":{}{}}}", "[".repeat(levels - 1), "]".repeat(levels - 1));
    assert!(read(nested(64)).is_ok());
    for (text, cause) in [
        (" \n".to_owned(), "is empty"),
        ("[]".to_owned(), "a list, not an object"),
        ("\"ok\"".to_owned(), "a string, not an object"),
        (CLEAN.replace("  \"doing", "<<<<<<< HEAD\n  \"doing"), "git conflict at line 4"),
        (format!("{CLEAN}\n{CLEAN}"), "instead of appending"),
        (CLEAN.replace("Naïve", r"C:\Users"), "backslash"),
        (CLEAN.replace("\"idle\"", "“idle”"), "curly quotes"),
        (CLEAN.replace("Naïve", "a \"quoted\""), "Line 4 is not valid JSON"),
        (CLEAN.replace("Naïve", r"\ud83d"), "half of a character"),
        (CLEAN.replace("Naïve", "two\nlines"), "line break"),
        ("\0".repeat(40), "NUL bytes"),
        (nested(65), "limit of 64"),
        (nested(100_000), "limit of 64"),
    ] {
        assert_mentions(&read(&text).unwrap_err(), &[cause]);
    }
}

#[test]
fn a_file_cut_anywhere_ends_early() {
    for (length, _) in CLEAN.char_indices().skip(1) {
        let start = &CLEAN[..length];
        let line = start.trim_end().lines().count();
        assert_mentions(&read(start).unwrap_err(), &[&format!("ends early at line {line};")]);
    }
}

#[test]
fn only_plain_json_names_are_desks() {
    assert_eq!(
        ["a.json", "A.b.JSON", "myschema.json"].map(desk_id),
        [Some("a"), Some("A.b"), Some("myschema")]
    );
    for name in
        [".a.json", "_a.json", "schema.json", "a.Schema.json", "a.json.tmp", "json", ".json"]
    {
        assert_eq!(desk_id(name), None, "{name}");
    }
    for id in ["", "../a", "a/b", ".a", "_a", "schema", "a.json", "a\nb", &"a".repeat(121)] {
        assert_mentions(&check_id(id).unwrap_err(), &["cannot be an id"]);
    }
    assert_eq!(check_id("夜勤 bot.2"), Ok(()));
}

#[test]
fn json_of_another_kind_is_told_from_a_broken_status() {
    let verdicts = [r#"{"name": "app"}"#, "[1]", r#"{"State": 1}"#, r#"{"name"#, ""]
        .map(|text| is_foreign(text.as_bytes()));
    assert_eq!(verdicts, [true, true, false, false, false]);
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_text_comes_through_unchanged(text in "\\S(.|\n){0,40}\\S") {
        prop_assert_eq!(read(file(json!({ "doing": text }))).unwrap().doing, Some(text));
    }

    #[test]
    fn damage_gives_a_reading_or_a_sentence(edits in prop::collection::vec((0..CLEAN.len(), any::<u8>()), 1..6)) {
        let mut bytes = CLEAN.as_bytes().to_vec();
        edits.into_iter().for_each(|(place, byte)| bytes[place] = byte);
        for sentence in read(bytes).map_or_else(|cause| vec![cause], |status| status.problems) {
            prop_assert!(sentence.ends_with('.') && sentence.contains("; "), "{sentence}");
        }
    }

    #[test]
    fn a_stamp_survives_being_written_and_read(seconds in 0..253_402_300_799_i64) {
        let written = lamplight_shared::Stamp::from_unix(seconds);
        prop_assert_eq!(stamp::read(&written.to_string(), Setting { zone: None, written: noon() }), Ok(written));
    }
}
