//! The lookups behind every read. Each is one statement, and a test holds that none scans a table.

use std::ops::RangeInclusive;

use chrono::DateTime;
use sqlx::{FromRow, Row, sqlite::SqliteRow};

use super::{Position, RepoIndex, Result, Seq};
use crate::model::{PagePath, Sha, wire::Commit};

/// What one commit did to one page.
#[derive(Clone, Debug)]
pub struct Revision {
    pub path: PagePath,
    pub seq: Seq,
    pub commit: Commit,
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

macro_rules! select_commits {
    ($rest:literal) => {
        concat!("SELECT c.sha, c.author, c.email, c.time, c.subject", $rest)
    };
}

/// The same five columns, of the commit that made the revision `r` of the page `p`.
macro_rules! select_revision_commits {
    ($rest:literal) => {
        concat!(
            "SELECT r.sha, r.author, r.email, r.time,
                 coalesce(r.subject, (SELECT subject FROM commits WHERE repo = p.repo AND seq = r.seq))",
            $rest
        )
    };
}

/// Selects a [`Revision`] from each row of `pages p` and `revisions r` that `$from` joins.
macro_rules! select_revisions {
    ($from:literal, $rest:literal) => {
        concat!(
            select_revision_commits!(
                ", p.path, r.seq, r.blob, prev.sha, prev.blob, r.moved_to FROM "
            ),
            $from,
            " LEFT JOIN revisions prev ON prev.page = p.id AND prev.seq = r.prev_seq ",
            $rest
        )
    };
}

const HEAD: &str = "SELECT seq, sha FROM commits WHERE repo = ? ORDER BY seq DESC LIMIT 1";

const BY_SHA: &str = "SELECT seq, sha FROM commits WHERE repo = ? AND sha BETWEEN ? AND ? LIMIT 2";

// Imported times need not rise, so this is the commit before the earliest that is recent enough.
const BEFORE_TIME: &str = "
    SELECT seq, sha FROM commits WHERE repo = ?1 AND seq < coalesce(
        (SELECT min(seq) FROM commits INDEXED BY commits_by_time WHERE repo = ?1 AND time >= ?2), 1 << 62
    ) ORDER BY seq DESC LIMIT 1";

const TIMELINE: &str =
    select_commits!(" FROM commits c WHERE repo = ? AND seq <= ? ORDER BY seq DESC LIMIT ?");

const HISTORY: &str = select_revision_commits!(
    " FROM pages p CROSS JOIN revisions r ON r.page = p.id
     WHERE p.repo = ? AND p.path = ? AND r.seq BETWEEN ? AND ? ORDER BY r.seq DESC LIMIT ?"
);

const REVISIONS: &str = select_revisions!(
    "pages p CROSS JOIN revisions r ON r.page = p.id",
    "WHERE p.repo = ? AND p.path = ? AND r.seq > ? AND r.seq <= ? AND (? OR r.blob IS NOT NULL) ORDER BY r.seq DESC LIMIT ?"
);

const LAST_REVISIONS: &str = select_revisions!(
    "json_each(?2) wanted CROSS JOIN pages p ON p.repo = ?1 AND p.path = wanted.value
     CROSS JOIN revisions r ON r.page = p.id AND r.seq = p.seq",
    ""
);

const CHANGED: &str = select_revisions!(
    "pages p INDEXED BY pages_by_seq CROSS JOIN revisions r ON r.page = p.id
         AND r.seq = (SELECT max(seq) FROM revisions WHERE page = p.id AND seq <= ?3)",
    "WHERE p.repo = ?1 AND p.seq > ?2 AND r.seq > ?2"
);

const PULLED: &str = "
    SELECT p.path, r.sha, r.blob, r.moved_to FROM pages p INDEXED BY pages_by_seq
    CROSS JOIN revisions r ON r.page = p.id
        AND r.seq = iif(p.seq <= ?3, p.seq, (SELECT max(seq) FROM revisions WHERE page = p.id AND seq <= ?3))
    WHERE p.repo = ?1 AND p.seq > ?2 AND r.seq > ?2";

const LIVE_PAGES: &str = select_commits!(
    ", p.path FROM pages p CROSS JOIN commits c ON c.repo = p.repo AND c.seq = p.seq
     WHERE p.repo = ? AND p.live ORDER BY p.path"
);

const PAGE_COUNT: &str = "SELECT count(*) FROM pages WHERE repo = ? AND live";

// '0' follows '/', so the second range is everything in a folder of that name.
const NEAR_FOLDED: &str = "
    SELECT p.path FROM json_each(?2) name
    CROSS JOIN pages p ON p.repo = ?1 AND p.live AND p.folded = name.value
    UNION ALL
    SELECT p.path FROM json_each(?2) name
    CROSS JOIN pages p ON p.repo = ?1 AND p.live AND p.folded > name.value || '/' AND p.folded < name.value || '0'";

const FIRST_HEADINGS: &str = select_revision_commits!(
    ", h.heading FROM pages p CROSS JOIN headings h ON h.page = p.id
     CROSS JOIN revisions r ON r.page = p.id AND r.seq = h.seq
     WHERE p.repo = ? AND p.path = ? AND h.seq <= ?"
);

const LAST_ARRIVAL: &str = "
    SELECT r.seq, r.moved_from FROM pages p CROSS JOIN revisions r INDEXED BY arrivals ON r.page = p.id
    WHERE p.repo = ? AND p.path = ? AND r.seq <= ? AND r.moved_from IS NOT NULL ORDER BY r.seq DESC LIMIT 1";

impl RepoIndex {
    /// The commit that the index has reached.
    pub async fn head(&self) -> Result<Option<Position>> {
        Ok(sqlx::query_as(HEAD)
            .bind(self.repo)
            .fetch_optional(&mut *self.db.reader().await?)
            .await?)
    }

