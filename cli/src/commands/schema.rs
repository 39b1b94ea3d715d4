//! `lamplight schema`.

use clap::Args;
use clap::builder::PossibleValuesParser;
use lamplight_rules::schema;

use crate::output::{self, Outcome};

/// Print the JSON Schema of a file or of an API answer
#[derive(Args)]
pub struct Schema {
    #[arg(value_parser = PossibleValuesParser::new(schema::names()))]
    name: String,
}

impl Schema {
    pub fn run(self) -> anyhow::Result<Outcome> {
        output::plain(&schema::text(&self.name).unwrap_or_default()).map(|()| Outcome::Fine)
    }
}
