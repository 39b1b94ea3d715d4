//! Recognising a shell command among a host's processes, without keeping its text. No runtime with
//! hooks says that a person has approved a command, but the command then starts.

use serde::{Deserialize, Serialize};

use super::process::is_shell;
use crate::digest::stable_digest;

const MOST_PARTS: usize = 12;
const MOST_WORDS: usize = 12;
/// Words that come before a program's name.
const PREFIXES: [&str; 13] = [
    "if", "then", "else", "while", "until", "do", "!", "{", "time", "exec", "env", "nohup", "nice",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// As a shell is given it.
    whole: Option<Phrase>,
    /// Each program that it runs, since a shell may be given it some other way or replace itself.
    parts: Vec<Phrase>,
}

/// The length and digest of a run of words. Only letters and digits count, so quoting does not.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Phrase(usize, u64);

impl Fingerprint {
    pub fn of(command: &str) -> Self {
        let parts = command.split([';', '&', '|', '\n', '(', ')']).filter_map(|part| {
            let is_a_prefix = |word: &&str| PREFIXES.contains(word) || word.contains('=');
            // What the shell expands or redirects does not reach the program as it was written.
            let is_literal = |word: &&str| !word.contains(['$', '`', '*', '?', '~', '<', '>', '{']);
            let arguments = part.split_whitespace().skip_while(is_a_prefix).take_while(is_literal);
            Phrase::of(arguments.flat_map(words))
        });
        Self { whole: Phrase::of(words(command)), parts: parts.take(MOST_PARTS).collect() }
    }

    /// Leaves out whatever `other` could account for.
    pub(super) fn without(mut self, other: &Self) -> Self {
        self.parts.retain(|part| !other.parts.contains(part));
        self.whole = self.whole.filter(|whole| Some(*whole) != other.whole);
        self
    }

    /// Whether a process with these arguments is running the command, or a part of it. One that
    /// only mentions it, such as a notifier, is not.
    pub fn is_run_by(&self, arguments: &[String]) -> bool {
        let Some(program) = arguments.first() else { return false };
        let all: Vec<_> = arguments.iter().flat_map(|argument| words(argument)).collect();
        // An interpreter comes before its script.
        let script = arguments.get(1).filter(|script| !script.contains(' '));
        let leading = words(program).count() + script.map_or(0, |script| words(script).count());
        let is_given_it = |whole: Phrase| whole.starts_within(&all, all.len());
        (is_shell(program) && self.whole.is_some_and(is_given_it))
            || self.parts.iter().any(|part| part.starts_within(&all, leading))
    }
}

impl Phrase {
    fn of<'a>(words: impl Iterator<Item = &'a str>) -> Option<Self> {
        let words: Vec<_> = words.take(MOST_WORDS).collect();
        (!words.is_empty()).then(|| Self(words.len(), stable_digest(&words.join(" "))))
    }

    fn starts_within(self, words: &[&str], first: usize) -> bool {
        let mut windows = words.windows(self.0.max(1)).take(first);
        windows.any(|window| Self::of(window.iter().copied()) == Some(self))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}
