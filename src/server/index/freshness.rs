//! Looking up when sections were written, whether they are contested, and what code they cited.

use serde_json::json;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::commits::commit_in;
use super::disputes::dispute_tally_in;
use super::{Failure, RepoIndex, Seq, collect_bounded, from_json};
use crate::model::PagePath;
use crate::model::api::{SectionRecord, Sighting};
use crate::model::citation::digest_of;
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::lineage::RECENT_REVISIONS;
use crate::server::error::Result;

const ADVICE: &str = "ask about fewer pages";

// A page's preamble comes without a heading. It dates from its last edit, or else from its path.
const RECORDS: &str = "
    SELECT p.path, NULL AS heading, NULL AS digest, r.sha, r.author, r.email, r.time, r.subject,
        r.provenance, '[]' AS deeds
    FROM json_each(?2) wanted CROSS JOIN pages p ON p.repo = ?1 AND p.path = wanted.value AND p.live
    CROSS JOIN revisions r ON r.page = p.id AND r.seq = (
        SELECT seq FROM revisions WHERE page = p.id AND (preamble_mark IS NOT NULL OR prev_seq IS NULL)
        ORDER BY seq DESC LIMIT 1
    )
    UNION ALL
    SELECT p.path, s.heading, s.digest, b.sha, b.author, b.email, b.time, substr(b.subject, 1, 256), b.provenance,
           (SELECT json_group_array(json(deed)) FROM deeds
            WHERE repo = p.repo AND section = s.id AND ordinal > p.ordinal - ?3 AND seq > s.confirmed_seq)
    FROM json_each(?2) wanted CROSS JOIN pages p ON p.repo = ?1 AND p.path = wanted.value AND p.live
    CROSS JOIN json_each(p.section_ids) place CROSS JOIN sections s ON s.id = place.value
    CROSS JOIN commits b ON b.repo = p.repo AND b.seq = s.edited_seq";

const SIGHTINGS: &str = "
    SELECT p.path, s.sighting
    FROM json_each(?2) wanted CROSS JOIN pages p ON p.repo = ?1 AND p.path = wanted.value AND p.live
    CROSS JOIN sightings s ON s.page = p.id";

impl RepoIndex {
    /// Each with its page, in page order.
    pub async fn section_records(
        &self,
        pages: &[PagePath],
        horizon: Seq,
    ) -> Result<Vec<(String, SectionRecord)>> {
        let read = |row: SqliteRow| {
            let last = commit_in(&row)?;
            let heading = row.try_get::<Option<&str>, _>("heading")?;
            let record = SectionRecord {
                heading: heading.unwrap_or(PREAMBLE_HEADING).to_owned(),
                digest: row.try_get::<Option<i64>, _>("digest")?.map(digest_of),
                written: last.time,
                contested: dispute_tally_in(&row)?.dispute(horizon, last),
            };
            Ok((row.try_get("path")?, record))
        };
        let query = sqlx::query(RECORDS).bind(self.repo).bind(json!(pages).to_string());
        let query = query.bind(RECENT_REVISIONS).try_map(read);
        let bytes = |(page, it): &(String, SectionRecord)| {
            let reason =
                it.contested.as_ref().map_or(0, |dispute| dispute.last_changed_by.weight());
            page.len() + it.heading.len() + reason
        };
        let mut reader = self.reader().await.map_err(Failure)?;
        collect_bounded(query.fetch(&mut *reader), bytes, ADVICE).await
    }

    /// Each under the name that its page has now.
    pub async fn sightings(&self, pages: &[PagePath]) -> Result<Vec<Sighting>> {
        let read = |row: SqliteRow| {
            let json: &str = row.try_get("sighting")?;
            Ok((Sighting { page: row.try_get("path")?, ..from_json(json)? }, json.len()))
        };
        let query = sqlx::query(SIGHTINGS).bind(self.repo).bind(json!(pages).to_string());
        let mut reader = self.reader().await.map_err(Failure)?;
        let rows = query.try_map(read).fetch(&mut *reader);
        let found = collect_bounded(rows, |(_, bytes)| *bytes, ADVICE).await?;
        Ok(found.into_iter().map(|(sighting, _)| sighting).collect())
    }
}
