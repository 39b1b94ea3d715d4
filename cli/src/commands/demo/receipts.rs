//! The example office's producers: one that is well, and one that has missed a cycle.

use std::fs;
use std::path::Path;

use lamplight_rules::receipts::path;
use lamplight_rules::receipts::receipt::{Ending, Receipt};
use lamplight_shared::Stamp;
use lamplight_shared::time::{DAY, HOUR};

/// Returns their part of the config.
pub fn furnish(office: &Path, now: Stamp) -> anyhow::Result<String> {
    let mut random = fastrand::Rng::with_seed(5);
    let inbox = ("inbox-triage", DAY, 0, ["already handled", "out of scope", "spam"]);
    let crawler = ("feed-crawler", 6 * HOUR, 1, ["seen before", "paywalled", "too short"]);
    let mut config = String::new();
    for (producer, every, missed, grounds) in [inbox, crawler] {
        config += &format!("[producers.{producer}]\nevery = \"{}h\"\n", every / HOUR);
        for cycles_ago in (missed..28).filter(|cycle| *cycle != 17) {
            let produced = if random.u8(..4) == 0 { 0 } else { random.u64(2..19) };
            let rejected = grounds
                .into_iter()
                .zip([34, 14, 6])
                .map(|(ground, most)| (ground.to_owned(), random.u64(1..most)));
            let at = now + -(cycles_ago * every + 2 * HOUR);
            let mut receipt = Receipt {
                producer: producer.to_owned(),
                at,
                produced,
                rejected: rejected.collect(),
                ..Receipt::default()
            };
            receipt.examined = produced + receipt.rejected.values().sum::<u64>();
            if cycles_ago == 9 {
                let reason = Some("The source answered 503".to_owned());
                receipt = Receipt {
                    producer: receipt.producer,
                    at,
                    outcome: Ending::Failed,
                    reason,
                    ..Receipt::default()
                };
            }
            let shelf = office.join("receipts").join(producer);
            fs::create_dir_all(shelf.join(at.date()))?;
            fs::write(
                shelf.join(path::of(at, "example")),
                serde_json::to_string_pretty(&receipt)?,
            )?;
        }
    }
    Ok(config)
}
