//! Feeds commits from git to the index.

use std::collections::HashMap;

use crate::{
    model::{RepoId, Sha},
    server::{
        blocking,
        error::Result,
        index::{Index, ParsedCommit, Position, RepoIndex},
        store::{CommitRecord, GitRepo, Handle, PageChange},
    },
};

/// The most that one transaction takes on. Other repos' pushes get their turn in between.
const BATCH_COMMITS: usize = 1000;
const BATCH_BYTES: usize = 4 << 20;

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
        let read_from = async |start: usize| {
            let (reader, parser) = (git.clone(), rows.clone());
            let shas = Vec::from_iter(missing[start..].iter().copied().take(BATCH_COMMITS));
            if shas.is_empty() {
                return Ok(Vec::new());
            }
            blocking::write(move || reader.with(|git| parse_some(git, &parser, &shas))).await
        };
        let (mut batch, mut done) = (read_from(0).await?, 0);
        while !batch.is_empty() {
            done += batch.len();
            // Git and SQLite each keep a core busy.
            let (next, appended) = tokio::join!(read_from(done), rows.append(head, &batch));
            (head, batch) = (appended?, next?);
            report(done, missing.len());
        }
        if head.is_some() {
            git.note_history();
        }
        return Ok((rows, head));
    }
}

/// The first of `commits`, and as many more as fit in a batch.
fn parse_some(git: &Handle, index: &RepoIndex, commits: &[Sha]) -> Result<Vec<ParsedCommit>> {
    let (mut reader, mut batch, mut bytes) = (git.commit_reader(), Vec::new(), 0);
    for &commit in commits {
        let parsed = parse(git, index, reader.describe(commit)?)?;
        bytes += parsed.bytes;
        batch.push(parsed);
        if bytes > BATCH_BYTES {
            break;
        }
    }
    Ok(batch)
}

pub fn parse(git: &Handle, index: &RepoIndex, record: CommitRecord) -> Result<ParsedCommit> {
    let old_blobs: HashMap<_, _> =
        record.changes.iter().map(|change| (&change.path, change.old_blob)).collect();
    let texts_of = |change: &PageChange| {
        let old = old_blobs[change.moved_from.as_ref().unwrap_or(&change.path)];
        Ok([git.text(old.filter(|_| change.moved_to.is_none()))?, git.text(change.blob)?])
    };
    let texts = record.changes.iter().map(texts_of).collect::<Result<Vec<_>>>()?;
    Ok(index.parse(record, &texts))
}
