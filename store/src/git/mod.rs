//! Git, by running `git`: a bot's commits and pushes, and a server's clone of a repository.

mod address;
mod checkout;
mod follow;
mod join;
mod push;
mod run;

pub use self::address::Address;
pub use self::checkout::{Checkout, Commit, staged};
pub use self::follow::{Follower, Upstream};
