//! Looking up the pages that are live, and those that were deleted.

use std::collections::HashSet;

use serde_json::json;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::commits::{commit_in, keyed_commit, sql_limit};
use super::{RepoIndex, Result, Seq, from_json};
use crate::model::api::{Commit, Labels, ListedPage};
use crate::model::{PagePath, Sha};

const CATALOGUE: &str = "
    SELECT r.sha, r.author, r.email, r.time, r.subject, r.provenance, p.path, p.kind, p.tags, p.title, p.aliases, p.ordinal
    FROM pages p CROSS JOIN revisions r ON r.page = p.id AND r.seq = p.seq
    WHERE p.repo = ? AND p.live ORDER BY p.path";

const LAST_CHANGES: &str = "
    SELECT p.path, r.sha, r.time, CASE WHEN p.live THEN r.blob END
    FROM pages p INDEXED BY pages_by_seq CROSS JOIN revisions r ON r.page = p.id AND r.seq = p.seq
    WHERE p.repo = ? AND p.seq > ?";

const DELETIONS: &str = "
    SELECT r.sha, r.author, r.email, r.time, r.subject, r.provenance, p.path
    FROM pages p INDEXED BY pages_by_seq CROSS JOIN revisions r ON r.page = p.id AND r.seq = p.seq
    WHERE p.repo = ? AND NOT p.live AND r.moved_to IS NULL ORDER BY p.seq DESC LIMIT ? OFFSET ?";

const PAGE_COUNT: &str = "SELECT count(*) FROM pages WHERE repo = ? AND live";

// '0' follows '/', so the second range is everything in a folder of that name.
const NEAR_FOLDED: &str = "
    SELECT p.path FROM json_each(?2) name
    CROSS JOIN pages p ON p.repo = ?1 AND p.live AND p.folded = name.value
    UNION ALL
    SELECT p.path FROM json_each(?2) name
    CROSS JOIN pages p ON p.repo = ?1 AND p.live AND p.folded > name.value || '/' AND p.folded < name.value || '0'";

const NAMED: &str = "
    SELECT p.path FROM json_each(?2) name
    CROSS JOIN pages p ON p.repo = ?1 AND p.live AND p.folded = name.value
    UNION ALL
    SELECT (SELECT min(path) FROM pages WHERE repo = ?1 AND live AND folded_name = name.value) AS path
    FROM json_each(?2) name";

/// A path with its last commit, the time of that, and its blob if it is live.
type LastChange = (PagePath, Sha, i64, Option<Sha>);

impl RepoIndex {
    pub async fn page_count(&self) -> Result<u64> {
        let query = sqlx::query_scalar(PAGE_COUNT).bind(self.repo);
        Ok(query.fetch_one(&mut *self.reader().await?).await?)
    }

    /// The live pages whose folded path is one of `names`, or lies in a folder of such a name.
    pub async fn live_pages_at_or_below(&self, names: Vec<&str>) -> Result<Vec<PagePath>> {
        let query = sqlx::query_scalar(NEAR_FOLDED).bind(self.repo).bind(json!(names).to_string());
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    /// For each of `names`, the live page with that folded path and the first with that folded name.
    pub async fn live_pages_named(&self, names: HashSet<String>) -> Result<Vec<PagePath>> {
        let query = sqlx::query_scalar(NAMED).bind(self.repo).bind(json!(names).to_string());
        let found: Vec<Option<PagePath>> = query.fetch_all(&mut *self.reader().await?).await?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Each path that has changed since a commit.
    pub async fn last_changes(&self, since: Seq) -> Result<Vec<LastChange>> {
        let query = sqlx::query_as(LAST_CHANGES).bind(self.repo).bind(since);
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    /// Each path whose last commit deleted its page, the newest first.
    pub async fn deletions(&self, skip: usize, limit: usize) -> Result<Vec<(PagePath, Commit)>> {
        let query = sqlx::query(DELETIONS).bind(self.repo).bind(sql_limit(limit));
        let query = query.bind(sql_limit(skip)).try_map(keyed_commit("path"));
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    /// In order of path.
    pub async fn catalogue(&self) -> Result<Vec<ListedPage>> {
        let read = |row: SqliteRow| {
            Ok(ListedPage {
                last_commit: commit_in(&row)?,
                path: row.try_get("path")?,
                labels: Labels {
                    kind: row.try_get("kind")?,
                    tags: from_json(row.try_get("tags")?)?,
                    title: row.try_get("title")?,
                    aliases: from_json(row.try_get("aliases")?)?,
                },
                revisions: row.try_get("ordinal")?,
            })
        };
        let query = sqlx::query(CATALOGUE).bind(self.repo).try_map(read);
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }
}
