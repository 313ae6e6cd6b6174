//! Looking up what commits did to pages.

use std::ops::RangeInclusive;

use sqlx::sqlite::SqliteRow;
use sqlx::{FromRow, Row};

use super::commits::{bytes_of, commit_in, keyed_commit, sql_limit};
use super::{Failure, RepoIndex, Result, Seq, collect_bounded};
use crate::model::api::Commit;
use crate::model::lineage::Mark;
use crate::model::{PagePath, Sha};
use crate::server::error::Error;
use crate::server::sqlite::from_row;

/// What one commit did to one page.
#[derive(Clone, Debug)]
pub struct Revision {
    pub path: PagePath,
    pub seq: Seq,
    pub commit: Commit,
    /// Many revisions may be read at once, so of a long message `commit` has only the start.
    pub is_clipped: bool,
    /// `None` when the commit removed the page.
    pub blob: Option<Sha>,
    /// The revision before this one under the same path.
    pub previous: Option<Predecessor>,
    /// The last commit before this one that changed this path.
    pub previous_seq: Option<Seq>,
    pub moved_to: Option<PagePath>,
    pub frontmatter_mark: Option<Mark>,
    pub preamble_mark: Option<Mark>,
}

/// The old side of a diff.
#[derive(Clone, Copy, Debug)]
pub struct Predecessor {
    pub commit: Sha,
    pub blob: Option<Sha>,
}

/// The little of a [`Revision`] that a pull needs, since it may hold one for every page.
pub struct PulledRevision {
    pub path: PagePath,
    pub commit: Sha,
    pub blob: Option<Sha>,
    pub moved_to: Option<PagePath>,
}

from_row!(PulledRevision { path, commit, blob, moved_to });

/// A move, as the page's new name saw it.
pub struct Arrival {
    pub seq: Seq,
    pub moved_from: PagePath,
}

from_row!(Arrival { seq, moved_from });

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

const HISTORY: &str = "
    SELECT r.seq, r.sha, r.author, r.email, r.time,
        iif(r.is_clipped, (SELECT subject FROM commits WHERE repo = p.repo AND seq = r.seq), r.subject) AS subject,
           iif(r.is_clipped, (SELECT provenance FROM commits WHERE repo = p.repo AND seq = r.seq), r.provenance) AS provenance
    FROM pages p CROSS JOIN revisions r ON r.page = p.id
    WHERE p.repo = ? AND p.path = ? AND r.seq BETWEEN ? AND ? ORDER BY r.seq DESC LIMIT ?";

const LIVE_PAGES: &str = "
    SELECT p.path, r.sha, r.author, r.email, r.time,
        iif(r.is_clipped, (SELECT subject FROM commits WHERE repo = p.repo AND seq = r.seq), r.subject) AS subject,
           iif(r.is_clipped, (SELECT provenance FROM commits WHERE repo = p.repo AND seq = r.seq), r.provenance) AS provenance
    FROM pages p CROSS JOIN revisions r ON r.page = p.id
        AND r.seq = iif(p.seq <= ?2, p.seq, (SELECT max(seq) FROM revisions WHERE page = p.id AND seq <= ?2))
    WHERE p.repo = ?1 AND p.path > ?3 AND +p.seq > ?5 AND r.blob IS NOT NULL ORDER BY p.path LIMIT ?4";

const FIRST_HEADINGS: &str = "
    SELECT h.heading, r.sha, r.author, r.email, r.time,
        iif(r.is_clipped, (SELECT subject FROM commits WHERE repo = p.repo AND seq = r.seq), r.subject) AS subject,
           iif(r.is_clipped, (SELECT provenance FROM commits WHERE repo = p.repo AND seq = r.seq), r.provenance) AS provenance
    FROM pages p CROSS JOIN headings h ON h.page = p.id CROSS JOIN revisions r ON r.page = p.id AND r.seq = h.seq
    WHERE p.repo = ? AND p.path = ? AND h.seq <= ? AND iif(?, NOT EXISTS (
        SELECT 1 FROM headings WHERE page = p.id AND heading = h.heading AND seq < h.seq
    ), NOT h.falls_back)";

const REVISIONS: &str = "
    SELECT p.path, r.*, prev.sha AS previous_sha, prev.blob AS previous_blob
    FROM pages p CROSS JOIN revisions r ON r.page = p.id
    LEFT JOIN revisions prev ON prev.page = p.id AND prev.seq = r.prev_seq
    WHERE p.repo = ? AND p.path = ? AND r.seq > ? AND r.seq <= ? AND (? OR r.blob IS NOT NULL)
    ORDER BY r.seq DESC LIMIT ?";

const NEXT_REVISION: &str = "
    SELECT p.path, r.*, prev.sha AS previous_sha, prev.blob AS previous_blob
    FROM pages p CROSS JOIN revisions r ON r.page = p.id
    LEFT JOIN revisions prev ON prev.page = p.id AND prev.seq = r.prev_seq
    WHERE p.repo = ? AND p.path = ? AND r.seq > ? AND r.seq <= ? AND (r.blob IS NULL) = ? ORDER BY r.seq LIMIT 1";

const LAST_REVISIONS: &str = "
    SELECT p.path, r.*, prev.sha AS previous_sha, prev.blob AS previous_blob
    FROM json_each(?2) wanted CROSS JOIN pages p ON p.repo = ?1 AND p.path = wanted.value
    CROSS JOIN revisions r ON r.page = p.id AND r.seq = p.seq
    LEFT JOIN revisions prev ON prev.page = p.id AND prev.seq = r.prev_seq";

