//! The routes that move pages.

use std::time::Duration;

use ureq::http::Method;

use super::{Call, Remote};
use crate::{
    client::error::{Error, Result},
    model::api::{
        CommitList, DeletedFile, OutcomeRequest, PullReply, PushReply, PushRequest, SeenPage,
        TraceReply, TraceRequest,
    },
};

/// Half of what a server takes in a body that is not a push, since JSON may double a path.
const TRACE_BYTES: usize = 32 << 10;

/// A page as one commit left it.
#[derive(Clone)]
pub struct Version {
    pub sha: String,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    NoRepo,
    NoCommit,
    There,
    /// The repo is there, but its server cannot look up a commit.
    Unsaid,
}

impl Remote {
    /// The page now, or as of a commit under whatever name it then had; `None` if there was none.
    pub fn page(
        &self,
        path: &str,
        at: Option<&str>,
        deadline: Option<Duration>,
    ) -> Result<Option<Version>> {
        let mut call = self.get("read page", &format!("pages/{path}")).flag("follow", at.is_some());
        if let Some(deadline) = deadline {
            call = call.within(deadline);
        }
        self.version(call, at)
    }

    /// Whichever page had this path at a commit.
    pub fn page_that_was_at(&self, path: &str, sha: &str) -> Result<Option<Version>> {
        self.version(self.get("read page", &format!("pages/{path}")), Some(sha))
    }

    fn version(&self, call: Call, at: Option<&str>) -> Result<Option<Version>> {
        let reply = match call.query("at", at).send() {
            Err(error) if error.status() == Some(404) && !error.has_code("repo_not_found") => {
                return Ok(None);
            }
            reply => reply?,
        };
        // An older server ignores `at` and answers with the latest text.
        if at.is_some() && reply.header("x-contexo-at") != at {
            return Err(Error::unsupported(format!(
                "the server at {} cannot give an old version of a page",
                self.server.url
            )));
        }
        let sha = reply.header("x-page-sha").or(at).unwrap_or_default().to_owned();
        Ok(Some(Version { sha, text: String::from_utf8_lossy(&reply.body).into_owned() }))
    }

    /// What changed after a commit, or with `since` empty, everything.
    pub fn pull(&self, since: &str, progress: &dyn Fn(&str)) -> Result<PullReply> {
        let report = |bytes| progress(&indicatif::HumanBytes(bytes).to_string());
        self.get("pull", "sync/pull")
            .query("since", Some(since).filter(|sha| !sha.is_empty()))
            .progress(&report)
            .json()
    }

    pub fn push(&self, request: &PushRequest) -> Result<PushReply> {
        self.call("push", Method::POST, "sync/push").body(request)?.accept(409).json()
    }

    /// What a push changed. After this it can no longer land.
    pub fn outcome(&self, push_id: &str) -> Result<PullReply> {
        let request = OutcomeRequest { push_id: push_id.to_owned() };
        self.call("find push", Method::POST, "sync/outcome").body(&request)?.json()
    }

    /// Those of the pages that had left their paths by the commit `to`.
    pub fn trace(&self, pages: Vec<SeenPage>, to: &str) -> Result<Vec<DeletedFile>> {
        let row_bytes =
            |page: &SeenPage| page.path.len() + page.sha.len() + r#"{"path":"","sha":""},"#.len();
        let longest = pages.iter().map(row_bytes).max().unwrap_or(1);
        let mut departed = Vec::new();
        for pages in pages.chunks(TRACE_BYTES.div_ceil(longest)) {
            let request = TraceRequest { pages: pages.to_vec(), to: Some(to.to_owned()) };
            let call = self.call("trace pages", Method::POST, "sync/trace").body(&request)?;
            departed.extend(call.json::<TraceReply>()?.departed);
        }
        Ok(departed)
    }

    /// Whether the repo is there for this caller, and with `commit` not empty, whether it has that
    /// commit. The reply also tells what the server supports.
    pub fn find(&self, commit: &str) -> Result<Presence> {
        let call = self.get("find repo", "timeline").query("limit", Some(1));
        match call.query("before", Some(commit).filter(|sha| !sha.is_empty())).send() {
            Err(error) if error.status() == Some(404) => Ok(Presence::NoRepo),
            Err(error) if error.has_code("unknown_sha") => Ok(Presence::NoCommit),
            Err(error) => Err(error),
            Ok(_) if self.server.supports("history.before")? => Ok(Presence::There),
            Ok(_) => Ok(Presence::Unsaid),
        }
    }

    /// Every commit that the repo has, newest first.
    pub fn shas(&self) -> Result<Vec<String>> {
        let all: CommitList =
            self.get("timeline", "timeline").query("limit", Some(i32::MAX)).json()?;
        Ok(all.commits.into_iter().map(|commit| commit.sha).collect())
    }
}
