//! Comparing a repo's index with git. Safe beside a running server: it reads as of one commit.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::{
    model::{PagePath, RepoId, Sha, wire::Commit},
    server::{
        index::{Index, Position, RepoIndex, Seq, Span},
        store::{CommitRecord, GitRepo, Handle},
    },
};

/// What each commit left at a path, oldest first.
type Revisions = BTreeMap<PagePath, Vec<(Seq, Option<Sha>, Option<PagePath>)>>;

pub struct Checked {
    pub objects: usize,
    pub commits: usize,
    /// Commits that the index has yet to reach. That is no fault: it catches up before it answers.
    pub unindexed: usize,
}

pub async fn check_repo(index: &Index, id: &RepoId, git: &GitRepo) -> Result<Checked> {
    let rows = index.repo(id).await?;
    // The index first: git is never behind it.
    let head = rows.head().await?;
    let objects = git.with(|git| git.verify()).context("git is damaged")?;
    let history = git.with(|git| git.commits_after(None))?.unwrap_or_default();
    let indexed = head.map_or(0, |head| head.seq as usize);
    if let Some(head) = head {
        let known = history.get(..indexed).filter(|known| known.last() == Some(&head.sha));
        let known =
            known.with_context(|| format!("the index is at {}, and git is not", head.sha))?;
        compare(&rows, git, head, known).await.context("the index is wrong")?;
    }
    Ok(Checked { objects, commits: history.len(), unindexed: history.len() - indexed })
}

async fn compare(rows: &RepoIndex, git: &GitRepo, head: Position, history: &[Sha]) -> Result<()> {
    let mut timeline = rows.timeline(head.seq, usize::MAX).await?;
    timeline.reverse();
    let revisions = git.with(|git| Ok(compare_commits(&timeline, git, history)))??;
    compare_pages(rows, head, &timeline, &revisions).await
}

fn compare_commits(timeline: &[Commit], git: &Handle, history: &[Sha]) -> Result<Revisions> {
    ensure!(
        timeline.len() == history.len(),
        "it has {} of {} commits",
        timeline.len(),
        history.len()
    );
    let (mut reader, mut revisions) = (git.commit_reader(), Revisions::new());
    for ((seq, &sha), row) in (1..).zip(history).zip(timeline) {
        let CommitRecord { author, email, time, subject, changes, .. } = reader.describe(sha)?;
        // The index answers with the nearest time that RFC 3339 can spell.
        let same_time = row.time.timestamp() == time || !(0..1 << 37).contains(&time);
        let same = [&row.sha, &row.author, &row.email, &row.message]
            == [&sha.to_string(), &author, &email, &subject];
        ensure!(same && same_time, "its commit number {seq} differs from {sha}");
        for change in changes {
            revisions.entry(change.path).or_default().push((seq, change.blob, change.moved_to));
        }
    }
    Ok(revisions)
}

async fn compare_pages(
    rows: &RepoIndex,
    head: Position,
    timeline: &[Commit],
    expected: &Revisions,
) -> Result<()> {
    let span = Span { up_to: head.seq, limit: usize::MAX, with_removals: true };
    for (path, expected) in expected {
        let found = rows.revisions(path, span).await?;
        let linked = found.iter().enumerate().all(|(at, revision)| {
            let before = found.get(at + 1).map(|before| (before.commit.sha.clone(), before.blob));
            let commit = usize::try_from(revision.seq - 1).ok().and_then(|at| timeline.get(at));
            revision.previous == before && Some(&revision.commit) == commit
        });
        let found = found.into_iter().rev().map(|row| (row.seq, row.blob, row.moved_to));
        ensure!(linked && found.eq(expected.iter().cloned()), "the revisions of {path} differ");
    }
    let pages = rows.changed_between(0, head.seq).await?.len();
    ensure!(pages == expected.len(), "it has {pages} paths, and git has {}", expected.len());

    let (live, heads) = (rows.live_pages().await?, rows.last_revisions(expected.keys()).await?);
    // These two tell only of the present, which a push may have changed meanwhile.
    if rows.head().await? == Some(head) {
        let last = |path: &PagePath| expected.get(path).and_then(|revisions| revisions.last());
        let current =
            heads.iter().filter(|row| last(&row.path).is_some_and(|last| last.0 == row.seq));
        ensure!(current.count() == expected.len(), "a page's head is not its last revision");
        let in_git = expected.keys().filter(|path| last(path).is_some_and(|last| last.1.is_some()));
        let listed = live.iter().map(|(path, _)| path.as_str());
        ensure!(listed.eq(in_git.map(PagePath::as_str)), "its list of live pages differs");
    }
    Ok(())
}
