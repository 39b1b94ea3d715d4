//! Status files, reports, the config, receipts and keys.

use lamplight_rules::config::Config;
use lamplight_rules::desks::report::Report;
use lamplight_rules::desks::status;
use lamplight_rules::receipts::receipt::{Ending, Receipt};
use lamplight_rules::receipts::signature::{PublicKey, SecretKey};
use lamplight_shared::{AttentionKind, State};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use super::{assert_has_remedy, damage, damaged, savings, setting, words};
use crate::support::{Office, noon, seeded};

prop_compose! {
    fn status_file()(state in select(&State::ALL[..]), texts in [words(), words(), words()], ago in 0..9_000_i64) -> String {
        let [name, did, own] = texts;
        format!("{:#}", json!({ "name": name, "state": state, "updated": noon() + -ago, "week": [{ "at": noon(), "did": did }], "own": own }))
    }
}

prop_compose! {
    fn receipt()(
        produced in 0..1_u64 << 50,
        rejected in prop::collection::btree_map(words(), 0..1_u64 << 50, 0..4),
        reason in words(),
        run_id in prop::option::of(words()),
        outcome in select(&[Ending::Ok, Ending::Failed][..]),
    ) -> Receipt {
        let examined = produced + rejected.values().sum::<u64>();
        Receipt { producer: "p".into(), at: noon(), outcome, examined, produced, rejected, reason: Some(reason), run_id, ..Receipt::default() }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_status_file_reads_the_same_however_it_was_saved(text in status_file()) {
        let clean = status::read(text.as_bytes(), setting()).unwrap();
        prop_assert_eq!((clean.problems.len(), clean.week.len(), clean.extra.len()), (0, 1, 1));
        for bytes in savings(&text).into_iter().chain(savings(&format!("```json\n{text}\n```\n"))) {
            prop_assert_eq!(&status::read(&bytes, setting()).unwrap(), &clean);
        }
    }

    #[test]
    fn a_status_file_that_is_cut_short_or_is_noise_needs_attention(text in status_file(), end: Index, noise: Vec<u8>) {
        for bytes in [&text.as_bytes()[..end.index(text.len())], &noise] {
            let mut office = Office::default();
            office.0.desks.entry("a".into()).or_default().update(status::read(bytes, setting()), noon(), noon());
            let attention = &office.board(noon()).attention[0];
            prop_assert_eq!(attention.kind, AttentionKind::Unreadable);
            assert_has_remedy(&attention.text);
        }
    }

    #[test]
    fn a_report_lands_on_any_damage_and_keeps_the_rest_or_asks_for_a_copy(text in status_file(), damage in damage(), doing in words()) {
        let bytes = damaged(&text, &damage);
        let report = Report { doing: Some(doing.clone()), ..Report::default() };
        let written = report.apply(Some(&bytes), setting()).unwrap();
        let after = status::read(written.text.as_bytes(), setting()).unwrap();
        prop_assert_eq!((after.doing, after.updated), (Some(doing), Some(noon())));
        match status::read(&bytes, setting()) {
            Ok(before) => prop_assert_eq!((before.name, before.week, before.extra), (after.name, after.week, after.extra)),
            Err(cause) => prop_assert_eq!((written.loss, after.state), (Some(cause), Some(State::Blocked))),
        }
    }

    #[test]
    fn a_report_survives_the_wire_and_a_damaged_one_gets_a_remedy(
        block in prop::option::of(words()),
        did in prop::collection::vec(words(), 0..3),
        state in prop::option::of(select(&State::ALL[..])),
        damage in damage(),
    ) {
        let report = Report { block, did, state, ..Report::default() };
        let text = format!("{:#}", json!(report));
        for bytes in savings(&text) {
            prop_assert_eq!(&Report::read(&bytes).unwrap(), &report);
        }
        Report::read(&damaged(&text, &damage)).err().inspect(|cause| assert_has_remedy(cause));
    }

    #[test]
    fn a_config_reads_the_same_however_it_was_saved_and_a_misspelt_setting_is_named(
        name in words(),
        minutes in 1..9_000_i64,
        misspelt in select(&["timezone", "ignore", "name", "every", "grace", "max_empty_cycles"][..]),
    ) {
        let text = format!(
            "timezone = 'Asia/Tokyo'\nignore = ['a*']\n[rooms.r]\nname = {}\n[desks.d]\nevery = '{minutes}m'\n[producers.p]\ngrace = '1h'\nmax_empty_cycles = 2\n",
            json!(name),
        );
        let clean = Config::read(text.as_bytes()).unwrap();
        prop_assert_eq!((&clean.rooms["r"].name, clean.desks["d"].cadence.every.unwrap().seconds()), (&Some(name), 60 * minutes));
        for bytes in savings(&text) {
            let head = Config::read_head(&bytes).unwrap();
            prop_assert_eq!((&head.timezone, &head.ignore), (&clean.timezone, &clean.ignore));
            prop_assert_eq!(&Config::read(&bytes).unwrap(), &clean);
        }
        let line = 1 + text.lines().position(|line| line.starts_with(misspelt)).unwrap();
        let cause = Config::read(text.replacen(&format!("{misspelt} ="), "typo =", 1).as_bytes()).unwrap_err();
        prop_assert!(cause.starts_with(&format!("Line {line}:")) && cause.contains("typo"), "{}", cause);
    }

    #[test]
    fn a_receipt_reads_back_and_no_damage_leaves_one_that_does_not_add_up(receipt in receipt(), damage in damage(), end: Index) {
        let text = format!("{:#}", json!(receipt));
        let read = |bytes: &[u8]| Receipt::read(bytes, "p", noon(), &[]);
        for bytes in savings(&text) {
            prop_assert_eq!(&read(&bytes).unwrap(), &receipt);
        }
        assert_has_remedy(&read(&text.as_bytes()[..end.index(text.len())]).unwrap_err());
        match read(&damaged(&text, &damage)) {
            Ok(left) if left.outcome == Ending::Failed => prop_assert_eq!(receipt.outcome, Ending::Failed),
            Ok(left) => prop_assert_eq!((left.examined, receipt.outcome), (left.produced + left.rejected.values().sum::<u64>(), Ending::Ok)),
            Err(cause) => assert_has_remedy(&cause),
        }
    }
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn a_signed_receipt_is_read_as_signed_or_not_at_all(mut receipt in receipt(), seed: [u8; 32], damage in damage()) {
        let key = SecretKey::from_seed(seed);
        prop_assert!(SecretKey::try_from(String::from(key.clone())).unwrap() == key);
        let public: PublicKey = key.public().to_string().parse().unwrap();
        receipt.sign(&key);
        let text = format!("{:#}", json!(receipt));
        let read = |bytes: &[u8], key: &PublicKey| Receipt::read(bytes, "p", noon(), std::slice::from_ref(key));
        prop_assert_eq!(&read(text.as_bytes(), &public).unwrap(), &receipt);
        let stranger = SecretKey::from_seed(seed.map(|byte| !byte)).public();
        prop_assert!(read(text.as_bytes(), &stranger).unwrap_err().contains("bad signature"));
        if let Ok(left) = read(&damaged(&text, &damage), &public) {
            prop_assert_eq!(Receipt { signature: None, ..left }, Receipt { signature: None, ..receipt });
        }
    }
}
