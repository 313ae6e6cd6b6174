//! What a search asks of the index. FTS5 only says which passages have a term.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde_json::{Value as Json, json};
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::commits::{commit_in, sql_limit};
use super::packed::Unpacked;
use super::{RepoIndex, Result, from_json};
use crate::model::Sha;
use crate::model::search::{Candidate, Holders, Lookup, Passage, Query, Removal, Shortlist};
use crate::server::sqlite::Reader;

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// A word that this many passages have is meant as it stands, and longer ones are not looked for.
const COMMON: usize = 200;
/// Terms are listed from the rarest on. One that would take the lists past the second length is
/// left out, once they have the first.
const LISTED: [usize; 2] = [2_000, 15_000];
/// How many passages are read beyond those asked for, since the shortlist's order is rough.
const SPARE: usize = 30;
/// More of one page's passages are read only if the other pages leave room.
const PER_PAGE: i64 = 4;

pub struct Search<'a> {
    pub query: &'a Query,
    pub is_of_removed: bool,
    pub kind: Option<&'a str>,
    pub tag: Option<&'a str>,
    pub limit: usize,
}

const TOTAL: &str = "SELECT iif(?2, removed_passages, current_passages) FROM repos WHERE id = ?1";

const COUNTS: &str = "
    SELECT (SELECT coalesce(sum(doc), 0) FROM terms WHERE term > value || '.' AND term < value || '/')
    FROM json_each(?)";

/// For each range of terms, their strengths and passages. A start may be that of any number of words,
/// so only the first few thousand are taken.
const HOLDERS: &str = "
    SELECT (
        SELECT '[' || coalesce(group_concat('[' || strength || ',' || passages || ']'), '') || ']' FROM (
            SELECT unicode(substr(term, -1)) - unicode('0') AS strength, json_group_array(doc) AS passages
            FROM postings WHERE term > low AND term < high GROUP BY term LIMIT 5000
        )
    )
    -- The offset keeps SQLite from reading the JSON again for every passage.
    FROM (SELECT value ->> 0 AS low, value ->> 1 AS high FROM json_each(?) LIMIT -1 OFFSET 0)";

const CITING: &str = "SELECT doc FROM json_each(?) CROSS JOIN postings ON term = value";

// Ties go by page and text, never by row id alone, which a rebuild may assign otherwise.
const CANDIDATES: &str = "
    WITH ranked AS MATERIALIZED ( -- Sorts: it ranks what matches.
        SELECT * FROM (
            SELECT a.id, p.path, p.seq, a.removed_seq, a.digest, listed.value ->> 1 AS score,
                   row_number() OVER (
                       PARTITION BY a.page, a.removed_seq ORDER BY listed.value ->> 1 DESC, a.digest, a.id
                   ) > ?6 AS is_surplus
            FROM json_each(?2) listed
            CROSS JOIN passages a ON a.id = listed.value ->> 0 CROSS JOIN pages p ON p.id = a.page
            WHERE p.repo = ?1 AND (a.removed_seq IS NOT NULL) = ?7 AND (?3 IS NULL OR p.kind = ?3)
              AND (?4 IS NULL OR +p.id IN (
                  SELECT t.id FROM pages t, json_each(t.tags)
                  WHERE t.repo = ?1 AND substr(value || '/', 1, length(?4) + 1) = ?4 || '/'
              ))
        )
        ORDER BY is_surplus, score DESC, path, removed_seq DESC, digest, id LIMIT ?5
    )
    SELECT c.sha, c.author, c.email, c.time, c.subject, c.provenance,
           held.sha AS held_sha, last.blob, ranked.path, a.id,
           is_surplus, a.digest, with_page, is_first, start,
           coalesce(a.packed, (SELECT packed FROM blocks WHERE id = a.block)) AS packed,
           (SELECT json_group_array(id) FROM passages
            WHERE page = a.page AND digest = a.digest AND removed_seq IS a.removed_seq AND id != a.id) AS kin
    FROM ranked CROSS JOIN passages a ON a.id = ranked.id
    CROSS JOIN revisions last ON last.page = a.page AND last.seq = ranked.seq
    CROSS JOIN commits held ON held.repo = ?1 AND held.seq = coalesce(a.last_seq, ranked.seq)
    LEFT JOIN commits c ON c.repo = ?1 AND c.seq = a.removed_seq";

impl RepoIndex {
    /// What each term of this repo's current text starts with, or of its removed text.
    pub(super) fn term_prefix(&self, removed: bool) -> String {
        format!("{}{}", self.repo, if removed { 'r' } else { 'c' })
    }

