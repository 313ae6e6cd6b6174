//! A push in two halves, so that a person can look at it in between.

mod select;
mod send;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;

pub use select::{Item, Selection};
pub(in crate::client::ops) use send::{batches, is_about_files};

use super::apply::apply;
use super::effect::PageEffect;
use super::news::News;
use super::{bases, conflicts, unanswered};
use crate::client::checkout::{Checkout, LocalChange, Project, Scan, ScannedPage};
use crate::client::code::WorkTree;
use crate::client::error::{Error, Kind, Result};
use crate::client::ops::{Progress, connect, together};
use crate::client::remote::Remote;
use crate::model::outcome::{Conflict, Take};
use crate::model::secret::Leak;
use crate::model::{Sha, blank, fold};
use crate::tools::Declared;

/// How often to catch up and send again, as when a page has moved or waits for a name.
const MAX_ROUNDS: usize = 10;
const GIT_PATIENCE: Duration = Duration::from_secs(30);

pub(in crate::client::ops) const SECRET_ADVICE: &str =
    "take it out, or if it is none, a person can push with --allow-secrets";

/// A push that is ready to go. It holds the checkout's lock, so what is shown is what is sent.
pub struct Push {
    checkout: Checkout,
    remote: Remote,
    /// `None` outside a git project.
    tree: Option<WorkTree>,
    pub plan: Plan,
    /// The files whose conflicts are this push's to report.
    selected: BTreeSet<String>,
    taken: Vec<PageEffect>,
    may_save: bool,
    scan: Scan,
    allows_secrets: bool,
}

#[derive(Default, Serialize)]
pub struct Plan {
    pub creates_repo: Option<String>,
    pub items: Vec<Item>,
    pub same: Vec<String>,
    /// Pages whose files are gone. They stay on the server.
    pub missing: Vec<String>,
    pub conflicted: Vec<String>,
    /// The pages that an agent did not write, and so does not push.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<Refused>,
    pub refused: Vec<Refused>,
    pub warnings: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Outcome {
    #[serde(with = "blank")]
    pub head: Option<Sha>,
    pub pushed: Vec<ScannedPage>,
    /// What came in from the server on the way.
    pub taken: Vec<PageEffect>,
    pub conflicts: Vec<Conflict>,
    pub refused: Vec<Refused>,
}

#[derive(Serialize)]
pub struct Refused {
    pub path: String,
    pub reason: String,
}

/// The message of a push's commits.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub given: Option<&'a str>,
    /// Who is pushing, for the default: `ctx` or `agent`.
    pub surface: &'a str,
    pub declared: &'a Declared,
}

impl Push {
    /// With `dry_run`, no page is touched. `resolved` names the files whose conflicts have been
    /// merged by hand.
    pub fn prepare(
        project: &Project,
        selection: &Selection,
        resolved: &[String],
        dry_run: bool,
    ) -> Result<Self> {
        let remote = connect::remote(project)?;
        let mut checkout = Checkout::open_narrow(project, || {
            selection.files(project).filter(|_| resolved.is_empty())
        })?;
        let open_tree = || WorkTree::around(&project.root, Some(GIT_PATIENCE)).ok();
        let (exists, tree) =
            together(|| bases::verify(&mut checkout, &remote), || (!dry_run).then(open_tree)?);
        let exists = exists?;
        if !exists {
            checkout.widen()?;
        }
        let (mut warnings, mut taken) = (Vec::new(), Vec::new());
        let may_save = exists || checkout.state.entries.values().all(|entry| entry.sha().is_none());
        if exists {
            bases::fetch_missing(&mut checkout, &remote)?;
            if !dry_run {
                taken = settle(&mut checkout, &remote, resolved, &mut warnings)?;
            }
        } else {
            // Not saved before a push succeeds: to a former member too, the repo looks absent.
            checkout.state.forget();
        }
        selection.claim_strays(&mut checkout);
        let scan = checkout.scan()?;
        let mut pages = selection.apply(&checkout, &scan)?;
        let left_out = selection.leave_out_others(&checkout, &mut pages)?;
        if let Some(agent) = selection.agent.as_ref().filter(|_| !dry_run) {
            checkout
                .finish_drafts(agent, &left_out.iter().map(|it| it.path.as_str()).collect())
                .ok();
        }
        let mut plan = Plan::of(&checkout, &pages, selection.allows_secrets);
        plan.left_out = left_out;
        plan.creates_repo = (!exists).then(|| remote.repo.to_string());
        plan.warnings.extend(warnings.into_iter().chain(scan.warnings.iter().cloned()));
        // A write that shares itself says this in its own reply.
        if selection.file.is_none() {
            plan.warn_of_unknown_files(&checkout);
        }
        let selected = pages
            .iter()
            .filter(|page| page.change != LocalChange::Same)
            .map(|page| page.path.clone())
            .collect();
        Ok(Self {
            checkout,
            remote,
            tree,
            plan,
            selected,
            taken,
            may_save,
            scan,
            allows_secrets: selection.allows_secrets,
        })
    }

