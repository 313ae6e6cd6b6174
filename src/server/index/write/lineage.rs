//! What a run of commits does to each section's tally.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::json;
use sqlx::{Row, sqlite::SqliteRow};

use super::{
    Moment,
    slices::{Slices, portions},
};
use crate::server::index::{
    Result, Seq, from_json,
    parse::{Digest, ParsedRevision, SectionFate, short_heading},
};

/// They are written again with every change of their section.
const FORMER_HEADINGS: usize = 100;

/// Each repo has a range of its own, since another may write between two slices.
pub const LAST_ID: &str =
    "SELECT coalesce(max(id), ?1 << 32) FROM sections WHERE id > ?1 << 32 AND id < (?1 + 1) << 32";

/// The live sections of some pages, and those of their removed ones that had one of some bodies.
pub const SECTIONS: &str = "
    SELECT s.id, page, heading, digest, introduced_seq, edited_seq, removed_seq, edits, reverts,
           former_headings, authors
    FROM json_each(?) wanted CROSS JOIN sections s ON s.page = wanted.value
    WHERE removed_seq IS NULL OR digest IN (SELECT value FROM json_each(?))";

pub const KNOWN_BODIES: &str = "
    SELECT value ->> 0, value ->> 1 FROM json_each(?) WHERE EXISTS (
        SELECT 1 FROM section_events INDEXED BY section_bodies
        WHERE section = value ->> 0 AND digest = value ->> 1
    )";

#[derive(Default)]
pub struct Lineage<'c> {
    sections: HashMap<i64, Section<'c>>,
    /// The removed ones, by page, heading and last body.
    removed: HashMap<(i64, String, Digest), BTreeSet<i64>>,
    last_id: i64,
    events: Vec<Event<'c>>,
}

#[derive(Default)]
struct Section<'c> {
    page: i64,
    heading: String,
    digest: Digest,
    introduced_seq: Seq,
    edited_seq: Seq,
    removed_seq: Option<Seq>,
    /// Not read: a section that changes is live afterwards, or was removed by this run.
    removed_text: Option<&'c str>,
    edits: i64,
    reverts: i64,
    former_headings: Vec<String>,
    authors: Vec<String>,
}

struct Event<'c> {
    section: i64,
    at: Moment<'c>,
    body: Option<Digest>,
    is_rewrite: bool,
    is_revert: bool,
}

impl<'c> Lineage<'c> {
    /// Reads the sections that `revisions` of these pages could change.
    pub async fn read(
        db: &mut Slices<'_>,
        repo: i64,
        pages: Vec<i64>,
        revisions: impl Iterator<Item = &ParsedRevision>,
    ) -> Result<Self> {
        let fates = revisions.flat_map(|revision| &revision.sections);
        let new_bodies = Vec::from_iter(fates.filter_map(|fate| match fate {
            SectionFate::New { body, .. } => Some(*body),
            SectionFate::Kept { .. } => None,
        }));
        let (db, mut lineage) = (db.spend(0).await?, Self::default());
        if !new_bodies.is_empty() {
            let last_id = sqlx::query_scalar(LAST_ID).bind(repo);
            lineage.last_id = last_id.fetch_one(&mut *db).await?;
        }
        let query = sqlx::query(SECTIONS)
            .bind(json!(pages).to_string())
            .bind(json!(new_bodies).to_string());
        for (id, section) in query.try_map(Section::read).fetch_all(db).await? {
            if section.removed_seq.is_some() {
                lineage.removed.entry(section.last_state()).or_default().insert(id);
            }
            lineage.sections.insert(id, section);
        }
        Ok(lineage)
    }

    /// Takes the ids of a page's sections before a revision, in page order, and returns those after.
    pub fn record(
        &mut self,
        now: Moment<'c>,
        before: &[i64],
        parsed: &'c ParsedRevision,
    ) -> Result<Vec<i64>> {
        let id_at = |place: usize| before.get(place).copied().ok_or_else(missing_section);
        let mut ids = Vec::with_capacity(parsed.sections.len());
        for fate in &parsed.sections {
            ids.push(match fate {
                SectionFate::New { heading, body } => self.begin(now, heading, *body)?,
                SectionFate::Kept { origin, new_heading, new_body, is_rewrite } => {
                    let id = id_at(*origin)?;
                    if new_heading.is_some() || new_body.is_some() {
                        let section = self.change(id, now, *new_body, *is_rewrite)?;
                        new_heading.iter().for_each(|heading| section.rename(heading));
                        new_body.iter().for_each(|&body| section.edit(now, body));
                    }
                    id
                }
            });
        }
        for (place, text) in &parsed.removed {
            let id = id_at(*place)?;
            let section = self.change(id, now, None, false)?;
            (section.removed_seq, section.removed_text) = (Some(now.seq), Some(text.as_str()));
            let state = section.last_state();
            self.removed.entry(state).or_default().insert(id);
        }
        Ok(ids)
    }

