//! Feeds commits from git to the index, past whatever git has lost.

mod feed;

pub use feed::Feed;

use crate::model::RepoId;
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::index::{Gap, Index, ParsedCommit, Position, RepoIndex, State};
use crate::server::store::{GitRepo, Handle};

/// Told how many commits are done, and of how many.
type Report<'r> = &'r (dyn Fn(usize, usize) + Sync);

/// A repo's rows, once they have reached git's head.
pub struct Indexed {
    pub rows: RepoIndex,
    pub head: Option<Position>,
    pub gaps: Vec<Gap>,
}

/// Indexes the commits that git has and the index lacks.
pub async fn catch_up(
    index: &Index,
    id: &RepoId,
    git: &GitRepo,
    report: Report<'_>,
) -> Result<Indexed> {
    let rows = match add_missing(index, id, git, report).await {
        Err(error) if error.damaged_object().is_some() => {
            let (commits, object) = git.write(Handle::commits_since_damage).await?.ok_or(error)?;
            index.forget(id).await?;
            let rows = index.repo(id).await?;
            drain(git, &rows, Vec::new(), Feed::new(&rows, commits, Some(object)), report).await?;
            rows
        }
        rows => rows?,
    };
    Ok(Indexed { head: rows.head().await?, gaps: rows.gaps().await?, rows })
}

/// Starts over if the rows that are there cannot be built upon.
async fn add_missing(
    index: &Index,
    id: &RepoId,
    git: &GitRepo,
    report: Report<'_>,
) -> Result<RepoIndex> {
    loop {
        let rows = index.repo(id).await?;
        let (known, gaps) = (rows.head().await?.map(|head| head.sha), rows.gaps().await?);
        let is_mended = move |git: &Handle| Ok(gaps.iter().any(|gap| git.can_read(gap.object)));
        let reason = if rows.state().await? != State::Whole {
            "its indexing was cut short"
        } else if git.write(is_mended).await? {
            "a damaged object can be read again"
        } else if let Some(missing) = git.write(move |git| git.commits_after(known)).await? {
            drain(git, &rows, Vec::new(), Feed::new(&rows, missing, None), report).await?;
            return Ok(rows);
        } else {
            "its branch was rewritten"
        };
        tracing::warn!(repo = %id, reason, "indexing a repo from its start");
        rows.forget().await?;
    }
}

/// Writes `batch` and the rest of `feed` in slices. Nobody may read the repo's rows meanwhile.
pub async fn drain(
    git: &GitRepo,
    rows: &RepoIndex,
    mut batch: Vec<ParsedCommit>,
    mut feed: Feed,
    report: Report<'_>,
) -> Result<()> {
    let (total, mut head) = (feed.left(), rows.head().await?);
    while !batch.is_empty() || feed.left() > 0 {
        let (git, done) = (git.clone(), total - feed.left());
        let read = blocking::bulk(move || Ok((git.with(|git| feed.next_batch(git))?, feed)));
        // Git and SQLite each keep a core busy.
        let (next, appended) = tokio::join!(read, rows.append_in_slices(head, &batch));
        (head, (batch, feed)) = (appended?, next?);
        report(done, total);
    }
    if head.is_some() {
        git.note_history();
    }
    Ok(())
}
