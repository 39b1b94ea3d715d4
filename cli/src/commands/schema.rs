//! `lamplight schema`.

use clap::Args;
use clap::builder::PossibleValuesParser;
use lamplight_rules::schema;

use crate::output::{self, Outcome};

const OPENAPI: &str = "openapi";

/// Print the JSON Schema of a file or of an API response, or the whole API as OpenAPI
#[derive(Args)]
pub struct Schema {
    #[arg(value_parser = PossibleValuesParser::new(schema::names().chain([OPENAPI])))]
    name: String,
}

impl Schema {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match schema::text(&self.name) {
            Some(text) => output::plain(&text)?,
            None => output::json(&lamplight_api::openapi_document())?,
        }
        Ok(Outcome::Fine)
    }
}
