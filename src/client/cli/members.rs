use serde_json::json;

use super::Ui;
use crate::client::error::Result;
use crate::client::ops::team;
use crate::model::api::{MemberList, Role};
use crate::model::render;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Take away someone's access
    Remove {
        email: String,
        /// Do not ask before ending the invites that they made or came by
        #[arg(short, long)]
        yes: bool,
    },
    /// Make someone a reader, a member or an owner
    Role {
        email: String,
        role: Role,
        /// Do not ask before ending the invites that they made as an owner
        #[arg(short, long)]
        yes: bool,
    },
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    let (email, role, yes) = match args.action {
        None => return ui.report(&ui.remote()?.members()?, table),
        Some(Action::Remove { email, yes }) => (email, None, yes),
        Some(Action::Role { email, role, yes }) => (email, Some(role), yes),
    };
    let ended = team::set_role(&ui.remote()?, &email, role, |ending| {
        // A script is not stopped, and learns of them afterwards.
        if yes || !ui.is_interactive() {
            return Ok(());
        }
        ui.confirm(&format!("{}Go ahead?", render::ended_invites(ending)))
    })?;
    ui.report(&json!({"email": email, "role": role, "ended_invites": ended}), |_| {
        let ended = render::ended_invites(&ended);
        match role {
            Some(role) => format!("{email} is now {role}\n{ended}"),
            None => format!("Removed {email}\n{ended}Revoke any other invite that they know\n"),
        }
    })
}

fn table(MemberList { members }: &MemberList) -> String {
    let Some(width) = members.iter().map(|member| member.email.chars().count()).max() else {
        return "No members\n".into();
    };
    render::lines(
        members
            .iter()
            .map(|member| format!("{:<width$}  {:<6}  {}", member.email, member.role, member.name)),
    )
}
