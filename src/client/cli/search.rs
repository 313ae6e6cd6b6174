use super::options::one_of;
use super::{Ui, report_use};
use crate::client::error::Result;
use crate::client::ops::read::search;
use crate::model::api::{Scope, SearchQuery};
use crate::model::{PageType, render};

#[derive(clap::Args)]
pub struct Args {
    /// Plain words, in any order
    #[arg(required = true)]
    words: Vec<String>,
    /// Search what pages say now (the default), text that was deleted, commits' messages, or all three
    #[arg(long, value_parser = one_of::<Scope>(["current", "removed", "reasons", "all"]))]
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
    let kind = kind.map(|kind| kind.to_string());
    let query = SearchQuery { q: words.join(" "), kind, tag, scope, limit, uncounted: false };
    let project = ui.project()?;
    let found = search::search(&project, &query, offline)?;
    if found.local_because.is_none() || !found.also.is_empty() {
        report_use::start_apart(&project);
    }
    ui.report(&found, render::found)
}
