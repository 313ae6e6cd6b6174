//! Bringing the server's changes into the checkout.

use std::collections::BTreeSet;

use serde::Serialize;

use super::apply::apply;
use super::effect::{Effect, PageEffect};
use super::fetch::fetch;
use super::{bases, conflicts, unanswered};
use crate::client::checkout::{Checkout, Project, State};
use crate::client::error::Result;
use crate::client::ops::{Progress, connect};
use crate::client::remote::Remote;
use crate::model::outcome::Conflict;
use crate::model::{Sha, blank};

#[derive(Serialize)]
pub struct Pulled {
    #[serde(with = "blank")]
    pub head: Option<Sha>,
    pub pages: Vec<PageEffect>,
    pub conflicts: Vec<Conflict>,
}

impl Pulled {
    /// How many pages the pull changed.
    pub fn count(&self) -> usize {
        let changed = |taken: &&PageEffect| {
            !matches!(
                taken.effect,
                Effect::Conflict | Effect::Skipped { .. } | Effect::Failed { .. }
            )
        };
        self.pages.iter().filter(changed).map(|taken| &taken.path).collect::<BTreeSet<_>>().len()
    }
}

/// `full` asks for every page, and writes again the ones whose files are missing.
pub fn pull(project: &Project, full: bool, progress: Progress) -> Result<Pulled> {
    let remote = connect::remote(project)?;
    let mut checkout = Checkout::open_to_scan(project)?;
    let newest = checkout.state.newest;
    let mut pages = check_bases(&mut checkout, &remote)?;
    let mut news = fetch(&mut checkout, &remote, full, progress)?;
    news.refills = full;
    news.add_conflicts(&checkout);
    pages.extend(apply(&mut checkout, &news)?);

    let (head, scan) = (news.head, checkout.scan()?);
    // A page that failed is still to be pulled, so the next pull starts where this one did.
    let is_behind = checkout.state.last_pull != head || checkout.state.needs_full_pull;
    let advances = is_behind && !pages.iter().any(PageEffect::failed);
    if advances {
        (checkout.state.last_pull, checkout.state.needs_full_pull) = (head, false);
    }
    if advances || newest != head || full || scan.has_changed_state() {
        checkout.save()?;
    }
    checkout.project.renew_catalog(&scan)?;
    project.set_unfilled(false)?;
    project.resume_briefings(&remote.server.url);
    Ok(Pulled { head, pages, conflicts: conflicts::all(&checkout)? })
}

/// Brings in one page that the checkout lacks, and leaves the others for the next pull.
pub fn pull_page(project: &Project, path: &str) -> Result<()> {
    let remote = connect::remote(project)?;
    let mut checkout = Checkout::open(project)?;
    check_bases(&mut checkout, &remote)?;
    let news = fetch(&mut checkout, &remote, false, &|_| {})?;
    apply(&mut checkout, &news.only([path.to_owned()].into())).map(drop)
}

/// Makes sure that each page's recorded base is true, since every merge rests on that.
fn check_bases(checkout: &mut Checkout, remote: &Remote) -> Result<Vec<PageEffect>> {
    let State { newest, last_pull, ref entries, .. } = checkout.state;
    // If the newest commit is that of the last pull, the fetch itself fails once the server lacks it.
    let is_vouched_for = newest == last_pull && (newest.is_some() || entries.is_empty());
    if !is_vouched_for || entries.values().any(|entry| entry.sent().is_some()) {
        bases::verify(checkout, remote)?;
    }
    bases::fetch_missing(checkout, remote)?;
    unanswered::settle(checkout, remote)
}
