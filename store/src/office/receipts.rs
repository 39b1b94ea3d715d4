//! Filing receipts, asking about them, and their keys.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{anyhow, bail, ensure};
use lamplight_rules::config::{self, Config};
use lamplight_rules::reading::names::check_id;
use lamplight_rules::receipts::receipt::{Receipt, ReceiptFile, SKEW};
use lamplight_rules::receipts::signature::{PublicKey, SecretKey};
use lamplight_rules::receipts::verdict::{CycleVerdict, Question};
use lamplight_rules::receipts::{cycles, path};
use lamplight_rules::records::Records;
use lamplight_rules::{Refusal, judge, limits};
use lamplight_shared::Stamp;
use lamplight_shared::receipts::{History, Producer};

use super::Office;
use super::producers::Producers;
use super::reader::{Changes, read_config};
use super::shelf::{RECEIPTS, Shelf};
use crate::clock;
use crate::folder::Version;
use crate::state::access::new_secret;
use crate::state::keys::Keys;

/// Writes one new file and returns its path. A receipt that is not yet signed is stamped here, and
/// signed if there is a key to sign with.
pub fn file(office: &Office, mut receipt: Receipt) -> anyhow::Result<String> {
    check_id(&receipt.producer).map_err(Refusal)?;
    let folder = super::open(&office.dir)?;
    let keys: Keys = office.state()?.load()?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH)?;
    let stamp = Stamp::from_unix(now.as_secs().cast_signed());
    if receipt.signature.is_none() {
        receipt.at = stamp;
        keys.secret(&receipt.producer).inspect(|key| receipt.sign(key));
    } else if (receipt.at - stamp).abs() > SKEW {
        return Err(Refusal(format!(
            "the receipt is dated {}, but it is {stamp} here; check the producer's clock",
            receipt.at
        ))
        .into());
    }
    let text = serde_json::to_string_pretty(&receipt)? + "\n";
    // What a reader would not accept is not written.
    let fits = if text.len() as u64 > limits::RECEIPT.0 {
        Err(format!("is larger than the limit of {}", limits::RECEIPT))
    } else {
        Ok(())
    };
    fits.and_then(|()| {
        Receipt::read(
            text.as_bytes(),
            &receipt.producer,
            receipt.at,
            &keys.accepted(&receipt.producer),
        )
    })
    .map_err(|cause| Refusal(format!("the receipt {cause}")))?;
    // The nanoseconds put receipts of one second in order.
    let unique = format!("{:09}{}", now.subsec_nanos(), &new_secret()[..8]);
    let shelf = format!("{RECEIPTS}/{}", receipt.producer);
    let path = format!("{shelf}/{}", path::of(receipt.at, &unique));
    let _lock = folder.lock(&shelf)?;
    ensure!(!folder.has(&path), "{path} exists already; sign again");
    // No later receipt has this one's name, so none would clear away a temporary named after it.
    folder.replace_through(&format!("{shelf}/.receipt.tmp"), &path, text.as_bytes()).map(|()| path)
}

pub fn ask(office: &Office, producer: &str, question: &Question) -> anyhow::Result<CycleVerdict> {
    with_shelf(office, producer, |mut shelf, config| {
        if let Some(trusted) = &question.trusted {
            shelf.keys = trusted
                .split(',')
                .map(str::parse)
                .collect::<Result<_, &str>>()
                .map_err(|cause| Refusal(cause.to_owned()))?;
        }
        Ok(question.answer(
            shelf,
            &config.producer_cadence(producer),
            &config.schedule_zone(),
            clock::now(),
        )?)
    })
}

/// Newest first.
pub fn list(office: &Office, producer: &str, most: usize) -> anyhow::Result<Vec<ReceiptFile>> {
    with_shelf(office, producer, |shelf, _| Ok(shelf.take(most).collect()))
}

pub fn cycles(office: &Office, producer: &str) -> anyhow::Result<History> {
    with_shelf(office, producer, |shelf, config| {
        Ok(cycles::history(
            shelf,
            &config.producer_cadence(producer),
            &config.schedule_zone(),
            clock::now(),
        ))
    })
}

