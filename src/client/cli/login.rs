use super::Ui;
use crate::client::error::{Error, Result};
use crate::client::ops::account::{Identity, Login};
use crate::model::render;

#[derive(clap::Args)]
pub struct Args {
    /// The server's address
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// A personal token or the shared key; read from standard input if not given
    #[arg(long, visible_alias = "api-key", env = "CONTEXO_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The repo to use; it need not exist yet
    #[arg(long, value_name = "ID")]
    repo: Option<String>,
    /// The author of your pushes, with the shared key
    #[arg(long)]
    name: Option<String>,
    /// Their email, with the shared key
    #[arg(long)]
    email: Option<String>,
    /// Has no effect: ctx never opens a browser
    #[arg(long)]
    no_browser: bool,
}

pub fn run(Args { server, token, repo, name, email, .. }: Args, ui: &Ui) -> Result<()> {
    let login = Login { server, repo, name, email };
    let url = login.server_url(&ui.start)?;
    let token = token.map_or_else(|| ui.ask_secret(&format!("Token for {url}:")), Ok)?;
    if token.trim().is_empty() {
        return Err(Error::usage("no token was given")
            .hint("add --token TOKEN, or use an invite with 'ctx join'"));
    }
    ui.report(&login.sign_in(&ui.start, token.trim())?, describe)
}

pub fn describe(identity: &Identity) -> String {
    let Identity { server, name, email, .. } = identity;
    let who = match (identity.shared_key, name.is_empty() && email.is_empty()) {
        (true, true) => {
            "with the shared key; add --name and --email to sign your pushes".to_owned()
        }
        (true, false) => format!("with the shared key, as {name} <{email}>"),
        (false, _) => format!("as {name} <{email}>"),
    };
    let repo = match (&identity.repo, identity.role) {
        (None, _) => "No repo is set; run 'ctx remote set-repo ID'".to_owned(),
        (Some(repo), _) if !identity.repo_found => {
            format!("Repo: {repo} (new, or you are not a member; a first push creates it)")
        }
        (Some(repo), Some(role)) => format!("Repo: {repo} ({role})"),
        (Some(repo), None) => format!("Repo: {repo}"),
    };
    render::lines([format!("Authenticated to {server} {who}"), repo])
}
