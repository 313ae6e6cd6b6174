//! The way from a terminal into the web view.

use crate::client::checkout::Project;
use crate::client::error::{Error, Result};
use crate::client::ops::read::history::PageHistory;
use crate::client::ops::{connect, declared};
use crate::client::remote::Server;
use crate::model::PageName;
use crate::model::api::{Code, SignInLink};

/// A link that signs in, and leads to a page or else to the repo.
pub fn link(project: &Project, page: Option<&PageName>) -> Result<SignInLink> {
    // In the web view an agent would count as a person, and could change protected pages.
    declared::require_person("open the web view signed in")?;
    let settings = project.settings()?;
    let server = connect::server(&settings)?;
    let place = match (page, settings.repo_id()) {
        (Some(page), _) => place_of(project, page)?,
        // Until a first push has made the repo, the front page says how to begin.
        (None, repo) => {
            let found = server.repos()?.into_iter().find(|it| Some(&it.id) == repo.as_ref());
            Server::place(found.as_ref().map(|it| it.id.as_str()), None)
        }
    };
    server.sign_in_link(&place).map_err(|error| {
        let by_hand = format!("sign in at {}{place}", server.url);
        if error.has_code(Code::RouteNotFound) {
            Error::unsupported(format!("{} is too old to sign a browser in by a link", server.url))
                .hint(format!("ask whoever runs it to upgrade it, or {by_hand}"))
        } else if error.has_code(Code::Forbidden) {
            Error::auth(
                "only a personal token signs a browser in, and not the shared key or a session",
            )
            .hint(format!("get one with 'ctx login --browser' or from the operator, or {by_hand}"))
        } else {
            error
        }
    })
}

fn place_of(project: &Project, page: &PageName) -> Result<String> {
    let PageHistory { path, remote, .. } = PageHistory::in_any_repo(project, page)?;
    if remote.page(&path, None, None)?.is_none() {
        return Err(Error::not_found(format!("the server has no {path}"))
            .hint("'ctx push' sends a new page, and 'ctx pull' follows one that has moved"));
    }
    Ok(Server::place(Some(remote.repo.as_str()), Some(&path)))
}
