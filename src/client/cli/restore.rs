use super::Ui;
use super::options::PageArgs;
use crate::client::error::Result;
use crate::client::ops::write::store::CheckoutStore;
use crate::model::render;
use crate::tools::writes;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    page: PageArgs,
    /// The commit to take it from; by default, the page as last synced
    #[arg(long, value_name = "SHA")]
    at: Option<String>,
    /// Only this section
    #[arg(long, value_name = "HEADING")]
    section: Option<String>,
}

pub fn run(Args { page, at, section }: Args, ui: &Ui) -> Result<()> {
    let restored = writes::restore(
        &mut CheckoutStore::open_narrow(&ui.project()?, &page.name())?,
        &page.name(),
        at.as_deref(),
        section.as_deref(),
    )?;
    ui.report(&restored, |restored| render::arranged("Restored", restored))
}
