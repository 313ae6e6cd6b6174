//! The live pages with their labels, for browsing.

use sqlx::{Row, sqlite::SqliteRow};

use super::{RepoIndex, Result, from_json, read::commit_at};
use crate::model::{search::Labels, wire::Commit};

pub const CATALOGUE: &str = "
    SELECT c.sha, c.author, c.email, c.time, c.subject, p.path, p.kind, p.tags, p.ordinal
    FROM pages p CROSS JOIN commits c ON c.repo = p.repo AND c.seq = p.seq
    WHERE p.repo = ? AND p.live ORDER BY p.path";

pub struct ListedPage {
    pub path: String,
    pub labels: Labels,
    /// Counted through moves.
    pub revisions: u32,
    pub last_commit: Commit,
}

impl RepoIndex {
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
            .fetch_all(&mut *self.db.reader().await?)
            .await?)
    }
}
