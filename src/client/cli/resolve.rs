use super::Ui;
use super::options::PageArgs;
use crate::client::error::Result;
use crate::client::ops::sync::conflicts;
use crate::client::text;
use crate::model::lines::lines_of;
use crate::model::outcome::{Conflict, Take};
use crate::model::render;

/// With neither --ours nor --theirs, takes the file as you have edited it since the conflict.
/// Whatever merges cleanly is kept from both sides.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    page: PageArgs,
    /// In each section that clashes, keep your text
    #[arg(long, conflicts_with = "theirs")]
    ours: bool,
    /// In each section that clashes, take the server's text
    #[arg(long)]
    theirs: bool,
    /// Decide only this section or field; may be repeated
    #[arg(long, value_name = "HEADING")]
    section: Vec<String>,
    /// Print what clashes, and change nothing
    #[arg(long, conflicts_with_all = ["ours", "theirs", "section"])]
    show: bool,
}

pub fn run(Args { page, ours, theirs, section, show }: Args, ui: &Ui) -> Result<()> {
    let project = ui.project()?;
    if show {
        return ui.report(&conflicts::of_page(&project, &page.name())?, sides);
    }
    let take = match (ours, theirs) {
        (true, _) => Take::Ours,
        (_, true) => Take::Theirs,
        _ => Take::Edited,
    };
    ui.report(&conflicts::resolve(&project, &page.name(), take, &section)?, text::resolution)
}

fn sides(conflict: &Conflict) -> String {
    let mut lines = vec![text::conflict_line(conflict).trim_start().to_owned()];
    for part in &conflict.parts {
        for (side, version) in
            [("base", &part.base), ("theirs", &part.theirs), ("ours", &part.mine)]
        {
            lines.push(format!("--- {side}"));
            lines.extend(
                lines_of(version.as_deref().unwrap_or("(absent)"))
                    .map(|line| format!("    {line}")),
            );
        }
    }
    render::lines(lines)
}
