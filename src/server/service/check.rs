//! Comparing a repo's rows with those that git gives now. Safe beside a running server.

use anyhow::{Context, Result, bail};

use super::indexer::{Feed, drain};
use super::packs;
use crate::model::{RepoId, Sha};
use crate::server::data_root::DataRoot;
use crate::server::index::{Fingerprint, Index, Position, RepoIndex};
use crate::server::store::{GitRepo, Handle};

pub struct Checked {
    pub objects: usize,
    pub commits: usize,
    /// Commits that the index has yet to reach. That is no fault: it catches up before it answers.
    pub unindexed: usize,
}

pub async fn check_repo(
    root: &DataRoot,
    index: &Index,
    id: &RepoId,
    git: &GitRepo,
) -> Result<Checked> {
    let rows = index.repo(id).await?;
    // The index first: git is never behind it.
    let found = rows.fingerprint(&root.index()).await;
    let objects = git.with(Handle::verify).context("git is damaged")?;
    git.with(packs::verify).context("a pack is damaged")?;
    let history = git.with(|git| git.commits_after(None))?.unwrap_or_default();
    let commits = history.len();
    let mut unindexed = commits;
    if let Some(found) = found.context("the index is wrong")? {
        compare(root, &rows, git, history, &found).await.context("the index is wrong")?;
        unindexed -= found.head.map_or(0, |head| head.seq as usize);
    }
    Ok(Checked { objects, commits, unindexed })
}

async fn compare(
    root: &DataRoot,
    rows: &RepoIndex,
    git: &GitRepo,
    history: Vec<Sha>,
    found: &Fingerprint,
) -> Result<()> {
    let commits = up_to(found.head, history)?;
    let pack_history = git.with(|git| git.pack_commits_after(None))?.unwrap_or_default();
    let pack_commits = up_to(found.packs_head, pack_history)?;

    let scratch = tempfile::tempdir_in(root.staging())?;
    let file = scratch.path().join("index.db");
    let (index, twin) = rows.twin(&file).await?;
    drain(git, &twin, Vec::new(), Feed::new(&twin, commits, None), &|_, _| {}).await?;
    packs::indexer::append(git, &twin, None, &pack_commits).await?;
    let expected = twin.fingerprint(&file).await?.context("cannot index the repo")?;
    index.close().await;
    match found.first_difference(&expected) {
        Some(what) => bail!("{what} differs from what git holds"),
        None => Ok(()),
    }
}

fn up_to(head: Option<Position>, mut history: Vec<Sha>) -> Result<Vec<Sha>> {
    let Some(Position { seq, sha }) = head else { return Ok(Vec::new()) };
    history.truncate(seq as usize);
    if history.len() as i64 != seq || history.last() != Some(&sha) {
        bail!("it is at {sha}, and git is not");
    }
    Ok(history)
}
