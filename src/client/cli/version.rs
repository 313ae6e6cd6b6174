use serde_json::json;

use super::ui::Ui;
use crate::client::error::Result;
use crate::model::api::VERSION;

#[derive(clap::Args)]
pub struct Args {
    /// Print the number alone
    #[arg(long)]
    short: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    let name = if args.short { "" } else { "ctx " };
    ui.report(&json!({"version": VERSION}), |_| format!("{name}{VERSION}\n"))
}
