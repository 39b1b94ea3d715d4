//! What holds of every reader, on generated input.

mod documents;
mod hooks;
mod notes;
mod runs;
mod times;

use lamplight_rules::time::stamp::Setting;
use proptest::prelude::*;

use crate::support::noon;

fn setting() -> Setting<'static> {
    Setting { zone: None, written: noon() }
}

/// Text with no space at either end, rich in what has a meaning to some parser.
fn words() -> impl Strategy<Value = String> {
    r#"[a-z]x([a-z "'\\/*#<>{}\[\],:`&%\n\t夜é😀]|\PC){0,16}[a-z]"#
}

/// The bytes of one text as editors and shells save it, the plain form first.
fn savings(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ]
}

/// A few bytes replaced, mostly by ones that matter to a parser.
fn damage() -> impl Strategy<Value = Vec<(prop::sample::Index, u8)>> {
    let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"\"{}[],:\\\n 09-"[..])];
    prop::collection::vec((any::<prop::sample::Index>(), byte), 1..4)
}

fn damaged(text: &str, damage: &[(prop::sample::Index, u8)]) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    damage.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
    bytes
}

/// Every refusal is a cause, a semicolon and what to do about it.
#[track_caller]
fn assert_has_remedy(sentence: &str) {
    assert!(sentence.split_once("; ").is_some_and(|(cause, _)| cause.len() > 8), "{sentence}");
}
