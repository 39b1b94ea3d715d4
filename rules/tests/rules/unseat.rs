use lamplight_rules::config::Config;
use lamplight_rules::desks::unseat::without_desk;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::support::{assert_mentions, seeded};

#[test]
fn only_the_desks_own_entries_leave_the_config() {
    for (before, after) in [
        ("[rooms.r]\ndesks = ['a', 'b']  # Two\n", "[rooms.r]\ndesks = ['b']  # Two\n"),
        ("[rooms.r]\ndesks = [ 'b', 'a' ]\n", "[rooms.r]\ndesks = [ 'b' ]\n"),
        ("[rooms.r]\ndesks = ['a', 'ab', \"a\", 'a']\n", "[rooms.r]\ndesks = ['ab']\n"),
        ("[rooms.a]\nname = 'a'\ndesks = ['a']\n", "[rooms.a]\nname = 'a'\ndesks = []\n"),
        (
            "[rooms.r]\r\ndesks = [\r\n  'b',\r\n  'a',\r\n  'c', # Last\r\n]\r\n",
            "[rooms.r]\r\ndesks = [\r\n  'b',\r\n  'c', # Last\r\n]\r\n",
        ),
        (
            "[rooms.r]\ndesks = [\n  'a', # Why\n  'b',\n]",
            "[rooms.r]\ndesks = [\n  # Why\n  'b',\n]",
        ),
        (
            "# Top\n\n[desks.a]\nevery = '1h'\ngrace = '1m'\n\n# Of b\n[desks.b]\nevery = '2h'\n",
            "# Top\n\n# Of b\n[desks.b]\nevery = '2h'\n",
        ),
        ("# Night\n[desks.\"a\"] # Old\nevery = '1h' # Hourly\n", "# Night\n# Old\n# Hourly\n"),
        ("[desks]\na = { every = '1h' }\nb = {}\n", "[desks]\nb = {}\n"),
        (
            "desks.a.every = '1h'\ndesks.b.every = '1h'\ndesks.a.grace = '1m'\n",
            "desks.b.every = '1h'\n",
        ),
        ("desks = { a.every = '1h', b = {}, a.grace = '1m' }\n", "desks = { b = {} }\n"),
        ("[desks.a]\nevery = '1h'\n", "# This office has no settings.\n"),
    ] {
        assert_eq!(without_desk(before.as_bytes(), "a"), Ok(Some(after.to_owned())), "{before}");
    }
}

#[test]
fn a_config_that_does_not_name_it_is_left_alone_and_a_broken_one_is_refused() {
    assert_eq!(without_desk(b"# a\n[producers.a]\n[desks.b]", "a"), Ok(None));
    assert_mentions(
        &without_desk(b"[desks.a]\nevry = '1h'", "a").unwrap_err(),
        &["Line 2", "evry"],
    );
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn however_it_is_laid_out_every_comment_and_every_other_desk_stays(
        ids in subsequence(vec!["a", "a.b", "b", "夜, #1"], 1..=4).prop_shuffle(),
        gap in select(&[",", " , ", ",\n  ", ", # 'a', note\n", " # note\n , "][..]),
        table in select(&["[desks.'ID']\nlimit = '1h' # note", "  [ desks . 'ID' ] # note", "desks.'ID' = { limit = '1h' }"][..]),
        newline in select(&["\n", "\r\n"][..]),
    ) {
        let seats = ids.iter().map(|id| format!("'{id}'")).collect::<Vec<_>>().join(gap);
        let tables = ids.iter().map(|id| table.replace("ID", id)).collect::<Vec<_>>().join("\n# note\n");
        let before = format!("{tables}\n[rooms.r]\ndesks = [{seats}]\n").replace('\n', newline);
        let after = without_desk(before.as_bytes(), ids[0]).unwrap().unwrap();
        let config = Config::read(after.as_bytes()).unwrap();
        prop_assert_eq!(Vec::from_iter(config.rooms["r"].desks.iter().map(|id| id.as_ref())), &ids[1..]);
        prop_assert!(config.desks.len() == ids.len() - 1 && !config.desks.contains_key(ids[0]));
        prop_assert_eq!(after.matches("note").count(), before.matches("note").count());
    }
}