    /// At most two commits in a range of shas: enough to tell that a prefix is ambiguous.
    pub async fn commits_in(&self, shas: RangeInclusive<Sha>) -> Result<Vec<Position>> {
        let query = sqlx::query_as(BY_SHA).bind(self.repo).bind(shas.start()).bind(shas.end());
        Ok(query.fetch_all(&mut *self.db.reader().await?).await?)
    }

    /// The last commit before all those made at or after a Unix time.
    pub async fn last_commit_before(&self, time: i64) -> Result<Option<Position>> {
        Ok(sqlx::query_as(BEFORE_TIME)
            .bind(self.repo)
            .bind(time)
            .fetch_optional(&mut *self.db.reader().await?)
            .await?)
    }

    pub async fn timeline(&self, up_to: Seq, limit: usize) -> Result<Vec<Commit>> {
        let query = sqlx::query(TIMELINE).bind(self.repo).bind(up_to).bind(sql_limit(limit));
        Ok(query.try_map(|row| commit_at(&row, 0)).fetch_all(&mut *self.db.reader().await?).await?)
    }

    /// The commits among these that changed a page, newest first.
    pub async fn history(
        &self,
        path: &PagePath,
        among: RangeInclusive<Seq>,
        limit: usize,
    ) -> Result<Vec<Commit>> {
        let query = sqlx::query(HISTORY).bind(self.repo).bind(path);
        let query = query.bind(among.start()).bind(among.end()).bind(sql_limit(limit));
        Ok(query.try_map(|row| commit_at(&row, 0)).fetch_all(&mut *self.db.reader().await?).await?)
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
            .fetch_all(&mut *self.db.reader().await?)
            .await?)
    }

    /// The revision of a page that is visible at a commit.
    pub async fn revision_at(&self, path: &PagePath, at: Seq) -> Result<Option<Revision>> {
        Ok(self.revisions(path, Span { up_to: at, limit: 1, ..Span::ALL }).await?.pop())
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
            .fetch_all(&mut *self.db.reader().await?)
            .await?)
    }

    /// Each page that changed after one commit, as it stood at another, in no order.
    pub async fn changed_between(&self, after: Seq, up_to: Seq) -> Result<Vec<Revision>> {
        Ok(sqlx::query_as(CHANGED)
            .bind(self.repo)
            .bind(after)
            .bind(up_to)
            .fetch_all(&mut *self.db.reader().await?)
            .await?)
    }

    /// The same pages as [`Self::changed_between`].
    pub async fn pulled_between(&self, after: Seq, up_to: Seq) -> Result<Vec<PulledRevision>> {
        let read = |row: SqliteRow| {
            let (path, commit, blob, moved_to) = FromRow::from_row(&row)?;
            Ok(PulledRevision { path, commit, blob, moved_to })
        };
        let query = sqlx::query(PULLED).bind(self.repo).bind(after).bind(up_to);
        Ok(query.try_map(read).fetch_all(&mut *self.db.reader().await?).await?)
    }

    /// The paths of the live pages in order, each with its last commit.
    pub async fn live_pages(&self) -> Result<Vec<(String, Commit)>> {
        Ok(sqlx::query(LIVE_PAGES)
            .bind(self.repo)
            .try_map(named_commit)
            .fetch_all(&mut *self.db.reader().await?)
            .await?)
    }

    pub async fn page_count(&self) -> Result<u64> {
        Ok(sqlx::query_scalar(PAGE_COUNT)
            .bind(self.repo)
            .fetch_one(&mut *self.db.reader().await?)
            .await?)
    }

    /// The live pages whose folded path is one of `names`, or lies in a folder of such a name.
    pub async fn live_pages_at_or_below(&self, names: Vec<&str>) -> Result<Vec<PagePath>> {
        let query = sqlx::query_scalar(NEAR_FOLDED)
            .bind(self.repo)
            .bind(serde_json::Value::from(names).to_string());
        Ok(query.fetch_all(&mut *self.db.reader().await?).await?)
    }

    /// Every heading that a page had up to a commit, with the commit where it first appeared.
    pub async fn first_headings(
        &self,
        path: &PagePath,
        up_to: Seq,
    ) -> Result<Vec<(String, Commit)>> {
        let query = sqlx::query(FIRST_HEADINGS).bind(self.repo).bind(path).bind(up_to);
        Ok(query.try_map(named_commit).fetch_all(&mut *self.db.reader().await?).await?)
    }

    /// The last time, up to a commit, that a page was moved to `path`, and from where.
    pub async fn last_arrival(
        &self,
        path: &PagePath,
        up_to: Seq,
    ) -> Result<Option<(Seq, PagePath)>> {
        let query = sqlx::query_as(LAST_ARRIVAL).bind(self.repo).bind(path).bind(up_to);
        Ok(query.fetch_optional(&mut *self.db.reader().await?).await?)
    }
}

