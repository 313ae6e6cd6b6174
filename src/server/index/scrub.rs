//! Makes erased text unreadable in the index's files, where deleting its rows leaves it.
//!
//! `secure_delete` would not do: it would slow every push, and it leaves the search index's terms
//! and the copies that SQLite makes when it moves rows between pages.

use std::time::Instant;

use super::{Index, Result};
use crate::model::RepoId;

/// After a scrub, the next waits this many times as long, so that writes have most of the time.
const REST_FACTOR: u32 = 9;

impl Index {
    /// Drops every row of a repo, and notes that their traces are to be scrubbed.
    pub async fn erase(&self, id: &RepoId) -> Result<()> {
        self.forget(id).await?;
        self.note_traces().await
    }

    /// Call it once the rows are gone. The note outlives a kill, and any process may act on it.
    pub async fn note_traces(&self) -> Result<()> {
        self.db.write(sqlx::query("INSERT INTO traces DEFAULT VALUES")).await?;
        Ok(())
    }

    pub async fn has_traces(&self) -> Result<bool> {
        Ok(self.last_note().await?.is_some())
    }

    /// Writes the whole index anew, if it has traces. Writes wait meanwhile, and reads go on.
    pub async fn scrub(&self) -> Result<()> {
        let mut rested_at = self.rested_at.lock().await;
        if !self.has_traces().await? {
            return Ok(());
        }
        tokio::time::sleep_until((*rested_at).into()).await;
        let started = Instant::now();
        let scrubbed = self.rewrite().await;
        *rested_at = Instant::now() + started.elapsed() * REST_FACTOR;
        scrubbed
    }

    /// Merges the search index into one segment, and leaves no unused space in the file.
    pub(super) async fn rewrite(&self) -> Result<()> {
        let last_note = self.last_note().await?;
        // Twice, since the first may only finish a merge that began before the rows were dropped.
        for _ in 0..2 {
            let (_turn, mut tx) = self.db.begin_long().await?;
            let merge = sqlx::query("INSERT INTO search (search) VALUES ('optimize')");
            merge.execute(&mut *tx).await?;
            tx.commit().await?;
        }
        self.db.vacuum().await?;
        self.db.write(sqlx::query("DELETE FROM traces WHERE id <= ?").bind(last_note)).await?;
        Ok(())
    }

    async fn last_note(&self) -> Result<Option<i64>> {
        let query = sqlx::query_scalar("SELECT max(id) FROM traces");
        Ok(query.fetch_one(&mut *self.db.reader().await?).await?)
    }
}
