//! Feeds commits from git to the index.

use crate::{
    model::{RepoId, Sha, page},
    server::{
        blocking,
        error::Result,
        index::{Index, ParsedCommit, Position, RepoIndex},
        store::{GitRepo, Handle, PageChange},
    },
};

/// Commits per transaction. Other repos' pushes get their turn in between.
const BATCH: usize = 128;

/// Indexes the commits that git has and the index lacks, reporting `(done, total)` on the way.
/// If the branch no longer holds the commit that the index had reached, it starts over.
pub async fn catch_up(
    index: &Index,
    id: &RepoId,
    git: &GitRepo,
    report: impl Fn(usize, usize),
) -> Result<(RepoIndex, Option<Position>)> {
    loop {
        let rows = index.repo(id).await?;
        let mut head = rows.head().await?;
        let reader = git.clone();
        let missing = blocking::write(move || {
            reader.with(|git| git.commits_after(head.map(|head| head.sha)))
        })
        .await?;
        let Some(missing) = missing else {
            tracing::warn!(repo = %id, "the branch was rewritten; indexing it anew");
            index.forget(id).await?;
            continue;
        };
        let mut done = 0;
        for batch in missing.chunks(BATCH) {
            let (reader, shas) = (git.clone(), batch.to_vec());
            let parse_all = move || {
                reader
                    .with(|git| shas.iter().map(|&sha| parse(git, sha)).collect::<Result<Vec<_>>>())
            };
            head = rows.append(head, &blocking::write(parse_all).await?).await?;
            done += batch.len();
            report(done, missing.len());
        }
        return Ok((rows, head));
    }
}

pub fn parse(git: &Handle, commit: Sha) -> Result<ParsedCommit> {
    let record = git.describe(commit)?;
    let headings_of = |change: &PageChange| Ok(page::headings(&git.text(change.blob)?));
    let headings = record.changes.iter().map(headings_of).collect::<Result<_>>()?;
    Ok(ParsedCommit { record, headings })
}