    /// A section that comes back just as it was removed is that section again.
    fn begin(&mut self, now: Moment<'c>, heading: &str, body: Digest) -> Result<i64> {
        let like_it = self.removed.get_mut(&(now.page, heading.to_owned(), body));
        if let Some(id) = like_it.and_then(BTreeSet::pop_last) {
            let section = self.change(id, now, Some(body), false)?;
            (section.removed_seq, section.removed_text) = (None, None);
            section.edit(now, body);
            return Ok(id);
        }
        self.last_id += 1;
        let section = Section {
            page: now.page,
            heading: heading.to_owned(),
            digest: body,
            introduced_seq: now.seq,
            edited_seq: now.seq,
            authors: vec![now.commit.author.clone()],
            ..Section::default()
        };
        self.sections.insert(self.last_id, section);
        self.change(self.last_id, now, Some(body), false)?;
        Ok(self.last_id)
    }

    /// Notes an event, with the body that it wrote if any, and gives the section to be changed.
    fn change(
        &mut self,
        section: i64,
        at: Moment<'c>,
        body: Option<Digest>,
        is_rewrite: bool,
    ) -> Result<&mut Section<'c>> {
        self.events.push(Event { section, at, body, is_rewrite, is_revert: false });
        Ok(self.sections.get_mut(&section).ok_or_else(missing_section)?)
    }

    /// A revert writes a body that its section has had before.
    async fn find_reverts(&mut self, db: &mut Slices<'_>) -> Result<()> {
        let written = |event: &Event<'_>| Some((event.section, event.body?));
        let bodies = Vec::from_iter(self.events.iter().filter_map(written));
        let mut known = HashSet::<(i64, Digest)>::new();
        for (bodies, cost) in portions(&bodies, |_| 0) {
            let query =
                sqlx::query_as::<_, (i64, Digest)>(KNOWN_BODIES).bind(json!(bodies).to_string());
            known.extend(query.fetch_all(db.spend(cost).await?).await?);
        }
        for event in &mut self.events {
            if written(event).is_some_and(|body| !known.insert(body)) {
                event.is_revert = true;
                self.sections.entry(event.section).and_modify(|section| section.reverts += 1);
            }
        }
        Ok(())
    }

    pub async fn write(mut self, db: &mut Slices<'_>) -> Result<()> {
        self.find_reverts(db).await?;
        let sql = "
            INSERT INTO sections (id, page, heading, digest, introduced_seq, edited_seq, removed_seq,
                removed_text, edits, reverts, former_headings, authors) VALUES ...
            ON CONFLICT DO UPDATE SET heading = excluded.heading, digest = excluded.digest,
                edited_seq = excluded.edited_seq, removed_seq = excluded.removed_seq,
                removed_text = excluded.removed_text, edits = excluded.edits, reverts = excluded.reverts,
                former_headings = excluded.former_headings, authors = excluded.authors";
        let changed = BTreeSet::from_iter(self.events.iter().map(|event| event.section));
        let bytes = |id: &i64| {
            let Section { heading, former_headings, removed_text, .. } = &self.sections[id];
            let former = former_headings.iter().map(String::len).sum::<usize>();
            heading.len() + former + removed_text.map_or(0, str::len)
        };
        db.write_rows(sql, &Vec::from_iter(changed), bytes, |row, id| {
            let section = &self.sections[id];
            row.push_bind(id).push_bind(section.page);
            row.push_bind(&section.heading).push_bind(section.digest);
            row.push_bind(section.introduced_seq).push_bind(section.edited_seq);
            row.push_bind(section.removed_seq).push_bind(section.removed_text);
            row.push_bind(section.edits).push_bind(section.reverts);
            row.push_bind(json!(section.former_headings).to_string());
            row.push_bind(json!(section.authors).to_string());
        })
        .await?;

        let sql = "INSERT INTO section_events (section, ordinal, seq, digest, is_rewrite, is_revert) VALUES ...";
        let written = db.write_rows(
            sql,
            &self.events,
            |_| 0,
            |row, event| {
                row.push_bind(event.section).push_bind(event.at.ordinal).push_bind(event.at.seq);
                row.push_bind(event.body).push_bind(event.is_rewrite).push_bind(event.is_revert);
            },
        );
        written.await
    }
}

impl Section<'_> {
    fn read(row: SqliteRow) -> sqlx::Result<(i64, Self)> {
        let section = Self {
            page: row.try_get(1)?,
            heading: row.try_get(2)?,
            digest: row.try_get(3)?,
            introduced_seq: row.try_get(4)?,
            edited_seq: row.try_get(5)?,
            removed_seq: row.try_get(6)?,
            removed_text: None,
            edits: row.try_get(7)?,
            reverts: row.try_get(8)?,
            former_headings: from_json(row.try_get(9)?)?,
            authors: from_json(row.try_get(10)?)?,
        };
        Ok((row.try_get(0)?, section))
    }

    fn last_state(&self) -> (i64, String, Digest) {
        (self.page, self.heading.clone(), self.digest)
    }

    fn rename(&mut self, heading: &str) {
        self.former_headings.retain(|former| former != heading);
        let former = std::mem::replace(&mut self.heading, heading.to_owned());
        self.former_headings.push(short_heading(&former).to_owned());
        self.former_headings.drain(..self.former_headings.len().saturating_sub(FORMER_HEADINGS));
    }

    fn edit(&mut self, now: Moment<'_>, body: Digest) {
        (self.digest, self.edited_seq) = (body, now.seq);
        self.edits += 1;
        if !self.authors.contains(&now.commit.author) {
            self.authors.push(now.commit.author.clone());
        }
    }
}

fn missing_section() -> sqlx::Error {
    sqlx::Error::Decode("a page has fewer sections in the index than in git".into())
}
