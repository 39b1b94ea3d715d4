//! What every request that Lamplight makes has in common.

use std::time::Duration;

use anyhow::{anyhow, ensure};
use lamplight_store::folder::io_cause;
use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::typestate::AgentScope;

const CA_FILE: &str = "LAMPLIGHT_CA_FILE";

/// A redirect is a portal's or a proxy's, and must not be handed a secret, so none is followed.
pub fn config(time_limit: Duration) -> anyhow::Result<ConfigBuilder<AgentScope>> {
    Ok(Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_global(Some(time_limit))
        .tls_config(TlsConfig::builder().root_certs(authorities()?).build()))
}

fn authorities() -> anyhow::Result<RootCerts> {
    let Some(path) = std::env::var_os(CA_FILE).filter(|path| !path.is_empty()) else {
        return Ok(RootCerts::WebPki);
    };
    let unusable = |cause: &str| {
        anyhow!(
            "{CA_FILE} names {}, which {cause}; name a PEM file of certificates",
            path.display()
        )
    };
    let pem = std::fs::read(&path)
        .map_err(|error| unusable(&format!("cannot be read ({})", io_cause(&error))))?;
    let mut certificates = Vec::new();
    for item in parse_pem(&pem) {
        if let PemItem::Certificate(certificate) = item.map_err(|_| unusable("is damaged"))? {
            certificates.push(certificate);
        }
    }
    ensure!(!certificates.is_empty(), unusable("holds no certificate"));
    Ok(certificates.into())
}
