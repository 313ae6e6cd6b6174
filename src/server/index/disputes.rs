//! Looking up what people have disagreed on, and how long ago that is by the repo's own commits.

use std::future::ready;

use chrono::Utc;
use futures_util::TryStreamExt;
use serde_json::json;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::commits::commit_in;
use super::freshness::ADVICE;
use super::{Failure, RepoIndex, Result, Seq, collect_bounded, from_json};
use crate::model::api::Dispute;
use crate::model::lineage::{DATING_COMMITS, DisputeTally, RECENT_REVISIONS, month_before};
use crate::model::{PagePath, TextHash};
use crate::server::error;

/// A commit that is dated this far ahead of the server's clock says nothing of the time.
const YEAR_SECONDS: i64 = 365 * 86_400;

const LAST_TIMES: &str =
    "SELECT committed FROM commits WHERE repo = ? AND +committed < ? ORDER BY seq DESC LIMIT ?";

// The commit made most shortly before a time, and the one before that made most shortly after it.
// Where clocks were wrong the two differ, and the earlier ends fewer disputes.
const HORIZON: &str = "
    SELECT coalesce(min((
        SELECT seq FROM commits INDEXED BY commits_by_committed WHERE repo = ?1 AND committed < ?2
        ORDER BY committed DESC, seq DESC LIMIT 1
    ), (
        SELECT seq - 1 FROM commits INDEXED BY commits_by_committed WHERE repo = ?1 AND committed >= ?2
        ORDER BY committed, seq LIMIT 1
    )), 0)";

const DISPUTED: &str = "
    SELECT p.path, place.key AS place, s.heading, s.digest, b.sha, b.author, b.email, b.time, substr(b.subject, 1, 256) AS subject,
        b.provenance, (SELECT json_group_array(json(deed)) FROM deeds
            WHERE repo = p.repo AND section = s.id AND ordinal > p.ordinal - ?3 AND seq > s.confirmed_seq) AS deeds
    FROM json_each(?2) wanted CROSS JOIN pages p ON p.repo = ?1 AND p.path = wanted.value AND p.live
    CROSS JOIN json_each(p.section_ids) place CROSS JOIN sections s ON s.id = place.value
    CROSS JOIN commits b ON b.repo = p.repo AND b.seq = s.edited_seq
    WHERE deeds != '[]'";

/// A section that is contested, unless the horizon has passed its dispute.
pub struct DisputedSection {
    pub path: PagePath,
    /// Among its page's sections, from 0.
    pub place: usize,
    pub heading: String,
    pub digest: TextHash,
    pub tally: DisputeTally,
    pub dispute: Dispute,
}

impl RepoIndex {
    /// The last commit after which the repo has gone on for a month, or else 0.
    pub async fn horizon(&self) -> Result<Seq> {
        let mut reader = self.reader().await?;
        let query = sqlx::query_scalar(LAST_TIMES).bind(self.repo);
        let query = query.bind(Utc::now().timestamp() + YEAR_SECONDS).bind(DATING_COMMITS);
        let Some(time) = month_before(query.fetch_all(&mut *reader).await?) else { return Ok(0) };
        Ok(sqlx::query_scalar(HORIZON).bind(self.repo).bind(time).fetch_one(&mut *reader).await?)
    }

    /// Those of a page are in its order.
    pub async fn disputed_sections(
        &self,
        pages: &[PagePath],
    ) -> error::Result<Vec<DisputedSection>> {
        let read = |row: SqliteRow| {
            let tally = dispute_tally_in(&row)?;
            let Some(dispute) = tally.dispute(0, commit_in(&row)?) else { return Ok(None) };
            let (path, heading) = (row.try_get("path")?, row.try_get("heading")?);
            let (place, digest) =
                (row.try_get::<u32, _>("place")? as usize, row.try_get("digest")?);
            Ok(Some(DisputedSection { path, place, heading, digest, tally, dispute }))
        };
        let query = sqlx::query(DISPUTED).bind(self.repo).bind(json!(pages).to_string());
        let query = query.bind(RECENT_REVISIONS).try_map(read);
        let mut reader = self.reader().await.map_err(Failure)?;
        let disputed = query.fetch(&mut *reader).try_filter_map(|it| ready(Ok(it)));
        let bytes = |it: &DisputedSection| it.heading.len() + it.dispute.last_changed_by.weight();
        collect_bounded(disputed, bytes, ADVICE).await
    }
}

pub(super) fn dispute_tally_in(row: &SqliteRow) -> sqlx::Result<DisputeTally> {
    Ok(DisputeTally::among(from_json(row.try_get("deeds")?)?))
}
