use super::{Ui, options::PageName};
use crate::client::{error::Result, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    page: PageName,
    /// Also print the last text of each removed section
    #[arg(long)]
    removed_text: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    ui.report(&args.page.subject(ui)?.sections(args.removed_text)?, text::sections)
}