    pub fn send(mut self, message: Message, progress: Progress) -> Result<Outcome> {
        if let Some(leak) = message.given.filter(|_| !self.allows_secrets).and_then(Leak::within) {
            return Err(Error::refused(format!("in the message, {leak}")).hint(SECRET_ADVICE));
        }
        let outcome =
            Outcome { refused: self.plan.refused, taken: self.taken, ..Outcome::default() };
        let project = self.checkout.project.clone();
        let mut sender = send::Sender {
            tree: self.tree,
            checkout: &mut self.checkout,
            remote: &self.remote,
            message,
            progress,
            may_save: self.may_save,
            outcome,
        };
        // A catalogue that cannot be written is no failed push, and the next pull says why.
        let (first, _) =
            together(|| sender.round(self.plan.items), || project.renew_catalog(&self.scan));
        let (mut again, mut items) = (first?, Vec::new());
        for round in 1..=MAX_ROUNDS {
            for refused in &sender.outcome.refused {
                again.remove(&refused.path);
            }
            if again.is_empty() {
                break;
            }
            let scan = sender.checkout.scan()?;
            // A new file may have gone by the spelling of a page that has just been deleted.
            let spellings = BTreeMap::from_iter(again.iter().map(|path| (fold(path), path)));
            let is_respelt = |path: &str| {
                spellings.get(&fold(path)).is_some_and(|it| project.is_alias(it, path))
            };
            let is_wanted = |page: &&ScannedPage| {
                again.contains(&page.path)
                    || page.change == LocalChange::New && is_respelt(&page.path)
            };
            let pages = Vec::from_iter(scan.pages.iter().filter(is_wanted));
            let next = Plan::of(sender.checkout, &pages, self.allows_secrets);
            sender.outcome.refused.extend(next.refused);
            self.selected.append(&mut again);
            if round == MAX_ROUNDS {
                items = next.items;
            } else {
                again = sender.round(next.items)?;
            }
        }
        let mut outcome = sender.outcome;
        let reason = "it could not be brought up to date with the server; pull, then push again";
        outcome.refused.extend(
            items.into_iter().map(|item| Refused { path: item.page.path, reason: reason.into() }),
        );
        let pushed = outcome.pushed.iter().flat_map(|page| [page.path.as_str(), page.origin()]);
        // A sandbox may keep us from the notes, which then last until their agent ends.
        self.checkout.forget_drafts(&pushed.collect()).ok();
        outcome.conflicts = conflicts::all(&self.checkout)?;
        outcome.conflicts.retain(|conflict| self.selected.contains(&conflict.path));
        if !outcome.taken.is_empty() {
            self.checkout.renew_catalog().ok();
        }
        Ok(outcome)
    }
}

/// Clears up what earlier runs left open: conflicts since edited, and pushes never answered.
fn settle(
    checkout: &mut Checkout,
    remote: &Remote,
    resolved: &[String],
    warnings: &mut Vec<String>,
) -> Result<Vec<PageEffect>> {
    for name in resolved {
        let file = checkout.project.resolve(name, None)?.path;
        match conflicts::resolve_in(checkout, &file, Take::Edited, &[]) {
            Err(error) if error.kind == Kind::Conflict => warnings.push(error.message),
            other => drop(other?),
        }
    }
    let mut taken = unanswered::settle(checkout, remote)?;
    let mut news = News::default();
    news.add_conflicts(checkout);
    taken.extend(apply(checkout, &news)?);
    Ok(taken)
}
