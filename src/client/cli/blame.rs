use super::Ui;
use super::options::PageArgs;
use crate::client::error::Result;
use crate::model::api::SectionsQuery;
use crate::model::render;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    page: PageArgs,
    /// Also print the last text of each removed section
    #[arg(long)]
    removed_text: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    let query = SectionsQuery { text: args.removed_text };
    ui.report(&args.page.subject(ui)?.sections(&query)?, render::sections)
}
