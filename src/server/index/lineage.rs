//! Each section's identity through renames and moves, and the tally of what was done to it.

use sqlx::{Row, sqlite::SqliteRow};

use crate::{
    model::{
        PagePath,
        api::{RemovedSection, SectionLineage, Standing},
    },
    server::{
        error::Error,
        index::{
            Failure, RepoIndex, Result, Seq, collect_bounded,
            commits::{bytes_of, commit_at, sql_limit},
            from_json,
        },
    },
};

/// A section is contested if, within its page's last `WINDOW` revisions, it was reverted, or
/// rewritten `REWRITES` times by more than one person. Adding lines is no rewrite.
const WINDOW: i64 = 10;
const REWRITES: i64 = 3;

/// A section, live or removed, under all the names that it has had.
pub struct TracedSection {
    pub id: i64,
    pub heading: String,
    pub former_headings: Vec<String>,
}

pub const LIVE: &str = "
    SELECT a.sha, a.author, a.email, a.time, a.subject, b.sha, b.author, b.email, b.time, b.subject,
           s.heading, s.former_headings, s.edits, s.reverts, s.authors, (
               SELECT max(e.is_revert) OR (count(*) >= ?4 AND min(c.email) != max(c.email))
               FROM section_events e CROSS JOIN commits c ON c.repo = p.repo AND c.seq = e.seq
               WHERE e.section = s.id AND e.ordinal > p.ordinal - ?3 AND (e.is_rewrite OR e.is_revert)
           )
    FROM pages p CROSS JOIN json_each(p.section_ids) place CROSS JOIN sections s ON s.id = place.value
    CROSS JOIN commits a ON a.repo = p.repo AND a.seq = s.introduced_seq
    CROSS JOIN commits b ON b.repo = p.repo AND b.seq = s.edited_seq
    WHERE p.repo = ?1 AND p.path = ?2";

pub const REMOVED: &str = "
    SELECT a.sha, a.author, a.email, a.time, a.subject, b.sha, b.author, b.email, b.time, b.subject,
           s.heading, iif(?3, s.removed_text, NULL)
    FROM pages p CROSS JOIN sections s ON s.page = p.id AND s.removed_seq > 0
    CROSS JOIN commits a ON a.repo = p.repo AND a.seq = s.introduced_seq
    CROSS JOIN commits b ON b.repo = p.repo AND b.seq = s.removed_seq
    WHERE p.repo = ?1 AND p.path = ?2 ORDER BY s.removed_seq DESC, s.id DESC";

pub const NAMES: &str = "
    SELECT s.id, s.heading, s.former_headings, s.removed_seq FROM pages p CROSS JOIN sections s ON s.page = p.id
    WHERE p.repo = ? AND p.path = ? ORDER BY s.removed_seq, s.id";

pub const EVENTS: &str =
    "SELECT seq FROM section_events WHERE section = ? AND seq <= ? ORDER BY ordinal DESC LIMIT ?";

impl RepoIndex {
    /// In page order.
    pub async fn live_sections(&self, path: &PagePath) -> Result<Vec<SectionLineage>, Error> {
        let read = |row: SqliteRow| {
            Ok(SectionLineage {
                introduced_by: commit_at(&row, 0)?,
                last_changed_by: commit_at(&row, 5)?,
                heading: row.try_get(10)?,
                former_headings: from_json(row.try_get(11)?)?,
                edits: row.try_get(12)?,
                reverts: row.try_get(13)?,
                authors: from_json(row.try_get(14)?)?,
                standing: if row.try_get(15).ok() == Some(Some(true)) {
                    Standing::Contested
                } else {
                    Standing::Settled
                },
            })
        };
        let query = sqlx::query(LIVE).bind(self.repo).bind(path).bind(WINDOW).bind(REWRITES);
        let bytes = |it: &SectionLineage| {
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
        let read = |row: SqliteRow| {
            let (introduced_by, removed_by) = (commit_at(&row, 0)?, commit_at(&row, 5)?);
            Ok(RemovedSection {
                heading: row.try_get(10)?,
                text: row.try_get(11)?,
                introduced_by,
                removed_by,
            })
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
        let mut rows: Vec<(i64, String, String, Option<Seq>)> = sqlx::query_as(NAMES)
            .bind(self.repo)
            .bind(path)
            .fetch_all(&mut *self.reader().await?)
            .await?;
        rows.sort_by_key(|(.., removed)| removed.map(std::cmp::Reverse));
        let traced = |(id, heading, former, _): (_, _, String, _)| {
            Ok(TracedSection { id, heading, former_headings: from_json(&former)? })
        };
        rows.into_iter().map(traced).collect()
    }

    /// The commits that began, edited, renamed or removed a section, newest first.
    pub async fn section_commits(
        &self,
        section: &TracedSection,
        up_to: Seq,
        limit: usize,
    ) -> Result<Vec<Seq>> {
        Ok(sqlx::query_scalar(EVENTS)
            .bind(section.id)
            .bind(up_to)
            .bind(sql_limit(limit))
            .fetch_all(&mut *self.reader().await?)
            .await?)
    }
}
