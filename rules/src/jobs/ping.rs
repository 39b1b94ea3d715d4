//! Healthchecks' pings, as jobs.
