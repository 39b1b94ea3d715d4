//! How a person gets a cookie, keeps it and gives it up.

use std::collections::HashMap;
use std::sync::{MutexGuard, PoisonError};

use axum::http::header::COOKIE;
use axum::http::{HeaderMap, HeaderValue};
use cookie::{Cookie, SameSite};
use lamplight_service::state::access::{SESSION_LIFE, Session, fingerprint, new_secret};
use lamplight_service::state::password;
use lamplight_service::{Actor, Result};
use lamplight_shared::Stamp;
use lamplight_shared::time::{DAY, MINUTE};
use lamplight_store::clock;

use super::{Gate, Identity, origin};
use crate::reply::blocking;

const RENEW_AFTER: i64 = DAY;
const LINK_LIFE: i64 = 10 * MINUTE;
/// Every cookie whose name begins so is tried. The rest of the name only keeps servers apart.
const COOKIE_PREFIX: &str = "lamplight_";

/// The secret of a session that is in use and has not been renewed today.
pub struct Renewal(String);

impl Gate {
    pub(super) fn session(&self, headers: &HeaderMap) -> Option<Identity> {
        cookies(headers).find_map(|cookie| {
            let age = clock::now() - self.keyring.session(cookie.value())?.renewed;
            let renewal = (age > RENEW_AFTER).then(|| Renewal(cookie.value().to_owned()));
            (age <= SESSION_LIFE).then_some((Actor::Person, renewal))
        })
    }

    /// Returns the `Set-Cookie` value, if that is the password.
    pub async fn sign_in_by_password(
        &self,
        attempt: String,
        headers: &HeaderMap,
    ) -> Result<Option<HeaderValue>> {
        let turn = self.guesses.turn().await;
        self.keyring.reload().await;
        let hash = self.keyring.password_hash();
        let matched = blocking(move || {
            let _turn = turn;
            hash.filter(|hash| password::matches(&attempt, hash))
        });
        Ok(match matched.await? {
            Some(hash) => Some(self.begin_session(headers, Some(hash)).await),
            None => None,
        })
    }

    pub fn new_link(&self) -> String {
        let key = new_secret();
        self.links().insert(fingerprint(&key), clock::now() + LINK_LIFE);
        key
    }

    /// Returns the `Set-Cookie` value, if the link still works.
    pub async fn sign_in_by_link(&self, key: &str, headers: &HeaderMap) -> Option<HeaderValue> {
        self.links().remove(&fingerprint(key)).filter(|expires| clock::now() <= *expires)?;
        Some(self.begin_session(headers, self.keyring.password_hash()).await)
    }

    /// Returns a `Set-Cookie` value for each cookie to be dropped.
    pub fn sign_out(&self, headers: &HeaderMap) -> Vec<HeaderValue> {
        let ours = cookies(headers)
            .filter_map(|found| Some((self.keyring.session(found.value())?, found)));
        let ended = Vec::from_iter(ours).into_iter().map(|(session, found)| {
            self.keyring.end_session(found.value());
            cookie(found.name(), "", session.secure, 0)
        });
        ended.collect()
    }

    /// Returns the `Set-Cookie` value at once. The renewal is stored later, so no poll waits for it.
    pub(super) fn renew(&self, Renewal(secret): Renewal) -> Option<HeaderValue> {
        let hash = self.keyring.password_hash();
        let session = Session { renewed: clock::now(), ..self.keyring.session(&secret)? };
        Some(self.put_session(&secret, session, hash))
    }

    async fn begin_session(
        &self,
        headers: &HeaderMap,
        password_hash: Option<String>,
    ) -> HeaderValue {
        let secure = origin::is_https(headers, self.public_url.as_ref());
        let cookie = self.put_session(
            &new_secret(),
            Session { renewed: clock::now(), secure },
            password_hash,
        );
        // One that cannot be stored yet works all the same.
        let _ = self.keyring.flush().await;
        cookie
    }

    fn put_session(
        &self,
        secret: &str,
        session: Session,
        password_hash: Option<String>,
    ) -> HeaderValue {
        // Cookies ignore ports, so two servers on one host need two names. The hash has a random
        // salt, so it differs even between containers that are set up alike.
        let own = fingerprint(password_hash.as_deref().unwrap_or_default());
        self.keyring.put_session(secret, session, password_hash);
        cookie(&format!("{COOKIE_PREFIX}{}", &own[..8]), secret, session.secure, SESSION_LIFE)
    }

    fn links(&self) -> MutexGuard<'_, HashMap<String, Stamp>> {
        self.links.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn cookies(headers: &HeaderMap) -> impl Iterator<Item = Cookie<'_>> {
    // Another program on this host may have set a cookie that is not ASCII.
    let lines =
        headers.get_all(COOKIE).into_iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let is_ours = |name: &str| {
        name.strip_prefix(COOKIE_PREFIX)
            .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    };
    lines.flat_map(Cookie::split_parse).flatten().filter(move |cookie| is_ours(cookie.name()))
}

fn cookie(name: &str, secret: &str, secure: bool, seconds: i64) -> HeaderValue {
    let cookie = Cookie::build((name, secret))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(secure)
        .max_age(cookie::time::Duration::seconds(seconds));
    HeaderValue::try_from(cookie.to_string()).expect("the name and the secret are ours, and ASCII")
}
