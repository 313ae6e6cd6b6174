//! The routes that move pages.

use std::{collections::HashSet, time::Duration};

use ureq::http::Method;

use super::Remote;
use crate::{
    client::error::{Error, Result},
    model::wire::{CommitList, PullReply, PushReply, PushRequest},
};

/// A page as one commit left it.
#[derive(Clone)]
pub struct Version {
    pub sha: String,
    pub text: String,
}

impl Remote {
    /// The page now or as of a commit; `None` if there was none.
    pub fn page(
        &self,
        path: &str,
        at: Option<&str>,
        deadline: Option<Duration>,
    ) -> Result<Option<Version>> {
        let mut call = self
            .get("read page", &format!("pages/{path}"))
            .query("at", at)
            .flag("follow", at.is_some());
        if let Some(deadline) = deadline {
            call = call.within(deadline);
        }
        let reply = match call.send() {
            Err(error) if error.status == Some(404) => return Ok(None),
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

    /// Whether the repo is there for this caller. The reply also tells what the server supports.
    pub fn exists(&self) -> Result<bool> {
        Ok(self.get("find repo", "timeline").query("limit", Some(1)).accept(404).send()?.status
            != 404)
    }

    /// Every commit that the repo has.
    pub fn shas(&self) -> Result<HashSet<String>> {
        let all: CommitList =
            self.get("timeline", "timeline").query("limit", Some(i32::MAX)).json()?;
        Ok(all.commits.into_iter().map(|commit| commit.sha).collect())
    }
}
