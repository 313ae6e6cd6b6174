//! The rows of the pages that a run of commits changes: their heads, revisions, headings and undos.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection};

use super::slices::{Slices, no_text, portions};
use crate::model::api::{Labels, Provenance};
use crate::model::lineage::RevisionKey;
use crate::model::page::Retirement;
use crate::model::{PagePath, Sha};
use crate::server::index::commits::provenance_column;
use crate::server::index::parse::ParsedRevision;
use crate::server::index::{Result, Seq, from_json};
use crate::server::store::{CommitRecord, PageChange};

/// A push may have 50,000 pages and a message of 16 KiB, so only the starts of its two parts are copied.
const COPIED_BYTES: usize = 256;

pub struct Pages<'c> {
    heads: BTreeMap<PagePath, Head<'c>>,
    revisions: Vec<RevisionRow<'c>>,
}

/// What a page's last revision left. A path that is new starts at commit 0.
pub struct Head<'c> {
    pub id: i64,
    pub seq: Seq,
    pub ordinal: i64,
    pub section_ids: Vec<i64>,
    pub unreadable: Option<Sha>,
    /// These three are not read, since every revision sets them.
    live: bool,
    labels: Option<&'c Labels>,
    retirement: Option<&'c Retirement>,
}

struct RevisionRow<'c> {
    at: RevisionKey,
    previous: Option<Seq>,
    commit: &'c CommitRecord,
    change: &'c PageChange,
    parsed: &'c ParsedRevision,
}

impl<'c> Pages<'c> {
    pub async fn read(db: &mut Slices<'_>, repo: i64, paths: BTreeSet<&PagePath>) -> Result<Self> {
        let head = |row: SqliteRow| {
            let head = Head {
                id: row.try_get("id")?,
                seq: row.try_get("seq")?,
                ordinal: row.try_get("ordinal")?,
                section_ids: from_json(row.try_get("section_ids")?)?,
                unreadable: row.try_get("unreadable")?,
                live: false,
                labels: None,
                retirement: None,
            };
            Ok((row.try_get::<PagePath, _>("path")?, head))
        };
        let (paths, mut heads) = (Vec::from_iter(paths), BTreeMap::new());
        for (paths, cost) in portions(&paths, |path| path.as_str().len()) {
            let paths =
                Json::from_iter(paths.iter().map(|it| json!([it, it.folded(), it.folded_name()])));
            let query = sqlx::query(
                "INSERT INTO pages (repo, path, folded, folded_name, seq, live)
                 SELECT ?, value ->> 0, value ->> 1, value ->> 2, 0, 0 FROM json_each(?) WHERE true
                 ON CONFLICT DO UPDATE SET ordinal = ordinal
                 RETURNING path, id, seq, ordinal, section_ids, unreadable",
            );
            let query = query.bind(repo).bind(paths.to_string()).try_map(head);
            heads.extend(query.fetch_all(db.spend(cost).await?).await?);
        }
        Ok(Self { heads, revisions: Vec::new() })
    }

