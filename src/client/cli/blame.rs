use super::{Ui, options::PageName};
use crate::{
    client::error::Result,
    model::{api::SectionsQuery, render},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    page: PageName,
    /// Also print the last text of each removed section
    #[arg(long)]
    removed_text: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    let query = SectionsQuery { text: args.removed_text };
    ui.report(&args.page.subject(ui)?.sections(&query)?, render::sections)
}
