//! What the 3D office's light means.

use super::inert;
use crate::{Board, Tier};

pub const NO_WEBGL: &str =
    "The 3D office needs WebGL2, which this browser does not offer, so here is the list.";

/// The light's name, and why it is so.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Legend {
    pub light: &'static str,
    pub reason: String,
}

pub fn legend(board: &Board, is_live: bool) -> Legend {
    let light = match board.tier {
        _ if !is_live => {
            return Legend { light: "Power cut", reason: "no contact with the server".to_owned() };
        }
        Tier::Fresh => {
            return Legend {
                light: "Late morning",
                reason: "every desk on duty is fresh".to_owned(),
            };
        }
        Tier::Unknown => {
            return Legend { light: "Overcast", reason: "no desk on duty to judge by".to_owned() };
        }
        Tier::Aging => "Afternoon",
        Tier::Stale => "Low sun",
        Tier::Cold => "Dusk",
    };
    let counts_as = |tier| if tier == Tier::Unknown { Tier::Aging } else { tier };
    let dimming =
        || board.desks.iter().filter(|desk| !desk.parked && counts_as(desk.tier) == board.tier);
    let reason = dimming().min_by_key(|desk| desk.updated).map(|desk| {
        let others = dimming().count() - 1;
        let more = if others == 0 { String::new() } else { format!(", and {others} more") };
        format!("{} is {}{more}", inert(&desk.name), desk.tier.word())
    });
    Legend { light, reason: reason.unwrap_or_default() }
}
