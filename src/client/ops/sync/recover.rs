//! Brings back unpushed pages that were lost with their files or their checkout.
//!
//! Each gets its file and its old base again, as if it had never gone. A pull of everything then
//! merges it with what the team has done since, and follows any move or deletion.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::pull::{Pulled, pull};
use crate::client::checkout::{
    Base, Checkout, LocalChange, Location, LostPage, Project, ScannedPage, Step, Tracked,
};
use crate::client::error::{Error, Result};
use crate::client::ops::{Progress, declared};
use crate::model::merge::merge;

#[derive(Default, Serialize)]
pub struct Recovery {
    pub recovered: Vec<String>,
    /// Those that stay lost for now.
    pub left: Vec<Left>,
    /// `None` if nothing was brought back, or if the server could not be reached.
    pub pulled: Option<Pulled>,
    pub pull_error: Option<String>,
}

#[derive(Serialize)]
pub struct Left {
    #[serde(flatten)]
    pub page: LostPage,
    pub reason: String,
}

/// The pages with these names, or with none given, all of them.
pub fn recover(project: &Project, names: &[String], progress: Progress) -> Result<Recovery> {
    let (mut checkout, mut recovery) = (Checkout::open(project)?, Recovery::default());
    checkout.scan()?;
    let (mut waiting, mut back) = (chosen(project, names)?, Vec::new());
    // Pages that had one name take a round each. One that was moved leaves it before a new one comes.
    waiting.sort_by_key(|page| page.base.is_none());
    while !waiting.is_empty() {
        let mut taken = HashSet::new();
        let is_first = |page: &mut LostPage| taken.insert(origin(page).to_owned());
        let round = Vec::from_iter(waiting.extract_if(.., is_first));
        let outcomes = bring_back(&mut checkout, &round)?;
        for (page, outcome) in round.into_iter().zip(outcomes) {
            match outcome {
                Ok(()) => back.push(page),
                Err(error) => recovery.left.push(Left { page, reason: error.message }),
            }
        }
    }
    checkout.renew_catalog()?;
    project.discard_lost(&back)?;
    drop(checkout);

    recovery.recovered = back.into_iter().map(|page| page.path).collect();
    if !recovery.recovered.is_empty() {
        match pull(project, false, progress) {
            Ok(pulled) => recovery.pulled = Some(pulled),
            Err(error) => {
                // Otherwise every command would fail for want of a first pull.
                project.set_unfilled(false)?;
                recovery.pull_error = Some(error.message);
            }
        }
    }
    Ok(recovery)
}

/// Deletes their copies for good. Those of another repo go only by name.
pub fn discard(project: &Project, names: &[String]) -> Result<Vec<LostPage>> {
    declared::require_person("discard lost pages")?;
    let checkout = Checkout::open(project)?;
    let mut pages = chosen(project, names)?;
    pages.retain(|page| !names.is_empty() || page.belongs_to(checkout.state.repo()));
    project.discard_lost(&pages).map(|()| pages)
}

fn chosen(project: &Project, names: &[String]) -> Result<Vec<LostPage>> {
    let mut lost = project.lost_pages()?;
    let mut paths = Vec::from_iter(lost.iter().map(|page| page.path.as_str()));
    paths.dedup();
    let find = |name: &String| {
        project.page_name(name, None).find(paths.iter().copied())?.ok_or_else(|| {
            Error::not_found(format!("no lost page is called {name:?}"))
                .hint("'ctx status' lists them")
        })
    };
    let named = names.iter().map(find).collect::<Result<Vec<_>>>()?;
    lost.retain(|page| named.is_empty() || named.contains(&page.path));
    Ok(lost)
}

/// Where the server had the page.
fn origin(lost: &LostPage) -> &str {
    lost.base.as_ref().map_or(&lost.path, |(origin, _)| &origin.path)
}

