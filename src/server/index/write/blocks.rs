//! The blocks of text that a run of commits removed.

use std::collections::HashMap;

use super::slices::{Slices, portions};
use crate::server::index::packed::Spot;
use crate::server::index::parse::ParsedRevision;
use crate::server::index::{Result, Seq};
use crate::server::sqlite;

/// A block's id, and where a text starts in it.
pub type Address = (i64, u32);

/// Blocks have their ids only once they are written, so until then a [`Spot`] counts through the run.
#[derive(Default)]
pub struct RemovedTexts<'c> {
    blocks: Vec<&'c [u8]>,
    ids: Vec<i64>,
    /// By the commit that removed a section, and its text.
    sections: HashMap<(Seq, &'c str), Spot>,
}

impl<'c> RemovedTexts<'c> {
    /// Says how many blocks came before this revision's.
    pub fn record(&mut self, seq: Seq, parsed: &'c ParsedRevision) -> usize {
        let before = self.blocks.len();
        self.blocks.extend(parsed.blocks.iter().map(Vec::as_slice));
        for (removal, spot) in parsed.fates.removed.iter().zip(&parsed.removed_sections) {
            self.sections.insert((seq, &removal.text), spot.after(before));
        }
        before
    }

    pub async fn write(&mut self, db: &mut Slices<'_>, repo: i64) -> Result<()> {
        for (blocks, cost) in portions(&self.blocks, |block| block.len()) {
            let db = db.spend(cost).await?;
            let next_id = sqlx::query_scalar("SELECT coalesce(max(id), 0) + 1 FROM blocks");
            let next_id: i64 = next_id.fetch_one(&mut *db).await?;
            let rows = Vec::from_iter((next_id..).zip(blocks));
            let sql = "INSERT INTO blocks (id, repo, packed) VALUES ...";
            let written = sqlite::write_rows(db, sql, &rows, |row, &(id, block)| {
                row.push_bind(id).push_bind(repo).push_bind(block);
            });
            written.await?;
            self.ids.extend(rows.iter().map(|(id, _)| id));
        }
        Ok(())
    }

    pub fn address(&self, spot: Spot) -> Address {
        (self.ids[spot.block], spot.start)
    }

    pub fn address_of_section(&self, removed_seq: Seq, text: &str) -> Address {
        self.address(self.sections[&(removed_seq, text)])
    }
}
