//! Takes purged and erased text out of the accounts.

use sqlx::Row;

use super::Accounts;
use crate::model::secret::{Purged, redact_text};
use crate::model::{RepoId, fold};
use crate::server::error::Result;

/// The columns that may quote a page's path or someone's note: how to read each, and how to write it.
const COLUMNS: [(&str, &str); 9] = [
    (
        "SELECT c.rowid, path FROM repos r JOIN use_counts c ON c.folder = coalesce(r.folder, id) WHERE id = ?",
        "UPDATE OR REPLACE use_counts SET path = ?2 WHERE rowid = ?1",
    ),
    (
        "SELECT c.rowid, heading FROM repos r JOIN use_counts c ON c.folder = coalesce(r.folder, id) WHERE id = ?",
        "UPDATE OR REPLACE use_counts SET heading = ?2 WHERE rowid = ?1",
    ),
    (
        "SELECT s.rowid, text FROM repos r JOIN use_searches s ON s.folder = coalesce(r.folder, id) WHERE id = ?",
        "DELETE FROM use_searches WHERE rowid = ?1",
    ),
    (
        "SELECT rowid, detail FROM activity WHERE detail IS NOT NULL AND repo_id = ?",
        "UPDATE activity SET detail = ?2 WHERE rowid = ?1",
    ),
    (
        "SELECT rowid, section FROM stale_sections WHERE repo_id = ?",
        "UPDATE stale_sections SET section = ?2 WHERE rowid = ?1",
    ),
    ("SELECT rowid, label FROM tokens", "UPDATE tokens SET label = ?2 WHERE rowid = ?1"),
    (
        "SELECT rowid, client_name FROM grants",
        "UPDATE grants SET client_name = ?2 WHERE rowid = ?1",
    ),
    (
        "SELECT rowid, label FROM invites WHERE repo_id = ?",
        "UPDATE invites SET label = ?2 WHERE rowid = ?1",
    ),
    (
        "SELECT rowid, path FROM protected WHERE repo_id = ?",
        "UPDATE OR REPLACE protected SET path = ?2, folded = ?3 WHERE rowid = ?1",
    ),
];

impl Accounts {
    pub async fn scrub(&self, repo: &RepoId, purged: &[Purged]) -> Result<()> {
        let mut tx = self.db.begin().await?;
        for (read, write) in COLUMNS {
            for row in sqlx::query(read).bind(repo).fetch_all(&mut *tx).await? {
                if let Some(text) = redact_text(purged, row.try_get(1)?) {
                    let write = sqlx::query(write).bind(row.try_get::<i64, _>(0)?).bind(&text);
                    write.bind(fold(&text)).execute(&mut *tx).await?;
                }
            }
        }
        self.publish(tx).await?;
        self.vacuum().await
    }

    /// Rewrites the file, whose free pages and log hold what was deleted.
    pub async fn vacuum(&self) -> Result<()> {
        Ok(self.db.vacuum().await?)
    }
}
