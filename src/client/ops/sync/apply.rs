//! The third step of a pull: taking the news into the checkout, in an order in which names are
//! free when they are needed. First deletions, then moves, and then texts.

use std::collections::BTreeSet;

use super::batch::reconcile_all;
use super::effect::{Effect, PageEffect};
use super::moves::{self, Moves};
use super::news::News;
use super::reconcile::{PageNews, Version};
use crate::client::checkout::{Checkout, Departure, is_page, why_kept_out};
use crate::client::error::Result;
use crate::client::files::fault_in_path;

pub fn apply(checkout: &mut Checkout, news: &News) -> Result<Vec<PageEffect>> {
    let redacted = news.redacted.iter().map(|path| PageEffect::new(path, Effect::Redacted));
    let mut effects = Vec::from_iter(redacted);
    let (mut deleted, mut moves, mut never_here) = (Vec::new(), Moves::new(), Vec::new());
    for (path, gone) in &news.gone {
        let to = gone.moved_to.as_ref().filter(|to| is_page(to) && news.written.contains_key(*to));
        match (checkout.state.entries.get(path), to) {
            (Some(entry), Some(to)) if entry.sha().is_some() => drop(moves.insert(path, to)),
            (Some(_), _) => deleted.push(path),
            (None, to) => never_here.extend(to.map(|to| (path, to))),
        }
    }
    effects.extend(delete(checkout, news, deleted)?);
    let kept_out = Moves::from_iter(moves.extract_if(.., |_, to| why_kept_out(to).is_some()));
    effects.extend(let_go(checkout, news, kept_out)?);
    effects.extend(moves::follow(checkout, news, &mut moves)?);
    effects.extend(give_up_moves(checkout, news, moves)?);
    note_old_names(checkout, never_here);
    let has_failures = effects.iter().any(PageEffect::failed);
    // A page that failed to leave must not then be taken for the one that has its name.
    let is_stuck = |path: &String| {
        let entry = checkout.state.entries.get(path);
        has_failures && news.gone.contains_key(path) && entry.is_some_and(|it| it.sha().is_some())
    };
    let arriving = Vec::from_iter(news.written.keys().filter(|path| !is_stuck(path)));
    effects.extend(moves::take_back_blocked(checkout, &arriving)?);
    effects.extend(write(checkout, news, arriving)?);
    Ok(effects)
}

fn delete(checkout: &mut Checkout, news: &News, paths: Vec<&String>) -> Result<Vec<PageEffect>> {
    let pages = paths.into_iter().map(|path| {
        let (sha, is_path_reused) = (news.gone[path].sha, news.written.contains_key(path));
        (path.as_str(), PageNews::Deleted { sha, is_path_reused })
    });
    reconcile_all(checkout, pages.collect())
}

fn write(checkout: &mut Checkout, news: &News, paths: Vec<&String>) -> Result<Vec<PageEffect>> {
    let (mut pages, mut effects) = (Vec::new(), Vec::new());
    let in_the_way = checkout.spelt_otherwise(&paths);
    for path in paths {
        if let Some(other) = in_the_way.get(path) {
            let reason =
                format!("here it would share a file with {other}; resolve or push that first");
            effects.push(PageEffect::new(path, Effect::Failed { reason }));
            continue;
        }
        let malformed = (!is_page(path)).then(|| "no page can have that name".to_owned());
        if let Some(reason) = malformed.or_else(|| why_kept_out(path)) {
            effects.push(PageEffect::new(path, Effect::Skipped { reason }));
            continue;
        }
        let page = &news.written[path];
        let version = Version { sha: page.sha, text: &page.text, id: checkout.store(&page.text)? };
        pages.push((path.as_str(), PageNews::Written { version, refills: news.refills }));
    }
    effects.extend(reconcile_all(checkout, pages)?);
    Ok(effects)
}

/// Settles the moves to names that this system cannot hold. A file goes, but its page is not deleted.
fn let_go(checkout: &mut Checkout, news: &News, moves: Moves) -> Result<Vec<PageEffect>> {
    let known = checkout.state.departures.len();
    let mut effects = give_up_moves(checkout, news, moves.clone())?;
    let new_name = |from: &String| moves.get(from).map(|&to| to.clone());
    for departure in &mut checkout.state.departures[known..] {
        departure.to = new_name(&departure.from);
    }
    for it in effects.iter_mut().filter(|it| it.effect == Effect::Deleted) {
        if let Some(path) = new_name(&it.path) {
            *it = PageEffect { path, effect: Effect::Moved { from: it.path.clone() } };
        }
    }
    Ok(effects)
}

/// Settles the moves whose new names are in use here. An edited page fails, and waits for the next
/// pull. An unedited one is deleted, and then arrives under its new name as a new page would.
fn give_up_moves(checkout: &mut Checkout, news: &News, moves: Moves) -> Result<Vec<PageEffect>> {
    let (mut unedited, mut effects) = (Vec::new(), Vec::new());
    for (from, to) in moves {
        let entry = &checkout.state.entries[from];
        let file = checkout.project.file_of(from, entry).ok().flatten();
        if file.is_none_or(|it| entry.base_text() == Some(it.digest) && entry.moved_to().is_none())
        {
            unedited.push(from);
        } else {
            let obstacle = match fault_in_path(to) {
                Some(fault) => format!("but {fault}; your edit waits until someone renames it"),
                None => "which you have in use; move, push or resolve that first".to_owned(),
            };
            let reason = format!("it has moved to {to}, {obstacle}");
            effects.push(PageEffect::new(from, Effect::Failed { reason }));
        }
    }
    effects.extend(delete(checkout, news, unedited)?);
    Ok(effects)
}

/// Records the moves of pages that the checkout never had, so that a read follows their old names.
fn note_old_names(checkout: &mut Checkout, mut moves: Vec<(&String, &String)>) {
    let known: BTreeSet<_> = checkout.state.departures.iter().map(|left| &left.from).collect();
    moves.retain(|(from, _)| !known.contains(from) && !checkout.project.file(from).exists());
    let departure =
        |(from, to): (&String, &String)| Departure { from: from.clone(), to: Some(to.clone()) };
    checkout.state.departures.extend(moves.into_iter().map(departure));
}
