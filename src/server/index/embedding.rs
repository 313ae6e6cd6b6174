//! The passages of current text, as the making of vectors needs them.

use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::search::passage_in;
use super::{RepoIndex, Result, Seq, from_json};
use crate::model::TextHash;
use crate::model::search::SearchableText;

const CHANGED: &str = "
    SELECT id, seq, (SELECT json_group_array(json_array(a.digest, a.id)) FROM passages a
                     WHERE a.page = p.id AND a.removed_seq IS NULL) AS passages
    FROM pages p WHERE repo = ? AND seq > ?";

const TEXT: &str = "
    SELECT is_first, start, packed FROM passages
    WHERE page = ? AND digest = ? AND removed_seq IS NULL ORDER BY id LIMIT 1 OFFSET ?";

pub struct ListedPage {
    pub id: i64,
    /// Of its last revision.
    pub seq: Seq,
    /// Each with its id, which another passage may have later.
    pub passages: Vec<(i64, PassageKey)>,
}

/// Names a passage by its text.
#[derive(Clone, Copy)]
pub struct PassageKey {
    pub page: i64,
    /// Of the subsection that it is a part of.
    digest: TextHash,
    /// Its place in that.
    place: i64,
}

impl PassageKey {
    /// It is the same after the index has been rebuilt.
    pub fn hash(&self) -> TextHash {
        self.digest.wrapping_add(self.place)
    }
}

impl RepoIndex {
    /// The pages that changed after a commit. One that has gone has no passages.
    pub async fn passages_after(&self, seq: Seq) -> Result<Vec<ListedPage>> {
        let query = sqlx::query(CHANGED).bind(self.repo).bind(seq).try_map(listed);
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    /// `None` if the passage has gone since it was listed.
    pub async fn passage(&self, key: PassageKey) -> Result<Option<SearchableText>> {
        let query = sqlx::query(TEXT).bind(key.page).bind(key.digest).bind(key.place);
        Ok(query
            .try_map(|row| Ok(passage_in(&row)?.part))
            .fetch_optional(&mut *self.reader().await?)
            .await?)
    }
}

fn listed(row: SqliteRow) -> sqlx::Result<ListedPage> {
    let page = row.try_get("id")?;
    let mut rows: Vec<(TextHash, i64)> = from_json(row.try_get("passages")?)?;
    rows.sort_unstable();
    let passages = rows.chunk_by(|a, b| a.0 == b.0).flat_map(|part| {
        (0..).zip(part).map(|(place, &(digest, id))| (id, PassageKey { page, digest, place }))
    });
    Ok(ListedPage { id: page, seq: row.try_get("seq")?, passages: passages.collect() })
}
