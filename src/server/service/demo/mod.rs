//! The made-up team of `ctxd serve --demo`. Its work goes through the service like anyone's.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::model::api::{PushFile, PushRequest, Role, UploadQuery};
use crate::model::{RepoId, Sha};
use crate::server::accounts::{NewUser, new_token};
use crate::server::service::packs::Upload;
use crate::server::service::{Caller, Service};

pub const REPO: &str = "sample";
/// The page with the most to show.
pub const FRONT_PAGE: &str = "wiki/concepts/invoice-retries.md";
const AGENTS: [&str; 3] = ["billing-agent", "infra-agent", "review-agent"];
const HISTORY: &str = include_str!("history.toml");
const RUNS: [(&str, &str); 2] =
    [("passing", include_str!("passing.json")), ("failing", include_str!("failing.json"))];

#[derive(Deserialize)]
struct History {
    commit: Vec<Commit>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Commit {
    by: String,
    message: String,
    path: String,
    moved_from: Option<String>,
    replace: Vec<[String; 2]>,
    append: String,
}

/// Fills an empty server, and returns what to tell the visitor.
pub async fn fill(service: &Arc<Service>, address: SocketAddr) -> Result<String> {
    let repo: RepoId = REPO.parse()?;
    let (visitor, token) = add_user(service, "visitor", address).await?;
    service.create_repo(&visitor, &repo).await?;
    let mut agents = HashMap::new();
    for name in AGENTS {
        let (agent, _) = add_user(service, name, address).await?;
        service.accounts.grant(&repo, agent.require_user()?, Role::Member).await?;
        agents.insert(name, service.refresh(&agent).await?);
    }
    replay(service, &repo, &agents).await?;
    for (label, log) in RUNS {
        let (upload, label) = (Upload::Log(log.into()), Some(label.into()));
        service.store_pack(&agents[AGENTS[0]], &repo, upload, UploadQuery { label }).await?;
    }
    Ok(format!(
        "This is a demo with made-up sample data. Nothing is kept once it stops.\n\
         Open http://{address}/demo/{token}\n"
    ))
}

async fn add_user(service: &Service, name: &str, from: SocketAddr) -> Result<(Caller, String)> {
    let (user, token) = (NewUser::new(&format!("{name}@example.com"), name, false)?, new_token());
    service.accounts.add_user(&user, &token).await?;
    Ok((service.authenticate(&token, from.ip()).await?, token))
}

async fn replay(
    service: &Arc<Service>,
    repo: &RepoId,
    agents: &HashMap<&str, Caller>,
) -> Result<()> {
    // Each page's text and last commit.
    let mut pages = HashMap::<String, (String, Option<Sha>)>::new();
    for commit in toml::from_str::<History>(HISTORY)?.commit {
        let Commit { by, message, path, moved_from, replace, append } = commit;
        let (mut text, parent) =
            pages.remove(moved_from.as_ref().unwrap_or(&path)).unwrap_or_default();
        for [old, new] in replace {
            ensure!(text.contains(&old), "the sample page {path} lacks {old:?}");
            text = text.replacen(&old, &new, 1);
        }
        text += &append;
        let (content, parent_sha) = (Some(text.clone()), parent.map(Into::into));
        let file =
            PushFile { path: path.clone(), content, parent_sha, moved_from, ..PushFile::default() };
        let agent = agents.get(by.as_str()).with_context(|| format!("{by} is no sample agent"))?;
        let request = PushRequest { message, files: vec![file], ..PushRequest::default() };
        let (reply, conflicts) = service.push(agent, repo, request).await?;
        ensure!(conflicts.is_empty(), "the sample page {path} conflicts");
        pages.insert(path, (text, reply.new_head));
    }
    Ok(())
}
