//! Looking up a repo's pictures.

use std::ops::Range;

use serde_json::json;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::commits::sql_limit;
use super::{RepoIndex, Result, Seq};
use crate::model::Sha;
use crate::model::api::Picture;

// Each of these gives, for each picture, its last row up to the commit ?2, or else its first.
const WITH_KEYS: &str = "
    SELECT p.path, blob, origin FROM json_each(?3) wanted CROSS JOIN pictures p
    WHERE repo = ?1 AND p.key = wanted.value AND blob IS NOT NULL AND seq = coalesce(
        (SELECT max(seq) FROM pictures WHERE repo = ?1 AND key = wanted.value AND seq <= ?2),
        (SELECT min(seq) FROM pictures WHERE repo = ?1 AND key = wanted.value))";

const IN_RANGE: &str = "
    SELECT path, blob, origin FROM pictures p
    WHERE repo = ?1 AND key >= ?3 AND key < ?4 AND blob IS NOT NULL AND seq = coalesce(
        (SELECT max(seq) FROM pictures WHERE repo = ?1 AND key = p.key AND seq <= ?2),
        (SELECT min(seq) FROM pictures WHERE repo = ?1 AND key = p.key))
    ORDER BY key LIMIT ?5";

const HAS_VERSION: &str = "SELECT 1 FROM pictures WHERE repo = ? AND key = ? AND blob = ? LIMIT 1";

impl RepoIndex {
    /// As they were at a commit. One that came later is given as it first was.
    pub async fn pictures_with(&self, keys: &[String], at: Seq) -> Result<Vec<Picture>> {
        let query = sqlx::query(WITH_KEYS).bind(self.repo).bind(at).bind(json!(keys).to_string());
        Ok(query.try_map(picture).fetch_all(&mut *self.reader().await?).await?)
    }

    /// The same for a range of keys, in their order.
    pub async fn pictures_in(
        &self,
        keys: Range<String>,
        at: Seq,
        limit: usize,
    ) -> Result<Vec<Picture>> {
        let query = sqlx::query(IN_RANGE).bind(self.repo).bind(at).bind(keys.start).bind(keys.end);
        let query = query.bind(sql_limit(limit)).try_map(picture);
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    pub async fn has_picture(&self, key: &str, blob: Sha) -> Result<bool> {
        let query = sqlx::query(HAS_VERSION).bind(self.repo).bind(key).bind(blob);
        Ok(query.fetch_optional(&mut *self.reader().await?).await?.is_some())
    }
}

fn picture(row: SqliteRow) -> sqlx::Result<Picture> {
    Ok(Picture {
        path: row.try_get::<&str, _>("path")?.parse().map_err(sqlx::Error::decode)?,
        blob: row.try_get("blob")?,
        origin: row.try_get("origin")?,
    })
}
