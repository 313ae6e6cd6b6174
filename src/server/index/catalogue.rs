//! Looking up the pages that are live.

use sqlx::{Row, sqlite::SqliteRow};

use super::{RepoIndex, Result, commits::commit_at, from_json};
use crate::model::{PagePath, api::Commit, search::Labels};

pub const CATALOGUE: &str = "
    SELECT r.sha, r.author, r.email, r.time, r.subject, p.path, p.kind, p.tags, p.ordinal
    FROM pages p CROSS JOIN revisions r ON r.page = p.id AND r.seq = p.seq
    WHERE p.repo = ? AND p.live ORDER BY p.path";

pub const PAGE_COUNT: &str = "SELECT count(*) FROM pages WHERE repo = ? AND live";

// '0' follows '/', so the second range is everything in a folder of that name.
pub const NEAR_FOLDED: &str = "
    SELECT p.path FROM json_each(?2) name
    CROSS JOIN pages p ON p.repo = ?1 AND p.live AND p.folded = name.value
    UNION ALL
    SELECT p.path FROM json_each(?2) name
    CROSS JOIN pages p ON p.repo = ?1 AND p.live AND p.folded > name.value || '/' AND p.folded < name.value || '0'";

pub struct ListedPage {
    pub path: String,
    pub labels: Labels,
    /// Counted through moves.
    pub revisions: u32,
    /// With only the start of a long message.
    pub last_commit: Commit,
}

impl RepoIndex {
    pub async fn page_count(&self) -> Result<u64> {
        Ok(sqlx::query_scalar(PAGE_COUNT)
            .bind(self.repo)
            .fetch_one(&mut *self.reader().await?)
            .await?)
    }

    /// The live pages whose folded path is one of `names`, or lies in a folder of such a name.
    pub async fn live_pages_at_or_below(&self, names: Vec<&str>) -> Result<Vec<PagePath>> {
        let query = sqlx::query_scalar(NEAR_FOLDED)
            .bind(self.repo)
            .bind(serde_json::Value::from(names).to_string());
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    /// In order of path.
    pub async fn catalogue(&self) -> Result<Vec<ListedPage>> {
        let read = |row: SqliteRow| {
            Ok(ListedPage {
                last_commit: commit_at(&row, 0)?,
                path: row.try_get(5)?,
                labels: Labels { kind: row.try_get(6)?, tags: from_json(row.try_get(7)?)? },
                revisions: row.try_get(8)?,
            })
        };
        Ok(sqlx::query(CATALOGUE)
            .bind(self.repo)
            .try_map(read)
            .fetch_all(&mut *self.reader().await?)
            .await?)
    }
}
