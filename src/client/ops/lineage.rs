//! Across all pages: what they say or once said, and what has changed lately.

use std::time::Duration;

use super::connect;
use crate::client::checkout::Project;
use crate::client::error::{Error, Kind, Result};
use crate::model::api::{Changes, ChangesQuery, Hit, Scope, SearchQuery, Since};
use crate::model::outcome::Found;
use crate::model::search::search_pages;

/// Past this, the local pages give a better answer than waiting does.
const SEARCH_PATIENCE: Duration = Duration::from_secs(10);

/// Asks the server, and failing that, searches the local pages.
pub fn search(project: &Project, query: &SearchQuery, offline: bool) -> Result<Found> {
    let asked = if offline {
        Err(Error::config("--offline was given"))
    } else {
        connect::remote(project).and_then(|remote| remote.search(query, SEARCH_PATIENCE))
    };
    match asked {
        Ok(hits) => Ok(Found { hits, local_because: None }),
        Err(error) if error.kind == Kind::Usage => Err(error),
        Err(error) if query.scope == Some(Scope::Removed) => {
            Err(error.hint("removed text can be searched only on a ctxd server"))
        }
        Err(error) => {
            Ok(Found { hits: locally(project, query)?, local_because: Some(error.message) })
        }
    }
}

fn locally(project: &Project, query: &SearchQuery) -> Result<Vec<Hit>> {
    let mut pages = Vec::new();
    for path in project.page_files(&mut Vec::new())?.into_keys() {
        let text =
            project.page(&path)?.map(|file| String::from_utf8_lossy(&file.bytes).into_owned());
        pages.extend(path.parse().ok().zip(text));
    }
    Ok(search_pages(query, &pages))
}

/// What changed in the repo after a commit or a date; by default, after the last pull.
pub fn changes(project: &Project, mut query: ChangesQuery) -> Result<Changes> {
    let remote = connect::remote(project)?;
    query.since = query.since.or(project.state()?.last_pull.map(|sha| Since(sha.to_string())));
    remote.changes(&query)
}