    async fn searcher(&self) -> Result<Reader<'_>> {
        Ok(self.db.searcher(self.repo, TIME_LIMIT).await?)
    }

    pub async fn look_up(&self, search: &Search<'_>) -> Result<Lookup> {
        let prefix = self.term_prefix(search.is_of_removed);
        let total = self.passage_count(search.is_of_removed);
        let (total, lookup) = tokio::try_join!(total, self.look_up_under(&prefix, search, 0))?;
        Ok(Lookup { total, ..lookup })
    }

    /// Among the `total` texts whose terms start with `prefix`.
    pub(super) async fn look_up_under(
        &self,
        prefix: &str,
        search: &Search<'_>,
        total: usize,
    ) -> Result<Lookup> {
        let (mut db, terms) = (self.searcher().await?, search.query.terms());
        let stems = Json::from_iter(terms.iter().map(|term| format!("{prefix}{}", term.stem)));
        let counts = sqlx::query_scalar::<_, u32>(COUNTS).bind(stems.to_string());
        let counts = counts.fetch_all(&mut *db).await?.into_iter().map(|count| count as usize);
        let counts = counts.enumerate().collect();
        let mut citing = BTreeMap::new();
        for (terms, worth) in search.query.file.iter().flat_map(|file| file.terms()) {
            let terms = Json::from_iter(terms.iter().map(|term| format!("{prefix}{term}.0")));
            let found = sqlx::query_scalar::<_, i64>(CITING).bind(terms.to_string());
            citing.extend(found.fetch_all(&mut *db).await?.into_iter().map(|id| (id, worth)));
        }
        let (listed, unlisted) = match search.query.wants_only_citing(!citing.is_empty()) {
            true => (Vec::new(), counts),
            false => worth_listing(search, counts),
        };

        // In the index's order, the dot that ends a stem comes before any letter or digit.
        let just = |stem: &str| ['.', '/'].map(|end| format!("{prefix}{stem}{end}"));
        let mut ranges = Vec::new();
        for (term, count) in listed {
            ranges.extend((count > 0).then(|| ((term, true), just(&terms[term].stem))));
            if let Some(start) = terms[term].start.as_ref().filter(|_| count < COMMON) {
                let longer = ['.', char::MAX].map(|end| format!("{prefix}{start}{end}"));
                let completed = terms[term].completions.iter().map(|stem| just(stem));
                ranges.extend([longer].into_iter().chain(completed).map(|it| ((term, false), it)));
            }
        }
        let (kinds, ranges): (Vec<_>, Vec<_>) = ranges.into_iter().unzip();
        let query = sqlx::query(HOLDERS).bind(json!(ranges).to_string());
        let (mut rows, mut holders) = (query.fetch(&mut *db).zip(stream::iter(kinds)), Vec::new());
        while let Some((row, (term, is_whole))) = rows.next().await {
            for (strength, passages) in from_json::<Vec<_>>(row?.try_get(0)?)? {
                holders.push(Holders { term, strength, is_whole, passages });
            }
        }
        Ok(Lookup { holders, unlisted, total, citing })
    }

    pub async fn passage_count(&self, is_of_removed: bool) -> Result<usize> {
        let total = sqlx::query_scalar::<_, u32>(TOTAL).bind(self.repo).bind(is_of_removed);
        Ok(total.fetch_optional(&mut *self.reader().await?).await?.unwrap_or(0) as usize)
    }

    /// The best of the shortlist that pass the filters, each with the blob that its page has now.
    pub async fn candidates(
        &self,
        search: &Search<'_>,
        list: &Shortlist,
    ) -> Result<Vec<(Candidate, Option<Sha>)>> {
        if list.ranked.is_empty() {
            return Ok(Vec::new());
        }
        let (mut db, wanted) = (self.searcher().await?, SPARE + search.limit);
        // The filters, or one page's many matches, may leave too few of the first.
        let mut depth = 3 * wanted;
        loop {
            let least = list.ranked.get(depth).map_or(f32::MIN, |(_, score)| *score);
            let best = &list.ranked[..list.ranked.partition_point(|(_, score)| *score >= least)];
            let query = sqlx::query(CANDIDATES)
                .bind(self.repo)
                .bind(Json::from_iter(best.iter().map(|listed| json!(listed))).to_string())
                .bind(search.kind)
                .bind(search.tag)
                .bind(sql_limit(wanted))
                .bind(PER_PAGE)
                .bind(search.is_of_removed);
            let rows = query.fetch_all(&mut *db).await?;
            let is_enough =
                rows.get(wanted - 1).is_some_and(|last| !last.get::<bool, _>("is_surplus"));
            if is_enough || best.len() == list.ranked.len() {
                let read = |row| Ok((candidate(row, list)?, row.try_get("blob")?));
                return rows.iter().map(read).collect();
            }
            depth = 8 * best.len();
        }
    }
}

/// A term's place in the query, and how many passages have it.
type Counted = (usize, usize);

/// The terms to list, and the others. A filter may leave nothing of the rarer terms' passages.
fn worth_listing(search: &Search<'_>, mut terms: Vec<Counted>) -> (Vec<Counted>, Vec<Counted>) {
    terms.sort_by_key(|&(_, count)| count);
    let ([enough, most], mut length) = (LISTED, 0);
    terms.into_iter().partition(|&(_, count)| {
        length += count;
        length - count < enough || length <= most || search.kind.or(search.tag).is_some()
    })
}

pub(super) fn passage_in(row: &SqliteRow) -> sqlx::Result<Passage> {
    Unpacked::passage(row.try_get("packed")?, row.try_get("start")?, row.try_get("is_first")?)
}

fn candidate(row: &SqliteRow, list: &Shortlist) -> sqlx::Result<Candidate> {
    let removal = match row.try_get::<Option<Sha>, _>("sha")? {
        Some(_) => Some(Removal { commit: commit_in(row)?, with_page: row.try_get("with_page")? }),
        None => None,
    };
    Ok(Candidate {
        path: row.try_get("path")?,
        part: row.try_get("digest")?,
        passage: passage_in(row)?,
        sibling_terms: list.terms_of(from_json::<Vec<i64>>(row.try_get("kin")?)?.into_iter()),
        nearness: list.nearness.of(row.try_get("id")?),
        sha: row.try_get("held_sha")?,
        removal,
    })
}
