//! A repo's rows at one moment, reduced to hashes that are equal in any two indexes of one history.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use futures_util::TryStreamExt;
use sqlx::{Connection, Row, SqliteConnection};

use super::commits::HEAD;
use super::packed::Unpacked;
use super::packs::PACKS_HEAD;
use super::{Index, Position, RepoIndex, Result, State};
use crate::server::error::Error;
use crate::server::sqlite;

/// Each gives what a row is about, and then its values without the ids that a rebuild may assign
/// otherwise. A third column has its packed text, which another build or processor may deflate otherwise.
const ROWS: [&str; 16] = [
    "SELECT 'the picture ' || path AS topic, json_array(key, seq, hex(blob), origin) AS facts
     FROM pictures WHERE repo = ?1",
    "SELECT 'commit number ' || u.seq AS topic, json_array(hex(undone), path, may_skip) AS facts
     FROM undos u CROSS JOIN pages p ON p.id = u.page WHERE u.repo = ?1",
    "SELECT 'commit number ' || seq AS topic, hex(sha) AS facts FROM former_shas WHERE repo = ?1",
    "SELECT 'commit number ' || seq AS topic, json_array(hex(sha), author, email, time, subject, committed, push_id, provenance, is_foreign, purge, only_pictures) AS facts
     FROM commits WHERE repo = ?1",
    "SELECT 'the head of ' || path AS topic, json_array(folded, folded_name, seq, live, section_ids, ordinal, kind, tags, title, aliases, retirement, hex(unreadable)) AS facts
     FROM pages WHERE repo = ?1",
    "SELECT 'the history of ' || path AS topic, json_array(r.seq, hex(blob), prev_seq, moved_from, moved_to, hex(sha),
         author, email, time, subject, provenance, is_clipped, frontmatter_mark, preamble_mark) AS facts
     FROM pages p CROSS JOIN revisions r ON r.page = p.id WHERE repo = ?1",
    "SELECT 'the blame of ' || path AS topic, json_array(heading, falls_back, h.seq) AS facts
     FROM pages p CROSS JOIN headings h ON h.page = p.id WHERE repo = ?1",
    "SELECT 'the lineage of ' || path AS topic, json_array(s.id, heading, digest, introduced_seq, edited_seq,
         removed_seq, edits, reverts, former_headings, authors, start, confirmed_seq) AS facts,
         (SELECT packed FROM blocks WHERE id = block) AS packed
     FROM pages p CROSS JOIN sections s ON s.page = p.id WHERE repo = ?1",
    "SELECT 'the lineage of ' || path AS topic, json_array(section, e.ordinal, e.seq, mark, anchor,
         e.digest, is_rewrite, is_revert, is_override, undoes) AS facts
     FROM pages p CROSS JOIN sections s ON s.page = p.id CROSS JOIN section_events e ON e.section = s.id
     WHERE repo = ?1",
    "SELECT 'the searchable text of ' || path AS topic, json_array(digest, last_seq, removed_seq, with_page,
         is_first, start) AS facts, coalesce(packed, (SELECT packed FROM blocks WHERE id = block)) AS packed
     FROM pages p CROSS JOIN passages a ON a.page = p.id WHERE repo = ?1",
    "SELECT 'the cited code of ' || path AS topic, sighting AS facts
     FROM pages p CROSS JOIN sightings s ON s.page = p.id WHERE repo = ?1",
    "SELECT 'the table of search terms' AS topic, json_array(term, doc) AS facts
     FROM terms WHERE term >= ?1 || 'c' AND term < ?1 || 's'",
    "SELECT 'the total of searchable text' AS topic, json_array(current_passages, removed_passages) AS facts
     FROM repos WHERE id = ?1",
    "SELECT 'the list of packs' AS topic, json_array(seq, hex(sha)) AS facts FROM pack_commits WHERE repo = ?1",
    "SELECT 'the pack ' || hash AS topic, json_array(seq, hex(sha), author, time, model, steps) AS facts FROM packs WHERE repo = ?1",
    "SELECT 'the label ' || label AS topic, hash AS facts FROM pack_labels WHERE repo = ?1",
];

pub struct Fingerprint {
    pub head: Option<Position>,
    pub packs_head: Option<Position>,
    /// A sum, since the order of the rows does not count.
    hashes: BTreeMap<String, u64>,
}

impl Fingerprint {
    /// What differs, in words.
    pub fn first_difference<'f>(&'f self, other: &'f Self) -> Option<&'f str> {
        let mut names = self.hashes.keys().chain(other.hashes.keys());
        names.find(|name| self.hashes.get(*name) != other.hashes.get(*name)).map(String::as_str)
    }
}

impl RepoIndex {
    /// `None` while a long write to the repo is unfinished. `file` is the index's own.
    pub async fn fingerprint(&self, file: &Path) -> Result<Option<Fingerprint>> {
        // Not one of the readers, since it is held for long.
        let mut db = sqlite::connect(file).await?;
        sqlx::raw_sql("BEGIN").execute(&mut db).await?;
        let fingerprint = self.hash_rows(&mut db).await;
        db.close().await?;
        fingerprint
    }

    async fn hash_rows(&self, db: &mut SqliteConnection) -> Result<Option<Fingerprint>> {
        let is_whole = sqlx::query("SELECT 1 FROM repos WHERE id = ? AND state = ?");
        let is_whole = is_whole.bind(self.repo).bind(State::Whole as i64);
        if is_whole.fetch_optional(&mut *db).await?.is_none() {
            return Ok(None);
        }
        let mut hashes = BTreeMap::<_, u64>::new();
        for sql in ROWS {
            let mut rows = sqlx::query(sql).bind(self.repo).fetch(&mut *db);
            while let Some(row) = rows.try_next().await? {
                let mut hasher = DefaultHasher::new();
                hasher.write(row.try_get("facts")?);
                if row.len() > 2 {
                    let packed: Option<&[u8]> = row.try_get("packed")?;
                    packed.and_then(|packed| Unpacked::of(packed).ok()).hash(&mut hasher);
                }
                let sum = hashes.entry(row.try_get("topic")?).or_default();
                *sum = sum.wrapping_add(hasher.finish());
            }
        }
        let head = sqlx::query_as(HEAD).bind(self.repo).fetch_optional(&mut *db).await?;
        let packs_head = sqlx::query_as(PACKS_HEAD).bind(self.repo).fetch_optional(db).await?;
        Ok(Some(Fingerprint { head, packs_head, hashes }))
    }

    /// No rows yet, in a new index at `file`, under this repo's number: its terms start with that.
    pub async fn twin(&self, file: &Path) -> Result<(Index, Self), Error> {
        let index = Index::create(file).await?.alone();
        let insert = sqlx::query("INSERT INTO repos (id, name) VALUES (?, '')");
        index.db.write(insert.bind(self.repo)).await?;
        let rows = index.rows_of(self.repo);
        Ok((index, rows))
    }
}
