use super::{Ui, browser};
use crate::client::error::{Error, Result};
use crate::client::ops::setup::site;
use crate::model::{PageName, PageType};

#[derive(clap::Args)]
pub struct Args {
    /// A page's slug, or its path; without one, the repo's pages
    slug: Option<String>,
    /// Needed when the slug exists under several types
    #[arg(long = "type", value_name = "TYPE", requires = "slug")]
    kind: Option<PageType>,
    /// Print the link, and start no browser
    #[arg(long, visible_alias = "no-browser")]
    print: bool,
}

pub fn run(Args { slug, kind, print }: Args, ui: &Ui) -> Result<()> {
    let page = slug.map(|slug| PageName { slug, kind });
    let project = if page.is_some() { ui.project()? } else { ui.bare_project()? };
    let link = site::link(&project, page.as_ref()).map_err(Error::in_plain_words)?;
    if !print && !ui.json && browser::open(&link.url) {
        return ui.line("Sent to your browser. If nothing opens, add --print for a link");
    }
    ui.aside(format_args!(
        "This link signs in as you, once and within {} minutes. Give it to nobody else:",
        link.expires_in / 60
    ));
    ui.report(&link, |link| format!("{}\n", link.url))
}