pub(super) fn sql_limit(limit: usize) -> i64 {
    limit.try_into().unwrap_or(i64::MAX)
}

/// The commit in the five columns from `first` on.
pub(super) fn commit_at(row: &SqliteRow, first: usize) -> sqlx::Result<Commit> {
    // Git accepts any number as a time; RFC 3339 ends with the year 9999.
    const LAST_SECOND: i64 = 253_402_300_799;
    let time = row.try_get::<i64, _>(first + 3)?.clamp(0, LAST_SECOND);
    Ok(Commit {
        sha: row.try_get::<Sha, _>(first)?.to_string(),
        author: row.try_get(first + 1)?,
        email: row.try_get(first + 2)?,
        time: DateTime::from_timestamp(time, 0).unwrap_or_default(),
        message: row.try_get(first + 4)?,
    })
}

fn named_commit(row: SqliteRow) -> sqlx::Result<(String, Commit)> {
    Ok((row.try_get(5)?, commit_at(&row, 0)?))
}

impl FromRow<'_, SqliteRow> for Position {
    fn from_row(row: &SqliteRow) -> sqlx::Result<Self> {
        Ok(Self { seq: row.try_get(0)?, sha: row.try_get(1)? })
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
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::index::{Index, lineage, write};

    #[tokio::test]
    async fn no_lookup_scans_a_table_or_sorts() {
        let folder = tempfile::tempdir().unwrap();
        let index = Index::open(&folder.path().join("index.db")).await.unwrap();
        let lookups = [
            HEAD,
            BY_SHA,
            TIMELINE,
            HISTORY,
            REVISIONS,
            LAST_REVISIONS,
            CHANGED,
            PULLED,
            LIVE_PAGES,
            PAGE_COUNT,
            NEAR_FOLDED,
            FIRST_HEADINGS,
            LAST_ARRIVAL,
            BEFORE_TIME,
            crate::server::index::catalogue::CATALOGUE,
            lineage::LIVE,
            lineage::REMOVED,
            lineage::NAMES,
            lineage::EVENTS,
        ];
        for sql in lookups.into_iter().chain(write::LOOKUPS) {
            let explain = sqlx::raw_sql(sqlx::AssertSqlSafe(format!("EXPLAIN QUERY PLAN {sql}")));
            let plan: Vec<String> = explain
                .fetch_all(&mut *index.0.reader().await.unwrap())
                .await
                .unwrap()
                .iter()
                .map(|row| row.get("detail"))
                .collect();
            // The only thing scanned is the JSON list that a query is given.
            let scans = |step: &String| step.starts_with("SCAN") && !step.contains("VIRTUAL TABLE");
            let builds = |step: &String| step.contains("TEMP B-TREE") || step.contains("AUTOMATIC");
            assert!(plan.iter().any(|step| step.starts_with("SEARCH")), "{sql}\n{plan:#?}");
            assert!(!plan.iter().any(|step| scans(step) || builds(step)), "{sql}\n{plan:#?}");
        }
    }
}
