use super::Ui;
use super::options::PageArgs;
use crate::client::error::Result;
use crate::client::ops::declared;
use crate::client::ops::freshness::confirm::confirm;
use crate::client::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    page: PageArgs,
    /// Only this section
    #[arg(long, value_name = "HEADING")]
    section: Option<String>,
    /// The text speaks of the past, so the files and names that are gone are no findings
    #[arg(long)]
    gone: bool,
}

pub fn run(Args { page, section, gone }: Args, ui: &Ui) -> Result<()> {
    let confirmed =
        confirm(&ui.project()?, &page.name(), section.as_deref(), gone, declared::of_shell())?;
    ui.report(&confirmed, |confirmed| text::confirmed(confirmed, "--gone"))
}
