//! Finding and reading `lamplight.toml`.

use lamplight_rules::config::{Config, FILE_NAME};
use lamplight_rules::limits;
use lamplight_rules::reading::decode;
use lamplight_store::{Document, Store};

/// What editors and file managers make of the config's name.
const MISNAMED: [&str; 5] = [
    "Lamplight.toml",
    "LAMPLIGHT.TOML",
    "lamplight.TOML",
    "lamplight.toml.txt",
    "Lamplight.toml.txt",
];

/// Why the office's own settings cannot be used. Each holds a sentence that names the file.
#[derive(Clone)]
pub enum Unusable {
    /// It may have been emptied by accident, and its roster's silent desks would then be no desks.
    Empty(String),
    Broken(String),
}

impl Unusable {
    pub fn into_sentence(self) -> String {
        let (Self::Empty(sentence) | Self::Broken(sentence)) = self;
        sentence
    }
}

/// The settings, and the document that they came from. With no document, they are the defaults.
pub(crate) fn read(
    office: &dyn Store,
    name: &str,
    parse: fn(&[u8]) -> Result<Config, String>,
) -> Result<(Config, Option<Document>), Unusable> {
    let broken = |cause: String| {
        Unusable::Broken(format!("{} cannot be used. {cause}", office.describe(name)))
    };
    match office.read(name, limits::CONFIG).map_err(|cause| broken(cause.to_string()))? {
        Some(document) if decode(&document.bytes).text.trim().is_empty() => {
            Err(Unusable::Empty(format!(
                "{} is empty; put its settings back, or remove the file to do without.",
                office.describe(name)
            )))
        }
        Some(document) => Ok((parse(&document.bytes).map_err(broken)?, Some(document))),
        None => match MISNAMED.iter().find(|name| office.exists(name)) {
            Some(wrong) => Err(broken(format!("It is saved as {wrong}; rename it."))),
            None => Ok((Config::default(), None)),
        },
    }
}

/// The settings that a writer needs. A broken config is the board's to announce; it must not
/// silence a bot as well.
pub fn head(office: &dyn Store) -> Config {
    let document = office.read(FILE_NAME, limits::CONFIG).ok().flatten();
    document.and_then(|document| Config::read_head(&document.bytes).ok()).unwrap_or_default()
}

/// The same with what `read` selects of one desk's own settings.
pub(crate) fn for_desk(
    office: &dyn Store,
    id: &str,
    read: fn(&[u8], &str) -> Result<Config, String>,
) -> Config {
    let document = office.read(FILE_NAME, limits::CONFIG).ok().flatten();
    let read = |bytes: &[u8]| read(bytes, id).or_else(|_| Config::read_head(bytes));
    document.and_then(|document| read(&document.bytes).ok()).unwrap_or_default()
}
