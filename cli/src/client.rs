//! Talking to a Lamplight server in place of the folder.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, bail};
use lamplight_rules::Refusal;
use lamplight_rules::receipts::verdict::NoCycle;
use lamplight_shared::wording::cut;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::{Method, Request, StatusCode, Uri};
use ureq::{Agent, AsSendBody};

use crate::outward;

/// Longer than a server waits for a lock.
const TIME_LIMIT: Duration = Duration::from_secs(40);
const ANSWER_LIMIT: u64 = 256 << 20;

/// No Lamplight answered, so nothing is known either way.
#[derive(Debug)]
pub struct Unreachable(String);

impl fmt::Display for Unreachable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Unreachable {}

pub struct Client {
    agent: Agent,
    base: String,
    authorization: String,
}

/// Parses a server's address, which may have a sub-path.
pub fn url(text: &str) -> Result<Uri, &'static str> {
    let is_web =
        |url: &Uri| matches!(url.scheme_str(), Some("http" | "https")) && url.query().is_none();
    let parsed = text.trim().parse().ok().filter(is_web);
    let anonymous = |url: &Uri| url.authority().is_some_and(|host| !host.as_str().contains('@'));
    parsed
        .filter(anonymous)
        .ok_or("write an address such as https://bots.example.org or http://127.0.0.1:7878")
}

/// The address with exactly one slash at its end.
pub fn base(url: &Uri) -> String {
    format!("{}/", url.to_string().trim_end_matches('/'))
}

/// `text` made safe for one segment of a path, or one value of a query.
pub fn encoded(text: &str) -> impl fmt::Display {
    utf8_percent_encode(text, NON_ALPHANUMERIC)
}

impl Client {
    pub fn new(server: &Uri) -> anyhow::Result<Self> {
        let token = std::env::var("LAMPLIGHT_TOKEN").ok().filter(|token| !token.trim().is_empty());
        let token = token.context("--server needs a token in LAMPLIGHT_TOKEN; make one on the server with `lamplight token new`")?;
        Ok(Self {
            agent: outward::config(&base(server), TIME_LIMIT)?.build().into(),
            base: base(server),
            authorization: format!("Bearer {}", token.trim()),
        })
    }

    pub fn base(&self) -> &str {
        &self.base
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.exchange(Method::GET, path, ())
    }

    pub fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> anyhow::Result<T> {
        self.exchange(method, path, serde_json::to_vec(body)?)
    }

    fn exchange<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: impl AsSendBody,
    ) -> anyhow::Result<T> {
        let base = &self.base;
        let no_answer = |error| {
            let cause = outward::cause(&self.agent, &error);
            Unreachable(format!(
                "no answer from {base} ({cause}); check the address, and that the server runs"
            ))
        };
        let request = Request::builder().method(method).uri(format!("{base}{path}"));
        let request = request
            .header("authorization", &self.authorization)
            .header("content-type", "application/json");
        let mut response = self
            .agent
            .run(request.body(body).context("LAMPLIGHT_TOKEN is not a token")?)
            .map_err(no_answer)?;
        let body = response
            .body_mut()
            .with_config()
            .limit(ANSWER_LIMIT)
            .read_to_vec()
            .map_err(no_answer)?;
        let said = || cut(String::from_utf8_lossy(&body).trim(), 1200);
        match response.status() {
            StatusCode::UNAUTHORIZED => bail!(
                "{base} does not know the token in LAMPLIGHT_TOKEN; make another with `lamplight token new`"
            ),
            StatusCode::BAD_REQUEST if said() == NoCycle.to_string() => Err(NoCycle.into()),
            StatusCode::CONFLICT => Err(Refusal(said()).into()),
            status if status.is_client_error() => {
                bail!("{base} refused ({}): {}", status.as_u16(), said())
            }
            status if status.is_success() => serde_json::from_slice(&body).map_err(|error| {
                Unreachable(format!(
                    "{base} did not answer as a Lamplight server does ({error}); check the address"
                ))
                .into()
            }),
            status => Err(Unreachable(format!("{base} answered {status}: {}", said())).into()),
        }
    }
}
