use super::{Ui, options::PageName};
use crate::{
    client::{error::Result, ops::arrange},
    model::render,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    page: PageName,
    /// The commit to take it from; by default, the page as last synced
    #[arg(long, value_name = "SHA")]
    at: Option<String>,
    /// Only this section
    #[arg(long, value_name = "HEADING")]
    section: Option<String>,
}

pub fn run(Args { page, at, section }: Args, ui: &Ui) -> Result<()> {
    let restored =
        arrange::restore(&ui.project()?, &page.slug, page.kind, at.as_deref(), section.as_deref())?;
    ui.report(&restored, |restored| render::arranged("Restored", restored))
}
