//! Producers' keys. Once one is known, an unsigned receipt counts for nothing.

use std::collections::BTreeMap;

use lamplight_rules::receipts::signature::{PublicKey, SecretKey};
use serde::{Deserialize, Serialize};

use super::StateFile;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Keys {
    pub producers: BTreeMap<String, ProducerKeys>,
}

impl StateFile for Keys {
    const NAME: &'static str = "keys.json";
    const VERSION: u32 = 1;
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProducerKeys {
    /// What this host signs with.
    pub secret: Option<SecretKey>,
    /// Those of other hosts.
    pub trusted: Vec<PublicKey>,
    /// The secret was made only to sign for a server that had keys already. Which other keys are
    /// good is then still for that server to say.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_signs: bool,
}

impl Keys {
    pub fn secret(&self, producer: &str) -> Option<&SecretKey> {
        self.producers.get(producer)?.secret.as_ref()
    }

    /// The keys that receipts are held to here, whatever a server accepts.
    pub fn insisted_on(&self, producer: &str) -> Vec<PublicKey> {
        let defers = |keys: &ProducerKeys| keys.only_signs && keys.trusted.is_empty();
        if self.producers.get(producer).is_some_and(defers) {
            return Vec::new();
        }
        self.accepted(producer)
    }

    pub fn accepted(&self, producer: &str) -> Vec<PublicKey> {
        let own = self.secret(producer).map(SecretKey::public);
        own.into_iter()
            .chain(self.producers.get(producer).into_iter().flat_map(|keys| keys.trusted.clone()))
            .collect()
    }
}
