//! Where a request came from, as far as proxies and browsers tell.

use std::net::IpAddr;

use axum::http::header::{FORWARDED, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, Uri};

use crate::encoding::list;

const FETCH_SITE: HeaderName = HeaderName::from_static("sec-fetch-site");
const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const FORWARDED_HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");

/// The client's address. Only a proxy on this host is believed, and only for the hop that it saw.
pub(super) fn address(peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    let forwarded = || list(headers, FORWARDED_FOR).last()?.parse().ok();
    peer.to_canonical().is_loopback().then(forwarded).flatten().unwrap_or(peer)
}

/// Whether a write came from our own page, or from a program that is no browser.
pub(super) fn is_own_page(headers: &HeaderMap, public_url: Option<&Uri>) -> bool {
    if let Some(site) = headers.get(FETCH_SITE) {
        return site == "same-origin" || site == "none";
    }
    // Over plain HTTP, browsers send only `Origin`.
    let Some(origin) = headers.get(ORIGIN) else { return true };
    let Some(origin) =
        Uri::try_from(origin.as_bytes()).ok().filter(|origin| origin.scheme().is_some())
    else {
        return false;
    };
    let mut ours = hosts(headers).chain(public_url.and_then(Uri::authority).cloned());
    ours.any(|host| origin.authority() == Some(&host))
}

/// Whether the browser reached us by HTTPS, which always ends at a proxy.
pub(super) fn is_https(headers: &HeaderMap, public_url: Option<&Uri>) -> bool {
    if let Some(origin) = headers.get(ORIGIN).filter(|origin| *origin != "null") {
        return origin.as_bytes().starts_with(b"https://");
    }
    let is_public_host = |url: &Uri| {
        hosts(headers).any(|host| {
            Some(&host) == url.authority()
                || ["localhost", "127.0.0.1", "[::1]"].contains(&host.host())
        })
    };
    list(headers, FORWARDED_PROTO).any(|scheme| scheme.eq_ignore_ascii_case("https"))
        || list(headers, FORWARDED)
            .any(|hop| hop.to_lowercase().replace('"', "").contains("proto=https"))
        || public_url.is_some_and(|url| url.scheme_str() == Some("https") && is_public_host(url))
}

fn hosts(headers: &HeaderMap) -> impl Iterator<Item = Authority> {
    list(headers, HOST).chain(list(headers, FORWARDED_HOST)).filter_map(|host| host.parse().ok())
}
