//! Masks the values of secret-looking environment variables in a job's output.

const MASK: &str = "***";
/// A shorter value, such as the `1` of `USE_AUTH=1`, would be found all over ordinary text.
const SHORTEST: usize = 4;

/// Anywhere in a variable's name.
const SECRET_PARTS: [&str; 9] = [
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "APIKEY",
    "COOKIE",
    "WEBHOOK",
];
/// Only as a whole word of it, which leaves out `KEYBOARD` and `GIT_AUTHOR_NAME`.
const SECRET_WORDS: [&str; 10] =
    ["KEY", "KEYS", "PASS", "PWD", "PAT", "AUTH", "AUTHORIZATION", "BEARER", "DSN", "JWT"];
/// These only say where a secret is, which a message about it needs to say too.
const PLACES: [&str; 4] = ["_FILE", "_PATH", "_DIR", "_SOCK"];

#[derive(Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Takes each variable's name and value. A password in a URL counts whatever the name is.
    pub fn among(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut secrets = Vec::new();
        for (name, value) in variables {
            secrets.extend(password_in_url(&value).map(str::to_owned));
            if looks_secret(&name.to_uppercase()) {
                // Line by line, since output may indent a key, or end half-way through it.
                secrets.extend(value.lines().map(|line| line.trim().to_owned()));
                secrets.push(serde_json::Value::from(value).to_string().trim_matches('"').into());
            }
        }
        let is_a_switch = |text: &str| ["true", "false", "none"].contains(&&*text.to_lowercase());
        secrets.retain(|secret| secret.len() >= SHORTEST && !is_a_switch(secret));
        Self(secrets)
    }

    pub fn mask(&self, text: &str) -> String {
        // All are found first, since masking one could hide part of another that overlaps it.
        let found = self.0.iter().flat_map(|secret| text.match_indices(secret.as_str()));
        let mut spans: Vec<_> = found.map(|(start, it)| (start, start + it.len())).collect();
        spans.sort_unstable();
        let (mut masked, mut done) = (String::new(), 0);
        for (start, end) in spans {
            if start >= done {
                masked.extend([&text[done..start], MASK]);
            }
            done = done.max(end);
        }
        masked + &text[done..]
    }
}

fn looks_secret(name: &str) -> bool {
    let has_a_word = name.split(['_', '-', '.']).any(|word| SECRET_WORDS.contains(&word));
    (has_a_word || SECRET_PARTS.iter().any(|part| name.contains(part)))
        && name != "PWD"
        && !PLACES.iter().any(|place| name.ends_with(place))
}

fn password_in_url(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jobs::Output;
    use crate::limits::JOB_OUTPUT;

    fn secrets(variables: &[(&str, &str)]) -> Secrets {
        Secrets::among(variables.iter().map(|(name, value)| ((*name).into(), (*value).into())))
    }

    #[test]
    fn only_what_looks_secret_is_masked() {
        for (name, value, text, masked) in [
            ("OPENAI_API_KEY", "sk-123", "bad key sk-123.", "bad key ***."),
            ("PGPASSWORD", "a\"bcd", r#"a"bcd {"p":"a\"bcd"}"#, r#"*** {"p":"***"}"#),
            ("npm_config__authToken", "abcd", "abcd", "***"),
            ("DATABASE_URL", "pg://me:hunter2@db/x", "pg://me:hunter2@db/x", "pg://me:***@db/x"),
            ("DEPLOY_KEY", "first\nsecond", "  first\n  second", "  ***\n  ***"),
            ("USE_AUTH", "true", "not true", "not true"),
            ("TOKEN_FILE", "/etc/token", "no /etc/token", "no /etc/token"),
            ("PWD", "/srv/bot", "in /srv/bot", "in /srv/bot"),
            ("GIT_AUTHOR_NAME", "ledger", "by ledger", "by ledger"),
        ] {
            assert_eq!(secrets(&[(name, value)]).mask(text), masked, "{name}");
        }
        assert_eq!(secrets(&[("A_KEY", "abcdef"), ("B_KEY", "defghi")]).mask("abcdefghi"), "***");
    }

    #[test]
    fn no_cut_or_colour_lets_part_of_a_secret_through() {
        let secrets = secrets(&[("TOKEN", "QQQQQQQQ")]);
        let lengths = (0..9_usize, JOB_OUTPUT - 12..JOB_OUTPUT + 2);
        proptest::proptest!(lamplight_testing::seeded(50), |((split, after) in lengths)| {
            let (left, right) = "QQQQQQQQ".split_at(split);
            let printed = format!("{left}\x1b[1m{right}{}", "a".repeat(after));
            let Output { text, cause } = Output::of(&printed, &secrets).unwrap();
            assert!(text.len() <= JOB_OUTPUT && !(text + &cause.unwrap()).contains('Q'));
        });
    }
}
