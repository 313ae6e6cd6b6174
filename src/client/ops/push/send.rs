//! Sends pages in batches, and records what the server made of each.

use std::collections::{BTreeSet, HashMap};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{Item, Message, Outcome, Refused};
use crate::{
    client::{
        checkout::{Change, Checkout, Digest, Entry, Step},
        error::{Error, Result},
        ops::{
            Progress, bases,
            incoming::{Effect, Incoming, Taken},
            pull,
        },
        remote::{Remote, Version},
    },
    model::wire::{Conflict, PushFile, PushReply, PushRequest, Pushed},
};

/// Well under a server's default limits. One that allows less answers 413, and gets halves.
const BATCH_BYTES: usize = 16 << 20;
const BATCH_FILES: usize = 10_000;

/// A parent that no page has. Where `expect_absent` is not understood, it too conflicts with any
/// page that exists.
const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

pub struct Sender<'a> {
    pub checkout: &'a mut Checkout,
    pub remote: &'a Remote,
    pub message: Message<'a>,
    pub progress: Progress<'a>,
    pub is_new_repo: bool,
    pub outcome: Outcome,
}

/// The pages that the server would not take as they are.
#[derive(Default)]
struct Stale {
    /// Both names of each.
    paths: BTreeSet<String>,
    /// The server's versions, where its reply says all there is to know.
    told: Incoming,
    needs_pull: bool,
    doubts_parent: bool,
}

