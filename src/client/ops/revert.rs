//! Undoing commits, as a local edit. The server says what each page would be without them, and that
//! is merged into the files like anyone's change.

use std::collections::BTreeSet;

use serde::Serialize;

use super::pull::{Pulled, pull};
use super::{Progress, connect};
use crate::client::checkout::{Checkout, Project, Step, Tracked};
use crate::client::error::{Error, Result};
use crate::model::api::{Commit, UndoRequest, UndonePage};
use crate::model::merge::WHOLE_PAGE;
use crate::model::undo::Undoing;

#[derive(Serialize)]
pub struct Reverted {
    pub commits: Vec<Commit>,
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
    let undo = connect::remote(project)?.undo(request)?;
    let pulled = pull(project, false, progress)?;

    let mut checkout = Checkout::open(project)?;
    let (mut steps, mut pages) = (Vec::new(), Vec::new());
    for page in &undo.pages {
        let (step, reverted) = plan(&checkout, page, request.force)?;
        steps.push(step);
        pages.push(reverted);
    }
    checkout.apply(steps)?.into_iter().collect::<Result<()>>()?;
    for (page, reverted) in undo.pages.iter().zip(&mut pages) {
        if let Some(from) = &page.moved_from {
            move_back(&mut checkout, from, &page.path, reverted)?;
        }
    }
    checkout.catalog()?;
    pages.retain(|it| it.effect.is_some() || it.moved_from.is_some() || it.is_held_up());
    Ok(Reverted { commits: undo.commits, pulled, pages })
}

impl RevertedPage {
    pub fn is_held_up(&self) -> bool {
        !self.conflicts.is_empty() || !self.in_use.is_empty()
    }
}

fn plan(checkout: &Checkout, page: &UndonePage, force: bool) -> Result<(Step, RevertedPage)> {
    let origin = page.moved_from.as_ref().unwrap_or(&page.path).as_str();
    let entry = checkout.state.entries.get(origin).cloned().unwrap_or_default();
    let path = entry.file(origin).to_owned();
    let file = checkout.project.file_of(origin, &entry)?;
    let mine = file.as_ref().map(|file| file.text()).transpose()?;

    let mut undoing = Undoing::of(mine.map(str::to_owned));
    let is_another_page = page.current.is_none()
        && mine.is_some_and(|it| page.content.as_ref().is_some_and(|own| own != it));
    if entry.conflict.is_some() || is_another_page || page.current.is_some() && entry.sha.is_none()
    {
        undoing.built_upon.insert(WHOLE_PAGE.into());
    } else if page.content != page.current {
        undoing.take_back(page.content.as_deref(), page.current.as_deref(), false);
    }
    let Undoing { text, built_upon: in_use } = undoing;

    let (step, effect) = match (&file, text) {
        (_, text) if text.as_deref() == mine => (Step::default(), None),
        (Some(file), Some(text)) => {
            let intent = entry.intent.clone().then(page.intent.clone());
            let step = Step::write(&path, Some(file.digest), text);
            (step.track(origin, Tracked { intent, ..entry }), Some(Reversal::Edited))
        }
        (Some(file), None) => {
            let entry = Tracked { removed: true, moved_to: None, stamp: None, ..entry };
            (Step::remove(file).track(origin, entry), Some(Reversal::Removed))
        }
        (None, text) => {
            let text = text.ok_or_else(|| Error::internal("a page that is gone was removed"))?;
            (Step::write(&path, None, text), Some(Reversal::PutBack))
        }
    };
    let is_overridden = force && effect.is_some();
    let (overridden, conflicts) = page.built_upon.iter().cloned().partition(|_| is_overridden);
    let conflicts = if force && page.content != page.current { BTreeSet::new() } else { conflicts };
    Ok((step, RevertedPage { path, effect, moved_from: None, conflicts, overridden, in_use }))
}

fn move_back(checkout: &mut Checkout, from: &str, to: &str, page: &mut RevertedPage) -> Result<()> {
    let entry = checkout.state.entries.get(from).cloned().unwrap_or_default();
    if entry.has_left() || entry.conflict.is_some() || entry.sha.is_none() {
        return Ok(());
    }
    let is_taken = checkout.state.entries.contains_key(to);
    let step = Step::rename(from, to)
        .track(from, Tracked { moved_to: Some(to.into()), stamp: None, ..entry });
    if is_taken || checkout.apply(vec![step])?.iter().any(Result::is_err) {
        page.in_use.insert(WHOLE_PAGE.into());
    } else {
        page.moved_from = Some(std::mem::replace(&mut page.path, to.into()));
    }
    Ok(())
}
