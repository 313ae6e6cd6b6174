//! Tells a commit of the main branch from one that the team has not accepted yet.

use std::path::Path;

use crate::client::code::{USUAL_MAIN_BRANCHES, WorkTree};
use crate::client::error::{Error, Result};
use crate::client::files::Repository;
use crate::client::ops::ci::{self, Job, MAIN_BRANCH_VARIABLE};

const PULL_REQUEST: &str = "this job is for a pull request";

/// Why the project's commit does not count as one of its main branch; `None` if it does. Where that
/// cannot be told, a person is trusted and a job fails.
pub fn reason(root: &Path, tree: &Result<WorkTree>, job: Option<&Job>) -> Result<Option<String>> {
    let is_for_pull_request = job.is_some_and(|job| job.is_for_pull_request);
    let (tree, head) = match tree {
        Ok(tree @ WorkTree { head: Some(head), .. }) => (tree, head),
        _ if is_for_pull_request => return Ok(Some(PULL_REQUEST.into())),
        // In a job's container, git is often missing, or distrusts the folder's owner.
        Err(error) if job.is_some() && Repository::around(root).is_some() => {
            return Err(Error::config(format!("cannot tell which branch this is: {error}"))
                .hint("let git read this clone, or pass --from-branch"));
        }
        // With no git to run, a service unpacks an archive of the branch.
        _ => return Ok(job.and_then(Job::other_branch).map(|it| format!("this job is for {it}"))),
    };
    let main = ci::main_branch(tree, job);
    let is_main = |branch: &str| match &main {
        Some(main) => main.name == branch,
        None => USUAL_MAIN_BRANCHES.contains(&branch),
    };
    if job.and_then(|job| job.branch_of(head)).is_some_and(is_main) {
        return Ok(None);
    }
    match main {
        // Its refs prove nothing: `origin` may be a fork, with a `main` of its own.
        _ if is_for_pull_request => Ok(Some(PULL_REQUEST.into())),
        Some(main) if tree.is_on(&main) => Ok(None),
        // A person may import an edit on their main branch, and so also once it is committed there.
        Some(main) if job.is_none() && tree.is_on(&main.local()) => Ok(None),
        Some(main) => Ok(Some(match main.short_ref() {
            Some(short_ref) => format!("{short_ref} does not have this commit"),
            None => format!("this clone does not have the main branch, {}", main.name),
        })),
        None if job.is_some() => Err(Error::config("cannot tell which is the main branch")
            .hint(format!("name it, as in {MAIN_BRANCH_VARIABLE}=main, or pass --from-branch"))),
        None => Ok(None),
    }
}