impl Sender<'_> {
    /// Sends the items once. Returns the files that are worth another look.
    pub fn round(&mut self, items: Vec<Item>) -> Result<BTreeSet<String>> {
        // A new page cannot take a name until the page that had it has moved away.
        let (waiting, ready): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| {
            let entry = self.checkout.state.entries.get(&item.page.path);
            item.page.change == Change::New && entry.is_some_and(|entry| entry.moved_to.is_some())
        });
        let mut stale = Stale::default();
        let mut rest = ready.as_slice();
        while !rest.is_empty() {
            (self.progress)(&format!("{}/{}", ready.len() - rest.len(), ready.len()));
            let mut bytes = 0;
            let fitting = rest.iter().take(BATCH_FILES).take_while(|item| {
                bytes += item.text.as_ref().map_or(0, String::len);
                bytes <= BATCH_BYTES
            });
            let (batch, later) = rest.split_at(fitting.count().max(1));
            self.send(batch, &mut stale)?;
            rest = later;
        }
        let mut again = self.catch_up(stale)?;
        again.extend(waiting.into_iter().map(|item| item.page.path));
        Ok(again)
    }

    fn send(&mut self, batch: &[Item], stale: &mut Stale) -> Result<()> {
        let request = self.request(batch)?;
        if !self.is_new_repo {
            self.mark_sent(batch)?;
        }
        match (self.remote.push(&request), batch) {
            (Ok(reply), _) => self.record(batch, reply, stale),
            (Err(error), _) if !is_about_a_file(&error, batch) => Err(error),
            (Err(error), [item]) => {
                self.mark_unsent(item);
                self.outcome
                    .refused
                    .push(Refused { path: item.page.path.clone(), reason: error.message });
                if self.is_new_repo { Ok(()) } else { self.checkout.save() }
            }
            // One bad file must not hold back the others.
            (Err(_), _) => {
                batch.chunks(batch.len().div_ceil(2)).try_for_each(|half| self.send(half, stale))
            }
        }
    }

    fn request(&self, batch: &[Item]) -> Result<PushRequest> {
        let server = &self.remote.server;
        let no_parent = if server.supports("push.expect_absent")? { "" } else { NO_COMMIT };
        let files = batch.iter().map(|Item { page, text, .. }| {
            let is_new = page.change == Change::New;
            let entry = self.checkout.state.entries.get(page.origin()).filter(|_| !is_new);
            PushFile {
                path: page.path.clone(),
                content: text.clone(),
                parent_sha: entry.map_or(no_parent, |entry| &entry.sha).to_owned(),
                expect_absent: is_new,
                delete: page.change == Change::Deleted,
                moved_from: page.moved_from.clone(),
                ..PushFile::default()
            }
        });
        let author = self.checkout.project.settings()?.credentials;
        let default = || format!("{} push ({} pages)", self.message.surface, batch.len());
        Ok(PushRequest {
            author_name: author.user_name,
            author_email: author.user_email,
            message: self
                .message
                .given
                .filter(|given| !given.trim().is_empty())
                .map_or_else(default, str::to_owned),
            files: files.collect(),
            merge: server.supports("push.merge")?,
            ..PushRequest::default()
        })
    }

    /// If the answer never comes, the next sync can then tell our own change from a teammate's.
    fn mark_sent(&mut self, batch: &[Item]) -> Result<()> {
        for Item { page, text, .. } in batch {
            let Some(text) = text else { continue };
            let sent = Some(self.checkout.store(text)?);
            self.checkout.state.entries.entry(page.origin().to_owned()).or_default().sent = sent;
        }
        self.checkout.save()
    }

    fn mark_unsent(&mut self, item: &Item) {
        if let Some(entry) = self.checkout.state.entries.get_mut(item.page.origin()) {
            entry.sent = None;
        }
    }

    fn record(&mut self, batch: &[Item], reply: PushReply, stale: &mut Stale) -> Result<()> {
        self.is_new_repo = false;
        self.outcome.head = reply.new_head;
        let pushed: HashMap<_, _> =
            reply.pushed.iter().map(|pushed| (&pushed.path, pushed)).collect();
        let conflicts: HashMap<_, _> =
            reply.conflicts.iter().map(|conflict| (&conflict.path, conflict)).collect();
        let (mut steps, mut merged) = (Vec::new(), Vec::new());
        for item in batch {
            let page = &item.page;
            match (conflicts.get(&page.path), pushed.get(&page.path)) {
                (None, Some(pushed)) => {
                    merged.extend(pushed.merged.then_some((steps.len(), &page.path)));
                    steps.push(self.landed(item, pushed)?);
                    self.outcome.pushed.push(page.clone());
                }
                // The server has no such page to delete.
                (None, None) if page.change == Change::Deleted => {
                    steps.push(Step::default().untrack(&page.path))
                }
                (conflict, _) => {
                    if conflict.is_some() {
                        self.mark_unsent(item);
                    }
                    stale.add(item, conflict.copied());
                }
            }
        }
        let outcomes = self.checkout.apply(steps)?;
        // A file that changed meanwhile keeps its `sent`, from which the next sync merges.
        let written = merged.into_iter().filter(|(step, _)| outcomes[*step].is_ok());
        self.outcome
            .taken
            .extend(written.map(|(_, path)| Taken { path: path.clone(), effect: Effect::Merged }));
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
        let sha = if pushed.sha.is_empty() { &self.outcome.head } else { &pushed.sha };
        let entry = Entry::at(sha, self.checkout.store(stored)?);
        let step = Step::write(&page.path, Some(Digest::of(sent)), stored.clone());
        Ok(step.untrack(page.origin()).track(&page.path, entry))
    }

    fn catch_up(
        &mut self,
        Stale { mut paths, mut told, needs_pull, doubts_parent }: Stale,
    ) -> Result<BTreeSet<String>> {
        if doubts_parent {
            bases::forget_lost_commits(self.checkout, self.remote)?;
        }
        if needs_pull {
            let reply = pull::fetch(self.checkout, self.remote, false, self.progress)?;
            let newer = Incoming::from(reply).only(paths.clone());
            told.files.retain(|path, _| !newer.deleted.contains_key(path));
            told.files.extend(newer.files);
            told.deleted = newer.deleted;
        }
        let taken = told.take_into(self.checkout)?;
        paths.extend(taken.iter().map(|taken| taken.path.clone()));
        self.outcome.taken.extend(taken);
        Ok(paths)
    }
}

impl Stale {
    fn add(&mut self, Item { page, .. }: &Item, conflict: Option<&Conflict>) {
        self.paths.extend([page.path.clone(), page.origin().to_owned()]);
        let has_no_ancestor = conflict.is_some_and(|conflict| conflict.ancestor_content.is_none());
        self.doubts_parent |= has_no_ancestor && page.change != Change::New;
        let plain = conflict.filter(|conflict| !conflict.deleted && page.moved_from.is_none());
        let version =
            plain.filter(|conflict| !conflict.current_content.is_empty()).and_then(|conflict| {
                let bytes = BASE64_STANDARD.decode(&conflict.current_content).ok()?;
                Some(Version {
                    sha: conflict.current_sha.clone(),
                    text: String::from_utf8_lossy(&bytes).into_owned(),
                })
            });
        match version {
            Some(version) => drop(self.told.files.insert(page.path.clone(), version)),
            None => self.needs_pull = true,
        }
    }
}

fn is_about_a_file(error: &Error, batch: &[Item]) -> bool {
    let names_a_file = || {
        batch.iter().any(|item| {
            error.message.contains(item.page.origin()) || error.message.contains(&item.page.path)
        })
    };
    match error.status {
        Some(413) => names_a_file() || !error.message.contains("message"),
        Some(400 | 404) => names_a_file(),
        _ => false,
    }
}
