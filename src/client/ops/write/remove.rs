//! `ctx rm`: removes pages and folders of them, or none if a name is bad.

use std::collections::BTreeSet;

use super::arrange;
use crate::client::checkout::{Checkout, LocalChange, Project};
use crate::client::error::{Error, Result};
use crate::model::PageType;
use crate::model::outcome::{Arranged, Displaced};

/// Also says whether one of the names was a folder's.
pub fn remove(
    project: &Project,
    names: &[String],
    kind: Option<PageType>,
) -> Result<(Vec<Arranged>, bool)> {
    let mut checkout = Checkout::open(project)?;
    let pages = checkout.scan()?.pages.into_iter().filter(|it| it.change != LocalChange::Deleted);
    let pages = BTreeSet::from_iter(pages.map(|page| page.path));
    let (mut paths, mut has_folder) = (BTreeSet::new(), false);
    for name in names {
        let slug = project.page_name(name, kind).slug;
        let folder = format!("{}/", slug.trim_end_matches('/'));
        let within = pages.range(folder.clone()..).take_while(|path| path.starts_with(&folder));
        let within = within.filter(|path| kind.is_none() || PageType::of(path) == kind);
        let within = Vec::from_iter(within.cloned());
        // A shell may give thousands of whole paths, and each look-up lists the folders.
        if pages.contains(&slug) {
            paths.insert(slug);
        } else if slug.ends_with('/') && within.is_empty() {
            let kind = kind.map_or(String::new(), |kind| format!("{} ", kind.name()));
            return Err(Error::not_found(format!("this checkout has no {kind}pages in {slug}")));
        } else if within.is_empty() || slug != folder && project.look_up(name, kind)?.is_some() {
            paths.insert(project.resolve(name, kind)?.present()?);
        } else {
            paths.extend(within);
            has_folder = true;
        }
    }
    let files = paths.iter().map(|path| project.page(path)).collect::<Result<Vec<_>>>()?;
    let pages = Vec::from_iter(paths.iter().zip(&files).map(|(it, file)| (&**it, file.as_ref())));
    let copies = arrange::remove(&mut checkout, &pages)?;
    checkout.renew_catalog()?;
    let removed = pages.iter().zip(copies).map(|(&(path, file), kept)| {
        let lost = file.map(|file| Displaced::between(&file.lossy_text(), "")).unwrap_or_default();
        Arranged { path: path.into(), displaced: Displaced { kept, ..lost }, ..Arranged::default() }
    });
    Ok((removed.collect(), has_folder))
}
