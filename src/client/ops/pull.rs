use std::collections::BTreeSet;

use serde::Serialize;

use super::{
    Progress, bases,
    conflicts::{self, Conflict},
    incoming::{Effect, Incoming, Taken},
};
use crate::{
    client::{
        checkout::{Checkout, Project},
        error::Result,
        remote::Remote,
    },
    model::wire::PullReply,
};

#[derive(Serialize)]
pub struct Pulled {
    pub head: String,
    pub pages: Vec<Taken>,
    pub conflicts: Vec<Conflict>,
}

impl Pulled {
    /// How many pages the pull changed.
    pub fn count(&self) -> usize {
        let changed = |taken: &&Taken| {
            !matches!(taken.effect, Effect::Conflict | Effect::Skipped | Effect::Failed { .. })
        };
        self.pages.iter().filter(changed).map(|taken| &taken.path).collect::<BTreeSet<_>>().len()
    }
}

/// `full` asks for every page, and writes again the ones whose files are missing.
pub fn pull(project: &Project, full: bool, progress: Progress) -> Result<Pulled> {
    let remote = project.remote()?;
    let mut checkout = Checkout::open(project)?;
    bases::adopt(&mut checkout, &remote)?;
    let reply = fetch(&mut checkout, &remote, full, progress)?;
    let head = reply.new_head.clone();
    let mut incoming = Incoming { refill: full, ..reply.into() };
    incoming.retry_conflicts(&checkout);
    let pages = incoming.take_into(&mut checkout)?;
    let scan = checkout.scan()?;
    let advances = checkout.state.last_pull != head && !pages.iter().any(Taken::failed);
    if advances {
        checkout.state.last_pull.clone_from(&head);
    }
    if advances || full || scan.learnt {
        checkout.save()?;
    }
    checkout.catalog_of(&scan)?;
    Ok(Pulled { head, pages, conflicts: conflicts::all(&checkout)? })
}

/// What is new since the last pull; everything, if asked or if the server does not know that pull.
pub(super) fn fetch(
    checkout: &mut Checkout,
    remote: &Remote,
    full: bool,
    progress: Progress,
) -> Result<PullReply> {
    if !full {
        match remote.pull(&checkout.state.last_pull, progress) {
            Err(error) if error.status == Some(400) => {}
            reply => return reply,
        }
    }
    bases::forget_lost_commits(checkout, remote)?;
    remote.pull("", progress)
}
