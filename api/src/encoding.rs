//! Content codings: what a client accepts, and gzip for what is made while serving.

use std::io::Write;

use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::http::header::ACCEPT_ENCODING;
use flate2::Compression;
use flate2::write::GzEncoder;

/// Below this, gzip saves less than its header line costs.
const WORTH_COMPRESSING: usize = 200;
/// Above this, the wait for the best compression outweighs the bytes saved.
const WORTH_THE_BEST: usize = 256 * 1024;

/// A body as it goes on the wire.
#[derive(Clone)]
pub struct Encoded {
    pub bytes: Bytes,
    pub coding: Option<&'static str>,
}

impl Encoded {
    pub fn plain(bytes: impl Into<Bytes>) -> Self {
        Self { bytes: bytes.into(), coding: None }
    }

    /// Compressed if that is both allowed and worthwhile.
    pub fn new(bytes: impl Into<Bytes>, may_gzip: bool) -> Self {
        let bytes = bytes.into();
        let packed = may_gzip.then(|| gzip(&bytes)).flatten();
        Self::smaller_of(bytes, packed)
    }

    pub fn smaller_of(plain: Bytes, gzip: Option<Bytes>) -> Self {
        gzip.map_or_else(|| Self::plain(plain), |bytes| Self { bytes, coding: Some("gzip") })
    }
}

/// `None` if it is not worthwhile.
pub fn gzip(bytes: &[u8]) -> Option<Bytes> {
    let level = match bytes.len() {
        ..WORTH_COMPRESSING => return None,
        WORTH_COMPRESSING..=WORTH_THE_BEST => Compression::best(),
        _ => Compression::new(2),
    };
    let mut encoder = GzEncoder::new(Vec::new(), level);
    encoder.write_all(bytes).and_then(|()| encoder.finish()).ok().map(Bytes::from)
}

pub fn accepts(headers: &HeaderMap, coding: &str) -> bool {
    list(headers, ACCEPT_ENCODING).any(|offer| {
        let (name, weight) = offer.split_once(';').unwrap_or((offer, ""));
        let is_refused =
            weight.trim().strip_prefix("q=").is_some_and(|weight| weight.parse() == Ok(0.0));
        name.trim().eq_ignore_ascii_case(coding) && !is_refused
    })
}

/// The items of a comma-separated header, over all of its lines.
pub fn list(headers: &HeaderMap, name: axum::http::HeaderName) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim)
}
