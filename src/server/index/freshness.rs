//! Looking up when sections were written, and what code they cited.

use serde_json::json;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::commits::time_at;
use super::{Failure, RepoIndex, collect_bounded, from_json};
use crate::model::api::{SectionRecord, Sighting};
use crate::model::citation::digest_of;
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::{PagePath, TextHash};
use crate::server::error::Result;

pub(super) const ADVICE: &str = "ask about fewer pages";

// One row for each page, since a row costs more than its values. A preamble dates from its last edit,
// or else from its path.
const RECORDS: &str = "
    SELECT p.path, coalesce((
        SELECT time FROM revisions WHERE page = p.id AND (preamble_mark IS NOT NULL OR prev_seq IS NULL)
        ORDER BY seq DESC LIMIT 1
    ), 0), (
        SELECT json_group_array(json_array(s.heading, s.digest, b.time))
        FROM json_each(p.section_ids) place CROSS JOIN sections s ON s.id = place.value
        CROSS JOIN commits b ON b.repo = p.repo AND b.seq = s.edited_seq
    )
    FROM json_each(?2) wanted CROSS JOIN pages p ON p.repo = ?1 AND p.path = wanted.value AND p.live";

const SIGHTINGS: &str = "
    SELECT p.path, s.sighting
    FROM json_each(?2) wanted CROSS JOIN pages p ON p.repo = ?1 AND p.path = wanted.value AND p.live
    CROSS JOIN sightings s ON s.page = p.id";

impl RepoIndex {
    /// Each page with its preamble and then its sections. None of them is said to be contested.
    pub async fn section_records(
        &self,
        pages: &[PagePath],
    ) -> Result<Vec<(String, Vec<SectionRecord>)>> {
        let record = |heading, digest: Option<TextHash>, time| SectionRecord {
            heading,
            digest: digest.map(digest_of),
            written: time_at(time),
            contested: None,
        };
        let read = |row: SqliteRow| {
            let preamble = record(PREAMBLE_HEADING.to_owned(), None, row.try_get(1)?);
            let sections = from_json::<Vec<_>>(row.try_get(2)?)?.into_iter();
            let sections = sections.map(|(heading, digest, time)| record(heading, digest, time));
            Ok((row.try_get(0)?, Vec::from_iter([preamble].into_iter().chain(sections))))
        };
        let query = sqlx::query(RECORDS).bind(self.repo).bind(json!(pages).to_string());
        let bytes = |(page, sections): &(String, Vec<SectionRecord>)| {
            let own = sections.iter().map(|it| size_of_val(it) + it.heading.len());
            page.len() + own.sum::<usize>()
        };
        let mut reader = self.reader().await.map_err(Failure)?;
        collect_bounded(query.try_map(read).fetch(&mut *reader), bytes, ADVICE).await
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
