//! Looking up what commits did to pages.

use std::ops::RangeInclusive;

use sqlx::{FromRow, Row, sqlite::SqliteRow};

use super::{
    Failure, RepoIndex, Result, Seq, collect_bounded,
    commits::{bytes_of, commit_at, keyed_commit, sql_limit},
};
use crate::{
    model::{PagePath, Sha, api::Commit},
    server::error::Error,
};

/// What one commit did to one page.
#[derive(Clone, Debug)]
pub struct Revision {
    pub path: PagePath,
    pub seq: Seq,
    pub commit: Commit,
    /// Many revisions may be read at once, so of a long message `commit` has only the start. This
    /// is then its id.
    pub clipped: Option<Sha>,
    /// `None` when the commit removed the page.
    pub blob: Option<Sha>,
    /// The commit of the revision before this one under the same path, and its blob.
    pub previous: Option<(String, Option<Sha>)>,
    pub moved_to: Option<PagePath>,
}

/// The little of a [`Revision`] that a pull needs, since it may hold one for every page.
pub struct PulledRevision {
    pub path: PagePath,
    pub commit: Sha,
    pub blob: Option<Sha>,
    pub moved_to: Option<PagePath>,
}

/// Which of a page's revisions to list, newest first.
#[derive(Clone, Copy)]
pub struct Span {
    pub up_to: Seq,
    pub limit: usize,
    pub with_removals: bool,
}

impl Span {
    pub const ALL: Self = Self { up_to: Seq::MAX, limit: usize::MAX, with_removals: true };
}

/// Selects the columns of [`commit_at`], for the commit that made the revision `r` of the page `p`.
macro_rules! select_revision_commits {
    ($rest:literal) => {
        concat!(
            "SELECT r.sha, r.author, r.email, r.time,
                 iif(r.is_clipped, (SELECT subject FROM commits WHERE repo = p.repo AND seq = r.seq), r.subject)",
            $rest
        )
    };
}

/// Selects a [`Revision`] from each row of `pages p` and `revisions r` that `$from` joins.
macro_rules! select_revisions {
    ($from:expr, $rest:literal) => {
        concat!(
            "SELECT r.sha, r.author, r.email, r.time, r.subject, p.path, r.seq, r.blob, prev.sha,
                 prev.blob, r.moved_to, iif(r.is_clipped, r.sha, NULL) FROM ",
            $from,
            " LEFT JOIN revisions prev ON prev.page = p.id AND prev.seq = r.prev_seq ",
            $rest
        )
    };
}

pub const HISTORY: &str = select_revision_commits!(
    ", r.seq FROM pages p CROSS JOIN revisions r ON r.page = p.id
     WHERE p.repo = ? AND p.path = ? AND r.seq BETWEEN ? AND ? ORDER BY r.seq DESC LIMIT ?"
);

pub const LIVE_PAGES: &str = select_revision_commits!(
    ", p.path FROM pages p CROSS JOIN revisions r ON r.page = p.id
         AND r.seq = iif(p.seq <= ?2, p.seq, (SELECT max(seq) FROM revisions WHERE page = p.id AND seq <= ?2))
     WHERE p.repo = ?1 AND p.path > ?3 AND r.blob IS NOT NULL ORDER BY p.path LIMIT ?4"
);

pub const REVISIONS: &str = select_revisions!(
    "pages p CROSS JOIN revisions r ON r.page = p.id",
    "WHERE p.repo = ? AND p.path = ? AND r.seq > ? AND r.seq <= ? AND (? OR r.blob IS NOT NULL) ORDER BY r.seq DESC LIMIT ?"
);

pub const NEXT_REVISION: &str = select_revisions!(
    "pages p CROSS JOIN revisions r ON r.page = p.id",
    "WHERE p.repo = ? AND p.path = ? AND r.seq > ? AND r.seq <= ? AND (r.blob IS NULL) = ? ORDER BY r.seq LIMIT 1"
);

pub const LAST_REVISIONS: &str = select_revisions!(
    "json_each(?2) wanted CROSS JOIN pages p ON p.repo = ?1 AND p.path = wanted.value
     CROSS JOIN revisions r ON r.page = p.id AND r.seq = p.seq",
    ""
);

/// Each page `p` of the repo `?1` that changed after `?2`, with its revision `r` as of `?3`.
macro_rules! changed_pages {
    () => {
        "pages p INDEXED BY pages_by_seq CROSS JOIN revisions r
         ON p.repo = ?1 AND p.seq > ?2 AND r.page = p.id AND r.seq > ?2
             AND r.seq = (SELECT max(seq) FROM revisions WHERE page = p.id AND seq <= ?3)"
    };
}

pub const CHANGED: &str = select_revisions!(changed_pages!(), "");

pub const PULLED: &str =
    concat!("SELECT p.path, r.sha, r.blob, r.moved_to FROM ", changed_pages!());

pub const FIRST_HEADINGS: &str = select_revision_commits!(
    ", h.heading FROM pages p CROSS JOIN headings h ON h.page = p.id
     CROSS JOIN revisions r ON r.page = p.id AND r.seq = h.seq
     WHERE p.repo = ? AND p.path = ? AND h.seq <= ?"
);

pub const LAST_ARRIVAL: &str = "
    SELECT r.seq, r.moved_from FROM pages p CROSS JOIN revisions r INDEXED BY arrivals ON r.page = p.id
    WHERE p.repo = ? AND p.path = ? AND r.seq <= ? AND r.moved_from IS NOT NULL ORDER BY r.seq DESC LIMIT 1";

