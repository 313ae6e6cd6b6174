use super::Ui;
use crate::client::error::Result;
use crate::client::ops::team;
use crate::model::api::{NewInvite, Role};
use crate::model::render;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Make a key; it is shown once
    Mint {
        /// A note of whom it is for
        #[arg(long, default_value = "", hide_default_value = true)]
        label: String,
        /// reader, member (the default) or owner
        #[arg(long)]
        role: Option<Role>,
        /// Admit one person only
        #[arg(long)]
        single_use: bool,
    },
    /// List the keys that can still be used
    List,
    /// Make a key useless
    Revoke { id: String },
}

pub fn run(action: Action, ui: &Ui) -> Result<()> {
    let project = ui.bare_project()?;
    match action {
        Action::Mint { label, role, single_use } => {
            let minted = ui.remote()?.mint_invite(&NewInvite { label, role, single_use })?;
            let server = project.settings()?.server_url().unwrap_or_default();
            ui.report(&minted, |minted| {
                let (key, line) = (&minted.token, render::invite(&minted.key));
                render::lines([
                    line,
                    "The key is shown once. To use it in a clone of the project:".into(),
                    format!("  ctx join {key} --server {server}"),
                ])
            })
        }
        Action::List => ui.report(&ui.remote()?.invites()?, |list| match list.keys.as_slice() {
            [] => "No invites\n".into(),
            keys => render::lines(keys.iter().map(render::invite)),
        }),
        Action::Revoke { id } => {
            team::revoke_invite(&ui.remote()?, &id)?;
            ui.report(&serde_json::json!({"revoked": id}), |_| format!("Revoked {id}\n"))
        }
    }
}
