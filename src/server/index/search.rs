//! Full-text search on FTS5. Terms are made in `model::search`; SQLite only stores and ranks them.

use std::time::Duration;

use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::commits::{commit_in, sql_limit};
use super::{RepoIndex, Result};
use crate::model::api::{Commit, Scope};
use crate::model::search::{HEADING_WEIGHT, PATH_WEIGHT, Query};
use crate::model::{PagePath, Sha};

/// How much more a word counts in removed text if nothing that replaced it has the word.
const VANISHED_WEIGHT: f64 = 3.0;
/// Ranked beyond those asked for, in case some turn out to have been put back.
const SPARE: i64 = 40;
const TIME_LIMIT: Duration = Duration::from_secs(10);

pub struct Search<'a> {
    pub query: &'a Query,
    /// Whether a passage needs every term, or just one.
    pub needs_all: bool,
    pub scope: Scope,
    pub kind: Option<&'a str>,
    pub tag: Option<&'a str>,
    pub limit: usize,
}

pub struct Found {
    pub path: PagePath,
    pub heading: String,
    /// Its first 65,536 characters.
    pub text: String,
    pub sha: Sha,
    pub removed_by: Option<Commit>,
    pub reworded: bool,
}

// Ties go by page and age, never by row id, which a rebuild may assign otherwise.
const SEARCH: &str = "
    WITH ranked AS MATERIALIZED ( -- Sorts: it ranks what matches.
        SELECT a.id, p.path, p.seq, a.removed_seq, bm25(search, ?6, ?7, 1, ?8) AS score
        FROM search CROSS JOIN passages a ON a.id = search.rowid CROSS JOIN pages p ON p.id = a.page
        WHERE search MATCH ?2 AND p.repo = ?1 AND (?3 IS NULL OR p.kind = ?3)
          AND (?4 IS NULL OR +p.id IN (
              SELECT t.id FROM pages t, json_each(t.tags) WHERE t.repo = ?1 AND value = ?4
          ))
        ORDER BY score, p.path, a.removed_seq DESC, a.id LIMIT ?5 + ?9
    )
    SELECT c.sha, c.author, c.email, c.time, c.subject, held.sha AS held_sha, ranked.path, a.heading,
           substr(a.text, 1, 65536) AS text, a.vanished_terms
    FROM ranked CROSS JOIN passages a ON a.id = ranked.id
    CROSS JOIN commits held ON held.repo = ?1 AND held.seq = coalesce(a.last_seq, ranked.seq)
    LEFT JOIN commits c ON c.repo = ?1 AND c.seq = a.removed_seq
    WHERE a.removed_seq IS NULL OR NOT EXISTS (
        SELECT 1 FROM passages now WHERE now.page = a.page AND now.digest IS NOT NULL AND contains(now.text, a.text)
    )
    LIMIT ?5";

impl RepoIndex {
    /// What each term of this repo's current text starts with, or of its removed text.
    pub(super) fn term_prefix(&self, removed: bool) -> String {
        format!("{}{}", self.repo, if removed { 'r' } else { 'c' })
    }

    /// Best first. Removed text that its page has again is left out.
    pub async fn search(&self, search: &Search<'_>) -> Result<Vec<Found>> {
        let (terms, removed) = (search.query.terms(), self.term_prefix(true));
        let read = |row: SqliteRow| {
            let removed_by =
                row.try_get::<Option<Sha>, _>("sha")?.map(|_| commit_in(&row)).transpose()?;
            let mut vanished = row
                .try_get::<&str, _>("vanished_terms")?
                .split(' ')
                .filter_map(|term| term.strip_prefix(&removed));
            let reworded = removed_by.is_some()
                && !vanished.any(|term| terms.iter().any(|wanted| wanted == term));
            Ok(Found {
                sha: row.try_get("held_sha")?,
                path: row.try_get("path")?,
                heading: row.try_get("heading")?,
                text: row.try_get("text")?,
                removed_by,
                reworded,
            })
        };
        let query = sqlx::query(SEARCH)
            .bind(self.repo)
            .bind(self.expression(search))
            .bind(search.kind)
            .bind(search.tag)
            .bind(sql_limit(search.limit))
            .bind(HEADING_WEIGHT)
            .bind(PATH_WEIGHT)
            .bind(VANISHED_WEIGHT)
            .bind(if search.scope == Scope::Current { 0 } else { SPARE });
        let mut searcher = self.db.searcher(&self.shares.searchers, TIME_LIMIT).await?;
        Ok(query.try_map(read).fetch_all(&mut *searcher).await?)
    }

    /// Terms hold only letters and digits, so between quotes none can be read as syntax.
    fn expression(&self, search: &Search<'_>) -> String {
        let kinds: &[bool] = match search.scope {
            Scope::Current => &[false],
            Scope::Removed => &[true],
            Scope::All => &[false, true],
        };
        let of_kind = |&removed: &bool| {
            let prefix = self.term_prefix(removed);
            let terms: Vec<_> =
                search.query.terms().iter().map(|term| format!("\"{prefix}{term}\"")).collect();
            format!("({})", terms.join(if search.needs_all { " AND " } else { " OR " }))
        };
        kinds.iter().map(of_kind).collect::<Vec<_>>().join(" OR ")
    }
}
