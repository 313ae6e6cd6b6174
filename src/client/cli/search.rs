use super::Ui;
use crate::client::{
    checkout::PageType,
    error::Result,
    ops::lineage::{Scope, Search},
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// Plain words, in any order
    #[arg(required = true)]
    words: Vec<String>,
    /// Search what pages say now (the default), text that was deleted, or both
    #[arg(long)]
    scope: Option<Scope>,
    /// Only pages of this type
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<PageType>,
    /// Only pages with this tag
    #[arg(long)]
    tag: Option<String>,
    /// List at most this many
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Search this checkout, unpushed edits included, and not the server
    #[arg(long)]
    offline: bool,
}

pub fn run(Args { words, scope, kind, tag, limit, offline }: Args, ui: &Ui) -> Result<()> {
    let search = Search { query: words.join(" "), kind, tag, scope, limit };
    ui.report(&search.run(&ui.project()?, offline)?, text::found)
}
