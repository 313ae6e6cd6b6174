//! The routes that read a repo's past.

use std::time::Duration;

use ureq::http::Method;

use super::Remote;
use crate::client::error::Result;
use crate::model::CommitName;
use crate::model::api::{
    Changes, ChangesQuery, Commit, CommitDetail, CommitFilter, CommitList, CommitQuery, DiffQuery,
    Evolution, EvolutionQuery, HistoryQuery, PageLineage, SearchQuery, SearchReply, SectionsQuery,
    Undo, UndoRequest,
};
use crate::model::diff::SectionDiff;

impl Remote {
    /// Newest first.
    pub fn timeline(&self, limit: Option<usize>, filter: &CommitFilter) -> Result<Vec<Commit>> {
        self.check_filter(filter)?;
        let query = HistoryQuery { limit, ..HistoryQuery::default() };
        Ok(self
            .get("timeline", "timeline")
            .query(&query)?
            .query(filter)?
            .json::<CommitList>()?
            .commits)
    }

    pub fn commit(&self, sha: &CommitName, query: &CommitQuery) -> Result<CommitDetail> {
        self.server.require("provenance", "show a commit")?;
        self.get("show commit", &format!("commits/{sha}")).query(query)?.json()
    }

    pub fn undo(&self, request: &UndoRequest) -> Result<Undo> {
        self.server.require("undo", "undo commits")?;
        self.call("undo", Method::POST, "undo").body(request)?.json()
    }

    pub fn history(&self, path: &str, query: &HistoryQuery) -> Result<Vec<Commit>> {
        let call = self.get("page history", &format!("history/{path}"));
        Ok(call.query(query)?.json::<CommitList>()?.commits)
    }

    pub fn diff(&self, path: &str, query: &DiffQuery) -> Result<SectionDiff> {
        self.check_narrowing(&query.section)?;
        self.get("page diff", &format!("diff/{path}")).query(query)?.json()
    }

    pub fn evolution(&self, path: &str, query: &EvolutionQuery) -> Result<Evolution> {
        if query.before.is_some() {
            self.server.require("history.before", "page through history")?;
        }
        self.check_narrowing(&query.section)?;
        self.get("page evolution", &format!("evolution/{path}")).query(query)?.json()
    }

    pub fn sections(&self, path: &str, query: &SectionsQuery) -> Result<PageLineage> {
        self.server.require("sections", "trace sections")?;
        self.get("page sections", &format!("sections/{path}")).query(query)?.json()
    }

    pub fn search(&self, query: &SearchQuery, patience: Duration) -> Result<SearchReply> {
        let reply =
            self.get("search", "search").query(query)?.within(patience).json::<SearchReply>();
        self.unless_unknown(reply, "search", "search")
    }

    pub fn changes(&self, query: &ChangesQuery, filter: &CommitFilter) -> Result<Changes> {
        self.check_filter(filter)?;
        let reply = self.get("changes", "changes").query(query)?.query(filter)?.json();
        self.unless_unknown(reply, "changes", "list changes")
    }

    /// For a caller that cannot wait, and need not know why there is no answer.
    pub fn changes_within(&self, query: &ChangesQuery, patience: Duration) -> Result<Changes> {
        self.get("changes", "changes").query(query)?.within(patience).json()
    }

    /// A server that passed over it would give everyone's commits for one author's.
    fn check_filter(&self, filter: &CommitFilter) -> Result<()> {
        if filter.is_empty() { Ok(()) } else { self.server.require("provenance", "filter commits") }
    }

    fn check_narrowing(&self, section: &Option<String>) -> Result<()> {
        section
            .as_ref()
            .map_or(Ok(()), |_| self.server.require("diff.detail", "follow one section"))
    }

    /// Tells a server that lacks the route from one that lacks the repo.
    fn unless_unknown<T>(&self, reply: Result<T>, capability: &str, what: &str) -> Result<T> {
        if reply.as_ref().is_err_and(|error| error.status() == Some(404)) {
            self.server.require(capability, what)?;
        }
        reply
    }
}
