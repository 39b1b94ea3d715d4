//! Zones, cadences and stamps as bots write them.

pub mod cadence;
pub(crate) mod clock;
mod spelled;
pub mod stamp;
pub mod zone;
