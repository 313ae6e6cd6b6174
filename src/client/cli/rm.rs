use super::Ui;
use crate::client::error::Result;
use crate::client::ops::write::remove::remove;
use crate::model::{PageType, render};

#[derive(clap::Args)]
pub struct Args {
    /// The slugs or paths of pages, or folders of them
    #[arg(required = true, value_name = "SLUG")]
    names: Vec<String>,
    /// Needed when a slug exists under several types
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<PageType>,
}

pub fn run(Args { names, kind }: Args, ui: &Ui) -> Result<()> {
    let (pages, has_folder) = remove(&ui.project()?, &names, kind)?;
    let text = String::from_iter(pages.iter().map(|page| render::arranged("Removed", page)));
    match &pages[..] {
        [only] if names.len() == 1 && !has_folder => ui.report(only, |_| text),
        _ => ui.report(&pages, |_| text),
    }
}
