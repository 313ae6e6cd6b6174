use std::collections::BTreeSet;

use serde::Serialize;

use super::{
    Progress, bases,
    conflicts::{self, Conflict},
    incoming::{Effect, Incoming, Taken},
    unanswered,
};
use crate::client::{
    checkout::{Checkout, Entry, Project, State},
    error::{Error, Result},
    remote::Remote,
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
    let State { newest, last_pull, entries, .. } = &checkout.state;
    let newest = newest.clone();
    // The pull itself asks after the commit that it starts from.
    let is_vouched_for = newest == *last_pull && (!newest.is_empty() || entries.is_empty());
    if !is_vouched_for || entries.values().any(Entry::is_unanswered) {
        bases::verify(&mut checkout, &remote)?;
    }
    bases::adopt(&mut checkout, &remote)?;
    let mut pages = unanswered::settle(&mut checkout, &remote)?;
    let mut incoming = Incoming { refill: full, ..fetch(&mut checkout, &remote, full, progress)? };
    let head = incoming.head.clone();
    incoming.retry_conflicts(&checkout);
    pages.extend(incoming.take_into(&mut checkout)?);
    let scan = checkout.scan()?;
    let advances = checkout.state.last_pull != head && !pages.iter().any(Taken::failed);
    if advances {
        checkout.state.last_pull.clone_from(&head);
    }
    if advances || newest != head || full || scan.learnt {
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
) -> Result<Incoming> {
    let since_last = (!full).then(|| remote.pull(&checkout.state.last_pull, progress));
    let reply = match since_last {
        Some(reply) if reply.as_ref().err().and_then(Error::status) != Some(400) => reply?,
        _ => {
            bases::forget_lost_commits(checkout, remote)?;
            remote.pull("", progress)?
        }
    };
    let mut incoming = Incoming::from(reply);
    checkout.state.newest.clone_from(&incoming.head);
    incoming.trace(checkout, remote)?;
    Ok(incoming)
}
