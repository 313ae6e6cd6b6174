//! Sends pages in batches, and records what the server made of each.

use std::collections::{BTreeSet, HashMap};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::select::{base_of, waits_for_name};
use super::{Item, Message, Outcome, Refused};
use crate::client::checkout::{Base, Checkout, LocalChange, Phase, Sent, Step, TextId, Tracked};
use crate::client::code::WorkTree;
use crate::client::error::{Error, Result};
use crate::client::files;
use crate::client::ops::freshness::sight::{self, Writing};
use crate::client::ops::sync::apply::apply;
use crate::client::ops::sync::fetch::fetch;
use crate::client::ops::sync::news::News;
use crate::client::ops::sync::{Effect, PageEffect, bases};
use crate::client::ops::{Progress, declared};
use crate::client::remote::{Remote, ServerPage};
use crate::model::api::{Code, Conflict, PushFile, PushReply, PushRequest, Pushed, Sighting};

/// Well under a server's default limits. One that allows less answers 413, and gets halves.
const BATCH_BYTES: usize = 16 << 20;
const BATCH_FILES: usize = 10_000;

pub struct Sender<'a> {
    pub checkout: &'a mut Checkout,
    pub remote: &'a Remote,
    /// `None` outside a git project.
    pub tree: Option<WorkTree>,
    pub message: Message<'a>,
    pub progress: Progress<'a>,
    /// Off while the state has forgotten a repo that may only be hidden from this user.
    pub may_save: bool,
    pub outcome: Outcome,
}

/// The pages that the server would not take as they are.
#[derive(Default)]
struct Stale {
    /// Both names of each.
    paths: BTreeSet<String>,
    /// The server's versions, where its reply says all there is to know.
    told: News,
    needs_pull: bool,
    doubts_parent: bool,
}

