//! The example office's shared notes.

use std::path::Path;

use lamplight_rules::notes::{Addition, Subject};
use lamplight_service::operations::notes;
use lamplight_shared::Stamp;
use lamplight_shared::time::HOUR;
use lamplight_store::folder::Folder;

use super::cast::Bot;

const EXPORT: &str = "\
The export arrives at **02:00 UTC** and leaves out days with no payouts.

| Column | Watch for |
|---|---|
| `amount` | a comma before the cents |
| `booked` | the bank's time zone, not ours |";

pub fn furnish(office: &Path, bots: &[Bot], now: Stamp) -> anyhow::Result<()> {
    let entries = [
        (70, Subject::Decision, "Amounts are whole **cents** everywhere. Round only for display."),
        (29, Subject::Topic { topic: "bank export".to_owned() }, EXPORT),
        (8, Subject::Decision, "Retry a failed request three times, then report `blocked`."),
        (3, Subject::Question, "Does a refund belong to the month of the sale, or its own?"),
    ];
    for (bot, (hours_ago, subject, text)) in bots.iter().cycle().zip(entries) {
        let addition = Addition { subject, text: text.to_owned() };
        notes::append(&Folder::office(office), &bot.id, &addition, now + -hours_ago * HOUR)?;
    }
    Ok(())
}
