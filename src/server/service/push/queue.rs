//! The pushes that wait for their repo's writer. Those that have no bearing on each other are served
//! together, and so share their syncs and their write to the index.

use std::collections::{HashMap, HashSet, VecDeque};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::conflict::Conflicts;
use super::validate::{Action, ValidFile, ValidPush};
use crate::model::RepoId;
use crate::model::api::PushReply;
use crate::server::error::Result;
use crate::server::service::Caller;

/// Together they are one transaction of the index, which other repos wait for.
const GROUP_BYTES: usize = 128 << 10;
const GROUP_FILES: usize = 32;

pub struct Waiting {
    pub caller: Caller,
    /// As the caller names it.
    pub repo: RepoId,
    pub push: ValidPush,
    pub refuses_secrets: bool,
    pub answer: oneshot::Sender<Result<(PushReply, Conflicts)>>,
}

#[derive(Default)]
pub struct Queues(Mutex<HashMap<RepoId, VecDeque<Waiting>>>);

impl Queues {
    pub(super) fn add(&self, repo: &RepoId, waiting: Waiting) {
        self.0.lock().entry(repo.clone()).or_default().push_back(waiting);
    }

    /// The first push, and those next to it that it can be served with.
    pub(super) fn take_group(&self, repo: &RepoId) -> Vec<Waiting> {
        let mut queues = self.0.lock();
        let Some(queue) = queues.get_mut(repo) else { return Vec::new() };
        let size = independent(queue.iter().map(|waiting| &waiting.push)).clamp(1, queue.len());
        let group = queue.drain(..size).collect();
        if queue.is_empty() {
            queues.remove(repo);
        }
        group
    }
}

/// How many of the first would each have the same plan, whichever of the others had landed.
fn independent<'p>(pushes: impl Iterator<Item = &'p ValidPush>) -> usize {
    let (mut paths, mut bytes) = (HashSet::new(), 0);
    let joins = |push: &&ValidPush| {
        bytes += push.bytes();
        let has_room = bytes <= GROUP_BYTES && paths.len() + push.files.len() <= GROUP_FILES;
        // A folder that is named like a page could clash with another push's page.
        let is_apart = |file: &ValidFile| {
            let path = file.path.folded();
            matches!(file.action, Action::Put) && !path.contains(".md/") && paths.insert(path)
        };
        has_room && !push.files.is_empty() && push.files.iter().all(is_apart)
    };
    pushes.take_while(joins).count()
}