impl Sender<'_> {
    /// Sends the items once. Returns the files that are worth another look.
    pub fn round(&mut self, items: Vec<Item>) -> Result<BTreeSet<String>> {
        let (waiting, ready): (Vec<_>, Vec<_>) =
            items.iter().partition(|item| waits_for_name(self.checkout, &item.page));
        let mut stale = Stale::default();
        let mut done = 0;
        for batch in batches(&ready, |item| item.text.as_ref().map_or(0, String::len)) {
            (self.progress)(&format!("{done}/{}", ready.len()));
            self.send(batch, &mut stale)?;
            done += batch.len();
        }
        let mut again = self.catch_up(stale)?;
        again.extend(waiting.into_iter().map(|item| item.page.path.clone()));
        Ok(again)
    }

    fn send(&mut self, batch: &[&Item], stale: &mut Stale) -> Result<()> {
        let mut batch = batch.to_vec();
        // One bad file must not hold back the others.
        while !batch.is_empty() {
            let push_id = files::random_id()?;
            let request = self.request(&batch, &push_id)?;
            self.mark_sent(&batch, &push_id)?;
            let error = match self.remote.push(&request) {
                Ok(reply) => return self.record(&batch, reply, stale),
                Err(error) if is_about_files(&error) => error,
                Err(error) => return Err(error),
            };
            batch.iter().for_each(|item| self.mark_answered(item));
            self.save()?;
            let Some(at) = culprit(&error, &batch) else {
                return batch
                    .chunks(batch.len().div_ceil(2))
                    .try_for_each(|half| self.send(half, stale));
            };
            let path = batch.remove(at).page.path.clone();
            self.outcome.refused.push(Refused { path, reason: error.message });
        }
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        if self.may_save { self.checkout.save() } else { Ok(()) }
    }

    fn request(&self, batch: &[&Item], push_id: &str) -> Result<PushRequest> {
        let files = batch.iter().map(|Item { page, text, .. }| {
            let is_new = page.change == LocalChange::New;
            // A new file may have the name of a page that has left, whose entry is not its own.
            let entry = self.checkout.state.entries.get(page.origin());
            let entry = entry.filter(|entry| !is_new || !entry.has_left());
            PushFile {
                path: page.path.clone(),
                content: text.clone(),
                parent_sha: entry.and_then(Tracked::sha).filter(|_| !is_new).map(Into::into),
                expect_absent: is_new,
                delete: page.change == LocalChange::Deleted,
                moved_from: page.moved_from.clone(),
                intent: entry.map(|entry| entry.intent.clone()).unwrap_or_default(),
                ..PushFile::default()
            }
        });
        let files = Vec::from_iter(files);
        let default = || default_message(self.message.surface, &files);
        Ok(PushRequest {
            message: self
                .message
                .given
                .filter(|given| !given.trim().is_empty())
                .map_or_else(default, str::to_owned),
            files,
            merge: true,
            skip_refused: true,
            push_id: Some(push_id.to_owned()),
            code: self.tree.as_ref().and_then(|tree| tree.head.clone()),
            sightings: self.sightings(batch),
            ..declared::empty_push(&self.checkout.project, self.message.declared)?
        })
    }

    /// A push does not fail for want of these.
    fn sightings(&self, batch: &[&Item]) -> Vec<Sighting> {
        let Some(tree) = &self.tree else { return Vec::new() };
        let writing = |Item { page, text, .. }: &&Item| {
            let origin = page.origin().parse().ok().filter(|_| page.change != LocalChange::New);
            let base = base_of(self.checkout, page);
            let claims = sight::written_claims(&base.unwrap_or_default(), text.as_ref()?);
            Some(Writing { path: page.path.parse().ok()?, origin, claims })
        };
        let pages = Vec::from_iter(batch.iter().filter_map(writing));
        sight::for_push(tree, self.remote, &pages).unwrap_or_default()
    }

    /// If the answer never comes, the next sync can then ask what became of the push.
    fn mark_sent(&mut self, batch: &[&Item], push_id: &str) -> Result<()> {
        for Item { page, text, .. } in batch {
            let text = text.as_ref().map(|text| self.checkout.store(text)).transpose()?;
            let entry =
                self.checkout.state.entries_mut().entry(page.origin().to_owned()).or_default();
            entry.phase =
                Phase::Sent(Sent { push_id: push_id.into(), path: page.path.clone(), text });
        }
        self.save()
    }

    fn mark_answered(&mut self, item: &Item) {
        let entries = self.checkout.state.entries_mut();
        let path = item.page.origin();
        if let Some(entry) = entries.remove(path).filter(|entry| entry.sha().is_some()) {
            entries.insert(path.to_owned(), Tracked { phase: Phase::Idle, ..entry });
        }
    }

    fn record(&mut self, batch: &[&Item], reply: PushReply, stale: &mut Stale) -> Result<()> {
        self.may_save = true;
        self.checkout.state.newest = reply.new_head;
        self.outcome.head = reply.new_head;
        let pushed: HashMap<_, _> =
            reply.pushed.iter().map(|pushed| (pushed.path.as_str(), pushed)).collect();
        let conflicts: HashMap<_, _> =
            reply.conflicts.iter().map(|conflict| (conflict.path.as_str(), conflict)).collect();
        let refused = reply.skipped.iter().filter(|file| file.code.is_some());
        let refused: HashMap<_, _> =
            refused.map(|file| (file.path.as_str(), &file.reason)).collect();
        let (mut steps, mut merged) = (Vec::new(), Vec::new());
        for item in batch {
            let page = &item.page;
            if let Some(reason) = refused.get(page.path.as_str()) {
                self.mark_answered(item);
                self.outcome
                    .refused
                    .push(Refused { path: page.path.clone(), reason: reason.to_string() });
                continue;
            }
            match (conflicts.get(page.path.as_str()), pushed.get(page.path.as_str())) {
                (None, Some(pushed)) => {
                    merged.extend(pushed.merged.then_some((steps.len(), &page.path)));
                    steps.push(self.landed(item, pushed)?);
                    self.outcome.pushed.push(page.clone());
                }
                // The server has no such page to delete.
                (None, None) if page.change == LocalChange::Deleted => {
                    steps.push(Step::default().untrack(&page.path))
                }
                (conflict, _) => {
                    self.mark_answered(item);
                    stale.add(item, conflict.copied());
                }
            }
        }
        let outcomes = self.checkout.apply(steps)?;
        // A file that changed meanwhile stays unanswered, and the next sync merges it.
        let written = merged.into_iter().filter(|(step, _)| outcomes[*step].is_ok());
        self.outcome.taken.extend(
            written.map(|(_, path)| PageEffect { path: path.clone(), effect: Effect::Merged }),
        );
        Ok(())
    }

    fn landed(&mut self, Item { page, text, .. }: &Item, pushed: &Pushed) -> Result<Step> {
        let Some(sent) = text else { return Ok(Step::default().untrack(&page.path)) };
        let stored = match (pushed.merged, &pushed.content) {
            (false, _) => sent,
            (true, Some(merged)) => merged,
            (true, None) => {
                return Err(Error::network(format!(
                    "the server merged {} and did not say how",
                    page.path
                )));
            }
        };
        let ServerPage { sha, text } = ServerPage::new(pushed.sha, stored.clone())?;
        let base = Base::Version(sha, self.checkout.store(&text)?);
        let step = Step::write(&page.path, Some(TextId::of(sent)), text);
        Ok(step.untrack(page.origin()).track(&page.path, base.into()))
    }

    fn catch_up(
        &mut self,
        Stale { mut paths, mut told, needs_pull, doubts_parent }: Stale,
    ) -> Result<BTreeSet<String>> {
        if paths.is_empty() {
            return Ok(paths);
        }
        self.checkout.widen()?;
        if doubts_parent {
            bases::forget_lost_commits(self.checkout, self.remote)?;
        }
        if needs_pull {
            let newer =
                fetch(self.checkout, self.remote, false, self.progress)?.only(paths.clone());
            told.written.retain(|path, _| !newer.gone.contains_key(path));
            told.written.extend(newer.written);
            told.gone = newer.gone;
        }
        let taken = apply(self.checkout, &told)?;
        for PageEffect { path, effect } in taken {
            if let Effect::Failed { reason } = effect {
                // A page that was moved here is among them under both of its names.
                paths.remove(&path);
                paths
                    .remove(self.checkout.state.entries.get(&path).map_or("", |it| it.file(&path)));
                self.outcome.refused.push(Refused { path, reason });
            } else {
                paths.insert(path.clone());
                self.outcome.taken.push(PageEffect { path, effect });
            }
        }
        Ok(paths)
    }
}

