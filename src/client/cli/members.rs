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
    Remove { email: String },
    /// Make someone a reader, a member or an owner
    Role { email: String, role: Role },
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    let (email, role) = match args.action {
        None => return ui.report(&ui.remote()?.members()?, table),
        Some(Action::Remove { email }) => (email, None),
        Some(Action::Role { email, role }) => (email, Some(role)),
    };
    team::set_role(&ui.remote()?, &email, role)?;
    ui.report(&json!({"email": email, "role": role}), |_| match role {
        Some(role) => format!("{email} is now {role}\n"),
        None => format!(
            "Removed {email}, and the invite by which they came; revoke any other that they know\n"
        ),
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
