//! The rows of the pages that a run of commits changes: their heads, revisions and headings.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use sqlx::{Row, SqliteConnection, sqlite::SqliteRow};

use super::Moment;
use crate::{
    model::{PagePath, search::Labels},
    server::{
        index::{Result, Seq, from_json, parse::ParsedRevision},
        sqlite::write_rows,
        store::{CommitRecord, PageChange},
    },
};

/// A push may have 50,000 pages and a message of 16 KiB, so only a short subject is copied.
const COPIED_SUBJECT_BYTES: usize = 256;

pub struct Pages<'c> {
    heads: BTreeMap<PagePath, Head<'c>>,
    revisions: Vec<Revision<'c>>,
    headings: Vec<(Moment<'c>, &'c str)>,
}

/// What a page's last revision left. A path that is new starts at commit 0.
pub struct Head<'c> {
    pub id: i64,
    pub seq: Seq,
    pub ordinal: i64,
    pub section_ids: Vec<i64>,
    /// These two are not read, since every revision sets them.
    live: bool,
    labels: Option<&'c Labels>,
}

struct Revision<'c> {
    at: Moment<'c>,
    previous: Option<Seq>,
    change: &'c PageChange,
}

impl<'c> Pages<'c> {
    pub async fn read(
        db: &mut SqliteConnection,
        repo: i64,
        paths: impl Iterator<Item = &PagePath>,
    ) -> Result<Self> {
        let paths = BTreeSet::from_iter(paths).into_iter();
        let paths = Json::from_iter(paths.map(|path| json!([path.as_str(), path.folded()])));
        let head = |row: SqliteRow| {
            let (id, seq, ordinal) = (row.try_get(1)?, row.try_get(2)?, row.try_get(3)?);
            let section_ids = from_json(row.try_get(4)?)?;
            Ok((row.try_get(0)?, Head { id, seq, ordinal, section_ids, live: false, labels: None }))
        };
        let query = sqlx::query(
            "INSERT INTO pages (repo, path, folded, seq, live)
             SELECT ?, value ->> 0, value ->> 1, 0, 0 FROM json_each(?) WHERE true
             ON CONFLICT DO UPDATE SET ordinal = ordinal RETURNING path, id, seq, ordinal, section_ids",
        );
        let heads = query.bind(repo).bind(paths.to_string()).try_map(head).fetch_all(db).await?;
        Ok(Self { heads: heads.into_iter().collect(), revisions: Vec::new(), headings: Vec::new() })
    }

    /// `path` is one of those that were read.
    pub fn get(&self, path: &PagePath) -> &Head<'c> {
        &self.heads[path]
    }

    pub fn ids(&self) -> Vec<i64> {
        self.heads.values().map(|head| head.id).collect()
    }

    /// Gives a moved page the sections and passages that it had under its old name.
    pub async fn hand_over(
        &self,
        db: &mut SqliteConnection,
        from: &PagePath,
        to: &PagePath,
    ) -> Result<()> {
        let query = sqlx::query(
            "UPDATE sections SET page = ?2 WHERE page = ?1; UPDATE passages SET page = ?2 WHERE page = ?1",
        );
        query.bind(self.get(from).id).bind(self.get(to).id).execute(db).await?;
        Ok(())
    }

    pub fn record(
        &mut self,
        now: Moment<'c>,
        change: &'c PageChange,
        parsed: &'c ParsedRevision,
        section_ids: Vec<i64>,
    ) {
        let Moment { page: id, seq, ordinal, .. } = now;
        let (live, labels) = (change.blob.is_some(), Some(&parsed.labels));
        let head = Head { id, seq, ordinal, section_ids, live, labels };
        let before = self.heads.insert(change.path.clone(), head);
        let previous = before.map(|before| before.seq).filter(|&seq| seq > 0);
        self.revisions.push(Revision { at: now, previous, change });
        self.headings.extend(parsed.new_headings.iter().map(|heading| (now, heading.as_str())));
    }

    pub async fn write(self, db: &mut SqliteConnection) -> Result<()> {
        let sql = "UPDATE pages SET (seq, live, ordinal, section_ids, kind, tags)
                       = (column2, column3, column4, column5, column6, column7)
                   FROM (VALUES ...) WHERE id = column1";
        write_rows(db, sql, &Vec::from_iter(self.heads.values()), |row, head| {
            row.push_bind(head.id).push_bind(head.seq).push_bind(head.live).push_bind(head.ordinal);
            row.push_bind(json!(head.section_ids).to_string());
            row.push_bind(head.labels.and_then(|labels| labels.kind.as_ref()));
            row.push_bind(head.labels.map(|labels| json!(labels.tags).to_string()));
        })
        .await?;

        let sql = "INSERT INTO revisions (page, seq, blob, prev_seq, moved_from, moved_to,
                       sha, author, email, time, subject) VALUES ...";
        write_rows(db, sql, &self.revisions, |row, Revision { at, previous, change }| {
            let CommitRecord { sha, author, email, time, subject, .. } = at.commit;
            row.push_bind(at.page).push_bind(at.seq).push_bind(change.blob).push_bind(previous);
            row.push_bind(&change.moved_from).push_bind(&change.moved_to);
            row.push_bind(sha).push_bind(author).push_bind(email).push_bind(time);
            row.push_bind((subject.len() <= COPIED_SUBJECT_BYTES).then_some(subject));
        })
        .await?;

        let sql = "INSERT OR IGNORE INTO headings (page, heading, seq) VALUES ...";
        let written = write_rows(db, sql, &self.headings, |row, (at, heading)| {
            row.push_bind(at.page).push_bind(heading).push_bind(at.seq);
        });
        Ok(written.await?)
    }
}
