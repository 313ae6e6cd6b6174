//! How the checkout differs from its bases, and from the server.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use serde::Serialize;

use super::fields::faults;
use super::{bases, conflicts};
use crate::client::checkout::{
    Checkout, LocalChange, LostPage, Outage, Project, ScannedPage, Tracked, is_page, server_url,
    why_kept_out,
};
use crate::client::error::Result;
use crate::client::ops::{connect, others};
use crate::model::api::PageList;
use crate::model::outcome::Conflict;
use crate::model::{Sha, blank};

const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Serialize)]
pub struct Status {
    pub server: Option<String>,
    pub repo: Option<String>,
    #[serde(with = "blank")]
    pub last_pull: Option<Sha>,
    /// How many pages the checkout has.
    pub pages: usize,
    /// The pages that differ from their base, conflicts aside.
    pub local: Vec<ScannedPage>,
    pub conflicts: Vec<Conflict>,
    /// Unpushed pages whose files are gone, from any work tree of the project.
    pub lost: Vec<LostPage>,
    /// What the server has that the checkout lacks. `None` is not known, never "nothing".
    pub drift: Option<Vec<Drift>>,
    /// Why the drift is not known.
    pub drift_error: Option<String>,
    /// Set if the last briefing got no answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub briefings_failing: Option<Outage>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Drift {
    pub path: String,
    /// `new`, `edited` or `gone`.
    pub change: &'static str,
    pub sha: Option<Sha>,
    pub author: Option<String>,
}

pub fn status(project: &Project, offline: bool) -> Result<Status> {
    let settings = project.settings()?;
    let mut checkout = Checkout::open_to_scan(project)?;
    let mut drift = match offline {
        true => Err("not checked".to_owned()),
        false => drift(&mut checkout).map_err(|error| error.message),
    };
    let scan = checkout.scan()?;
    let server = settings.server_url().and_then(|url| server_url(&url).ok()).unwrap_or_default();
    if drift.is_ok() {
        project.resume_briefings(&server);
    }
    if scan.has_changed_state() {
        checkout.save()?;
    }
    let pages = scan.pages.iter().filter(|page| page.digest.is_some()).count();
    let (mut local, mut warnings) = (scan.pages, scan.warnings);
    warnings.extend(connect::disagreement(project));
    warnings.extend(others::reminders(project));
    // No pull would bring these.
    if let Ok(drift) = &mut drift {
        drift.retain(|Drift { path, .. }| {
            let why = why_kept_out(path);
            warnings.extend(why.iter().map(|why| format!("{path} is not here: {why}")));
            why.is_none()
        });
    }
    local.retain(|page| !matches!(page.change, LocalChange::Same | LocalChange::Conflict));
    for page in local.iter().filter(|page| page.digest.is_some()) {
        let Some(file) = project.page(&page.path)? else { continue };
        warnings.extend(
            file.text().map_or_else(|error| vec![error.message], |text| faults(&page.path, text)),
        );
    }
    Ok(Status {
        server: settings.server_url(),
        repo: settings.repo_id(),
        last_pull: checkout.state.last_pull,
        pages,
        local,
        conflicts: conflicts::all(&checkout)?,
        lost: project.lost_pages()?,
        drift_error: drift.as_ref().err().cloned(),
        drift: drift.ok(),
        briefings_failing: project.outage(&server),
        warnings,
    })
}

fn drift(checkout: &mut Checkout) -> Result<Vec<Drift>> {
    let remote = connect::remote(&checkout.project)?;
    let mut listed = remote.pages(checkout.state.last_pull.or(checkout.state.newest), PATIENCE)?;
    bases::fetch_missing(checkout, &remote)?;
    let entries = &checkout.state.entries;
    let seen = entries.iter().filter_map(|(path, entry)| Some((path.as_str(), last_seen(entry)?)));
    if listed.fingerprint.is_some() && !accounts_for_all(&listed, seen.clone()) {
        listed = remote.pages(None, PATIENCE)?;
    }
    let mut drift = Vec::new();
    for page in &listed.pages {
        let change = match entries.get(page.path.as_str()).and_then(last_seen) {
            Some(sha) if page.commit.shas().any(|known| known == sha) => continue,
            Some(_) => "edited",
            None if is_page(&page.path) => "new",
            None => continue,
        };
        let (sha, author) = (Some(page.commit.sha), Some(page.commit.author.clone()));
        drift.push(Drift { path: page.path.clone(), change, sha, author });
    }
    if listed.fingerprint.is_none() {
        let live = HashSet::<_>::from_iter(listed.pages.iter().map(|page| page.path.as_str()));
        let gone = seen.filter(|(path, _)| !live.contains(path));
        drift.extend(gone.map(|(path, _)| Drift {
            path: path.into(),
            change: "gone",
            sha: None,
            author: None,
        }));
    }
    Ok(drift)
}

/// Whether the pages that a list of changes leaves out are on the server just as they are known here.
fn accounts_for_all<'a>(changes: &PageList, seen: impl Iterator<Item = (&'a str, Sha)>) -> bool {
    let mut all: BTreeMap<&str, Sha> = BTreeMap::from_iter(seen);
    all.extend(changes.pages.iter().map(|page| (page.path.as_str(), page.commit.sha)));
    changes.fingerprint == Some(PageList::fingerprint_of(all))
}

/// The commit of the latest live version of a page that the checkout knows.
fn last_seen(entry: &Tracked) -> Option<Sha> {
    match entry.conflict() {
        Some(theirs) => theirs.text.map(|_| theirs.sha),
        None => entry.sha(),
    }
}