impl RepoIndex {
    /// The commits among these that changed a page, newest first.
    pub async fn history(
        &self,
        path: &PagePath,
        among: RangeInclusive<Seq>,
        limit: usize,
    ) -> Result<Vec<(Seq, Commit)>> {
        let query = sqlx::query(HISTORY).bind(self.repo).bind(path);
        let query = query.bind(among.start()).bind(among.end()).bind(sql_limit(limit));
        Ok(query.try_map(keyed_commit).fetch_all(&mut *self.reader().await?).await?)
    }

    /// The paths that held a page at a commit, in order from one on, each with its last commit.
    pub async fn live_pages(
        &self,
        at: Seq,
        after: &str,
        limit: usize,
    ) -> Result<Vec<(String, Commit)>> {
        let query = sqlx::query(LIVE_PAGES).bind(self.repo).bind(at).bind(after);
        let query = query.bind(sql_limit(limit)).try_map(keyed_commit);
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    pub async fn revisions(&self, path: &PagePath, span: Span) -> Result<Vec<Revision>> {
        self.revisions_after(path, 0, span).await
    }

    pub async fn revisions_after(
        &self,
        path: &PagePath,
        after: Seq,
        span: Span,
    ) -> Result<Vec<Revision>> {
        let query =
            sqlx::query_as(REVISIONS).bind(self.repo).bind(path).bind(after).bind(span.up_to);
        Ok(query
            .bind(span.with_removals)
            .bind(sql_limit(span.limit))
            .fetch_all(&mut *self.reader().await?)
            .await?)
    }

    /// The revision of a page that is visible at a commit.
    pub async fn revision_at(&self, path: &PagePath, at: Seq) -> Result<Option<Revision>> {
        Ok(self.revisions(path, Span { up_to: at, limit: 1, ..Span::ALL }).await?.pop())
    }

    /// The first commit, after one and up to another, that emptied a path, or else that filled it.
    pub async fn next_revision(
        &self,
        path: &PagePath,
        after: Seq,
        up_to: Seq,
        is_removal: bool,
    ) -> Result<Option<Revision>> {
        let query =
            sqlx::query_as(NEXT_REVISION).bind(self.repo).bind(path).bind(after).bind(up_to);
        Ok(query.bind(is_removal).fetch_optional(&mut *self.reader().await?).await?)
    }

    /// The last revision of each of these pages that ever existed.
    pub async fn last_revisions(
        &self,
        paths: impl Iterator<Item = &PagePath>,
    ) -> Result<Vec<Revision>> {
        let paths = serde_json::Value::from_iter(paths.map(PagePath::as_str)).to_string();
        Ok(sqlx::query_as(LAST_REVISIONS)
            .bind(self.repo)
            .bind(paths)
            .fetch_all(&mut *self.reader().await?)
            .await?)
    }

    /// Each page that changed after one commit, as it stood at another, in no order.
    pub async fn changed_between(&self, after: Seq, up_to: Seq) -> Result<Vec<Revision>> {
        Ok(sqlx::query_as(CHANGED)
            .bind(self.repo)
            .bind(after)
            .bind(up_to)
            .fetch_all(&mut *self.reader().await?)
            .await?)
    }

    /// The same pages as [`Self::changed_between`].
    pub async fn pulled_between(&self, after: Seq, up_to: Seq) -> Result<Vec<PulledRevision>> {
        let read = |row: SqliteRow| {
            let (path, commit, blob, moved_to) = FromRow::from_row(&row)?;
            Ok(PulledRevision { path, commit, blob, moved_to })
        };
        let query = sqlx::query(PULLED).bind(self.repo).bind(after).bind(up_to);
        Ok(query.try_map(read).fetch_all(&mut *self.reader().await?).await?)
    }

    /// Every heading that a page had up to a commit, with the commit where it first appeared.
    pub async fn first_headings(
        &self,
        path: &PagePath,
        up_to: Seq,
    ) -> Result<Vec<(String, Commit)>, Error> {
        let query = sqlx::query(FIRST_HEADINGS).bind(self.repo).bind(path).bind(up_to);
        let mut reader = self.reader().await.map_err(Failure)?;
        let rows = query.try_map(keyed_commit::<String>).fetch(&mut *reader);
        collect_bounded(
            rows,
            |(heading, commit)| heading.len() + bytes_of(commit),
            "ask without blame",
        )
        .await
    }

    /// The last time, up to a commit, that a page was moved to `path`, and from where.
    pub async fn last_arrival(
        &self,
        path: &PagePath,
        up_to: Seq,
    ) -> Result<Option<(Seq, PagePath)>> {
        let query = sqlx::query_as(LAST_ARRIVAL).bind(self.repo).bind(path).bind(up_to);
        Ok(query.fetch_optional(&mut *self.reader().await?).await?)
    }
}

impl FromRow<'_, SqliteRow> for Revision {
    fn from_row(row: &SqliteRow) -> sqlx::Result<Self> {
        let (previous_commit, previous_blob): (Option<Sha>, _) = (row.try_get(8)?, row.try_get(9)?);
        Ok(Self {
            commit: commit_at(row, 0)?,
            path: row.try_get(5)?,
            seq: row.try_get(6)?,
            blob: row.try_get(7)?,
            previous: previous_commit.map(|commit| (commit.to_string(), previous_blob)),
            moved_to: row.try_get(10)?,
            clipped: row.try_get(11)?,
        })
    }
}
