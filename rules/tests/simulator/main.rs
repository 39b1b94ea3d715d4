//! A simulator that knows the truth. `world` makes up a `story` of jobs on one desk, `post` delivers
//! their reports to the `desk`, and `driver` holds what that shows against the `oracle`.

mod desk;
mod driver;
mod oracle;
mod post;
mod seen;
mod story;
mod world;

use std::collections::BTreeMap;

use lamplight_testing::seeded;
use proptest::test_runner::RngSeed;

use self::story::Story;

const STORIES: u32 = 200;
/// Each of these must occur in so many stories, or the test would prove nothing about it.
const OFTEN: usize = 4;
const EXPECTED: &str = "\
    Wrap job, Service job, Git job, Ping job, Unattended job, Attended job, \
    named job, child, killed job, ping with no rid, ping with no start, overlap, \
    Step, Ask, Answer, Wake, Close, Vanish, ended Done, ended Failed, ended Stopped, ended Lost, \
    Report, Idle, Working, Park, Block, Dismiss, \
    every, schedule, grace, limit, tolerate, on_demand, \
    late, repeated, reordered, skewed clock, heartbeat, restart, recovery, dismissal, \
    only Failed, only Lost, only Overlong, only Waiting, only Quiet, only Blocked, only Silent, \
    Working desk, Idle desk, Blocked desk, Silent desk, Parked desk, Unknown desk";

#[test]
fn the_desk_needs_attention_exactly_when_the_truth_says_so() {
    let RngSeed::Fixed(seed) = seeded(STORIES).rng_seed else { unreachable!() };
    let mut seeds = fastrand::Rng::with_seed(seed);
    let mut tally = BTreeMap::new();
    for seed in (0..STORIES).map(|_| seeds.u64(..)) {
        let story = world::story(seed);
        let occurred = driver::check(&story, seed)
            .unwrap_or_else(|fault| panic!("{}", shrink(story.clone(), seed, fault)));
        for kind in occurred.union(&story.contents()) {
            *tally.entry(kind.clone()).or_insert(0) += 1;
        }
    }
    let is_rare = |kind: &&str| tally.get(*kind).is_none_or(|count| *count < OFTEN);
    let rare: Vec<_> = EXPECTED.split(", ").filter(is_rare).collect();
    assert!(rare.is_empty(), "too few stories had {rare:?}: {tally:?}");
}

/// Takes jobs and acts out of a story that fails, for as long as it still does.
fn shrink(mut story: Story, seed: u64, mut fault: String) -> String {
    let fails = |story: Story| driver::check(&story, seed).err().map(|fault| (story, fault));
    loop {
        let Some(shorter) = story.shorter().find_map(fails) else {
            return format!("{fault}\n{story}");
        };
        (story, fault) = shorter;
    }
}