/// The board's producers, without the cost of its desks and runs.
pub fn producers(office: &Office) -> anyhow::Result<Vec<Producer>> {
    let (folder, now) = (super::open(&office.dir)?, clock::now());
    let (config, version) = read_config(&folder, config::FILE_NAME, Config::read_without_roster);
    let mut records = Arc::new(Records {
        config: config.map_err(|cause| anyhow!(cause))?,
        config_written: version.map_or(now, Version::written),
        ..Records::default()
    });
    Producers::default().refresh(office, &folder, &Changes::anything(), &mut records, now);
    if let Some(fault) = records.faults.values().next() {
        bail!("{}", fault.cause);
    }
    Ok(judge::board(&records, now).board.producers)
}

/// What is wrong with one file; `None` unless it lies on a producer's shelf.
pub fn file_problems(file: &Path, state_dir: Option<PathBuf>, now: Stamp) -> Option<Vec<String>> {
    let file = file.canonicalize().ok()?;
    let shelves = file.ancestors().skip(2).take(2).find(|folder| folder.ends_with(RECEIPTS))?;
    let (dir, producer) =
        (shelves.parent()?, file.strip_prefix(shelves).ok()?.iter().next()?.to_str()?);
    let found = with_shelf(&Office { dir: dir.to_owned(), state_dir }, producer, |mut shelf, _| {
        Ok(shelf
            .find(|filed| dir.join(&filed.path) == file)
            .map_or(Some("it is not read as a receipt".to_owned()), |filed| filed.valid(now).err()))
    });
    Some(Vec::from_iter(found.unwrap_or_else(|error| Some(format!("{error:#}")))))
}

fn with_shelf<T>(
    office: &Office,
    producer: &str,
    read: impl FnOnce(Shelf<'_>, &Config) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    check_id(producer).map_err(Refusal)?;
    let folder = super::open(&office.dir)?;
    let (config, _) = read_config(&folder, config::FILE_NAME, Config::read_without_roster);
    let config = config.map_err(|cause| anyhow!(cause))?;
    let keys: Keys = office.state()?.load()?;
    read(Shelf::new(&folder, producer, keys.accepted(producer)), &config)
}

/// What may be done to a producer's keys.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(tag = "op", rename_all = "lowercase", deny_unknown_fields)]
pub enum KeyChange {
    /// Makes a key to sign with, unless there is one.
    Make,
    Trust {
        key: Box<PublicKey>,
    },
    /// Stops accepting a key, and stops signing with it.
    Revoke {
        key: Box<PublicKey>,
    },
}

/// Returns the public key concerned. With `only_the_first`, a producer that has a key is given no
/// other: a stolen token must not be enough to sign for it.
pub fn change_keys(
    office: &Office,
    producer: &str,
    change: &KeyChange,
    only_the_first: bool,
) -> anyhow::Result<PublicKey> {
    check_id(producer).map_err(Refusal)?;
    office.state()?.update(|all: &mut Keys| {
        let before = all.accepted(producer);
        let keys = all.producers.entry(producer.to_owned()).or_default();
        let key = match change {
            KeyChange::Make => {
                let mut seed = [0; 32];
                getrandom::fill(&mut seed)
                    .map_err(|error| anyhow!("the system has no randomness to give ({error})"))?;
                keys.secret.get_or_insert_with(|| SecretKey::from_seed(seed)).public()
            }
            KeyChange::Trust { key } => {
                keys.trusted.extend((!before.contains(key)).then(|| PublicKey::clone(key)));
                PublicKey::clone(key)
            }
            KeyChange::Revoke { key } => {
                ensure!(before.contains(key), Refusal(format!("{producer} has no such key")));
                keys.trusted.retain(|trusted| *trusted != **key);
                keys.secret.take_if(|secret| secret.public() == **key);
                PublicKey::clone(key)
            }
        };
        let is_allowed = !only_the_first || before.is_empty() || before == all.accepted(producer);
        ensure!(
            is_allowed,
            Refusal(format!("{producer} already has a key; change its keys on the server itself"))
        );
        Ok(key)
    })
}
