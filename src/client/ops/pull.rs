use std::collections::BTreeSet;

use serde::Serialize;

use super::fetch::fetch;
use super::incoming::{Effect, ServerChanges, Taken};
use super::{Progress, bases, conflicts, connect, unanswered};
use crate::client::checkout::{Checkout, Project, State, Tracked};
use crate::client::error::Result;
use crate::model::outcome::Conflict;
use crate::model::{Sha, blank};

#[derive(Serialize)]
pub struct Pulled {
    #[serde(with = "blank")]
    pub head: Option<Sha>,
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
    let remote = connect::remote(project)?;
    let mut checkout = Checkout::open(project)?;
    let State { newest, last_pull, ref entries, .. } = checkout.state;
    // The pull itself asks after the commit that it starts from.
    let is_vouched_for = newest == last_pull && (newest.is_some() || entries.is_empty());
    if !is_vouched_for || entries.values().any(Tracked::is_unanswered) {
        bases::verify(&mut checkout, &remote)?;
    }
    bases::adopt(&mut checkout, &remote)?;
    let mut pages = unanswered::settle(&mut checkout, &remote)?;
    let mut incoming =
        ServerChanges { refill: full, ..fetch(&mut checkout, &remote, full, progress)? };
    let head = incoming.head;
    incoming.retry_conflicts(&checkout);
    pages.extend(incoming.take_into(&mut checkout)?);
    let scan = checkout.scan()?;
    let advances = checkout.state.last_pull != head && !pages.iter().any(Taken::failed);
    if advances {
        checkout.state.last_pull = head;
    }
    if advances || newest != head || full || scan.learnt {
        checkout.save()?;
    }
    checkout.catalog_of(&scan)?;
    Ok(Pulled { head, pages, conflicts: conflicts::all(&checkout)? })
}
