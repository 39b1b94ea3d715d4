//! Tells an overloaded device from a capped display, by the intervals between consecutive frames.

const WINDOW: usize = 48;
/// All in milliseconds.
const SLOW: f32 = 1000.0 / 48.0;
const SLOWEST_CAP: f32 = 1000.0 / 20.0;
const EVEN_SPREAD: f32 = 3.0;
const PATIENCE: f32 = 2000.0;

#[derive(Clone, Default)]
pub struct Probe {
    /// The latest intervals, oldest first.
    intervals: Vec<f32>,
    struggling_for: f32,
}

impl Probe {
    /// Takes the time from one drawn frame to the next chance to draw, never a pause between
    /// bursts. Says whether it is time to draw more cheaply.
    pub fn record(&mut self, interval: f32) -> bool {
        if self.intervals.len() == WINDOW {
            self.intervals.remove(0);
        }
        self.intervals.push(interval);
        self.struggling_for =
            if self.is_struggling() { self.struggling_for + interval } else { 0.0 };
        self.struggling_for >= PATIENCE
    }

    fn is_struggling(&self) -> bool {
        if self.intervals.len() < WINDOW {
            return false;
        }
        let [low, median, high] = [10, 50, 90].map(|percent| self.percentile(percent));
        // A display held to 30 Hz is slow but even. None is held below 20.
        let is_capped = high - low <= EVEN_SPREAD && median <= SLOWEST_CAP;
        median > SLOW && !is_capped
    }

    /// By counting, which for so few costs nothing and spares the page a sort.
    fn percentile(&self, percent: usize) -> f32 {
        let rank = |value: f32| self.intervals.iter().filter(|other| **other <= value).count();
        self.intervals
            .iter()
            .copied()
            .filter(|value| rank(*value) * 100 >= percent * WINDOW)
            .fold(f32::MAX, f32::min)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The number of the frame at which the probe gives up, within a thousand.
    fn verdict(interval: impl Fn(usize) -> f32) -> Option<usize> {
        let mut probe = Probe::default();
        (1..=1000).find(|&frame| probe.record(interval(frame)))
    }

    fn jitter(frame: usize, spread: f32) -> f32 {
        ((frame * 7 % 11) as f32 / 10.0 - 0.5) * spread
    }

    #[test]
    fn a_steady_60_hz_is_left_alone() {
        assert_eq!(verdict(|frame| 16.7 + jitter(frame, 1.0)), None);
    }

    #[test]
    fn a_30_hz_cap_is_left_alone() {
        assert_eq!(verdict(|frame| 33.3 + jitter(frame, 2.5)), None);
    }

    #[test]
    fn a_jittery_35_fps_degrades_after_two_full_seconds() {
        let seconds =
            (verdict(|frame| 28.6 + jitter(frame, 14.0)).unwrap() + 1 - WINDOW) as f32 * 0.0286;
        assert!((2.0..2.1).contains(&seconds), "{seconds}");
    }

    #[test]
    fn a_one_second_hitch_is_forgiven() {
        assert_eq!(verdict(|frame| if frame % 100 == 0 { 1000.0 } else { 16.7 }), None);
        assert_eq!(
            verdict(|frame| if frame % 200 < 30 { 33.0 + jitter(frame, 14.0) } else { 16.7 }),
            None
        );
    }

    #[test]
    fn an_even_10_fps_is_no_display_cap() {
        assert_eq!(verdict(|_| 100.0), Some(WINDOW - 1 + 20));
    }
}