/// Says of each page whether it is back.
fn bring_back(checkout: &mut Checkout, lost: &[LostPage]) -> Result<Vec<Result<()>>> {
    let mut pages = checkout.scan()?.pages;
    pages.retain(|page| !matches!(page.change, LocalChange::Same | LocalChange::Missing));
    let edited = pages.iter().flat_map(|page| [(page.origin(), page), (&page.path, page)]);
    let edited = HashMap::<_, _>::from_iter(edited);
    // The last pull no longer vouches for these pages.
    (checkout.state.last_pull, checkout.state.newest) = (None, None);
    checkout.save()?;

    let (mut steps, mut plans) = (Vec::new(), Vec::new());
    for page in lost {
        let is_in_the_way = |edited: &&&ScannedPage| {
            page.base.is_some() || edited.path == page.path && edited.digest.is_some()
        };
        let step = match edited.get(origin(page)).filter(is_in_the_way) {
            _ if !page.belongs_to(checkout.state.repo()) => {
                Err(Error::refused(format!("it was written for the repo {}", page.repo)))
            }
            Some(edited) => merge_into(&checkout.project, edited, page),
            None => put_back(checkout, page),
        };
        let (step, plan) =
            step.map_or_else(|error| (Step::default(), Err(error)), |it| (it, Ok(())));
        steps.push(step);
        plans.push(plan);
    }
    let outcomes = plans.into_iter().zip(checkout.apply(steps)?);
    let outcomes = Vec::from_iter(outcomes.map(|(planned, taken)| planned.and(taken)));

    let mut moves = Vec::new();
    for (page, _) in lost.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_ok()) {
        let (from, to) = (origin(page), &page.path);
        if page.is_stray {
            checkout.state.claimed.remove(to);
        } else if !edited.contains_key(from) && from != to && checkout.state.owner_of(to).is_none()
        {
            let entry = checkout.state.entries[from].clone().at(Location::Moved(to.clone()));
            moves.push(Step::rename(from, to).track(from, entry));
        }
    }
    // A page that was moved keeps its old name if the new one is taken.
    checkout.apply(moves).map(|_| outcomes)
}

/// The step that puts a page where the server had it, in the place of a file with no edit of its own.
fn put_back(checkout: &mut Checkout, lost: &LostPage) -> Result<Step> {
    let path = origin(lost);
    let present = checkout.project.page(path)?.map(|file| file.digest);
    if present.is_some() && present != checkout.state.entries.get(path).and_then(Tracked::base_text)
    {
        return Err(Error::conflict("another file has its name; move that, and recover again"));
    }
    let step = Step::write(path, present, lost.text.clone());
    let Some((origin, base)) = &lost.base else {
        let has_left = checkout.state.entries.get(path).is_some_and(Tracked::has_left);
        return Ok(if has_left { step } else { step.untrack(path) });
    };
    let base = match base {
        Some(text) => Base::Version(origin.sha, checkout.store(text)?),
        None => Base::Commit(origin.sha),
    };
    Ok(step.track(path, Tracked { intent: origin.intent.clone(), ..base.into() }))
}

/// The step that adds the lost changes to a page that has been edited here too.
fn merge_into(project: &Project, edited: &ScannedPage, lost: &LostPage) -> Result<Step> {
    let in_use = || {
        Error::conflict(format!(
            "it clashes with your unpushed change to {}; push or move that, and recover again",
            edited.path
        ))
    };
    let base = lost.base.as_ref().and_then(|(_, base)| base.as_deref());
    let base = base.filter(|_| matches!(edited.change, LocalChange::Edited | LocalChange::Moved));
    let (base, text) = base.zip(str::from_utf8(&lost.text).ok()).ok_or_else(in_use)?;
    let file = project.existing_page(&edited.path)?;
    let merged = merge(base, text, file.text()?).map_err(|_| in_use())?;
    Ok(Step::write(&file.path, Some(file.digest), merged))
}
