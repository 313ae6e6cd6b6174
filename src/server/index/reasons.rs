//! The search of commits' messages.

use serde_json::json;
use sqlx::sqlite::SqliteRow;

use super::commits::commit_in;
use super::{RepoIndex, Result, Search, Seq};
use crate::model::api::Commit;
use crate::model::search::{Lookup, Query, Shortlist};

/// How many messages are read beyond those asked for, since the shortlist's order is rough.
const SPARE: usize = 30;

const LISTED: &str = "
    SELECT sha, author, email, time, subject, provenance
    FROM json_each(?2) CROSS JOIN commits ON repo = ?1 AND seq = value";

impl RepoIndex {
    /// What each term of this repo's messages starts with.
    pub(super) fn reason_prefix(&self) -> String {
        format!("{}m", self.repo)
    }

    /// A message's id in the table `search`. The trigger `commit_deleted` repeats this.
    pub(super) fn row_id(&self, seq: Seq) -> i64 {
        (1 << 62) + (self.repo << 32) + seq
    }

    pub async fn look_up_reasons(&self, query: &Query) -> Result<Lookup> {
        let search = Search { query, is_of_removed: false, kind: None, tag: None, limit: 0 };
        let total = self.head().await?.map_or(0, |head| head.seq as usize);
        self.look_up_under(&self.reason_prefix(), &search, total).await
    }

    /// The best of the shortlist, masked as they were indexed. Of equals, the newest come first.
    pub async fn reasons(&self, list: &Shortlist, limit: usize) -> Result<Vec<Commit>> {
        let mut best = list.ranked.clone();
        best.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        let seqs = Vec::from_iter(best.iter().take(SPARE + limit).map(|it| it.0 - self.row_id(0)));
        let read = |row: SqliteRow| Ok(commit_in(&row)?.as_listed());
        let query = sqlx::query(LISTED).bind(self.repo).bind(json!(seqs).to_string());
        Ok(query.try_map(read).fetch_all(&mut *self.reader().await?).await?)
    }
}
