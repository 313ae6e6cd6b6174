//! Finding sections, and text that was deleted.

use crate::model::api::{Hit, SearchQuery, SearchReply};
use crate::model::search::Query;
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::index::{Found, Search};
use crate::server::service::View;

const MAX_LIMIT: usize = 100;

impl View {
    /// Passages with only some of the words count when none has them all.
    pub async fn search(&self, request: &SearchQuery) -> Result<SearchReply> {
        let query = Query::parse(&request.q);
        if query.terms().is_empty() {
            return Ok(SearchReply { hits: Vec::new() });
        }
        let [kind, tag] = request.labels();
        let search = Search {
            query: &query,
            needs_all: true,
            scope: request.scope.unwrap_or_default(),
            kind: kind.as_deref(),
            tag: tag.as_deref(),
            limit: request.most_hits().min(MAX_LIMIT),
        };
        let mut found = self.index.search(&search).await?;
        if found.is_empty() && query.terms().len() > 1 {
            found = self.index.search(&Search { needs_all: false, ..search }).await?;
        }
        let hit = move |Found { path, heading, text, sha, removed_by, reworded }| Hit {
            path,
            heading,
            snippet: query.snippet(&text),
            sha: Some(sha),
            removed_by,
            reworded,
        };
        blocking::read(move || Ok(SearchReply { hits: found.into_iter().map(hit).collect() })).await
    }
}
