//! Makes planned commits, and indexes them.

use crate::model::Sha;
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::index::ParsedCommit;
use crate::server::service::View;
use crate::server::service::indexer::{self, Feed};
use crate::server::service::view::Writer;
use crate::server::store::NewCommit;

/// Once the branch has moved the pushes have succeeded, whatever then happens to the index.
pub async fn land(
    writer: &Writer<'_>,
    view: &View,
    commits: Vec<NewCommit>,
    bytes: usize,
) -> Result<Vec<Sha>> {
    let (git, index, head) = (view.git.clone(), view.index.clone(), view.head());
    let stored = blocking::write_of(bytes, move || {
        let shas = git.commit(head.map(|head| head.sha), &commits)?;
        git.note_history();
        let mut feed = Feed::new(&index, shas.clone(), None);
        Ok((shas, git.with(|git| feed.next_batch(git)), feed))
    });
    // A failure can come after the branch moved, from the sync of its folder.
    let (shas, batch, feed) = stored.await.inspect_err(|_| writer.distrust_index())?;
    let indexed: Result<()> = async {
        let batch = batch?;
        // A view's gaps never change, so a repo that has some gets a new view with each push.
        if view.gaps.is_empty()
            && feed.left() == 0
            && batch.iter().all(ParsedCommit::fits_one_slice)
        {
            view.index.append(head, &batch).await?;
            view.advance(batch.iter().map(|commit| &commit.record));
            return Ok(());
        }
        writer.hold_reads(view).await?;
        indexer::drain(&view.git, &view.index, batch, feed, &|_, _| {}).await
    }
    .await;
    if let Err(error) = indexed {
        tracing::error!(%error, commits = ?shas, "stored a push but could not index it; will catch up");
        writer.distrust_index();
    }
    Ok(shas)
}
