//! Looking up what pages are called, and which may link to one.

use std::collections::BTreeSet;

use serde_json::json;
use sqlx::sqlite::SqliteRow;
use sqlx::{Result, Row};

use super::commits::sql_limit;
use super::search::passage_in;
use super::{RepoIndex, from_json};
use crate::model::PagePath;
use crate::model::search::{SearchableText, link_term};

pub struct NamedPage {
    pub path: PagePath,
    pub title: Option<String>,
    pub aliases: Vec<String>,
    /// The commit that took it from this path, if one has.
    pub left_at: Option<i64>,
}

const AT_PATHS: &str = "
    SELECT p.path, p.title, p.aliases, iif(p.live, NULL, p.seq) AS left_at
    FROM json_each(?2) wanted CROSS JOIN pages p ON p.repo = ?1 AND p.path = wanted.value";

const BY_OTHER_NAMES: &str = "
    SELECT path, title, aliases, iif(live, NULL, seq) AS left_at FROM pages WHERE id IN ( -- Sorts: these few.
        SELECT id FROM pages INDEXED BY pages_with_aliases WHERE repo = ?1 AND live AND aliases != '[]'
        UNION ALL
        SELECT p.id FROM json_each(?2) name CROSS JOIN pages p ON p.repo = ?1 AND p.live AND p.folded_name = name.value
        UNION ALL
        SELECT p.id FROM json_each(?2) name CROSS JOIN pages p ON p.repo = ?1 AND NOT p.live AND p.folded_name = name.value
    ) ORDER BY path";

const ARRIVED: &str = "
    SELECT p.path FROM json_each(?2) wanted CROSS JOIN pages p ON p.repo = ?1 AND p.path = wanted.value
    WHERE EXISTS (SELECT 1 FROM revisions INDEXED BY arrivals WHERE page = p.id AND moved_from IS NOT NULL)";

const LINKING: &str = "
    SELECT p.path, a.is_first, a.start, a.packed FROM json_each(?2) CROSS JOIN postings ON term = value
        CROSS JOIN passages a ON a.id = doc CROSS JOIN pages p ON p.id = a.page
    WHERE p.repo = ?1 LIMIT ?3";

impl RepoIndex {
    pub async fn pages_at(&self, paths: &[&PagePath]) -> Result<Vec<NamedPage>> {
        self.named_pages(AT_PATHS, json!(paths).to_string()).await
    }

    /// The pages that have aliases, and those that have or had one of these folded file names.
    pub async fn pages_by_other_names(&self, file_names: &[&str]) -> Result<Vec<NamedPage>> {
        self.named_pages(BY_OTHER_NAMES, json!(file_names).to_string()).await
    }

    /// Those of the paths to which a page was ever moved.
    pub async fn paths_moved_to(&self, paths: &BTreeSet<&PagePath>) -> Result<Vec<PagePath>> {
        let query = sqlx::query_scalar(ARRIVED).bind(self.repo).bind(json!(paths).to_string());
        query.fetch_all(&mut *self.reader().await?).await
    }

    /// The passages with a link that ends in one of these names, each with its page.
    pub async fn linking_passages(
        &self,
        last_names: &[String],
        limit: usize,
    ) -> Result<Vec<(PagePath, String)>> {
        let term = |name: &String| format!("{}{}.0", self.term_prefix(false), link_term(name));
        let terms = json!(Vec::from_iter(last_names.iter().map(term))).to_string();
        let read = |row: SqliteRow| {
            let SearchableText { heading, subsection, text, .. } = passage_in(&row)?.part;
            let parts = Vec::from_iter([heading].into_iter().chain(subsection).chain([text]));
            Ok((row.try_get("path")?, parts.join("\n\n")))
        };
        let query = sqlx::query(LINKING).bind(self.repo).bind(terms).bind(sql_limit(limit));
        query.try_map(read).fetch_all(&mut *self.reader().await?).await
    }

    async fn named_pages(&self, sql: &'static str, names: String) -> Result<Vec<NamedPage>> {
        let read = |row: SqliteRow| {
            Ok(NamedPage {
                path: row.try_get("path")?,
                title: row.try_get("title")?,
                aliases: from_json(row.try_get("aliases")?)?,
                left_at: row.try_get("left_at")?,
            })
        };
        sqlx::query(sql)
            .bind(self.repo)
            .bind(names)
            .try_map(read)
            .fetch_all(&mut *self.reader().await?)
            .await
    }
}
