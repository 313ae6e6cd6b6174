//! Which pages are retired as this checkout has them, and which have taken their place.

use crate::client::checkout::Project;
use crate::client::error::Result;
use crate::model::PagePath;
use crate::model::api::Hit;
use crate::model::page::{Page, Retirement};
use crate::model::successors::Successors;

/// That of a text of the page at `path`, with its successor among the pages here.
pub fn retirement(project: &Project, path: &str, text: &str) -> Option<Retirement> {
    let mut retirement = Page::parse(text).retirement()?;
    follow(project, vec![(&path.parse().ok()?, &mut retirement)]).ok();
    Some(retirement)
}

pub(super) fn text_of(project: &Project, path: &str) -> Option<String> {
    Some(project.page(path).ok()??.lossy_text())
}

/// Gives a hit the status that its page has here, if the server cannot have known that. `edited`
/// is the page as it was last synced and as it is, if those differ.
pub(super) fn restate(project: &Project, hit: &mut Hit, edited: Option<&[(PagePath, String); 2]>) {
    let stated = |text: &str| Page::parse(text).retirement();
    let is_unmarked = hit.retired.is_none() && is_unjudged(hit);
    match edited.map(|page| page.each_ref().map(|(_, text)| stated(text))) {
        Some([before, now]) if before != now || is_unmarked => hit.retired = now,
        None if is_unmarked => hit.retired = text_of(project, &hit.path).and_then(|it| stated(&it)),
        _ => {}
    }
}

/// No server has looked at its status. Release 0.9.0, which gives no hash, does not.
fn is_unjudged(hit: &Hit) -> bool {
    hit.sha.is_none() || hit.text_hash.is_empty()
}

/// Looks here for the successors that the server has not looked for, or that it found among the
/// pages that are edited here.
pub(super) fn find_successors(
    project: &Project,
    hits: &mut [Hit],
    is_edited: impl Fn(&PagePath) -> bool,
) {
    let is_open = |hit: &&mut Hit| match &hit.retired {
        Some(it) if it.later_pages().next().is_some() => it.later_pages().any(&is_edited),
        Some(_) => is_unjudged(hit) || is_edited(&hit.path),
        None => false,
    };
    let open = hits.iter_mut().filter(is_open);
    follow(project, open.filter_map(|hit| Some((&hit.path, hit.retired.as_mut()?))).collect()).ok();
}

fn follow(project: &Project, mut retired: Vec<(&PagePath, &mut Retirement)>) -> Result<()> {
    retired.retain(|(_, retirement)| !retirement.named.is_empty());
    if retired.is_empty() {
        return Ok(());
    }
    let (state, mut listings) = (project.state()?, project.listings());
    let with_aliases = |path: String| {
        let aliases = listings.remove(&path).map(|listing| listing.aliases);
        Some((path.parse().ok()?, aliases.unwrap_or_default()))
    };
    let files = project.page_files(&state)?;
    let pages = Vec::from_iter(files.into_keys().filter_map(with_aliases));
    let departures = state.departures.iter().map(|it| (&*it.from, it.to.as_deref()));
    let successors = Successors::new(&pages, &Vec::from_iter(departures));
    for (path, retirement) in retired {
        successors.follow(path, retirement, |it| Page::parse(&text_of(project, it)?).retirement());
    }
    Ok(())
}
