//! Takes the server's versions into the checkout without losing an edit. Pull and push share it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::conflicts::{fingerprint, name_of};
use crate::{
    client::{
        checkout::{Checkout, Digest, Entry, Step, Theirs, is_page},
        error::Result,
        remote::Version,
    },
    model::{
        merge::merge,
        wire::{DeletedFile, PullReply},
    },
};

#[derive(Default)]
pub struct Incoming {
    pub files: BTreeMap<String, Version>,
    pub deleted: BTreeMap<String, DeletedFile>,
    /// Whether to write a page whose file is missing even if the server has not changed it.
    pub refill: bool,
}

/// What became of one page.
#[derive(Clone, Serialize)]
pub struct Taken {
    pub path: String,
    #[serde(flatten)]
    pub effect: Effect,
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(tag = "effect", rename_all = "lowercase")]
pub enum Effect {
    Added,
    Updated,
    /// The file holds both the server's changes and its own.
    Merged,
    Moved {
        from: String,
    },
    Deleted,
    /// It was to be deleted, but someone has changed it since.
    Revived,
    Conflict,
    /// It has no place in a checkout.
    Skipped,
    /// It could not be written, and is still to be pulled.
    Failed {
        reason: String,
    },
}

type Planned = (Step, Option<Effect>);

impl From<PullReply> for Incoming {
    fn from(reply: PullReply) -> Self {
        let files = reply.files.into_iter().map(|file| {
            let sha = if file.sha.is_empty() { reply.new_head.clone() } else { file.sha };
            (file.path, Version { sha, text: file.content })
        });
        let deleted = reply.deleted.into_iter().map(|gone| (gone.path.clone(), gone));
        Self { files: files.collect(), deleted: deleted.collect(), refill: false }
    }
}

impl Incoming {
    /// Only these pages, and the places that they moved to.
    pub fn only(mut self, mut paths: BTreeSet<String>) -> Self {
        let trails: Vec<_> = paths.iter().flat_map(|path| self.trail(path)).cloned().collect();
        paths.extend(trails);
        self.files.retain(|path, _| paths.contains(path));
        self.deleted.retain(|path, _| paths.contains(path));
        self
    }

    /// Adds the recorded conflicts, since an edit may have ended them. What is newer stays.
    pub fn retry_conflicts(&mut self, checkout: &Checkout) {
        for (path, entry) in &checkout.state.entries {
            let is_superseded = || self.files.contains_key(path) || self.deleted.contains_key(path);
            let Some(theirs) = entry.conflict.as_ref().filter(|_| !is_superseded()) else {
                continue;
            };
            let sha = theirs.sha.clone();
            if theirs.text.is_none() {
                self.deleted
                    .insert(path.clone(), DeletedFile { path: path.clone(), sha, moved_to: None });
            } else if let Some(text) = theirs.text.and_then(|text| checkout.project.object(text)) {
                self.files.insert(path.clone(), Version { sha, text });
            }
        }
    }

    /// The names that a page had after `path`, in order.
    fn trail(&self, path: &str) -> impl Iterator<Item = &String> {
        let next = |path: &str| self.deleted.get(path)?.moved_to.as_ref();
        std::iter::successors(next(path), move |path| next(path)).take(self.deleted.len())
    }

    pub fn take_into(self, checkout: &mut Checkout) -> Result<Vec<Taken>> {
        let mut taken = self.follow_moves(checkout)?;
        // A page that failed to move must not then be taken for deleted.
        let stuck: BTreeSet<_> =
            taken.iter().filter(|taken| taken.failed()).map(|taken| taken.path.clone()).collect();
        let gone = self.deleted.iter().filter(|(path, _)| !stuck.contains(*path));
        let planned = gone.filter_map(|(path, gone)| {
            let entry = checkout.state.entries.get(path)?;
            Some((entry.file(path).to_owned(), deletion(checkout, path, entry, &gone.sha)))
        });
        let planned = planned.collect();
        taken.extend(carry_out(checkout, planned)?);

        // A move cannot end on a name that the server has given to another page.
        let entries = checkout.state.entries.values_mut();
        entries.for_each(|entry| {
            drop(entry.moved_to.take_if(|target| self.files.contains_key(target)))
        });
        let mut planned = Vec::new();
        for (path, theirs) in &self.files {
            let entry = checkout.state.entries.get(path).cloned().unwrap_or_default();
            let plan = if is_page(path) {
                update(checkout, path, &entry, theirs, self.refill)
            } else {
                Ok((Step::default(), Some(Effect::Skipped)))
            };
            planned.push((entry.file(path).to_owned(), plan));
        }
        taken.extend(carry_out(checkout, planned)?);
        Ok(taken)
    }

    /// Gives each moved page's file and entry its new name, so that an edit follows the page.
    fn follow_moves(&self, checkout: &mut Checkout) -> Result<Vec<Taken>> {
        let (mut steps, mut moves) = (Vec::new(), BTreeMap::new());
        for from in self.deleted.keys() {
            let entries = &checkout.state.entries;
            let Some(entry) = entries.get(from).filter(|entry| !entry.sha.is_empty()) else {
                continue;
            };
            let Some(to) = self.trail(from).last() else { continue };
            let is_free = checkout.state.owner_of(to).is_none_or(|(owner, _)| owner == from)
                && !entries.contains_key(to)
                && (entry.moved_to.is_some() || matches!(checkout.project.page(to), Ok(None)));
            if !is_free || !is_page(to) || !self.files.contains_key(to) || moves.contains_key(to) {
                continue;
            }
            let has_file = entry.moved_to.is_none() && checkout.project.file(from).exists();
            let step = if has_file { Step::rename(from, to) } else { Step::default() };
            let moved_to = entry.moved_to.clone().filter(|target| target != to);
            steps.push(
                step.untrack(from).track(to, Entry { moved_to, stamp: None, ..entry.clone() }),
            );
            moves.insert(to, (steps.len() - 1, from));
        }
        let outcomes = if steps.is_empty() { Vec::new() } else { checkout.apply(steps)? };
        let taken = moves.into_iter().map(|(to, (step, from))| match &outcomes[step] {
            Ok(()) => Taken { path: to.clone(), effect: Effect::Moved { from: from.clone() } },
            Err(error) => {
                Taken { path: from.clone(), effect: Effect::Failed { reason: error.to_string() } }
            }
        });
        Ok(taken.collect())
    }
}

