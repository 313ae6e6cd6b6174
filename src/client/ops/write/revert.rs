//! Undoing commits, as a local edit. The server says what each page would be without them, and that
//! is merged into the files like anyone's change.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::client::checkout::{Checkout, Location, Project, Step, Tracked};
use crate::client::error::{Error, Result};
use crate::client::ops::sync::pull::{Pulled, pull};
use crate::client::ops::{Progress, connect};
use crate::client::remote::Remote;
use crate::model::api::{Code, Commit, Intent, UndoRequest, UndoneCommit, UndonePage};
use crate::model::merge::WHOLE_PAGE;
use crate::model::undo::{Undoing, carried_out};
use crate::model::{PagePath, Sha};

#[derive(Serialize)]
pub struct Reverted {
    pub commits: Vec<Commit>,
    /// Those of them that later commits had undone already.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub undone: Vec<UndoneCommit>,
    /// What had to come in first.
    pub pulled: Pulled,
    pub pages: Vec<RevertedPage>,
}

#[derive(Serialize)]
pub struct RevertedPage {
    pub path: String,
    /// `None` if its file is as it was.
    pub effect: Option<Reversal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// The parts that were not undone, since later work rests on them.
    pub conflicts: BTreeSet<String>,
    /// The parts that were undone all the same.
    pub overridden: BTreeSet<String>,
    /// The parts that were not undone, since they have unpushed edits or a conflict here.
    pub in_use: BTreeSet<String>,
    /// The path that it could not go back to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub out_of_reach: Option<PagePath>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reversal {
    Edited,
    PutBack,
    Removed,
}

pub fn revert(project: &Project, request: &UndoRequest, progress: Progress) -> Result<Reverted> {
    // Asked first, so that a wrong sha changes nothing, and the files are then no older than it.
    let remote = connect::remote(project)?;
    let mut undo = remote.undo(request).map_err(in_plain_words)?;
    let pulled = pull(project, false, progress)?;

    let mut checkout = Checkout::open(project)?;
    leave_out_unpushed_undos(&checkout, &remote, &mut undo.pages)?;
    // A page that is put back may need a name that another leaves.
    let (deleted, live): (Vec<_>, Vec<_>) =
        undo.pages.iter().partition(|page| page.current.is_none());
    let mut pages = rewrite(&mut checkout, &live, request.force)?;
    let mut moving =
        Vec::from_iter(live.iter().zip(&mut pages).filter(|(page, _)| page.moved_from.is_some()));
    while let Some(at) = moving
        .iter()
        .position(|(page, _)| !project.file(&page.path).exists())
        .or(moving.len().checked_sub(1))
    {
        let (page, reverted) = moving.swap_remove(at);
        move_back(&mut checkout, page, reverted)?;
    }
    pages.extend(rewrite(&mut checkout, &deleted, request.force)?);
    checkout.renew_catalog()?;
    pages.retain(|it| it.effect.is_some() || it.moved_from.is_some() || it.is_held_up());
    Ok(Reverted { commits: undo.commits, undone: undo.undone, pulled, pages })
}

impl RevertedPage {
    pub fn is_held_up(&self) -> bool {
        !self.conflicts.is_empty() || !self.in_use.is_empty() || self.out_of_reach.is_some()
    }
}

fn in_plain_words(error: Error) -> Error {
    match error
        .refusal
        .as_ref()
        .filter(|it| [Code::UnknownSha, Code::InvalidSha, Code::RunNotFound].contains(&it.code))
    {
        Some(refusal) => Error::not_found(&refusal.message)
            .hint("'ctx log' lists the commits, and 'ctx show SHA' names a run"),
        None => error,
    }
}

/// Where a file already takes back some of the commits, makes `current` the page without those, so
/// that only the rest is merged into the file.
fn leave_out_unpushed_undos(
    checkout: &Checkout,
    remote: &Remote,
    pages: &mut [UndonePage],
) -> Result<()> {
    let mut by_commits = BTreeMap::<Vec<Sha>, Vec<_>>::new();
    for page in pages.iter_mut().filter(|page| page.current.is_some()) {
        let Some(entry) = checkout.state.entries.get(origin(page)) else { continue };
        let file = checkout.project.file_of(origin(page), entry)?;
        let done = page.intent.undoes.iter().filter(|sha| entry.intent.undoes.contains(sha));
        let done = Vec::from_iter(done.copied());
        if let Some(file) =
            file.filter(|file| !done.is_empty() && Some(file.digest) != entry.base_text())
        {
            let partial = entry.intent.partial.then(|| file.lossy_text());
            by_commits.entry(done).or_default().push((page, partial));
        }
    }
    for (commits, pages) in by_commits {
        let commits = commits.into_iter().map(Into::into).collect();
        let earlier = remote.undo(&UndoRequest { commits, ..UndoRequest::default() })?.pages;
        let texts = earlier.iter().filter_map(|page| Some((origin(page), page.content.as_ref()?)));
        let texts = BTreeMap::from_iter(texts);
        for (page, partial) in pages {
            let Some(&planned) = texts.get(origin(page)) else { continue };
            page.current = Some(match page.current.as_ref().zip(partial) {
                Some((current, file)) => carried_out(current, planned, &file),
                None => planned.clone(),
            });
        }
    }
    Ok(())
}

