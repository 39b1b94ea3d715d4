//! What to request.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use lamplight_api::routes;
use lamplight_service::Need;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use ureq::http::Method;

use super::source::Source;
use crate::commands::serve::PAGE;

/// Stands for every `{name}` in a route. It is no token, so no ping counts.
const PLACEHOLDER: &str = "lamplight-verify";
/// No listing has these, and either gives a published clone away.
const GIT_FILES: [&str; 2] = [".git/HEAD", ".git/config"];
/// Spelled as a browser would, since a cache goes by the spelling.
const FILE_NAME: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// A typed path may have a query, and may be encoded already.
const TYPED: &AsciiSet = &FILE_NAME
    .remove(b'%')
    .remove(b'?')
    .remove(b'&')
    .remove(b'=')
    .remove(b'+')
    .remove(b',')
    .remove(b':')
    .remove(b'@');

pub struct Target {
    pub method: Method,
    /// Encoded, and relative to the server's address.
    pub path: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// On the gate's allow-list.
    Allowed,
    Gated,
    /// Gated, and one of so many that it is asked for in one coding only.
    File,
}

#[derive(Default)]
pub struct Targets {
    pub list: Vec<Target>,
    seen: HashSet<(Method, String)>,
}

impl Targets {
    pub fn new(typed: &[String]) -> Self {
        let mut targets = Self::default();
        for route in routes() {
            let segments = route.path.split('/').skip(1);
            let filled = segments.map(|it| if it.starts_with('{') { PLACEHOLDER } else { it });
            let kind = if route.need == Need::Nothing { Kind::Allowed } else { Kind::Gated };
            targets.add(route.method.clone(), filled.collect::<Vec<_>>().join("/"), kind);
        }
        for asset in PAGE.assets {
            targets.add(Method::GET, format!("assets/{}", asset.name), Kind::Gated);
        }
        for path in typed {
            let path = percent_encode(path.trim_start_matches('/').as_bytes(), TYPED);
            targets.add(Method::GET, path.to_string(), Kind::Gated);
        }
        targets
    }

    /// Returns how many files were left out. The office's come first, and then the shallowest.
    pub fn add_files(&mut self, source: &Source, most: usize) -> usize {
        let mut files: Vec<_> = source.files.iter().map(|file| file.as_path()).collect();
        files.sort_by_cached_key(|it| (!it.starts_with(&source.prefix), it.iter().count(), *it));
        for file in files.iter().copied().take(most).chain(GIT_FILES.map(Path::new)) {
            for path in [file, file.strip_prefix(&source.prefix).unwrap_or(file)] {
                let path = percent_encode(path.as_os_str().as_bytes(), FILE_NAME);
                self.add(Method::GET, path.to_string(), Kind::File);
            }
        }
        files.len().saturating_sub(most)
    }

    fn add(&mut self, method: Method, path: String, kind: Kind) {
        if self.seen.insert((method.clone(), path.clone())) {
            self.list.push(Target { method, path, kind });
        }
    }
}
