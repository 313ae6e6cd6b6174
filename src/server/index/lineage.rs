//! Looking up each section's life, through renames and moves.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::RangeInclusive;

use serde_json::json;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::commits::{bytes_of, commit_in, first_commit_in, sql_limit};
use super::disputes::dispute_tally_in;
use super::packed::Unpacked;
use super::{Failure, RepoIndex, Result, Seq, collect_bounded, from_json};
use crate::model::PagePath;
use crate::model::api::{RemovedSection, SectionLineage};
use crate::model::lineage::{Event, RECENT_REVISIONS};
use crate::server::error::Error;

/// A section, live or removed, under all the names that it has had.
pub struct TracedSection {
    pub id: i64,
    pub heading: String,
    pub former_headings: Vec<String>,
    pub introduced_seq: Seq,
    pub removed_seq: Option<Seq>,
}

const LIVE: &str = "
    SELECT a.sha AS first_sha, a.author AS first_author, a.email AS first_email, a.time AS first_time,
        a.subject AS first_subject, a.provenance AS first_provenance,
           b.sha, b.author, b.email, b.time, b.subject, b.provenance,
        s.id, s.heading, s.former_headings, s.edits, s.reverts, s.authors, (SELECT json_group_array(json(deed)) FROM deeds
            WHERE repo = p.repo AND section = s.id AND ordinal > p.ordinal - ?3 AND seq > s.confirmed_seq) AS deeds
    FROM pages p CROSS JOIN json_each(p.section_ids) place CROSS JOIN sections s ON s.id = place.value
    CROSS JOIN commits a ON a.repo = p.repo AND a.seq = s.introduced_seq
    CROSS JOIN commits b ON b.repo = p.repo AND b.seq = s.edited_seq
    WHERE p.repo = ?1 AND p.path = ?2";

const REMOVED: &str = "
    SELECT a.sha AS first_sha, a.author AS first_author, a.email AS first_email, a.time AS first_time,
        a.subject AS first_subject, a.provenance AS first_provenance,
           b.sha, b.author, b.email, b.time, b.subject, b.provenance,
        s.heading, s.block, s.start, iif(?3, (SELECT packed FROM blocks WHERE id = s.block), NULL) AS packed
    FROM pages p CROSS JOIN sections s ON s.page = p.id AND s.removed_seq > 0
    CROSS JOIN commits a ON a.repo = p.repo AND a.seq = s.introduced_seq
    CROSS JOIN commits b ON b.repo = p.repo AND b.seq = s.removed_seq
    WHERE p.repo = ?1 AND p.path = ?2 ORDER BY s.removed_seq DESC, s.id DESC";

const TRACED: &str = "
    SELECT s.id, s.heading, s.former_headings, s.introduced_seq, s.removed_seq
    FROM pages p CROSS JOIN sections s ON s.page = p.id
    WHERE p.repo = ? AND p.path = ? ORDER BY s.removed_seq, s.id";

const ANCHORS: &str = "
    SELECT s.id, s.removed_seq, place.key AS place,
           (SELECT anchor FROM section_events WHERE section = s.id AND seq = s.introduced_seq) AS first,
           (SELECT anchor FROM section_events WHERE section = s.id AND seq = s.edited_seq) AS last
    FROM pages p CROSS JOIN json_each(p.section_ids) place CROSS JOIN sections s ON s.id = place.value
    WHERE p.repo = ?1 AND p.path = ?2
    UNION ALL
    SELECT s.id, s.removed_seq, NULL, '', (SELECT anchor FROM section_events WHERE section = s.id AND seq = s.removed_seq)
    FROM pages p CROSS JOIN sections s ON s.page = p.id AND s.removed_seq > 0
    WHERE p.repo = ?1 AND p.path = ?2";

const COMMITS: &str =
    "SELECT seq FROM section_events WHERE section = ? AND seq <= ? ORDER BY ordinal DESC LIMIT ?";

const EVENTS: &str = "
    SELECT e.section, e.seq, e.mark, e.anchor FROM json_each(?1) wanted
    CROSS JOIN section_events e ON e.section = wanted.value AND e.seq <= ?3 AND e.ordinal >= coalesce((
        SELECT ordinal FROM section_events WHERE section = wanted.value AND seq < ?2 ORDER BY ordinal DESC LIMIT 1
    ), 0)";

impl RepoIndex {
    /// In page order, each with its id.
    pub async fn live_sections(
        &self,
        path: &PagePath,
        horizon: Seq,
    ) -> Result<Vec<(i64, SectionLineage)>, Error> {
        let read = |row: SqliteRow| {
            let section = SectionLineage {
                introduced_by: first_commit_in(&row)?,
                last_changed_by: commit_in(&row)?,
                heading: row.try_get("heading")?,
                former_headings: from_json(row.try_get("former_headings")?)?,
                edits: row.try_get("edits")?,
                reverts: row.try_get("reverts")?,
                authors: from_json(row.try_get("authors")?)?,
                standing: dispute_tally_in(&row)?.standing(horizon),
                stale: Vec::new(),
            };
            Ok((row.try_get("id")?, section))
        };
        let query = sqlx::query(LIVE).bind(self.repo).bind(path).bind(RECENT_REVISIONS);
        let bytes = |(_, it): &(_, SectionLineage)| {
            let names =
                it.former_headings.iter().chain(&it.authors).map(String::len).sum::<usize>();
            names + bytes_of(&it.introduced_by) + bytes_of(&it.last_changed_by)
        };
        let mut reader = self.reader().await.map_err(Failure)?;
        collect_bounded(query.try_map(read).fetch(&mut *reader), bytes, "read its evolution").await
    }

