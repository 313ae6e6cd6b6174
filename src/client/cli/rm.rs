use super::{Ui, options::PageName};
use crate::{
    client::{error::Result, ops::arrange},
    model::render,
};

pub type Args = PageName;

pub fn run(page: Args, ui: &Ui) -> Result<()> {
    let removed = arrange::remove(&ui.project()?, &page.slug, page.kind)?;
    ui.report(&removed, |removed| render::arranged("Removed", removed))
}
