//! One attempt at one request. Nothing that it says holds the address.

use std::time::{Duration, SystemTime};

use anyhow::anyhow;
use lamplight_rules::alerts::message::Message;
use lamplight_rules::alerts::wire::{Secret, Target};
use lamplight_shared::time::HOUR;
use lamplight_store::clock;
use ureq::http::{Response, StatusCode};
use ureq::{Agent, Body, Error};

use crate::outward;

/// Chat services allow about one message a second.
pub const PACE: Duration = Duration::from_secs(1);
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// Asking again at once for an address that is gone gets a sender barred.
const AFTER_GONE: Duration = Duration::from_secs(HOUR as u64 / 4);

#[derive(Clone)]
pub struct Courier {
    secret: Option<Secret>,
    link: Option<String>,
}

pub struct Failure {
    pub cause: String,
    /// The least time to leave before the next attempt.
    pub wait: Duration,
}

impl Courier {
    pub fn new(link: Option<String>) -> anyhow::Result<Self> {
        let secret = std::env::var("LAMPLIGHT_WEBHOOK_SECRET").ok().filter(|text| !text.is_empty());
        let secret = secret.map(|text| {
            text.parse()
                .map_err(|remedy| anyhow!("LAMPLIGHT_WEBHOOK_SECRET is not usable; {remedy}"))
        });
        outward::check_ca_file()?;
        Ok(Self { secret: secret.transpose()?, link })
    }

    pub fn deliver(&self, target: &Target, message: &Message) -> Result<(), Failure> {
        let request =
            target.request(message, self.link.as_deref(), self.secret.as_ref(), clock::now());
        let agent = agent_for(&request.url)?;
        let post = agent.post(&request.url).content_type("application/json");
        let post =
            request.headers.iter().fold(post, |post, (name, value)| post.header(*name, value));
        let answer = post.send(&request.body);
        // Sent again as it is, a message refused for its content would hold up all that follow it.
        let stand_ins: Vec<_> = match answer.as_ref().map(Response::status) {
            Ok(StatusCode::PAYLOAD_TOO_LARGE) if message.items.len() > 1 => message.halves().into(),
            Ok(
                StatusCode::BAD_REQUEST
                | StatusCode::PAYLOAD_TOO_LARGE
                | StatusCode::UNPROCESSABLE_ENTITY,
            ) => message.reworded().into_iter().collect(),
            _ => Vec::new(),
        };
        if stand_ins.is_empty() {
            return judge(&agent, answer).map(drop);
        }
        stand_ins.iter().try_for_each(|stand_in| {
            std::thread::sleep(PACE);
            self.deliver(target, stand_in)
        })
    }

    pub fn ping(&self, url: &str) -> Result<(), Failure> {
        let agent = agent_for(url)?;
        // Hosted Healthchecks says this, with 200, of a check that does not exist.
        if judge(&agent, agent.get(url).call())?.trim() == "OK (not found)" {
            return Err(Failure {
                cause: "it does not know this check".to_owned(),
                wait: Duration::ZERO,
            });
        }
        Ok(())
    }
}

/// Requests are rare, so each has an agent of its own and no certificates are held between them.
fn agent_for(url: &str) -> Result<Agent, Failure> {
    let config = outward::config(url, TIME_LIMIT)
        .map_err(|error| Failure { cause: error.to_string(), wait: Duration::ZERO })?;
    Ok(config.build().into())
}

/// The body of a success.
fn judge(agent: &Agent, answer: Result<Response<Body>, Error>) -> Result<String, Failure> {
    let mut response = answer
        .map_err(|error| Failure { cause: outward::cause(agent, &error), wait: Duration::ZERO })?;
    let body =
        response.body_mut().with_config().limit(1 << 16).read_to_string().unwrap_or_default();
    let status = response.status();
    if status.is_success() {
        return Ok(body);
    }
    let in_header = response
        .headers()
        .get("retry-after")
        .and_then(|value| value.to_str().ok())
        .and_then(|value| {
            let until =
                || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
            value.trim().parse().ok().or_else(|| Some(until()?.as_secs_f64()))
        });
    let json: serde_json::Value = serde_json::from_str(&body).unwrap_or_default();
    let in_body = json["retry_after"].as_f64().or(json["parameters"]["retry_after"].as_f64());
    let asked = in_header
        .or(in_body)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds.min(24.0 * HOUR as f64)).ok());
    let usual = if matches!(status, StatusCode::NOT_FOUND | StatusCode::GONE) {
        AFTER_GONE
    } else {
        Duration::ZERO
    };
    Err(Failure { cause: format!("it answered {status}"), wait: asked.unwrap_or(usual) })
}
