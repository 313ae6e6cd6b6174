//! Stores a page's removal, move or restore in a checkout: its file, and what the next push must do.

use crate::client::checkout::{Checkout, Location, Project, Step, Tracked, Working};
use crate::client::error::{Error, Result};
use crate::client::ops::connect;
use crate::client::ops::sync::bases;
use crate::model::api::Intent;
use crate::model::fold;
use crate::tools::edits::name_taken;

/// Each page comes with its file, unless that is already gone. If one cannot be removed, none is.
/// Returns for each where a copy of it is kept, if one is.
pub(super) fn remove(
    checkout: &mut Checkout,
    pages: &[(&str, Option<&Working>)],
) -> Result<Vec<Option<String>>> {
    fetch_bases(checkout, pages.iter().map(|&(path, _)| path));
    let mut steps = Vec::new();
    for &(path, file) in pages {
        let step = file.map(Step::remove).unwrap_or_default();
        steps.push(match shared_page(checkout, path)? {
            Some((origin, entry)) => step.track(&origin, entry.at(Location::Removed)),
            None if file.is_some() => step,
            // Only a page that the server has can be removed without its file.
            None => return Err(Project::lacks(path)),
        });
    }
    let kept = pages.iter().map(|&(_, file)| checkout.keep_unpushed(file, None));
    let kept = kept.collect::<Result<_>>()?;
    checkout.apply(steps)?.into_iter().collect::<Result<()>>()?;
    Ok(kept)
}

pub(super) fn rename(checkout: &mut Checkout, from: &str, to: &str) -> Result<()> {
    fetch_bases(checkout, [from]);
    let shared = shared_page(checkout, from)?;
    check_free(checkout, from, to)?;
    let mut step = Step::rename(from, to);
    if let Some((origin, entry)) = shared {
        step = step.track(&origin, entry.at(Location::of(to, &origin)));
    }
    checkout.apply_one(step)
}

/// Returns where a copy of the old file is kept, if one is.
pub(super) fn restore(
    checkout: &mut Checkout,
    path: &str,
    file: Option<&Working>,
    text: String,
    intent: Intent,
) -> Result<Option<String>> {
    let kept = checkout.keep_unpushed(file, Some(&text))?;
    let mut step = Step::write(path, file.map(|file| file.digest), text);
    if let Some((origin, entry)) = checkout.state.owner_of(path) {
        // Restoring one section leaves the page's other unpushed changes standing.
        let earlier = if intent.partial { entry.intent.clone() } else { Intent::default() };
        let is_put_back = entry.is_removed() && !intent.partial;
        let location = if is_put_back { Location::Home } else { entry.location.clone() };
        step =
            step.track(origin, Tracked { intent: earlier.then(intent), location, ..entry.clone() });
    }
    checkout.apply_one(step)?;
    Ok(kept)
}

/// Refuses a new path that another page or file has, here or on the server, in whatever case.
fn check_free(checkout: &mut Checkout, from: &str, to: &str) -> Result<()> {
    let (wanted, scan) = (fold(to), checkout.scan()?);
    let others = scan.pages.iter().filter(|page| page.path != from);
    let mut paths = others.flat_map(|page| [page.path.as_str(), page.origin()]);
    let is_file = fold(from) != wanted && checkout.project.file(to).exists();
    match paths.find(|path| fold(path) == wanted).or(is_file.then_some(to)) {
        Some(other) => {
            Err(name_taken(other).hint("choose another, or remove that page and push first"))
        }
        None => Ok(()),
    }
}

/// If the server cannot be reached, the next push fetches them.
fn fetch_bases<'f>(checkout: &mut Checkout, files: impl IntoIterator<Item = &'f str>) {
    let mut owners = files.into_iter().filter_map(|file| checkout.state.owner_of(file));
    if owners.any(|(_, entry)| bases::unfetched(entry).is_some()) {
        connect::remote(&checkout.project)
            .and_then(|remote| bases::fetch_missing(checkout, &remote))
            .ok();
    }
}

/// The server's path and the entry of a file, unless it was never pushed. Refuses one in conflict.
fn shared_page(checkout: &Checkout, file: &str) -> Result<Option<(String, Tracked)>> {
    let digest = checkout.project.page(file)?.map(|file| file.digest);
    // The server may have the page, and the file is no newcomer under a removed page's name.
    let is_shared = |(_, entry): &(&str, &Tracked)| {
        (entry.sha().is_some() || entry.sent().is_some())
            && (digest.is_none() || entry.owns(digest))
    };
    match checkout.state.owner_of(file).filter(is_shared) {
        Some((_, entry)) if entry.conflict().is_some() => {
            Err(Error::conflict(format!("{file} has a conflict"))
                .hint("run 'ctx resolve' on it first"))
        }
        owner => Ok(owner.map(|(origin, entry)| (origin.to_owned(), entry.clone()))),
    }
}
