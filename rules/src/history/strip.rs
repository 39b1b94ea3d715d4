//! One desk's changes, laid over the time that was watched.

use lamplight_shared::history::{Span, Strip};
use lamplight_shared::time::WEEK;
use lamplight_shared::wording;
use lamplight_shared::{Condition, Stamp};

use super::{History, PackedState};
use crate::judge;

impl History {
    /// The seven days up to `end`.
    pub fn strip(&self, id: &str, end: Stamp) -> Strip {
        let stamp = |second: u32| self.stamp(second);
        let changes = self.desks.get(id).map_or(&[][..], Vec::as_slice);
        let mut spans: Vec<Span> = Vec::new();
        let mut reached = end + -WEEK;
        let mut extend = |until: Stamp, packed: PackedState| {
            let until = until.min(end);
            if until <= reached {
                return;
            }
            let desk = packed.desk();
            let word = desk.as_ref().map_or(Condition::Unknown, judge::condition).word();
            let (state, tier) = desk.map_or((None, None), |desk| (desk.state, Some(desk.tier)));
            match spans.last_mut() {
                Some(last) if last.look == word && (last.state, last.tier) == (state, tier) => {
                    last.until = until;
                }
                _ => spans.push(Span { from: reached, until, look: word.to_owned(), state, tier }),
            }
            reached = until;
        };
        let mut changes = changes.iter().peekable();
        let mut packed = PackedState::ABSENT;
        for &(from, until) in &self.watched {
            extend(stamp(from), PackedState::ABSENT);
            while let Some(&(at, next)) = changes.next_if(|change| change.0 <= until) {
                extend(stamp(at), packed);
                packed = next;
            }
            extend(stamp(until), packed);
        }
        extend(end, PackedState::ABSENT);
        Strip { summary: summary(&spans), spans }
    }
}

fn summary(spans: &[Span]) -> String {
    let totals = Condition::ALL.into_iter().filter_map(|condition| {
        let matching = spans.iter().filter(|span| span.look == condition.word());
        let total: i64 = matching.map(|span| span.until - span.from).sum();
        (total > 0).then(|| format!("{} {}", condition.word(), wording::span(total)))
    });
    let mut summary = format!("In seven days: {}.", totals.collect::<Vec<_>>().join(", "));
    let gaps = spans.iter().filter(|span| span.tier.is_none());
    if let Some(gap) = gaps.max_by_key(|gap| gap.until - gap.from) {
        summary += &format!(
            " The longest gap in the record is the {} up to {} {} UTC.",
            wording::span(gap.until - gap.from),
            gap.until.date(),
            gap.until.clock()
        );
    }
    summary
}
