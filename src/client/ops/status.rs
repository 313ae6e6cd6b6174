use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::fields::faults;
use super::{bases, conflicts, connect};
use crate::client::checkout::{Change, Checkout, Local, Project, Tracked, is_page};
use crate::client::error::Result;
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
    pub local: Vec<Local>,
    pub conflicts: Vec<Conflict>,
    /// What the server has that the checkout lacks. `None` is not known, never "nothing".
    pub drift: Option<Vec<Drift>>,
    /// Why the drift is not known.
    pub drift_error: Option<String>,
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
    let mut checkout = Checkout::open(project)?;
    let drift = if offline {
        Err("not checked".to_owned())
    } else {
        drift(&mut checkout).map_err(|error| error.message)
    };
    let scan = checkout.scan()?;
    if scan.learnt {
        checkout.save()?;
    }
    let pages = scan.pages.iter().filter(|page| page.digest.is_some()).count();
    let (mut local, mut warnings) = (scan.pages, scan.ignored);
    warnings.extend(super::account::disagreement(project));
    local.retain(|page| !matches!(page.change, Change::Same | Change::Conflict));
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
        drift_error: drift.as_ref().err().cloned(),
        drift: drift.ok(),
        warnings,
    })
}

fn drift(checkout: &mut Checkout) -> Result<Vec<Drift>> {
    let remote = connect::remote(&checkout.project)?;
    let listed = remote.pages(PATIENCE)?;
    bases::adopt(checkout, &remote)?;
    let entries = checkout.state.entries.iter();
    let mut seen: BTreeMap<_, _> =
        entries.filter_map(|(path, entry)| Some((path.as_str(), last_seen(entry)?))).collect();
    let mut drift = Vec::new();
    for page in listed.pages {
        let change = match seen.remove(page.path.as_str()) {
            Some(sha) if page.commit.shas().any(|known| known == sha) => continue,
            Some(_) => "edited",
            None if is_page(&page.path) => "new",
            None => continue,
        };
        drift.push(Drift {
            path: page.path,
            change,
            sha: Some(page.commit.sha),
            author: Some(page.commit.author),
        });
    }
    drift.extend(seen.into_keys().map(|path| Drift {
        path: path.into(),
        change: "gone",
        sha: None,
        author: None,
    }));
    Ok(drift)
}

/// The commit of the latest live version of a page that the checkout knows.
fn last_seen(entry: &Tracked) -> Option<Sha> {
    match &entry.conflict {
        Some(theirs) => theirs.text.and(theirs.sha),
        None => entry.sha,
    }
}
