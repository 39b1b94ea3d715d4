//! The example's past week, with one night on which its server was down.

use lamplight_rules::history::{History, MOST_CHANGES, PackedState};
use lamplight_shared::time::{DAY, HOUR, MINUTE, WEEK};
use lamplight_shared::{Desk, Stamp, State, Tier};

use super::cast::{Bot, Part};

pub fn invent(bots: &[Bot], now: Stamp) -> History {
    let mut random = fastrand::Rng::with_seed(2);
    let mut history = History::default();
    history.watch(now + -WEEK, now + -(3 * DAY + 7 * HOUR));
    history.watch(now + -3 * DAY, now);
    // A large office has longer shifts, so that the whole week fits in each desk's share.
    let shortest = (2 * WEEK * bots.len() as i64 / MOST_CHANGES as i64).max(HOUR);
    for bot in bots {
        let mut note = |ago: i64, state: Option<State>, tier| {
            let parked = state == Some(State::Parked);
            let desk = Desk { state, tier, parked, ..Desk::default() };
            history.change(&bot.id, now + -ago, PackedState::of(&desk));
        };
        let Some((last, age)) = bot.part.last_word(|range| range.end) else {
            note(WEEK, None, Tier::Unknown);
            continue;
        };
        let mut ago = WEEK;
        let mut is_working = random.bool();
        while ago > age {
            let (state, longest) = match is_working {
                true => (State::Working, if bot.part == Part::Resting { 3 } else { 12 }),
                false if random.u8(..8) == 0 => (State::Blocked, 3),
                false => (State::Idle, 5),
            };
            note(ago, Some(state), Tier::Fresh);
            ago -= random.i64(shortest..longest * shortest) + random.i64(0..30 * MINUTE);
            is_working = !is_working;
        }
        let tiers = [(0, Tier::Fresh), (4, Tier::Aging), (24, Tier::Stale), (48, Tier::Cold)];
        for (hours, tier) in tiers.into_iter().filter(|(hours, _)| hours * HOUR < age) {
            note(age - hours * HOUR, Some(last), tier);
        }
    }
    history
}