const CHANGED: &str = "
    SELECT p.path, r.*, prev.sha AS previous_sha, prev.blob AS previous_blob
    FROM pages p INDEXED BY pages_by_seq CROSS JOIN revisions r ON p.repo = ?1 AND p.seq > ?2 AND r.page = p.id
        AND r.seq > ?2 AND r.seq = (SELECT max(seq) FROM revisions WHERE page = p.id AND seq <= ?3)
    LEFT JOIN revisions prev ON prev.page = p.id AND prev.seq = r.prev_seq
    WHERE ?4 IS NULL OR EXISTS (
        SELECT 1 FROM revisions own WHERE own.page = p.id AND own.seq > ?2
        AND (own.moved_from IS NOT NULL OR +own.seq IN (SELECT value FROM json_each(?4)))
    )";

const PULLED: &str = "
    SELECT p.path, r.sha AS [commit], r.blob, r.moved_to
    FROM pages p INDEXED BY pages_by_seq CROSS JOIN revisions r ON p.repo = ?1 AND p.seq > ?2 AND r.page = p.id
        AND r.seq > ?2 AND r.seq = (SELECT max(seq) FROM revisions WHERE page = p.id AND seq <= ?3)";

const LAST_ARRIVAL: &str = "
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
        Ok(query.try_map(keyed_commit("seq")).fetch_all(&mut *self.reader().await?).await?)
    }

    /// The paths that held a page at a commit, in order from one on, each with its last commit.
    pub async fn live_pages(
        &self,
        [since, at]: [Seq; 2],
        after: &str,
        limit: usize,
    ) -> Result<Vec<(String, Commit)>> {
        let query = sqlx::query(LIVE_PAGES).bind(self.repo).bind(at).bind(after);
        let query = query.bind(sql_limit(limit)).bind(since).try_map(keyed_commit("path"));
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    pub async fn revisions_after(
        &self,
        path: &PagePath,
        after: Seq,
        span: Span,
    ) -> Result<Vec<Revision>> {
        let query = sqlx::query_as(REVISIONS).bind(self.repo).bind(path).bind(after);
        let query = query.bind(span.up_to).bind(span.with_removals).bind(sql_limit(span.limit));
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    /// The revision of a page that is visible at a commit.
    pub async fn revision_at(&self, path: &PagePath, at: Seq) -> Result<Option<Revision>> {
        Ok(self.revisions_after(path, 0, Span { up_to: at, limit: 1, ..Span::ALL }).await?.pop())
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
        let query = sqlx::query_as(LAST_REVISIONS).bind(self.repo).bind(paths);
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    /// Each page that changed after one commit, as it stood at another, in no order. With `by`,
    /// only those that one of these commits changed, or may have under another name.
    pub async fn changed_between(
        &self,
        after: Seq,
        up_to: Seq,
        by: Option<Vec<Seq>>,
    ) -> Result<Vec<Revision>> {
        let by = by.map(|commits| serde_json::Value::from(commits).to_string());
        let query = sqlx::query_as(CHANGED).bind(self.repo).bind(after).bind(up_to).bind(by);
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    /// The same pages as [`Self::changed_between`].
    pub async fn pulled_between(&self, after: Seq, up_to: Seq) -> Result<Vec<PulledRevision>> {
        let query = sqlx::query_as(PULLED).bind(self.repo).bind(after).bind(up_to);
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    /// Every heading that a page had up to a commit, with the commit where it first appeared.
    pub async fn first_headings(
        &self,
        path: &PagePath,
        up_to: Seq,
        by_section: bool,
    ) -> Result<Vec<(String, Commit)>, Error> {
        let query =
            sqlx::query(FIRST_HEADINGS).bind(self.repo).bind(path).bind(up_to).bind(by_section);
        let mut reader = self.reader().await.map_err(Failure)?;
        let rows = query.try_map(keyed_commit::<String>("heading")).fetch(&mut *reader);
        let bytes = |(heading, commit): &(String, _)| heading.len() + bytes_of(commit);
        collect_bounded(rows, bytes, "ask without blame").await
    }

    /// The last time, up to a commit, that a page was moved to `path`.
    pub async fn last_arrival(&self, path: &PagePath, up_to: Seq) -> Result<Option<Arrival>> {
        let query = sqlx::query_as(LAST_ARRIVAL).bind(self.repo).bind(path).bind(up_to);
        Ok(query.fetch_optional(&mut *self.reader().await?).await?)
    }
}

impl FromRow<'_, SqliteRow> for Revision {
    fn from_row(row: &SqliteRow) -> sqlx::Result<Self> {
        let (commit, blob) =
            (row.try_get::<Option<_>, _>("previous_sha")?, row.try_get("previous_blob")?);
        Ok(Self {
            commit: commit_in(row)?,
            path: row.try_get("path")?,
            seq: row.try_get("seq")?,
            is_clipped: row.try_get("is_clipped")?,
            blob: row.try_get("blob")?,
            previous: commit.map(|commit| Predecessor { commit, blob }),
            previous_seq: row.try_get("prev_seq")?,
            moved_to: row.try_get("moved_to")?,
            frontmatter_mark: row.try_get("frontmatter_mark")?,
            preamble_mark: row.try_get("preamble_mark")?,
        })
    }
}
