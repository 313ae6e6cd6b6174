//! What a run of commits adds to the search index, and takes from it.

use std::collections::HashMap;

use serde_json::json;

use super::blocks::RemovedTexts;
use super::slices::{ROW_COST, Slices, no_text, portions};
use crate::model::TextHash;
use crate::model::lineage::RevisionKey;
use crate::server::index::parse::ParsedRevision;
use crate::server::index::passage::{self, Rows};
use crate::server::index::{Result, Seq};

/// For each row that it deletes, FTS5 merges as much as for this much new text, in the same statement.
pub const DELETION_COST: usize = 2048;

const CURRENT: &str = "SELECT id FROM passages WHERE page = ? AND removed_seq IS NULL";

const OUTDATED: &str = "
    SELECT a.id FROM json_each(?) CROSS JOIN passages a ON a.page = value ->> 0 AND a.digest = value ->> 1
    WHERE a.removed_seq IS NULL";

/// A page, and the digest of one of its current parts.
type Key = (i64, TextHash);

#[derive(Default)]
pub struct Passages<'c> {
    /// Stored before this run.
    outdated: Vec<Key>,
    /// The pages of which all that was stored as current is outdated.
    cleared: Vec<i64>,
    /// In order of age; `None` for those that this run has outdated again.
    added: Vec<Option<Added<'c>>>,
    places: HashMap<Key, usize>,
}

struct Added<'c> {
    page: i64,
    /// For removed text, the last revision that had it and the one that removed it.
    removal: Option<(Seq, Seq)>,
    with_page: bool,
    blocks_before: usize,
    rows: &'c Rows,
}

impl<'c> Passages<'c> {
    /// `last_seq` is the page's revision before this one.
    pub fn record(
        &mut self,
        now: RevisionKey,
        last_seq: Seq,
        is_deletion: bool,
        parsed: &'c ParsedRevision,
        blocks_before: usize,
    ) {
        let page = now.page;
        if parsed.follows_gap {
            self.cleared.push(page);
            for (_, place) in self.places.extract_if(|&(owner, _), _| owner == page) {
                self.added[place] = None;
            }
        }
        for &(digest, _) in &parsed.outdated_passages {
            match self.places.remove(&(page, digest)) {
                Some(place) => self.added[place] = None,
                None => self.outdated.push((page, digest)),
            }
        }
        for rows in &parsed.new_passages {
            if !rows.is_removed {
                self.places.insert((page, rows.digest), self.added.len());
            }
            let removal = rows.is_removed.then_some((last_seq, now.seq));
            self.added.push(Some(Added {
                page,
                removal,
                with_page: is_deletion,
                blocks_before,
                rows,
            }));
        }
    }

    pub async fn write(self, db: &mut Slices<'_>, removed: &RemovedTexts<'_>) -> Result<()> {
        let mut ids = Vec::new();
        for page in self.cleared {
            let query = sqlx::query_scalar::<_, i64>(CURRENT).bind(page);
            ids.extend(query.fetch_all(db.spend(ROW_COST).await?).await?);
        }
        for (keys, cost) in portions(&self.outdated, no_text) {
            let query = sqlx::query_scalar::<_, i64>(OUTDATED).bind(json!(keys).to_string());
            ids.extend(query.fetch_all(db.spend(cost).await?).await?);
        }
        delete(db, ids).await?;
        let sql =
            "INSERT INTO new_passages (page, digest, last_seq, removed_seq, with_page, is_first,
                       block, start, packed, terms) VALUES ...";
        let added = self.added.iter().flatten();
        let added =
            Vec::from_iter(added.flat_map(|it| it.rows.passages.iter().map(move |row| (it, row))));
        let bytes = |&(_, row): &(_, _)| passage::bytes(row);
        let written = db.write_rows(sql, &added, bytes, |row, (added, (stored, terms))| {
            let (last_seq, removed_seq) = added.removal.unzip();
            let spot = stored.spot().map(|spot| spot.after(added.blocks_before));
            let (block, start) = spot.map(|spot| removed.address(spot)).unzip();
            row.push_bind(added.page).push_bind(added.rows.digest);
            row.push_bind(last_seq).push_bind(removed_seq).push_bind(added.with_page);
            row.push_bind(added.rows.is_first).push_bind(block).push_bind(start.unwrap_or(0));
            row.push_bind(stored.packed()).push_bind(terms);
        });
        written.await
    }
}

pub async fn delete(db: &mut Slices<'_>, mut ids: Vec<i64>) -> Result<()> {
    // FTS5 starts a new segment whenever it is given a lower id.
    ids.sort_unstable();
    for (ids, cost) in portions(&ids, |_| DELETION_COST) {
        let delete =
            sqlx::query("DELETE FROM passages WHERE id IN (SELECT value FROM json_each(?))");
        delete.bind(json!(ids).to_string()).execute(db.spend(cost).await?).await?;
    }
    Ok(())
}

/// What it costs to delete the passages that a revision outdates.
pub fn deletion_cost(revision: &ParsedRevision) -> usize {
    revision.outdated_passages.iter().map(|&(_, bytes)| bytes.max(DELETION_COST)).sum()
}
