//! Asking as a stranger, and judging the answers.

use std::io::Read;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::anyhow;
use lamplight_api::PROBE_HEADER;
use lamplight_service::outward;
use lamplight_shared::wording::{count, cut};
use ureq::Agent;
use ureq::config::AutoHeaderValue;
use ureq::http::{HeaderMap, Method, Request, StatusCode};

use super::report::{Finding, Report};
use super::targets::{Kind, Target};

const AT_ONCE: usize = 8;
const TIME_LIMIT: Duration = Duration::from_secs(15);
/// After this many requests with no clear answer, the rest would only wait as well.
const MOST_UNANSWERED: usize = 24;
const BODY_LIMIT: u64 = 1 << 20;
/// Only the signed-in page has it.
const BOARD_MARK: &str = r#"id="first-response""#;
/// A cache keeps a copy for each `Accept-Encoding`, so these are what browsers and scripts send.
const CODINGS: [Option<&str>; 5] = [
    Some("gzip, deflate, br, zstd"),
    Some("gzip, deflate, br"),
    Some("gzip, deflate"),
    Some("gzip"),
    None,
];

struct Stranger {
    agent: Agent,
    base: String,
}

struct Response {
    status: StatusCode,
    headers: HeaderMap,
    body: String,
}

enum Verdict {
    Fine,
    Wrong(Finding),
    Unanswered(String),
}

pub fn all(targets: &[Target], report: &mut Report) {
    let stranger = match Stranger::new(&report.url) {
        Ok(stranger) => stranger,
        Err(error) => return report.doubts.push(format!("{error:#}.")),
    };
    let health = Target { method: Method::GET, path: "healthz".to_owned(), kind: Kind::Allowed };
    match stranger.ask(&health, &health.path, None) {
        Ok(answer) if answer.status == StatusCode::OK && answer.body.trim() == "up" => {}
        // Under a mistyped sub-path everything answers 401, which must not pass.
        Ok(answer) => report.doubts.push(format!(
            "healthz answered {} and not `up`, so no working Lamplight is known to be there; check the address and the server.",
            answer.status.as_u16()
        )),
        Err(error) => {
            return report.doubts.push(format!(
                "No answer from {} ({error}); check the address, and that the server runs.",
                report.url
            ));
        }
    }
    let mut unanswered = Vec::new();
    for (target, verdict) in stranger.judge_all(targets) {
        match verdict {
            Verdict::Fine => report.checked += 1,
            Verdict::Wrong(finding) => {
                report.checked += 1;
                report.findings.push(finding);
            }
            Verdict::Unanswered(cause) => {
                unanswered.push(format!("{} /{} ({cause})", target.method, target.path));
            }
        }
    }
    if let Some(first) = unanswered.first() {
        let missed = count(targets.len() - report.checked, "request");
        report.doubts.push(format!("{missed} got no clear answer, such as {first}."));
    }
}

/// The path with a query that no cache has seen.
fn past_caches(path: &str) -> String {
    let joint = if path.contains('?') { '&' } else { '?' };
    format!("{path}{joint}verify={:032x}", fastrand::u128(..))
}

impl Stranger {
    fn new(base: &str) -> anyhow::Result<Self> {
        let config = outward::config(base, TIME_LIMIT)?
            .accept_encoding(AutoHeaderValue::None)
            .user_agent(concat!("lamplight-verify/", env!("CARGO_PKG_VERSION")))
            .max_idle_connections_per_host(AT_ONCE);
        Ok(Self { agent: config.build().into(), base: base.to_owned() })
    }

