//! Adding commits to the index. A push and a rebuild both come through here, so they agree.
//!
//! A run of commits is applied in memory, to rows that are read before it and written after it. So
//! the number of statements does not grow with the commits, and FTS5, which writes a segment for
//! each statement, is spared the passages that the same run outdates.

mod lineage;
mod pages;
mod passages;

use sqlx::SqliteConnection;

use self::{lineage::Lineage, pages::Pages, passages::Passages};
use super::{ParsedCommit, Position, RepoIndex, Result, Seq};
use crate::server::{sqlite::write_rows, store::CommitRecord};

/// From this much text on, the rows that change no longer fit in SQLite's usual cache.
const BULK_BYTES: usize = 1 << 20;

#[cfg(test)]
pub(super) const LOOKUPS: [&str; 3] =
    [lineage::SECTIONS, lineage::KNOWN_BODIES, passages::DELETE_OUTDATED];

/// The revision that is being recorded.
#[derive(Clone, Copy)]
struct Moment<'c> {
    page: i64,
    seq: Seq,
    ordinal: i64,
    commit: &'c CommitRecord,
}

impl RepoIndex {
    /// Adds the commits that follow `head`, all or none, and returns the new head.
    pub async fn append(
        &self,
        head: Option<Position>,
        commits: &[ParsedCommit],
    ) -> Result<Option<Position>> {
        let numbered: Vec<_> = (head.map_or(1, |head| head.seq + 1)..).zip(commits).collect();
        let is_bulk = commits.iter().map(|commit| commit.bytes).sum::<usize>() > BULK_BYTES;
        let mut tx = if is_bulk { self.db.begin_bulk().await? } else { self.db.begin().await? };
        // A move hands rows over in SQL, so it starts a run of its own.
        for run in numbered.chunk_by(|_, (_, next)| next.record.moves().next().is_none()) {
            self.insert_commits(&mut tx, run).await?;
            self.insert_revisions(&mut tx, run).await?;
        }
        tx.commit().await?;
        Ok(numbered.last().map(|&(seq, last)| Position { seq, sha: last.record.sha }).or(head))
    }

    async fn insert_commits(
        &self,
        db: &mut SqliteConnection,
        run: &[(Seq, &ParsedCommit)],
    ) -> Result<()> {
        let sql = "INSERT INTO commits (repo, seq, sha, author, email, time, subject, push_id) VALUES ...";
        let written = write_rows(db, sql, run, |row, (seq, ParsedCommit { record, .. })| {
            row.push_bind(self.repo).push_bind(seq).push_bind(record.sha);
            row.push_bind(&record.author).push_bind(&record.email);
            row.push_bind(record.time).push_bind(&record.subject).push_bind(&record.push_id);
        });
        Ok(written.await?)
    }

    async fn insert_revisions(
        &self,
        db: &mut SqliteConnection,
        run: &[(Seq, &ParsedCommit)],
    ) -> Result<()> {
        let commits = || run.iter().map(|(_, commit)| *commit);
        let changes = commits().flat_map(|commit| &commit.record.changes);
        let mut pages = Pages::read(db, self.repo, changes.map(|change| &change.path)).await?;
        for (from, to) in commits().flat_map(|commit| commit.record.moves()) {
            pages.hand_over(db, from, to).await?;
        }
        let revisions = commits().flat_map(|commit| &commit.revisions);
        let mut lineage = Lineage::read(db, pages.ids(), revisions).await?;
        let mut passages = Passages::default();

        for &(seq, ParsedCommit { record, revisions, .. }) in run {
            // A move's target goes on from the state of its source, so the sources wait until last.
            let mut changes: Vec<_> = record.changes.iter().zip(revisions).collect();
            changes.sort_by_key(|(change, _)| change.moved_to.is_some());
            for (change, parsed) in changes {
                let own = pages.get(&change.path);
                let before = change.moved_from.as_ref().map_or(own, |source| pages.get(source));
                let ordinal = own.ordinal.max(before.ordinal) + 1;
                let now = Moment { page: own.id, seq, ordinal, commit: record };
                let section_ids = lineage.record(now, &before.section_ids, parsed)?;
                passages.record(now, before.seq, parsed);
                pages.record(now, change, parsed, section_ids);
            }
        }

        pages.write(db).await?;
        lineage.write(db).await?;
        passages.write(db).await
    }
}
