//! Whose signature a producer's receipts must have.

use lamplight_shared::Stamp;

use super::receipt::Receipt;
use super::signature::PublicKey;

/// A receipt must satisfy both lists, so neither can loosen the other. An empty one demands nothing.
#[derive(Clone, Debug, Default)]
pub struct Demand {
    /// The keys that the server accepts.
    pub server: Vec<PublicKey>,
    /// Those that the reader insists on.
    pub own: Vec<PublicKey>,
}

impl Demand {
    /// Whether a receipt would do that is signed with this key or, with `None`, not signed.
    pub fn is_met_by(&self, key: Option<&PublicKey>) -> bool {
        [&self.server, &self.own]
            .iter()
            .all(|keys| keys.is_empty() || key.is_some_and(|key| keys.contains(key)))
    }

    /// As [`Receipt::read`]. What the server would refuse is refused in the server's words.
    pub fn read(&self, bytes: &[u8], producer: &str, at: Stamp) -> Result<Receipt, String> {
        let read = |keys: &[PublicKey]| Receipt::read(bytes, producer, at, keys);
        if self.server.is_empty() {
            return read(&self.own);
        }
        let receipt = read(&self.server)?;
        if self.server.iter().all(|key| self.is_met_by(Some(key))) {
            return Ok(receipt);
        }
        read(&self.own).map_err(|_| {
            "is signed with a key that is listed as the server's, but that your own state folder does not accept; if the key is genuine, accept it with `lamplight receipt trust`".to_owned()
        })
    }
}
