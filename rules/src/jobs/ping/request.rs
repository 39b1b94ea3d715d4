//! Reading a ping. It counts as a success only if every part of its address is understood, since
//! any part that is not may be another monitor's word for failure.

use serde_json::{Map, Value};

use super::Ping;
use super::signal::{Signal, truth};
use crate::digest::stable_digest;
use crate::reading::{decode, quoted};

/// Parameters that say nothing of how a job went: measurements, labels, and what defeats a cache.
const IGNORED: [&str; 17] = [
    "ping",
    "duration",
    "metric",
    "host",
    "hostname",
    "env",
    "environment",
    "source",
    "stamp",
    "time",
    "timestamp",
    "t",
    "ts",
    "_",
    "nocache",
    "rand",
    "random",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Healthchecks,
    UptimeKuma,
}

pub struct Request<'a> {
    pub protocol: Protocol,
    /// What follows the token or the slug in the path.
    pub signal: &'a str,
    pub query: &'a str,
    pub body: &'a [u8],
}

impl Request<'_> {
    /// The error is a sentence with the remedy.
    pub fn read(&self) -> Result<Ping, String> {
        let signal = Signal::of_path(self.signal).ok_or_else(|| {
            format!(
                "invalid url format: {} is not a signal; end the address with start, fail, log, an exit status up to 255 or a name such as TERM.",
                quoted(self.signal)
            )
        })?;
        let body = decode(self.body).text.into_owned();
        let mut ping = self.failure_in_body(&body).unwrap_or(Ping::new(signal, body));
        let mut unclear = None;
        let mut has_bad_run = false;
        for (name, value) in parameters(self.query) {
            if ping.take_in(self.protocol, &name, &value).is_none() {
                has_bad_run |= name == "rid";
                unclear.get_or_insert(format!("{name}={value}"));
            }
        }
        match (&ping.signal, unclear) {
            // A failure is worth having, whatever else is wrong with its address.
            (Signal::Failure(_), _) => Ok(ping),
            _ if has_bad_run => Err("invalid uuid format: `rid` must be a UUID.".to_owned()),
            (Signal::Success { .. }, Some(parameter)) => Err(format!(
                "{} is not understood, and may mean a failure, so this ping was not counted; remove it, and report a failure with status=down.",
                quoted(&parameter)
            )),
            _ => Ok(ping),
        }
    }

    /// Other monitors also take parameters as a form, such as `s=1&m=No+disk`, or as a JSON object.
    /// Any other body is a log, which may say anything.
    fn failure_in_body(&self, body: &str) -> Option<Ping> {
        let body = Some(body.trim()).filter(|_| self.signal.is_empty())?;
        let mut ping = Ping::new(Signal::SUCCESS, String::new());
        for (name, value) in in_json(body).or_else(|| in_form(body))? {
            ping.take_in(Protocol::Healthchecks, &name, &value);
        }
        matches!(ping.signal, Signal::Failure(_)).then_some(ping)
    }
}

impl Ping {
    fn new(signal: Signal, body: String) -> Self {
        Self { signal, run: None, body, message: String::new(), creates: false }
    }

    /// `None` if the parameter is not understood.
    fn take_in(&mut self, protocol: Protocol, name: &str, value: &str) -> Option<()> {
        match name {
            "rid" | "series" | "create" if value.is_empty() => {}
            "rid" => self.run = Some(is_uuid(value).then(|| value.to_lowercase())?),
            "series" => self.run = Some(format!("{:016x}", stable_digest(value))),
            "create" => self.creates = truth(value)?,
            _ if is_message(name) => value.clone_into(&mut self.message),
            // A client has put its signal after the query.
            _ if value.ends_with("/fail") => self.weigh(Signal::failed()),
            _ if IGNORED.contains(&name) => {}
            "status" if protocol == Protocol::UptimeKuma => {
                self.weigh(if matches!(value, "" | "up") {
                    Signal::SUCCESS
                } else {
                    Signal::failed()
                });
            }
            _ => {
                let signal = Signal::of_parameter(name, value)?;
                if name == "error" && truth(&value.to_lowercase()).is_none() {
                    value.clone_into(&mut self.message);
                }
                self.weigh(signal);
            }
        }
        Some(())
    }

    fn weigh(&mut self, signal: Signal) {
        self.signal = signal.max(self.signal.clone());
    }
}

/// Whether Healthchecks would make a check of this name.
pub fn is_slug(name: &str) -> bool {
    name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
}

fn parameters(query: &str) -> impl Iterator<Item = (String, String)> {
    let pairs: Vec<(String, String)> =
        serde_urlencoded::from_str(query).expect("any text is a list of pairs");
    pairs.into_iter().map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
}

fn in_form(body: &str) -> Option<Vec<(String, String)>> {
    let pairs: Vec<_> = parameters(body).collect();
    // `errors=0 files=12` and `failed` are lines of a log.
    let is_plain = |(name, value): &(String, String)| {
        let is_text = is_message(name) || IGNORED.contains(&&**name);
        !name.contains(' ') && (is_text || (!value.is_empty() && !value.contains(['=', ' '])))
    };
    (!body.contains('\n') && pairs.iter().all(is_plain)).then_some(pairs)
}

fn in_json(body: &str) -> Option<Vec<(String, String)>> {
    let pair = |(name, value): (String, Value)| {
        let text = match value {
            Value::String(text) => text.trim().to_owned(),
            Value::Array(list) => list.len().to_string(),
            Value::Object(fields) => fields.len().to_string(),
            other => other.to_string(),
        };
        // An HTTP status is no exit status, and an empty field says nothing.
        let is_http = name == "status_code" && text.len() == 3 && text.starts_with(['2', '3']);
        (!text.is_empty() && !is_http).then(|| (name.to_lowercase(), text))
    };
    let fields: Map<String, Value> = serde_json::from_str(body).ok()?;
    Some(fields.into_iter().filter_map(pair).collect())
}

fn is_message(name: &str) -> bool {
    matches!(name, "msg" | "message" | "m")
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}
