//! Feeds the packs' ref to the index. An upload and a rebuild both come through here.

use chrono::DateTime;

use crate::model::Sha;
use crate::model::api::{Code, PackSummary};
use crate::model::run::{Digest, Label, Pack};
use crate::server::error::{Error, Result};
use crate::server::index::packs::IndexedPack;
use crate::server::index::{Position, RepoIndex};
use crate::server::service::View;
use crate::server::store::{GitRepo, Handle};

/// Commits per transaction.
const BATCH: usize = 128;
/// A list shows no more of a model's name than this.
const MODEL_CHARS: usize = 200;

pub async fn is_current(view: &View) -> Result<bool> {
    let head = view.git.read(Handle::packs_head).await?;
    Ok(view.index.packs_head().await?.map(|head| head.sha) == head)
}

/// Returns the ref's head. Only the repo's one writer may call it.
pub async fn catch_up(view: &View) -> Result<Option<Sha>> {
    loop {
        let head = view.index.packs_head().await?;
        let known = head.map(|head| head.sha);
        if let Some(missing) = view.git.write(move |git| git.pack_commits_after(known)).await? {
            return append(&view.git, &view.index, head, &missing).await;
        }
        tracing::warn!("the packs' ref was rewritten; indexing it anew");
        view.index.forget_packs().await?;
    }
}

/// Indexes the commits that follow `head`, and returns the last.
pub async fn append(
    git: &GitRepo,
    rows: &RepoIndex,
    mut head: Option<Position>,
    commits: &[Sha],
) -> Result<Option<Sha>> {
    for batch in commits.chunks(BATCH).map(<[Sha]>::to_vec) {
        let describe_all =
            move |git: &Handle| batch.iter().map(|&sha| describe(git, sha)).collect();
        let described: Vec<_> = git.write(describe_all).await?;
        head = rows.append_packs(head, &described).await?;
    }
    Ok(head.map(|head| head.sha))
}

fn describe(git: &Handle, sha: Sha) -> Result<(IndexedPack, Option<Label>)> {
    let commit = git.pack_commit(sha)?;
    let pack = Pack::read(Digest::of(&commit.manifest), &commit.manifest)
        .map_err(|error| Code::UnsupportedRepository.error(error))?;
    let created = DateTime::from_timestamp(commit.time, 0).unwrap_or_default();
    // A damaged text must not hide the other packs. Whatever reads this one reports it.
    let summary = PackSummary::of(&pack, created, |hash| {
        Ok::<_, Error>(git.pack_content(sha, hash).unwrap_or_default())
    })?;
    let model = summary.model.chars().take(MODEL_CHARS).collect();
    let summary = PackSummary { author: commit.author, model, ..summary };
    Ok((IndexedPack { summary, commit: commit.sha }, commit.label))
}
