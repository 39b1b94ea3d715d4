//! A producer on the board. Only a receipt clears a gap or a failure: nothing here depends on when
//! a server started, or on firings after the one that was missed.

use lamplight_shared::receipts::{Producer, Verdict};
use lamplight_shared::time::DAY;
use lamplight_shared::wording::{BOARD_TEXT_LIMIT, cut, time_of_day};
use lamplight_shared::{Attention, AttentionKind, Stamp};

use super::receipt::{Ending, Receipt, ReceiptFile, SKEW};
use crate::config::{Config, ProducerConfig};
use crate::time::clock::Clock;
use crate::time::zone::Zone;

const FEWEST_EMPTY_CYCLES: usize = 3;

pub(crate) fn judge(
    id: &str,
    recent: &[ReceiptFile],
    office: &Config,
    configured: Stamp,
    clock: &mut Clock,
) -> (Producer, Option<Attention>) {
    let now = clock.now;
    let config = office.producers.get(id).cloned().unwrap_or_default();
    let (cadence, zone) = (office.producer_cadence(id), &office.schedule_zone());
    // Asked for the timer's sake: a receipt from the future stops being one.
    recent.iter().take_while(|filed| !clock.has_reached(filed.at + -SKEW)).for_each(drop);
    let last = recent.iter().find_map(|filed| filed.valid(now).ok());
    let deadline = last.and_then(|last| cadence.deadline(last.at, None, zone));
    let missed = deadline.filter(|deadline| clock.is_past(deadline.grace_ends));
    let spoil = |filed: &ReceiptFile| Some((filed.valid(now).err()?, filed.at));
    // A rerun does not make up for a bad file in its cycle, so the consumer is still refusing it.
    let spoiled = recent.first().and_then(spoil).or_else(|| {
        let (cause, at) = recent.iter().find_map(spoil).filter(|_| missed.is_none())?;
        (at >= cadence.schedule.as_ref()?.latest(last?.at, zone)?).then_some((cause, at))
    });
    let (verdict, sentence, since) = match (spoiled, last, missed) {
        (Some((cause, at)), ..) => (
            Verdict::Unestablished,
            cause,
            Some(if at > now + SKEW { last.map_or(configured, |last| last.at) } else { at }),
        ),
        (None, None, _) => {
            (Verdict::Unestablished, "no receipt has ever been filed".to_owned(), Some(configured))
        }
        (None, Some(last), Some(missed)) => {
            let when = |at: Stamp| format!("{} at {}", at.date(), time_of_day(at));
            let sentence = if config.cadence().is_set() {
                format!("no receipt for the cycle due on {}", when(missed.due))
            } else {
                format!(
                    "no receipt since {}; if that is usual, give it an `every` or a `schedule` in lamplight.toml",
                    when(last.at)
                )
            };
            (Verdict::Unestablished, sentence, Some(missed.grace_ends + 1))
        }
        (None, Some(last), None) => {
            (last.verdict(), last.sentence(), (last.outcome == Ending::Failed).then_some(last.at))
        }
    };
    let (kind, trouble) = match (verdict, since) {
        (Verdict::Failed, Some(since)) => {
            (AttentionKind::Failed, Some((since, format!("{id}: {sentence}"))))
        }
        (_, Some(since)) => (AttentionKind::Gap, Some((since, format!("{id}: {sentence}")))),
        (_, None) => {
            let streak = empty_streak(recent, &config, zone, now);
            (AttentionKind::Empty, streak.map(|(since, cycles)| (since, format!("{id} has examined nothing for {cycles} cycles in a row; the last said {sentence}"))))
        }
    };
    let attention = trouble
        .map(|(since, text)| Attention::new(kind, id, since, cut(&text, 2 * BOARD_TEXT_LIMIT)));
    let producer = Producer {
        id: id.to_owned(),
        verdict,
        sentence: cut(&sentence, 2 * BOARD_TEXT_LIMIT),
        at: last.map(|last| last.at),
        deadline: deadline.map(|deadline| deadline.grace_ends),
    };
    (producer, attention)
}

pub(super) fn is_empty(receipt: &Receipt) -> bool {
    receipt.outcome == Ending::Ok && receipt.examined == 0
}

/// When it began and how many cycles it has lasted, if that is long enough to wonder.
fn empty_streak(
    recent: &[ReceiptFile],
    config: &ProducerConfig,
    zone: &Zone,
    now: Stamp,
) -> Option<(Stamp, usize)> {
    let valid = recent.iter().filter_map(|filed| filed.valid(now).ok());
    let mut times: Vec<_> =
        valid.take_while(|receipt| is_empty(receipt)).map(|receipt| receipt.at).collect();
    let fills_the_reading = times.len() >= super::cycles::MOST_READ;
    let (newest, since) = (*times.first()?, *times.last()?);
    if let Some(schedule) = &config.schedule {
        // A rerun is the same cycle. Each search back from one finds all of its siblings.
        let mut start = None;
        times.retain(|at| {
            let is_another = start.is_none_or(|start| *at < start);
            start = if is_another { schedule.latest(*at, zone) } else { start };
            is_another
        });
    }
    if let Some(every) = config.every.filter(|_| config.schedule.is_none()) {
        times.dedup_by(|earlier, later| *later - *earlier < every.seconds() / 2);
    }
    let is_long = match config.max_empty_cycles {
        Some(0) => false,
        _ if fills_the_reading => true,
        Some(most) => times.len() >= most,
        None => {
            // The newest cycle counts too: 24 hourly ones span 23 hours from first to last.
            let mean_interval = (newest - since) / (times.len() as i64 - 1).max(1);
            times.len() >= FEWEST_EMPTY_CYCLES && newest - since + mean_interval + SKEW >= DAY
        }
    };
    is_long.then_some((since, times.len()))
}
