//! What is settled, what was tried and dropped, and what has changed lately.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::history::{Level, Subject};
use crate::{
    client::{
        checkout::{PageType, Project},
        error::{Error, Kind, Result},
    },
    model::{
        api::{Changes, Hit, PageLineage, SearchReply},
        search::{Labels, Query, search_pages},
    },
};

const DEFAULT_HITS: usize = 10;
/// Past this, the local pages give a better answer than waiting does.
const SEARCH_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Default, PartialEq, Deserialize, clap::ValueEnum, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Scope {
    #[default]
    Current,
    Removed,
    All,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
pub struct Search {
    /// Plain words or a question, in any order
    #[serde(alias = "q")]
    pub query: String,
    /// Only pages of this type
    #[serde(rename = "type")]
    pub kind: Option<PageType>,
    /// Only pages with this tag
    pub tag: Option<String>,
    /// current (default): what pages say now; removed: text that was deleted; all: both
    pub scope: Option<Scope>,
    /// Max hits (default 10)
    pub limit: Option<usize>,
}

#[derive(Serialize)]
pub struct Found {
    pub hits: Vec<Hit>,
    /// Why only this checkout's pages were searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_because: Option<String>,
}

impl Subject {
    /// `with_text` adds the last text of each removed section.
    pub fn sections(&self, with_text: bool) -> Result<PageLineage> {
        self.remote.server.require("sections", "trace sections")?;
        self.get("page sections", "sections").query("text", Some(with_text)).json()
    }
}

impl Search {
    /// Asks the server, and failing that, searches the local pages.
    pub fn run(&self, project: &Project, offline: bool) -> Result<Found> {
        let asked = if offline {
            Err(Error::config("--offline was given"))
        } else {
            self.on_server(project)
        };
        match asked {
            Ok(hits) => Ok(Found { hits, local_because: None }),
            Err(error) if error.kind == Kind::Usage => Err(error),
            Err(error) if self.scope == Some(Scope::Removed) => {
                Err(error.hint("removed text can be searched only on a ctxd server"))
            }
            Err(error) => {
                Ok(Found { hits: self.locally(project)?, local_because: Some(error.message) })
            }
        }
    }

    fn on_server(&self, project: &Project) -> Result<Vec<Hit>> {
        let remote = project.remote()?;
        let scope = self.scope.map(|scope| match scope {
            Scope::Current => "current",
            Scope::Removed => "removed",
            Scope::All => "all",
        });
        let call =
            remote.get("search", "search").query("q", Some(&self.query)).query("type", self.kind);
        let call =
            call.query("tag", self.tag.as_ref()).query("scope", scope).query("limit", self.limit);
        match call.within(SEARCH_PATIENCE).json::<SearchReply>() {
            Err(error) if error.status() == Some(404) => {
                remote.server.require("search", "search").and(Err(error))
            }
            reply => Ok(reply?.hits),
        }
    }

    fn locally(&self, project: &Project) -> Result<Vec<Hit>> {
        let mut pages = Vec::new();
        for path in project.page_files(&mut Vec::new())?.into_keys() {
            pages.extend(
                project
                    .page(&path)?
                    .map(|file| (path, String::from_utf8_lossy(&file.bytes).into_owned())),
            );
        }
        let (kind, tag) = (
            self.kind.map(|kind| kind.to_string()),
            self.tag.as_ref().map(|tag| tag.to_lowercase()),
        );
        let keep = |labels: &Labels| {
            (kind.is_none() || labels.kind == kind)
                && tag.as_ref().is_none_or(|tag| labels.tags.contains(tag))
        };
        let pages = pages.iter().map(|(path, text)| (path.as_str(), text.as_str()));
        let limit = self.limit.filter(|&limit| limit > 0).unwrap_or(DEFAULT_HITS);
        Ok(search_pages(&Query::parse(&self.query), pages, keep, limit))
    }
}

/// What changed in the repo after a commit or a date; by default, after the last pull.
pub fn changes(
    project: &Project,
    since: Option<&str>,
    detail: Option<Level>,
    limit: Option<i64>,
) -> Result<Changes> {
    let remote = project.remote()?;
    let last_pull = project.state()?.last_pull;
    let since = Some(since.unwrap_or(&last_pull)).filter(|since| !since.is_empty());
    let call = remote
        .get("changes", "changes")
        .query("since", since)
        .query("detail", detail.map(Level::name));
    match call.query("limit", limit).json() {
        Err(error) if error.status() == Some(404) => {
            remote.server.require("changes", "list changes").and(Err(error))
        }
        reply => reply,
    }
}