impl Stale {
    fn add(&mut self, Item { page, .. }: &Item, conflict: Option<&Conflict>) {
        self.paths.extend([page.path.clone(), page.origin().to_owned()]);
        let has_no_ancestor = conflict
            .is_some_and(|conflict| conflict.ancestor_content.is_none() && !conflict.replaced);
        self.doubts_parent |= has_no_ancestor && page.change != LocalChange::New;
        let plain = conflict.filter(|conflict| {
            !conflict.deleted && !conflict.replaced && page.moved_from.is_none()
        });
        let version =
            plain.filter(|conflict| !conflict.current_content.is_empty()).and_then(|conflict| {
                let bytes = BASE64_STANDARD.decode(&conflict.current_content).ok()?;
                Some(ServerPage {
                    sha: conflict.current_sha?,
                    text: String::from_utf8_lossy(&bytes).into_owned(),
                })
            });
        match version {
            Some(version) => {
                self.told.written.insert(page.path.clone(), version);
            }
            None => self.needs_pull = true,
        }
    }
}

/// As many at a time as one push should carry.
pub fn batches<T>(mut rest: &[T], bytes: impl Fn(&T) -> usize) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let mut total = 0;
        let fitting = rest.iter().take(BATCH_FILES).take_while(|item| {
            total += bytes(item);
            total <= BATCH_BYTES
        });
        rest.split_off(..fitting.count().max(1))
    })
}

fn default_message(surface: &str, files: &[PushFile]) -> String {
    const MOST_NAMED: usize = 50;
    let undone = BTreeSet::from_iter(files.iter().flat_map(|file| &file.intent.undoes));
    let undone = Vec::from_iter(undone.into_iter().take(MOST_NAMED).map(|sha| sha.short(7)));
    let body = if undone.is_empty() {
        "".into()
    } else {
        format!("\n\nUndoes changes of {}.", undone.join(", "))
    };
    format!("{surface} push ({} pages){body}", files.len())
}

/// Whether the push might go through with fewer files. A proxy gives no code.
pub fn is_about_files(error: &Error) -> bool {
    use Code::*;
    const CODES: [Code; 6] =
        [Missing, InvalidPath, InvalidFile, PageTooLarge, BodyTooLarge, TooManyFiles];
    error.refusal.as_ref().is_some_and(|refusal| {
        refusal.path.is_some()
            || matches!(refusal.status, 400 | 413) && CODES.contains(&refusal.code)
    })
}

fn culprit(error: &Error, batch: &[&Item]) -> Option<usize> {
    let named = error.refusal.as_ref().and_then(|refusal| refusal.path.as_deref());
    let is_named =
        |item: &&Item| named == Some(&item.page.path) || named == Some(item.page.origin());
    batch.iter().position(is_named).or((batch.len() == 1).then_some(0))
}
