//! Choosing the other repos that a project also reads.

use std::time::Duration;

use super::account;
use crate::client::checkout::{Checkout, MAX_OTHER_REPOS, Project, SHARED_FILE};
use crate::client::error::{Error, Result};
use crate::client::ops::{connect, others};
use crate::client::remote::Remote;
use crate::model::RepoId;
use crate::model::api::SearchQuery;

const PATIENCE: Duration = Duration::from_secs(5);

pub fn add(project: &Project, repo: &RepoId) -> Result<()> {
    if project.settings()?.repo_id().as_deref() == Some(repo.as_str()) {
        return Err(Error::usage(format!("{repo} is this project's own repo")));
    }
    change(project, |repos| repos.extend((!repos.contains(repo)).then(|| repo.clone())))
}

pub fn remove(project: &Project, repo: &RepoId) -> Result<()> {
    if !project.settings()?.other_repos().contains(repo) && !others::unused(project).contains(repo)
    {
        return Err(Error::not_found(format!("{repo} is not among this project's other repos"))
            .hint("'ctx remote also' lists them"));
    }
    change(project, |repos| repos.retain(|it| it != repo))
}

/// Fails as a search of that repo would, for this person and at this moment.
pub fn try_out(project: &Project, repo: &RepoId) -> Result<()> {
    let remote = Remote { server: connect::server(&project.settings()?)?, repo: repo.clone() };
    let query = SearchQuery { q: repo.to_string(), uncounted: true, ..SearchQuery::default() };
    remote.search(&query, PATIENCE).map(drop).map_err(|error| others::explained(repo, error))
}

/// Edits this checkout's list and the committed one, which may differ, or else neither.
fn change(project: &Project, edit: impl Fn(&mut Vec<RepoId>)) -> Result<()> {
    // This makes both files if need be, so that the committed one names the server too.
    account::set_remote(project, None, None)?;
    let _turn = Checkout::open(project)?;
    let old = project.shared_config()?;
    let mut lists = [project.settings()?.other_repos(), old.other_repos().unwrap_or_default()];
    lists.iter_mut().for_each(edit);
    if lists.iter().any(|repos| repos.len() > MAX_OTHER_REPOS) {
        return Err(Error::refused(format!(
            "a checkout and {SHARED_FILE} may each name at most {MAX_OTHER_REPOS} other repos"
        ))
        .hint("take one out with 'ctx remote also --remove REPO'"));
    }
    let [own, shared] = lists;
    project.save_config(&project.config()?.with_other_repos(Some(&own)))?;
    let new = old.clone().with_other_repos((!shared.is_empty()).then_some(&shared));
    if new == old { Ok(()) } else { project.save_shared_config(&new) }
}
