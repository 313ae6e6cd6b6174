//! Looking up the retired pages, and all that the name of a successor can lead to.

use std::collections::HashMap;

use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::{RepoIndex, Result, from_json};
use crate::model::PagePath;
use crate::model::page::Retirement;

const RETIRED: &str = "
    SELECT path, retirement FROM pages INDEXED BY retired_pages WHERE repo = ? AND retirement IS NOT NULL";

const ALIASES: &str = "SELECT path, aliases FROM pages WHERE repo = ? AND live";

const DEPARTURES: &str = "
    SELECT p.path, r.moved_to -- Sorts: it puts the moves of all pages in one order.
    FROM pages p CROSS JOIN revisions r INDEXED BY departures ON r.page = p.id AND r.blob IS NULL
    WHERE p.repo = ? ORDER BY r.seq, p.path";

impl RepoIndex {
    /// As each page says it, so with no successor yet.
    pub async fn retirements(&self) -> Result<HashMap<PagePath, Retirement>> {
        let read =
            |row: SqliteRow| Ok((row.try_get("path")?, from_json(row.try_get("retirement")?)?));
        let query = sqlx::query(RETIRED).bind(self.repo).try_map(read);
        Ok(HashMap::from_iter(query.fetch_all(&mut *self.reader().await?).await?))
    }

    /// Every live page, with its aliases.
    pub async fn all_names(&self) -> Result<Vec<(PagePath, Vec<String>)>> {
        let read = |row: SqliteRow| Ok((row.try_get("path")?, from_json(row.try_get("aliases")?)?));
        let query = sqlx::query(ALIASES).bind(self.repo).try_map(read);
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    /// Each path that a page left, and where it went if it was not deleted. Oldest first.
    pub async fn all_departures(&self) -> Result<Vec<(String, Option<String>)>> {
        let query = sqlx::query_as(DEPARTURES).bind(self.repo);
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }
}