impl Taken {
    pub fn failed(&self) -> bool {
        matches!(self.effect, Effect::Failed { .. })
    }
}

fn carry_out(
    checkout: &mut Checkout,
    planned: Vec<(String, Result<Planned>)>,
) -> Result<Vec<Taken>> {
    let (mut steps, mut effects) = (Vec::new(), Vec::new());
    for (path, plan) in planned {
        let (step, effect) = plan.unwrap_or_else(|error| {
            (Step::default(), Some(Effect::Failed { reason: error.message }))
        });
        steps.push(step);
        effects.push((path, effect));
    }
    let outcomes = if steps.is_empty() { Vec::new() } else { checkout.apply(steps)? };
    let taken = effects.into_iter().zip(outcomes).filter_map(|((path, effect), outcome)| {
        let effect = outcome
            .map_or_else(|error| Some(Effect::Failed { reason: error.message }), |()| effect)?;
        Some(Taken { path, effect })
    });
    Ok(taken.collect())
}

fn deletion(checkout: &Checkout, path: &str, entry: &Entry, sha: &str) -> Result<Planned> {
    Ok(match checkout.project.page(entry.file(path))? {
        // With no sha, the file never was the page that is gone.
        Some(mine) if !entry.sha.is_empty() && entry.base == Some(mine.digest) => {
            (Step::remove(&mine).untrack(path), Some(Effect::Deleted))
        }
        Some(mine) if !entry.sha.is_empty() => {
            conflict(path, entry.clone(), Theirs::new(sha, None, mine.digest))
        }
        _ => (Step::default().untrack(path), None),
    })
}

fn update(
    checkout: &mut Checkout,
    path: &str,
    entry: &Entry,
    theirs: &Version,
    refill: bool,
) -> Result<Planned> {
    let file = entry.file(path);
    let mine = checkout.project.page(file)?;
    let digest = checkout.store(&theirs.text)?;
    let rebased = Entry { moved_to: entry.moved_to.clone(), ..Entry::at(&theirs.sha, digest) };
    let write = |old, text, effect| {
        (Step::write(file, old, text).track(path, rebased.clone()), Some(effect))
    };
    let base = base_after_push(checkout, entry, &theirs.text);
    let Some(mine) = mine else {
        return Ok(if base == Some(digest) && (entry.removed || !refill) {
            (Step::default().track(path, Entry { removed: entry.removed, ..rebased }), None)
        } else {
            write(
                None,
                theirs.text.clone(),
                if entry.removed { Effect::Revived } else { Effect::Added },
            )
        });
    };
    if mine.digest == digest || base == Some(digest) {
        return Ok((Step::default().track(path, rebased), None));
    }
    if base == Some(mine.digest) {
        return Ok(write(Some(mine.digest), theirs.text.clone(), Effect::Updated));
    }
    let base_text = base.and_then(|base| checkout.project.object(base));
    let texts = base_text.zip(mine.text().ok());
    let clashes = match texts.map(|(base, mine)| merge(&base, &theirs.text, mine)) {
        Some(Ok(text)) => return Ok(write(Some(mine.digest), text, Effect::Merged)),
        Some(Err(clashes)) => clashes,
        None => Vec::new(),
    };
    let parts = clashes
        .iter()
        .map(|clash| (name_of(&clash.part).to_owned(), fingerprint(&clash.mine)))
        .collect();
    let found = Theirs { parts, ..Theirs::new(&theirs.sha, Some(digest), mine.digest) };
    Ok(conflict(path, Entry { base, ..entry.clone() }, found))
}

/// If an unanswered push did reach the server, what it sent is what both sides descend from.
fn base_after_push(checkout: &Checkout, entry: &Entry, theirs: &str) -> Option<Digest> {
    let text = |digest: Option<Digest>| checkout.project.object(digest?);
    let Some(sent) = text(entry.sent) else { return entry.base };
    let is_in_theirs =
        |base: String| merge(&base, theirs, &sent).is_ok_and(|merged| merged == theirs);
    if sent == theirs || text(entry.base).is_some_and(is_in_theirs) {
        entry.sent
    } else {
        entry.base
    }
}

fn conflict(path: &str, entry: Entry, mut found: Theirs) -> Planned {
    if let Some(known) = entry.conflict.as_deref().filter(|known| known.text == found.text) {
        found.takes_theirs.clone_from(&known.takes_theirs);
        // Only an edit made after a clash was reported can be an answer to it.
        if found.parts.keys().all(|part| known.parts.contains_key(part)) {
            found.mine = known.mine;
        }
        for (part, reported) in &mut found.parts {
            *reported = known.parts.get(part).copied().unwrap_or(*reported);
        }
    }
    let entry = Entry { conflict: Some(Box::new(found)), sent: None, stamp: None, ..entry };
    (Step::default().track(path, entry), Some(Effect::Conflict))
}
