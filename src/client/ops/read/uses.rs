//! Telling the server of the briefings and reads that it did not see. Nobody waits for this.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use crate::client::checkout::Project;
use crate::client::error::{Kind, Result};
use crate::client::ops::connect;
use crate::client::remote::Remote;
use crate::model::RepoId;
use crate::model::api::{Hit, Use, UseKind, UsedPlace};
use crate::model::secret::mask;

const PATIENCE: Duration = Duration::from_secs(3);

/// Notes each hit of another repo for that repo.
pub(super) fn note_in_other_repos(project: &Project, kind: UseKind, hits: &[Hit]) {
    let repos = BTreeSet::from_iter(hits.iter().filter_map(|hit| hit.repo.as_ref()));
    for repo in repos {
        let its = hits.iter().filter(|hit| hit.repo.as_ref() == Some(repo));
        let used = Use { kind, places: its.filter_map(UsedPlace::of).collect() };
        if let Some(repo) = repo.parse().ok().filter(|_| !used.places.is_empty()) {
            project.note_use_of(Some(&repo), &used);
        }
    }
}

pub fn report(project: &Project) -> Result<()> {
    let repos = project.repos_with_uses();
    if repos.is_empty() {
        return Ok(());
    }
    let own = connect::remote(project)?;
    if project.outage(&own.server.url).is_some_and(|outage| outage.is_paused()) {
        return Ok(());
    }
    // One repo's failure holds back no other's counts.
    let outcomes = Vec::from_iter(repos.iter().map(|other| send(project, &own, other.as_ref())));
    outcomes.into_iter().collect()
}

fn send(project: &Project, own: &Remote, other: Option<&RepoId>) -> Result<()> {
    let remote = Remote { server: own.server.clone(), repo: other.unwrap_or(&own.repo).clone() };
    let started = Instant::now();
    // Senders must not pile up behind a server that is silent.
    let Some((_lock, files)) = project.take_uses(other).filter(|_| started.elapsed() < PATIENCE)
    else {
        return Ok(());
    };
    for file in files {
        if let Ok(Some(mut used)) = file.read_json::<Option<Use>>() {
            for place in used.places.iter_mut().filter(|_| other.is_none()) {
                let state = project.state_about(&place.path)?;
                if let Ok(path) = state.path_on_server(&place.path).parse() {
                    place.path = path;
                }
                // It may be unpushed.
                place.heading = place.heading.as_deref().map(|heading| mask(heading).into());
            }
            // Any other refusal would only come again, as from 0.9.0, which has no such route.
            if let Err(error) = remote.report_use(&used, PATIENCE)
                && matches!(error.kind, Kind::Network | Kind::Auth)
            {
                return Err(error);
            }
        }
        file.remove()?;
    }
    Ok(())
}
