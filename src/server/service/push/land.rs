//! Makes a planned commit, and indexes it.

use crate::model::Sha;
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::service::View;
use crate::server::service::indexer::{self, Feed};
use crate::server::service::view::Writer;
use crate::server::store::NewCommit;

/// Once the branch has moved the push has succeeded, whatever then happens to the index.
pub async fn land(
    writer: &Writer<'_>,
    view: &View,
    commit: NewCommit,
    bytes: usize,
) -> Result<Sha> {
    let (git, index) = (view.git.clone(), view.index.clone());
    let stored = blocking::write_of(bytes, move || {
        let sha = git.commit(&commit)?;
        git.note_history();
        let mut feed = Feed::new(&index, vec![sha], None);
        Ok((sha, git.with(|git| feed.next_batch(git)), feed))
    });
    // A failure can come after the branch moved, from the sync of its folder.
    let (sha, batch, feed) = stored.await.inspect_err(|_| writer.distrust_index())?;
    let indexed: Result<()> = async {
        let batch = batch?;
        // A view's gaps never change, so a repo that has some gets a new view with each push.
        if let ([commit], []) = (&batch[..], &view.gaps[..])
            && commit.fits_one_slice()
        {
            let head = view.index.append(view.head(), commit).await?;
            view.advance(head, commit.record.changes.iter().map(|change| change.path.clone()));
            return Ok(());
        }
        writer.hold_reads(view).await?;
        indexer::drain(&view.git, &view.index, batch, feed, &|_, _| {}).await
    }
    .await;
    if let Err(error) = indexed {
        tracing::error!(%error, commit = %sha, "stored a push but could not index it; will catch up");
        writer.distrust_index();
    }
    Ok(sha)
}