    fn judge_all<'a>(&self, targets: &'a [Target]) -> Vec<(&'a Target, Verdict)> {
        let (next, unanswered) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let work = || {
            let mut verdicts = Vec::new();
            while unanswered.load(Relaxed) < MOST_UNANSWERED {
                let index = next.fetch_add(1, Relaxed);
                let Some(target) = targets.get(index) else { break };
                let verdict = self.judge(target);
                unanswered.fetch_add(matches!(verdict, Verdict::Unanswered(_)).into(), Relaxed);
                verdicts.push((index, verdict));
            }
            verdicts
        };
        let mut verdicts: Vec<_> = std::thread::scope(|scope| {
            let workers: Vec<_> = (0..AT_ONCE).map(|_| scope.spawn(work)).collect();
            let joined = workers.into_iter().map(|worker| worker.join());
            joined
                .flat_map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        verdicts.sort_by_key(|(index, _)| *index);
        verdicts.into_iter().map(|(index, verdict)| (&targets[index], verdict)).collect()
    }

    fn judge(&self, target: &Target) -> Verdict {
        let is_varied = target.method == Method::GET && target.kind != Kind::File;
        let mut verdict = Verdict::Fine;
        for coding in CODINGS.into_iter().take(if is_varied { CODINGS.len() } else { 1 }) {
            match self.ask(target, &target.path, coding) {
                Err(error) => return Verdict::Unanswered(error.to_string()),
                // With the server down, a cache may still hold a copy in another coding.
                Ok(answer) if answer.is_inconclusive() => {
                    verdict = Verdict::Unanswered(format!("status {}", answer.status.as_u16()));
                }
                Ok(answer) if answer.is_right_for(target) => {}
                Ok(answer) => return Verdict::Wrong(self.finding(target, &answer, coding)),
            }
        }
        verdict
    }

    fn finding(&self, target: &Target, answer: &Response, coding: Option<&str>) -> Finding {
        // Some caches, nginx among them, do not announce themselves.
        let by_comparison = || {
            let is_storable = target.method == Method::GET && answer.status.is_success();
            let fresh = is_storable.then(|| self.ask(target, &past_caches(&target.path), coding));
            let differs = fresh?.is_ok_and(|it| !it.is_inconclusive() && it.is_right_for(target));
            differs.then(|| "the same path with a new query is closed".to_owned())
        };
        let problem = match answer.status.as_u16() {
            _ if target.kind == Kind::Allowed => "shows the board with no sign-in",
            200..300 => "is open to anyone",
            300..400 => "redirects, and must answer 401",
            _ => "must answer 401",
        };
        Finding {
            method: target.method.to_string(),
            path: format!("/{}", target.path),
            status: answer.status.as_u16(),
            problem,
            cached: sign_of_a_cache(&answer.headers).or_else(by_comparison),
        }
    }

    /// Tries twice, since a kept connection may have been closed and no request changes anything.
    fn ask(&self, target: &Target, path: &str, coding: Option<&str>) -> anyhow::Result<Response> {
        let once = || {
            let url = format!("{}{path}", self.base);
            let mut request = Request::builder().method(&target.method).uri(url);
            if let Some(coding) = coding {
                request = request.header("accept-encoding", coding);
            }
            let response = if target.method.is_safe() {
                self.agent.run(request.body(())?)
            } else {
                // Should a proxy drop the header, this is still neither JSON nor a password guess.
                let request =
                    request.header(PROBE_HEADER, "1").header("content-type", "text/plain");
                self.agent.run(request.body("?")?)
            };
            let response = response.map_err(|error| anyhow!(outward::cause(&self.agent, &error)));
            let (head, body) = response?.into_parts();
            let mut bytes = Vec::new();
            let read = body.into_reader().take(BODY_LIMIT).read_to_end(&mut bytes);
            // Elsewhere the status says it all.
            if target.kind == Kind::Allowed {
                read?;
            }
            let body = String::from_utf8_lossy(&bytes).into_owned();
            anyhow::Ok(Response { status: head.status, headers: head.headers, body })
        };
        once().or_else(|_| once())
    }
}

impl Response {
    fn is_right_for(&self, target: &Target) -> bool {
        match target.kind {
            Kind::Allowed => !self.body.contains(BOARD_MARK),
            Kind::Gated | Kind::File => self.status == StatusCode::UNAUTHORIZED,
        }
    }

    /// A proxy's word that it did not reach the gate.
    fn is_inconclusive(&self) -> bool {
        matches!(self.status.as_u16(), 408 | 429 | 502..=504 | 520..=530)
    }
}

/// The header that says that an answer came from a cache. Every vendor has its own name for it.
fn sign_of_a_cache(headers: &HeaderMap) -> Option<String> {
    headers.iter().find_map(|(name, value)| {
        let (name, value) = (name.as_str(), value.to_str().ok()?);
        let says_hit = || {
            let is_hit = |word: &str| {
                ["stale", "updating", "revalidated"].contains(&word) || word.ends_with("hit")
            };
            value.to_lowercase().split(|it: char| !it.is_ascii_alphabetic()).any(is_hit)
        };
        let is_sign = match name {
            "age" => value.parse::<u64>().is_ok_and(|age| age > 0),
            _ => name.contains("cache") && !name.ends_with("control") && says_hit(),
        };
        is_sign.then(|| format!("{name}: {}", cut(value, 80)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hit_is_told_from_a_miss() {
        for (name, value, is_hit) in [
            ("age", "412", true),
            ("age", "0", false),
            ("x-cache", "RefreshHit from cloudfront", true),
            ("x-cache", "MISS, HIT", true),
            ("x-cache", "TCP_MISS", false),
            ("cf-cache-status", "STALE", true),
            ("cf-cache-status", "DYNAMIC", false),
            ("cache-status", "edge; hit; ttl=30", true),
            ("cache-control", "stale-while-revalidate=60", false),
        ] {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(sign_of_a_cache(&headers).is_some(), is_hit, "{name}: {value}");
        }
    }
}
