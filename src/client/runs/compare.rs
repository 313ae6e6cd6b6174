//! The drift between two named packs.

use super::store::Store;
use super::team;
use crate::client::error::{Error, Result};
use crate::model::run::Pack;
use crate::model::run::drift::{self, Options, Report};

/// `verbose` adds the diff of each text that differs.
pub fn compare(
    store: &Store,
    names: [&str; 2],
    options: &Options,
    verbose: bool,
) -> Result<Report> {
    let (a, b) = (open(store, names[0])?, open(store, names[1])?);
    store.verify(&[&a, &b])?;
    let mut report = drift::compare(&a, &b, options).report;
    if verbose {
        report.add_text_diffs(|_, hash| store.text(hash))?;
    }
    Ok(report)
}

pub fn open(store: &Store, name: &str) -> Result<Pack> {
    team::open(store, &name.parse().map_err(Error::usage)?)
}
