use lamplight_rules::config::Config;
use proptest::prelude::*;

use crate::support::{assert_mentions, seeded};

const CLEAN: &str = r#"timezone = "Europe/Lisbon"
ignore = ["package*.json"]
[tiers]
fresh = "90m"
[rooms.cafe]
name = "Café"
desks = ["till", "urn"]
[desks.till]
schedule = "0 2 * * *"
grace = "5m"
"#;

#[test]
fn however_it_was_saved_it_reads_the_same() {
    let clean = Config::read(CLEAN.as_bytes()).unwrap();
    assert_eq!((clean.tiers.fresh.seconds(), clean.tiers.aging.seconds()), (5400, 86_400));
    assert_eq!(
        ["package-lock.json", "till.json"].map(|name| clean.desk_id(name)),
        [None, Some("till")]
    );
    let windows = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    let retyped = CLEAN
        .replace("90m", "1H 30M")
        .replace("5m", "5 minutes")
        .replace("Europe/L", "europe/l")
        .replace('"', "'");
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), retyped.into_bytes(), utf16] {
        assert_eq!(Config::read(&bytes).as_ref(), Ok(&clean));
        assert_eq!(Config::read_head(&bytes).unwrap().ignore, clean.ignore);
    }
}

#[test]
fn a_producer_needs_no_roster_but_hears_of_any_other_fault() {
    let text = format!("{CLEAN}[producers.feed]\nevery = \"1h\"\n[rooms.yard]\ndesks = []\n");
    let whole = Config::read(text.as_bytes()).unwrap();
    let wanted = Config { rooms: [].into(), desks: [].into(), ..whole };
    let read = |text: String| Config::read_without_roster(text.as_bytes());
    assert_eq!(read(text.clone()).as_ref(), Ok(&wanted));
    assert_eq!(read(text.replace("5m", "soon")).as_ref(), Ok(&wanted));
    assert_mentions(&read(text.replace("every", "evry")).unwrap_err(), &["Line 12:", "evry"]);
    for stray in [
        "timezone = 'Asia/Tokyo'",
        "producers.feed.grace = '1m'",
        "\"timezone\"='UTC'",
        "max_empty_cycles = 1",
    ] {
        assert_mentions(&read(format!("{text}{stray}\n")).unwrap_err(), &["Line 15:"]);
    }
    assert!(Config::read_head(b"[rooms.yard]\ndesks = [").is_ok());
    let disguised = text.replace("\"Café\"", "'''\n[producers.other]\n'''");
    assert_eq!(read(disguised).unwrap().producers, wanted.producers);
}

#[test]
fn a_fault_names_its_line_and_cause() {
    for (good, bad, parts) in [
        ("Europe/Lisbon", "Lisbon", &["Line 1:", "not a time zone"][..]),
        ("package*", "[", &["Line 2:", "not a pattern"]),
        ("90m", "30h", &["Line 3:", "out of order"]),
        ("\"90m\"", "90", &["Line 4:", "such as \"15m\""]),
        ("90m", "soon", &["Line 4:", "a number and a unit"]),
        ("\"Café\"", "“Café”", &["Line 6:", "curly quotes"]),
        ("name =", "name\u{a0}=", &["Line 6:", "no-break"]),
        ("name =", "<<<<<<< HEAD\nname =", &["git conflict at line 6"]),
        ("urn", "urn.json", &["Line 7:", "without .json"]),
        (
            "[desks.till]",
            "[rooms.z]\ndesks = [\"urn\"]\n[desks.till]",
            &["Line 9:", "seated in both"],
        ),
        ("0 2 * * *", "0 2 * *", &["Line 9:", "five fields"]),
        ("0 2 * * *", "0 2 31 2 *", &["Line 9:", "not a usable schedule"]),
        ("0 2 * * *", "0 2 * * * *", &["Line 9:", "five fields"]),
        ("grace = \"5m\"", "tolerate = \"1\"", &["Line 10:", "without quotes"]),
        ("grace = \"5m\"", "tolerate = 21", &["Line 10:", "limit of 20"]),
        ("grace = \"5m\"", "limit = \"0s\"", &["Line 10:", "`limit` is zero"]),
        ("grace", "grase", &["Line 10:", "grase", "`grace`"]),
    ] {
        assert_mentions(&Config::read(CLEAN.replace(good, bad).as_bytes()).unwrap_err(), parts);
    }
    let latin: Vec<u8> = CLEAN.chars().map(|character| character as u8).collect();
    assert_mentions(&Config::read(&latin).unwrap_err(), &["Line 6", "UTF-8"]);
}

#[test]
fn a_very_long_value_does_not_crowd_out_the_remedy() {
    for setting in ["timezone", "desks.a.schedule", "desks.a.every"] {
        let text = format!("{setting} = '{} * * * *'", "x".repeat(9_000));
        let cause = Config::read(text.as_bytes()).unwrap_err();
        assert!(cause.len() < 400 && cause.contains("such as"), "{cause}");
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn damage_gives_a_config_or_a_remedy(edits in prop::collection::vec((0..CLEAN.len(), 0..128_u8), 1..4)) {
        let mut bytes = CLEAN.as_bytes().to_vec();
        edits.into_iter().for_each(|(place, byte)| bytes[place] = byte);
        if let Err(sentence) = Config::read(&bytes) {
            prop_assert!(sentence.contains("; "), "{sentence}");
        }
    }
}
