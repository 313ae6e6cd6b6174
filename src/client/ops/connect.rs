//! From a project's settings to its server. Nothing here makes a request.

use crate::client::checkout::{Project, Settings, server_url};
use crate::client::error::{Error, Result};
use crate::client::remote::{Remote, Server};

pub fn server(settings: &Settings) -> Result<Server> {
    let url = server_url(&settings.server_url().ok_or_else(not_configured)?)?;
    let signed_out = || {
        let error = if settings.is_server_chosen() {
            not_configured()
        } else {
            Error::config("this clone has no token yet")
        };
        error.hint(format!(
            "you are not signed in to {url}; run 'ctx join KEY' with an invite, or 'ctx login'"
        ))
    };
    Server::new(&url, &settings.token()?.ok_or_else(signed_out)?)
}

pub fn remote(project: &Project) -> Result<Remote> {
    let settings = project.settings()?;
    let repo = settings.repo_id().ok_or_else(not_configured)?;
    Ok(Remote { server: server(&settings)?, repo: repo.parse().map_err(Error::config)? })
}

fn not_configured() -> Error {
    Error::config(
        "server not configured (run 'ctx remote set <url>', 'ctx remote set-repo <id>', 'ctx auth login')",
    )
}
