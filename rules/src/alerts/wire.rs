//! Each service's request. In none of them can a bot's text mention anyone or form a link.

use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use lamplight_shared::Stamp;
use serde_json::json;
use sha2::Sha256;
use url::Url;

use super::message::Message;
use crate::digest::digest;

const KINDS: [&str; 5] = ["ntfy", "slack", "discord", "telegram", "webhook"];

/// Its address is a secret, so it has no `Debug` and no error repeats it.
#[derive(Clone)]
pub struct Target {
    kind: &'static str,
    url: Url,
}

pub struct Request {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    /// JSON.
    pub body: String,
}

/// A Standard Webhooks signing secret.
#[derive(Clone)]
pub struct Secret(Vec<u8>);

impl FromStr for Secret {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let key = BASE64_STANDARD
            .decode(text.trim().trim_start_matches("whsec_"))
            .ok()
            .filter(|key| key.len() >= 24);
        key.map(Self).ok_or("write whsec_ and at least 24 random bytes in base64, as `openssl rand -base64 32` prints them")
    }
}

impl Secret {
    pub fn sign(&self, id: &str, at: Stamp, body: &str) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(&self.0).expect("HMAC takes a key of any length");
        format!(
            "v1,{}",
            BASE64_STANDARD.encode(
                mac.chain_update(format!("{id}.{}.{body}", at.unix())).finalize().into_bytes()
            )
        )
    }
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shape = "write KIND+URL, where KIND is ntfy, slack, discord, telegram or webhook, and URL begins with https:// or http://";
        let (kind, url) = text.trim().split_once('+').ok_or(shape)?;
        let kind = KINDS.into_iter().find(|known| known.eq_ignore_ascii_case(kind)).ok_or(shape)?;
        let target = Self {
            kind,
            url: Url::parse(url)
                .ok()
                .filter(|url| ["http", "https"].contains(&url.scheme()))
                .ok_or(shape)?,
        };
        match kind {
            "ntfy" if target.last_segment().is_empty() => Err("end an ntfy address with its topic"),
            "telegram" if target.query("chat_id").is_none() => {
                Err("end a Telegram address with /bot<TOKEN>/sendMessage?chat_id=<ID>")
            }
            _ => Ok(target),
        }
    }
}

impl Target {
    /// The addresses in a list. A comma separates two only if an address follows it, since one can
    /// also be part of a query.
    pub fn split(list: &str) -> impl Iterator<Item = &str> {
        // A mistyped one counts too, or its secret would be sent to the host before it.
        let begins_an_address = |text: &str| {
            let head = text.split([',', '&', '=']).next().unwrap_or_default();
            let kind = head.split(['+', ':']).next().unwrap_or_default().to_lowercase();
            head.contains(":/") || (head.contains('/') && KINDS.contains(&kind.as_str()))
        };
        let words = list.split_whitespace().flat_map(move |word| {
            let commas = word.match_indices(',').map(|(place, _)| place);
            let ends = commas.filter(move |place| begins_an_address(&word[place + 1..]));
            ends.chain([word.len()])
                .scan(0, |start, end| Some(&word[std::mem::replace(start, end)..end]))
        });
        words.map(|word| word.trim_matches(',')).filter(|word| !word.is_empty())
    }

    /// Whether this could be the [`name`](Self::name) of some target.
    pub fn is_a_name(text: &str) -> bool {
        text.split_once('-').is_some_and(|(kind, _)| KINDS.contains(&kind))
    }

    /// Tells it from others without giving its address away, as `slack-3fa9c1`.
    pub fn name(&self) -> String {
        format!("{}-{:06x}", self.kind, digest(&self.url.as_str()) >> 40)
    }

    /// `link` is the dashboard's address, if that is known.
    pub fn request(
        &self,
        message: &Message,
        link: Option<&str>,
        secret: Option<&Secret>,
        now: Stamp,
    ) -> Request {
        let (title, mut url, mut headers) = (message.title(), self.url.clone(), Vec::new());
        let footer = link.map(|link| format!("\n{link}")).unwrap_or_default();
        let escaped = |text: &str| {
            unlinked(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
        };
        let body = match self.kind {
            "ntfy" => {
                // JSON goes to the server's root. It spares the title a header's limits on text.
                url.path_segments_mut()
                    .into_iter()
                    .for_each(|mut path| _ = path.pop_if_empty().pop().push(""));
                let priority = if message.is_urgent() { 4 } else { 2 };
                let mut body = json!({ "topic": self.last_segment(), "title": title, "message": message.body(3_000, unlinked), "priority": priority });
                link.into_iter().for_each(|link| body["click"] = link.into());
                body
            }
            "slack" => {
                let block = |kind, text| json!({ "type": kind, "text": { "type": "plain_text", "text": text, "emoji": false } });
                let mut blocks = vec![
                    block("header", title.clone()),
                    block("section", message.body(2_900, escaped)),
                ];
                blocks.extend(link.map(|link| json!({ "type": "section", "text": { "type": "mrkdwn", "text": format!("<{link}|Open the board>") } })));
                json!({ "text": format!("{title}\n{}", message.body(2_900, escaped)), "mrkdwn": false, "unfurl_links": false, "blocks": blocks })
            }
            "discord" => {
                // Without this, a message that was not saved looks delivered.
                if self.query("wait").is_none() {
                    url.query_pairs_mut().append_pair("wait", "true");
                }
                let lines = message.body(1_900_usize.saturating_sub(footer.len()), |text| {
                    unlinked(text).replace('`', "'")
                });
                json!({ "content": format!("**{title}**\n```\n{lines}\n```{footer}"), "allowed_mentions": { "parse": [] }, "flags": 4 })
            }
            "telegram" => {
                if self.last_segment() != "sendMessage" {
                    url.path_segments_mut()
                        .into_iter()
                        .for_each(|mut path| _ = path.pop_if_empty().push("sendMessage"));
                }
                let text = format!(
                    "<b>{title}</b>\n<pre>{}</pre>{}",
                    message.body(3_600, escaped),
                    footer.replace('&', "&amp;")
                );
                json!({ "chat_id": self.query("chat_id"), "text": text, "parse_mode": "HTML", "link_preview_options": { "is_disabled": true } })
            }
            _ => {
                let kind =
                    if message.items.is_empty() { "lamplight.test" } else { "lamplight.alert" };
                json!({ "type": kind, "timestamp": message.at, "data": { "id": message.id, "title": title, "url": link, "items": message.items } })
            }
        };
        let body = body.to_string();
        if self.kind == "webhook" {
            headers.extend([
                ("webhook-id", message.id.clone()),
                ("webhook-timestamp", now.unix().to_string()),
            ]);
            headers.extend(
                secret.map(|secret| ("webhook-signature", secret.sign(&message.id, now, &body))),
            );
        }
        Request { url: url.into(), headers, body }
    }

    fn last_segment(&self) -> &str {
        self.url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default()
    }

    fn query(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }
}

/// Looks the same, but an unseen space breaks whatever a client would turn into a link or a mention.
fn unlinked(text: &str) -> String {
    let mut broken = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        broken.push(character);
        if "@:.]".contains(character) && characters.peek().is_some_and(|next| !next.is_whitespace())
        {
            broken.push('\u{200b}');
        }
    }
    broken
}