    /// Most recently removed first.
    pub async fn removed_sections(
        &self,
        path: &PagePath,
        with_text: bool,
    ) -> Result<Vec<RemovedSection>, Error> {
        // The sections that one commit removed share their blocks.
        let (mut commit, mut blocks) = (None, HashMap::<i64, Unpacked>::new());
        let read = move |row: SqliteRow| {
            let (introduced_by, removed_by) = (first_commit_in(&row)?, commit_in(&row)?);
            if commit.replace(removed_by.sha) != Some(removed_by.sha) {
                blocks.clear();
            }
            let mut text = || match blocks.entry(row.try_get("block")?) {
                Entry::Occupied(known) => known.get().text(row.try_get("start")?),
                Entry::Vacant(new) => {
                    new.insert(Unpacked::of(row.try_get("packed")?)?).text(row.try_get("start")?)
                }
            };
            let (heading, text) = (row.try_get("heading")?, with_text.then(&mut text).transpose()?);
            Ok(RemovedSection { heading, text, introduced_by, removed_by })
        };
        let query = sqlx::query(REMOVED).bind(self.repo).bind(path).bind(with_text);
        let bytes = |it: &RemovedSection| {
            let text = it.heading.len() + it.text.as_ref().map_or(0, String::len);
            text + bytes_of(&it.introduced_by) + bytes_of(&it.removed_by)
        };
        let advice = if with_text { "ask with text=false" } else { "read its evolution" };
        let mut reader = self.reader().await.map_err(Failure)?;
        collect_bounded(query.try_map(read).fetch(&mut *reader), bytes, advice).await
    }

    /// The live sections, oldest first, then the removed ones, most recently removed first.
    pub async fn traced_sections(&self, path: &PagePath) -> Result<Vec<TracedSection>> {
        let read = |row: SqliteRow| {
            Ok(TracedSection {
                id: row.try_get("id")?,
                heading: row.try_get("heading")?,
                former_headings: from_json(row.try_get("former_headings")?)?,
                introduced_seq: row.try_get("introduced_seq")?,
                removed_seq: row.try_get("removed_seq")?,
            })
        };
        let query = sqlx::query(TRACED).bind(self.repo).bind(path).try_map(read);
        let mut sections = query.fetch_all(&mut *self.reader().await?).await?;
        sections.sort_by_key(|section| section.removed_seq.map(Reverse));
        Ok(sections)
    }

    /// For the live sections and then the removed ones, in the order in which those are listed.
    pub async fn section_anchors(&self, path: &PagePath) -> Result<Vec<[String; 2]>> {
        type Found = (i64, Option<Seq>, Option<i64>, Option<String>, Option<String>);
        let query = sqlx::query_as(ANCHORS).bind(self.repo).bind(path);
        let mut rows: Vec<Found> = query.fetch_all(&mut *self.reader().await?).await?;
        rows.sort_by_key(|&(id, removed_seq, place, ..)| {
            (removed_seq.map(Reverse), place, Reverse(id))
        });
        Ok(rows
            .into_iter()
            .map(|(.., first, last)| [first, last].map(Option::unwrap_or_default))
            .collect())
    }

    /// The commits that began, edited, renamed or removed a section, newest first.
    pub async fn section_commits(
        &self,
        section: i64,
        up_to: Seq,
        limit: usize,
    ) -> Result<Vec<Seq>> {
        let query = sqlx::query_scalar(COMMITS).bind(section).bind(up_to).bind(sql_limit(limit));
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    /// By section, oldest first: its last event before some commits, and its events among them.
    pub async fn section_events(
        &self,
        sections: Vec<i64>,
        among: RangeInclusive<Seq>,
    ) -> Result<HashMap<i64, Vec<Event>>> {
        let query = sqlx::query(EVENTS).bind(json!(sections).to_string());
        let query = query.bind(among.start()).bind(among.end());
        let mut events = HashMap::<_, Vec<_>>::new();
        for row in query.fetch_all(&mut *self.reader().await?).await? {
            let (seq, mark) = (row.try_get("seq")?, row.try_get("mark")?);
            let event = Event { seq, mark, anchor: row.try_get("anchor")? };
            events.entry(row.try_get("section")?).or_default().push(event);
        }
        events.values_mut().for_each(|events| events.sort_by_key(|event| event.seq));
        Ok(events)
    }
}
