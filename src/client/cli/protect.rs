use super::ui::Ui;
use crate::client::error::Result;
use crate::client::ops::team::protect::protect;
use crate::model::api::Protected;
use crate::model::{PageName, PageType, render};

/// With no name, lists what is protected.
#[derive(clap::Args)]
pub struct Args {
    /// A page's slug or path, or a folder
    #[arg(value_name = "SLUG|FOLDER")]
    name: Option<String>,
    /// Needed when the slug exists under several types
    #[arg(long = "type", value_name = "TYPE", requires = "name")]
    kind: Option<PageType>,
    /// Let every member and agent change it again
    #[arg(long, requires = "name")]
    off: bool,
}

pub fn run(Args { name, kind, off }: Args, ui: &Ui) -> Result<()> {
    let protected = match name {
        Some(slug) => protect(&ui.project()?, &PageName { slug, kind }, !off)?,
        None => ui.remote()?.protected()?,
    };
    ui.report(&protected, |Protected { paths }| match paths.as_slice() {
        [] => "Nothing is protected\n".into(),
        _ => {
            "Only owners may change these, and never through an agent:\n".to_owned()
                + &render::lines(paths.iter().map(|path| format!("  {path}")))
        }
    })
}
