//! A repository's URL, and how to speak of it without giving its credentials away.

use std::fmt;

/// Displays without credentials.
#[derive(Clone)]
pub struct Address {
    url: String,
    shown: String,
    secrets: Vec<String>,
}

impl Address {
    pub fn new(url: &str) -> Self {
        let url = url.trim();
        let Some((scheme, rest)) = url.split_once("://") else {
            // Git takes `host:path` for SSH and all else for a path, which must work from anywhere.
            let is_ssh = url.split('/').next().is_some_and(|first| first.contains(':'));
            let path = std::path::absolute(url).ok().filter(|_| !is_ssh);
            let url = path.map_or_else(|| url.to_owned(), |path| path.display().to_string());
            return Self { shown: url.clone(), url, secrets: Vec::new() };
        };
        // The last `@`, since people paste passwords that hold an unescaped `/` or `@`.
        let may_have_user = rest.split('/').next().is_some_and(|first| first.contains([':', '@']));
        let (user, rest) = rest.rsplit_once('@').filter(|_| may_have_user).unwrap_or(("", rest));
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let password = user.split_once(':').map_or("", |(_, password)| password);
        let after_first_at = password.split_once('@').map_or("", |(_, rest)| rest);
        // A token can stand in the user's place, except with SSH, whose user is usually `git`.
        let user = if scheme.contains("ssh") { "" } else { user };
        let secrets = [user, password, after_first_at, query].into_iter();
        Self {
            url: url.to_owned(),
            shown: format!("{scheme}://{place}"),
            secrets: secrets.filter(|secret| !secret.is_empty()).map(str::to_owned).collect(),
        }
    }

    pub(super) fn with_credentials(&self) -> &str {
        &self.url
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}

/// Drops the `user:password@` of any URL in one of git's messages.
pub(super) fn without_users(text: &str) -> String {
    let clean = |word: &str| {
        let parts =
            word.split_once("://").and_then(|(head, rest)| Some((head, rest.rsplit_once('@')?.1)));
        parts.map_or_else(|| word.to_owned(), |(head, place)| format!("{head}://{place}"))
    };
    text.split_whitespace().map(clean).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_neither_shown_nor_repeated() {
        for url in [
            "https://bot:sesame@git.example/o.git",
            "https://sesame@git.example/o.git",
            "https://bot:a/b@sesame@git.example/o.git",
            "https://git.example/o.git?token=sesame",
        ] {
            let address = Address::new(url);
            assert_eq!(address.to_string(), "https://git.example/o.git");
            assert!(!address.redact(&format!("unable to access '{url}'")).contains("sesame"));
        }
        assert_eq!(without_users("at 'https://a:b@git.example/'"), "at 'https://git.example/'");
        assert_eq!(Address::new("git@git.example:o.git").to_string(), "git@git.example:o.git");
    }
}
