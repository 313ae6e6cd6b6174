//! A call that names a page of another repo goes to that repo's own tools, on the server. So it is
//! planned, checked and counted there, as for any agent without a checkout.

use std::sync::LazyLock;

use regex::Regex;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::Value;

use super::session::Session;
use crate::client::error::{Error, Kind, Result};
use crate::client::ops::others::{self, OtherPage};
use crate::client::remote::ToolReply;
use crate::model::{PageName, RepoId};
use crate::tools::{Budget, Offered};

/// Where a reply has one, it comes before any of the page's text.
static BASE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^base: ([0-9a-f]+\.[0-9]+-[0-9]+\.[0-9a-f]+)$").expect("a valid pattern")
});

impl Session {
    /// Runs a tool here, or in the repo that its page's name starts with.
    pub fn call(&self, tool: Offered, given: JsonObject, budget: Budget) -> CallToolResult {
        let repos = self.project.settings().map(|it| it.other_repos()).unwrap_or_default();
        self.reads.elsewhere.note_repos(&repos);
        let named = tool.page_named(&given).map(|page| self.other_page(&page));
        let reply = match named.transpose().map(Option::flatten) {
            Ok(None) => return tool.call(given, self, budget),
            Ok(Some(page)) => self.forward(tool, &page, given, budget),
            Err(error) => Err(error),
        };
        reply.unwrap_or_else(|error| tool.failure(error, budget))
    }

    /// Text for a repo that has left the list must not become a page of the project's.
    fn other_page(&self, page: &PageName) -> Result<Option<OtherPage>> {
        let other = OtherPage::named(&self.project, page)?;
        if other.is_none()
            && self.reads.elsewhere.has_known_prefix(&page.slug)
            && self.project.look_up(&page.slug, page.kind)?.is_none()
        {
            let cause = format!("{:?} is no page of this checkout's other repos", page.slug);
            return Err(Error::not_found(cause).hint("'ctx remote also' lists those"));
        }
        Ok(other)
    }

    fn forward(
        &self,
        tool: Offered,
        page: &OtherPage,
        given: JsonObject,
        budget: Budget,
    ) -> Result<CallToolResult> {
        let (OtherPage { remote, name }, known) = (page, &self.reads.elsewhere);
        let (repo, lead) = (&remote.repo, lead(&remote.repo, tool.writes()));
        let mut arguments = tool.for_server(given, budget, lead.len())?;
        arguments.insert("slug".into(), name.slug.as_str().into());
        if let Some(Value::String(to)) = arguments.get_mut("to").filter(|_| tool.writes()) {
            *to = self.within(repo, to)?;
        }
        if let Some(bases) = known.bases_of(repo, name).filter(|_| tool.writes()) {
            arguments.entry("base").or_insert(bases.into());
        }
        let ToolReply { text, is_error } = remote
            .call_tool(tool.name(), &arguments, &self.declared)
            .map_err(|error| match others::explained(repo, error) {
                error if error.kind == Kind::Network && tool.writes() => error.hint(
                    "it may have been written all the same, so read the page before you try again",
                ),
                error => error,
            })?;

        let is_read = tool.name() == "ctx_read_page";
        if (is_read || tool.writes()) && !is_error {
            known.note_opened(repo, &name.slug);
        }
        // An earlier version comes with no base, so a line like one would be the page's own text.
        if tool.writes() || is_read && arguments.get("at").is_none_or(|at| at == "server") {
            match (page.live_path(), BASE.captures(&text).filter(|_| !is_error)) {
                (Ok(Some(path)), Some(base)) => known.note_base(repo, &path, &base[1]),
                (Ok(None), _) => known.forget(repo, name),
                _ => {}
            }
        }
        Ok(match is_error {
            true => CallToolResult::error(vec![ContentBlock::text(format!("In {repo}, {text}"))]),
            false => CallToolResult::success(vec![ContentBlock::text(lead + &text)]),
        })
    }

    /// A page's new name, without the repo that it is in.
    fn within(&self, repo: &RepoId, to: &str) -> Result<String> {
        let to = PageName { slug: to.into(), kind: None };
        match others::split(&self.project, &to)? {
            Some((named, _)) if named != *repo => Err(others::no_move_between_repos()),
            named => Ok(named.map_or(to.slug.as_str(), |(_, rest)| rest).to_owned()),
        }
    }
}

/// What the agent is told of the other repos when it connects.
pub fn instructions(repos: &[RepoId]) -> String {
    if repos.is_empty() {
        return String::new();
    }
    format!(
        " Searches also cover these repos of other projects: {}. Name their pages REPO:SLUG. A write \
         to one is shared there at once.",
        Vec::from_iter(repos.iter().map(RepoId::as_str)).join(", ")
    )
}

fn lead(repo: &RepoId, has_written: bool) -> String {
    let fact = match has_written {
        true => "This is already shared with all its members, and needs no ctx_push.",
        false => "Any code that it cites is not this project's.",
    };
    format!("In the repo {repo}; put \"{repo}:\" before its pages' names. {fact}\n")
}
