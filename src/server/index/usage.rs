//! The lookups by which counts of use keep to pages and sections that exist.

use std::collections::HashMap;

use serde_json::json;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::{RepoIndex, Result, Seq, from_json};
use crate::model::PagePath;

const MOVES: &str = "
    SELECT r.seq, r.moved_from, p.path FROM pages p
    CROSS JOIN revisions r ON r.page = p.id AND r.seq > ?2 AND r.seq <= ?3 AND r.moved_from IS NOT NULL
    WHERE p.repo = ?1 AND p.seq > ?2";

const CHANGED: &str = "SELECT path FROM pages WHERE repo = ? AND seq > ?";

const HEADINGS: &str = "
    SELECT p.path, (
        SELECT json_group_array(json_array(s.heading, json(s.former_headings)))
        FROM json_each(p.section_ids) place CROSS JOIN sections s ON s.id = place.value
    ) AS headings
    FROM json_each(?2) wanted CROSS JOIN pages p ON p.repo = ?1 AND p.path = wanted.value AND p.live";

const COMMIT_COUNT: &str =
    "SELECT count(*) FROM commits WHERE repo = ? AND time >= ? AND time < ? AND NOT only_pictures";

/// A page's live sections, each as its heading and its former ones.
pub type Headings = Vec<(String, Vec<String>)>;

impl RepoIndex {
    /// Each with its commit, the old path and the new one. Oldest first.
    pub async fn moves(&self, after: Seq, up_to: Seq) -> Result<Vec<(Seq, PagePath, PagePath)>> {
        let query = sqlx::query_as(MOVES).bind(self.repo).bind(after).bind(up_to);
        let mut moves = query.fetch_all(&mut *self.reader().await?).await?;
        moves.sort();
        Ok(moves)
    }

    pub async fn paths_changed_after(&self, after: Seq) -> Result<Vec<PagePath>> {
        let query = sqlx::query_scalar(CHANGED).bind(self.repo).bind(after);
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    /// Of those of the pages that are live.
    pub async fn headings_of(&self, paths: Vec<&str>) -> Result<HashMap<PagePath, Headings>> {
        let read =
            |row: SqliteRow| Ok((row.try_get("path")?, from_json(row.try_get("headings")?)?));
        let query = sqlx::query(HEADINGS).bind(self.repo).bind(json!(paths).to_string());
        Ok(HashMap::from_iter(query.try_map(read).fetch_all(&mut *self.reader().await?).await?))
    }

    /// From one time to just before another, in Unix seconds.
    pub async fn commit_count(&self, from: i64, to: i64) -> Result<u32> {
        let query = sqlx::query_scalar(COMMIT_COUNT).bind(self.repo).bind(from).bind(to);
        Ok(query.fetch_one(&mut *self.reader().await?).await?)
    }
}
