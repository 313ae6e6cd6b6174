use super::{Ui, login};
use crate::client::{
    error::Result,
    ops::account::{self, Identity},
    text,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Check a token and save it
    Login(login::Args),
    /// Ask the server who the saved token is
    Status,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    match args.action {
        Action::Login(args) => login::run(args, ui),
        Action::Status => ui.report(&account::whoami(&ui.project()?)?, describe),
    }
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
    text::lines([format!("Authenticated to {server} {who}"), repo])
}