/// The page's path on the server.
fn origin(page: &UndonePage) -> &str {
    page.moved_from.as_ref().unwrap_or(&page.path).as_str()
}

fn rewrite(
    checkout: &mut Checkout,
    pages: &[&UndonePage],
    force: bool,
) -> Result<Vec<RevertedPage>> {
    let planned =
        pages.iter().map(|page| plan(checkout, page, force)).collect::<Result<Vec<_>>>()?;
    let (steps, reverted): (Vec<_>, Vec<_>) = planned.into_iter().unzip();
    checkout.apply(steps)?.into_iter().collect::<Result<()>>()?;
    Ok(reverted)
}

fn plan(checkout: &Checkout, page: &UndonePage, force: bool) -> Result<(Step, RevertedPage)> {
    let origin = origin(page);
    // A deleted page has no entry. One at its path is another page's, which has been moved away.
    let entry = checkout
        .state
        .entries
        .get(origin)
        .filter(|it| page.current.is_some() || it.moved_to().is_none());
    let entry = entry.cloned().unwrap_or_default();
    let path = entry.file(origin).to_owned();
    let file = checkout.project.file_of(origin, &entry)?;
    let mine = file.as_ref().map(|file| file.text()).transpose()?;

    let mut undoing = Undoing::of(mine.map(str::to_owned));
    let is_put_back = page.intent.undoes.iter().all(|sha| entry.intent.undoes.contains(sha));
    let is_another_page = page.current.is_none()
        && !is_put_back
        && mine.is_some_and(|it| page.content.as_ref().is_some_and(|own| own != it));
    if entry.conflict().is_some()
        || is_another_page
        || page.current.is_some() && entry.sha().is_none()
    {
        undoing.built_upon.insert(WHOLE_PAGE.into());
    } else if page.content != page.current {
        undoing.take_back(page.content.as_deref(), page.current.as_deref(), false);
    }
    let Undoing { text, built_upon: in_use } = undoing;

    let intent = Intent { partial: !in_use.is_empty(), ..page.intent.clone() };
    let intent = entry.intent.clone().then(intent);
    let (step, effect) = match (&file, text) {
        (_, text) if text.as_deref() == mine => (Step::default(), None),
        (Some(file), Some(text)) => {
            let step = Step::write(&path, Some(file.digest), text);
            (step.track(origin, Tracked { intent, ..entry }), Some(Reversal::Edited))
        }
        (Some(file), None) => {
            let entry = Tracked { intent, ..entry }.at(Location::Removed);
            (Step::remove(file).track(origin, entry), Some(Reversal::Removed))
        }
        (None, text) => {
            let text = text.ok_or_else(|| Error::internal("a page that is gone was removed"))?;
            let mut step = Step::write(&path, None, text);
            if !checkout.state.entries.contains_key(origin) {
                step = step.track(origin, Tracked { intent, ..entry });
            }
            (step, Some(Reversal::PutBack))
        }
    };
    let is_overridden = force && effect.is_some();
    let (overridden, conflicts) = page.built_upon.iter().cloned().partition(|_| is_overridden);
    let conflicts = if force && page.content != page.current { BTreeSet::new() } else { conflicts };
    let out_of_reach = page.out_of_reach.clone();
    Ok((
        step,
        RevertedPage {
            path,
            effect,
            moved_from: None,
            conflicts,
            overridden,
            in_use,
            out_of_reach,
        },
    ))
}

fn move_back(checkout: &mut Checkout, undone: &UndonePage, page: &mut RevertedPage) -> Result<()> {
    let (from, to) = (undone.moved_from.as_ref().unwrap_or(&undone.path), &undone.path);
    let entry = checkout.state.entries.get(from.as_str()).cloned().unwrap_or_default();
    if entry.has_left() || entry.conflict().is_some() || entry.sha().is_none() {
        return Ok(());
    }
    let is_taken = checkout.state.owner_of(to).is_some();
    let intent = entry.intent.clone().then(undone.intent.clone());
    let step = Step::rename(from, to)
        .track(from, Tracked { intent, ..entry }.at(Location::Moved(to.to_string())));
    if is_taken || checkout.apply(vec![step])?.iter().any(Result::is_err) {
        page.out_of_reach = Some(to.clone());
    } else {
        page.moved_from = Some(std::mem::replace(&mut page.path, to.to_string()));
    }
    Ok(())
}
