//! Where documents are kept: the [`Store`] trait and its backends. Bytes go in and bytes come out;
//! nothing here knows what they mean.

pub mod clock;
mod error;
pub mod folder;
pub mod git;
mod store;

pub use self::error::{ReadError, WriteError, io_cause};
pub use self::store::{Change, Document, Lease, Prefix, Store, Subscription, Transaction, Version};