    /// `path` is one of those that were read.
    pub fn get(&self, path: &PagePath) -> &Head<'c> {
        &self.heads[path]
    }

    pub fn ids(&self) -> Vec<i64> {
        self.heads.values().map(|head| head.id).collect()
    }

    /// Gives a moved page the sections, passages and sightings that it had under its old name.
    pub async fn hand_over(
        &self,
        db: &mut SqliteConnection,
        from: &PagePath,
        to: &PagePath,
    ) -> Result<()> {
        let query = sqlx::query(
            "UPDATE sections SET page = ?2 WHERE page = ?1; UPDATE passages SET page = ?2 WHERE page = ?1;
             UPDATE OR REPLACE sightings SET page = ?2 WHERE page = ?1",
        );
        query.bind(self.get(from).id).bind(self.get(to).id).execute(db).await?;
        Ok(())
    }

    pub fn record(
        &mut self,
        now: RevisionKey,
        commit: &'c CommitRecord,
        change: &'c PageChange,
        parsed: &'c ParsedRevision,
        section_ids: Vec<i64>,
        unreadable: Option<Sha>,
    ) {
        let RevisionKey { page: id, seq, ordinal } = now;
        let (live, labels) = (change.blob.is_some(), Some(&parsed.labels));
        let retirement = parsed.retirement.as_ref();
        let head = Head { id, seq, ordinal, section_ids, unreadable, live, labels, retirement };
        let before = self.heads.insert(change.path.clone(), head);
        let previous = before.map(|before| before.seq).filter(|&seq| seq > 0);
        self.revisions.push(RevisionRow { at: now, previous, commit, change, parsed });
    }

    pub async fn write(self, db: &mut Slices<'_>, repo: i64) -> Result<()> {
        let sql = "UPDATE pages SET (seq, live, ordinal, section_ids, unreadable, kind, tags, title, aliases, retirement)
                       = (column2, column3, column4, column5, column6, column7, column8, column9, column10, column11)
                   FROM (VALUES ...) WHERE id = column1";
        let bytes = |head: &&Head<'_>| {
            head.section_ids.len()
                + head.labels.iter().flat_map(|it| &it.tags).map(String::len).sum::<usize>()
        };
        db.write_rows(sql, &Vec::from_iter(self.heads.values()), bytes, |row, head| {
            row.push_bind(head.id).push_bind(head.seq).push_bind(head.live).push_bind(head.ordinal);
            row.push_bind(json!(head.section_ids).to_string()).push_bind(head.unreadable);
            row.push_bind(head.labels.and_then(|labels| labels.kind.as_ref()));
            row.push_bind(head.labels.map(|labels| json!(labels.tags).to_string()));
            row.push_bind(head.labels.and_then(|labels| labels.title.as_ref()));
            row.push_bind(head.labels.map(|labels| json!(labels.aliases).to_string()));
            row.push_bind(head.retirement.map(|retirement| json!(retirement).to_string()));
        })
        .await?;

        let sql = "INSERT INTO revisions (page, seq, blob, prev_seq, moved_from, moved_to,
                       sha, author, email, time, subject, is_clipped, frontmatter_mark, preamble_mark, provenance) VALUES ...";
        db.write_rows(sql, &self.revisions, no_text, |row, revision| {
            let RevisionRow { at, previous, commit, change, parsed } = revision;
            let CommitRecord { sha, author, email, time, subject, provenance, .. } = commit;
            row.push_bind(at.page).push_bind(at.seq).push_bind(change.blob).push_bind(previous);
            row.push_bind(&change.moved_from).push_bind(&change.moved_to);
            row.push_bind(sha).push_bind(author).push_bind(email).push_bind(time);
            let (start, body) = (start_of(subject), start_of(&provenance.body));
            let is_clipped = start != *subject || body != provenance.body;
            row.push_bind(start);
            row.push_bind(is_clipped);
            row.push_bind(parsed.fates.frontmatter).push_bind(parsed.fates.preamble);
            let Provenance { agent, run, code, formerly, removed_secret, .. } = provenance;
            let (agent, run, code, formerly) =
                (agent.clone(), run.clone(), code.clone(), formerly.clone());
            let removed_secret = *removed_secret;
            let clipped = Provenance { body, agent, run, code, formerly, removed_secret };
            row.push_bind(provenance_column(&clipped));
        })
        .await?;

        let (mut headings, mut undos) = (Vec::new(), Vec::new());
        for RevisionRow { at, change: PageChange { intent, .. }, parsed, .. } in &self.revisions {
            headings.extend(parsed.new_headings.iter().map(|it| (at, it, parsed.falls_back)));
            // Changes of several commits may cancel out, so that undoing them all touches nothing there.
            let may_skip = intent.partial || intent.undoes.len() == 1;
            undos.extend(intent.undoes.iter().map(|undone| (at, undone, may_skip)));
        }

        let sql = "INSERT OR IGNORE INTO headings (page, heading, falls_back, seq) VALUES ...";
        let bytes = |(_, heading, _): &(_, &String, _)| heading.len();
        db.write_rows(sql, &headings, bytes, |row, (at, heading, falls_back)| {
            row.push_bind(at.page).push_bind(heading).push_bind(falls_back).push_bind(at.seq);
        })
        .await?;

        let sql = "INSERT OR IGNORE INTO undos (repo, undone, seq, page, may_skip) VALUES ...";
        db.write_rows(sql, &undos, no_text, |row, (at, undone, may_skip)| {
            row.push_bind(repo).push_bind(undone).push_bind(at.seq);
            row.push_bind(at.page).push_bind(may_skip);
        })
        .await
    }
}

fn start_of(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(COPIED_BYTES)];
    if start.len() < text.len() { format!("{start}…") } else { text.to_owned() }
}
