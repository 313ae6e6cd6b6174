//! Feeds the packs' ref to the index. An upload and a rebuild both come through here.

use chrono::DateTime;

use crate::{
    model::{
        Sha,
        run::{Digest, Label, Pack},
        wire::PackSummary,
    },
    server::{
        blocking,
        error::{Error, Result},
        index::packs::IndexedPack,
        service::View,
        store::Handle,
    },
};

/// Commits per transaction.
const BATCH: usize = 128;
/// A list shows no more of a model's name than this.
const MODEL_CHARS: usize = 200;

pub async fn is_current(view: &View) -> Result<bool> {
    let git = view.git.clone();
    let head = blocking::read(move || git.with(Handle::packs_head)).await?;
    Ok(view.index.packs_head().await?.map(|head| head.sha) == head)
}

/// Returns the ref's head. Only the repo's one writer may call it.
pub async fn catch_up(view: &View) -> Result<Option<Sha>> {
    loop {
        let (git, mut head) = (view.git.clone(), view.index.packs_head().await?);
        let known = head.map(|head| head.sha);
        let missing =
            blocking::write(move || git.with(|git| git.pack_commits_after(known))).await?;
        let Some(missing) = missing else {
            tracing::warn!("the packs' ref was rewritten; indexing it anew");
            view.index.forget_packs().await?;
            continue;
        };
        for batch in missing.chunks(BATCH) {
            let (git, shas) = (view.git.clone(), batch.to_vec());
            let describe_all =
                move || git.with(|git| shas.iter().map(|&sha| describe(git, sha)).collect());
            let commits: Vec<_> = blocking::write(describe_all).await?;
            head = view.index.append_packs(head, &commits).await?;
        }
        return Ok(head.map(|head| head.sha));
    }
}

fn describe(git: &Handle, sha: Sha) -> Result<(IndexedPack, Option<Label>)> {
    let commit = git.pack_commit(sha)?;
    let pack = Pack::read(Digest::of(&commit.manifest), &commit.manifest)
        .map_err(|error| Error::conflict("unsupported_repository", error))?;
    let summary =
        PackSummary::of(&pack, DateTime::from_timestamp(commit.time, 0).unwrap_or_default());
    let model = summary.model.chars().take(MODEL_CHARS).collect();
    let summary = PackSummary { author: commit.author, model, ..summary };
    Ok((IndexedPack { summary, commit: commit.sha }, commit.label))
}
