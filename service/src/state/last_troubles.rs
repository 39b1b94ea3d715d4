//! The trouble that each desk was last seen in, which deleting its files must not end.

use lamplight_rules::desks::last_trouble::LastTroubles;
use lamplight_shared::Size;

use super::StateFile;

impl StateFile for LastTroubles {
    const NAME: &'static str = "last-troubles.json";
    const VERSION: u32 = 1;
    const LIMIT: Size = Size(256 << 20);
}
