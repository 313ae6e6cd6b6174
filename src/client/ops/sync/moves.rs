//! Gives files the names that their pages have on the server, where names are in each other's way.

use std::collections::{BTreeMap, BTreeSet};

use super::batch::reconcile_all;
use super::effect::{Effect, PageEffect};
use super::fields::name_in_fields;
use super::news::News;
use super::reconcile::{PageNews, carry};
use crate::client::checkout::{Checkout, Location, Step};
use crate::client::error::Result;
use crate::model::fold;

/// From where, to where.
pub type Moves<'a> = BTreeMap<&'a String, &'a String>;

/// Carries out the server's moves, and leaves in `moves` those whose new names are in use here.
pub fn follow(checkout: &mut Checkout, news: &News, moves: &mut Moves) -> Result<Vec<PageEffect>> {
    drop_second_copies(checkout, news, moves)?;
    let mut effects = Vec::new();
    // One page may be waiting for the name of another.
    while let free = take_free(checkout, moves)
        && !free.is_empty()
    {
        effects.extend(reconcile_all(checkout, free)?);
    }
    let ring = take_rings(checkout, moves);
    if !ring.is_empty() {
        swap_names(checkout, &ring)?;
    }
    let moved =
        |(from, to): (&String, &String)| PageEffect::new(to, Effect::Moved { from: from.clone() });
    effects.extend(ring.into_iter().map(moved));
    Ok(effects)
}

/// Removes the unedited copy of a page that was fetched under its new name while its move waited.
fn drop_second_copies(checkout: &mut Checkout, news: &News, moves: &Moves) -> Result<()> {
    let steps = Vec::from_iter(moves.values().filter_map(|&to| {
        let entry = checkout.state.entries.get(to)?;
        let is_another_page = entry.sha().is_some() && news.gone.contains_key(to);
        if is_another_page || entry.has_left() {
            return None;
        }
        let step = match checkout.project.page(to).ok()? {
            Some(file) => (entry.base_text() == Some(file.digest)).then(|| Step::remove(&file))?,
            None => Step::default(),
        };
        Some(step.untrack(to))
    }));
    if steps.is_empty() { Ok(()) } else { checkout.apply(steps).map(drop) }
}

/// Takes out the moves whose new names are free.
fn take_free<'a>(checkout: &Checkout, moves: &mut Moves<'a>) -> Vec<(&'a str, PageNews<'a>)> {
    let (project, state, mut claimed) = (&checkout.project, &checkout.state, BTreeSet::new());
    let free = moves.extract_if(.., |&from, &mut to| {
        !state.entries.contains_key(to)
            && (state.entries[from].has_left()
                || state.owner_of(to).is_none()
                    && (matches!(project.page(to), Ok(None)) || project.is_alias(from, to)))
            && claimed.insert(to)
    });
    free.map(|(from, to)| (from.as_str(), PageNews::Moved { to })).collect()
}

/// Takes out the moves that each wait for the next, in a ring.
fn take_rings<'a>(checkout: &Checkout, moves: &mut Moves<'a>) -> Moves<'a> {
    let spellings = BTreeMap::from_iter(moves.keys().map(|&from| (fold(from), from)));
    // The moving page that has this name, or where case is ignored, this file.
    let holder = |to: &String| {
        let alias = || spellings.get(&fold(to)).filter(|it| checkout.project.is_alias(it, to));
        moves.get_key_value(to).map(|(from, _)| from).or_else(alias).copied()
    };
    let targets = BTreeSet::from_iter(moves.values().filter_map(|to| holder(to)));
    let is_at_home =
        |path: &String| checkout.state.entries.get(path).is_some_and(|entry| !entry.has_left());
    // A new file that has one of the names breaks the ring.
    let next = |from: &String| {
        let has_room = |to: &&String| {
            !is_at_home(from) || is_at_home(to) || !checkout.project.file(to).exists()
        };
        holder(moves.get(from)?).filter(has_room)
    };
    let is_in_ring = |from: &String| {
        let mut onward = std::iter::successors(next(from), |to| next(to)).take(moves.len());
        targets.contains(from) && onward.any(|to| to == from)
    };
    let mut rings = moves.clone();
    rings.retain(|from, _| is_in_ring(from));
    moves.retain(|from, _| !rings.contains_key(from));
    rings
}

/// The entries of a ring all move at once, and their files by way of spare names. Between two
/// steps, those are moves made here like any other, so a crash leaves a sound checkout.
fn swap_names(checkout: &mut Checkout, ring: &Moves) -> Result<()> {
    let mut rekey = ring.keys().fold(Step::default(), |step, from| step.untrack(from));
    let mut carried = Vec::new();
    for (&from, &to) in ring {
        let mut entry = checkout.state.entries[from].clone();
        if !entry.has_left() {
            entry = entry.at(Location::Moved(from.clone()));
            carried.push(to);
        }
        rekey = rekey.track(to, entry);
    }
    checkout.apply_one(rekey)?;
    for path in &carried {
        relocate(checkout, path, &spare_name(checkout, path))?;
    }
    for path in carried {
        if !checkout.project.file(path).exists() {
            relocate(checkout, path, path)?;
        }
    }
    Ok(())
}

/// A move made here cannot end on a name that the server has given to another page. The file
/// goes back, or if its old name is in use again, to a name like the one that it was to have.
pub fn take_back_blocked(checkout: &mut Checkout, arriving: &[&String]) -> Result<Vec<PageEffect>> {
    let entries = &checkout.state.entries;
    let moved = entries.iter().filter_map(|(path, it)| Some((path.clone(), it.moved_to()?.into())));
    let mut moved = BTreeMap::<String, String>::from_iter(moved);
    if moved.is_empty() {
        return Ok(Vec::new());
    }
    let taken = arriving.iter().filter(|path| !moved.contains_key(**path));
    let taken: BTreeSet<_> = taken.map(|path| fold(path)).collect();
    moved.retain(|_, file| taken.contains(&fold(file)));
    let mut effects = Vec::new();
    for (origin, from) in moved {
        let is_free =
            checkout.state.owner_of(&origin).is_none() && !checkout.project.file(&origin).exists();
        let path = if is_free { origin.clone() } else { spare_name(checkout, &from) };
        relocate(checkout, &origin, &path)?;
        if let Some(file) = checkout.project.page(&path)? {
            checkout.apply_one(name_in_fields(&file))?;
        }
        effects.push(PageEffect { path, effect: Effect::Unmoved { from } });
    }
    Ok(effects)
}

/// Moves the file of the page that the server has at `path`.
fn relocate(checkout: &mut Checkout, path: &str, to: &str) -> Result<()> {
    let entry = checkout.state.entries[path].clone();
    let from = entry.file(path);
    let step = carry(checkout.project.file(from).exists(), from, to);
    checkout.apply_one(step.track(path, entry.at(Location::of(to, path))))
}

/// `plan-2.md` for `plan.md`, or the first after it that nothing here has.
fn spare_name(checkout: &Checkout, path: &str) -> String {
    let is_free = |name: &String| {
        let state = &checkout.state;
        !state.entries.contains_key(name)
            && state.owner_of(name).is_none()
            && !checkout.project.file(name).exists()
    };
    let mut names = (2..).map(|number| format!("{}-{number}.md", path.trim_end_matches(".md")));
    names.find(is_free).unwrap_or_default()
}
