//! Dropping a repo's rows, in slices like any long write.

use serde_json::json;

use super::passages;
use super::slices::{ROW_COST, Slices, portions};
use crate::server::index::{RepoIndex, Result, State};

const PASSAGES: &str =
    "SELECT a.id FROM pages p CROSS JOIN passages a ON a.page = p.id WHERE p.repo = ?";

/// A query for the ids of a table's rows with the bytes of each, and one that deletes a list of them.
const TABLES: [(&str, &str); 4] = [
    (
        "SELECT s.id, ?2 * s.edits AS bytes FROM pages p CROSS JOIN sections s ON s.page = p.id WHERE p.repo = ?1",
        "DELETE FROM sections WHERE id IN (SELECT value FROM json_each(?2))",
    ),
    (
        "SELECT id, ?2 * (ordinal + json_array_length(section_ids)) AS bytes FROM pages WHERE repo = ?1",
        "DELETE FROM pages WHERE id IN (SELECT value FROM json_each(?2))",
    ),
    (
        "SELECT id, length(packed) AS bytes FROM blocks WHERE repo = ?1",
        "DELETE FROM blocks WHERE id IN (SELECT value FROM json_each(?2))",
    ),
    (
        "SELECT seq AS id, ?3 AS bytes FROM commits WHERE repo = ?1",
        "DELETE FROM commits WHERE repo = ?1 AND seq IN (SELECT value FROM json_each(?2))",
    ),
];

impl RepoIndex {
    pub async fn forget(self) -> Result<()> {
        Slices::many(&self, State::Dropping).await?.commit().await?;
        // The rows may be damaged in any way, and then go all at once with the repo's own.
        let list = sqlx::query_scalar(PASSAGES).bind(self.repo);
        let found = list.fetch_all(&mut *self.reader().await?).await;
        let mut slices = Slices::many(&self, State::Dropping).await?;
        passages::delete(&mut slices, found.unwrap_or_default()).await?;
        slices.commit().await?;
        for (list, delete) in TABLES {
            let list = sqlx::query_as(list).bind(self.repo).bind(ROW_COST as i64);
            let list = list.bind(passages::DELETION_COST as i64);
            let found = list.fetch_all(&mut *self.reader().await?).await;
            let rows: Vec<(i64, u32)> = found.unwrap_or_default();
            let mut slices = Slices::many(&self, State::Dropping).await?;
            for (rows, cost) in portions(&rows, |&(_, bytes)| bytes as usize) {
                let ids = json!(Vec::from_iter(rows.iter().map(|(id, _)| id))).to_string();
                let delete = sqlx::query(delete).bind(self.repo).bind(ids);
                delete.execute(slices.spend(cost).await?).await?;
            }
            slices.commit().await?;
        }
        self.db.write(sqlx::query("DELETE FROM repos WHERE id = ?").bind(self.repo)).await?;
        Ok(())
    }
}
