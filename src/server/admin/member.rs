use anstream::{print, println};
use anyhow::Result;

use crate::model::RepoId;
use crate::model::api::Role;
use crate::model::render::ended_invites;
use crate::server::accounts::Accounts;
use crate::server::data_root::DataRoot;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give a user access to a repo, or change their role in it
    Add {
        repo: RepoId,
        email: String,
        /// reader, member or owner
        #[arg(long, default_value = "member")]
        role: Role,
    },
    /// Take a user's access to a repo away
    Remove { repo: RepoId, email: String },
}

pub async fn run(command: Command, root: &DataRoot) -> Result<()> {
    let accounts = Accounts::open(root).await?;
    let directory = accounts.directory().await?;
    match command {
        Command::Add { repo, email, role } => {
            super::find_repo(&directory, &repo)?;
            let user = super::find_user(&directory, &email)?;
            let ended = accounts.invites_ending_with(&repo, &user.id, Some(role)).await?;
            accounts.grant(&repo, user, role).await?;
            println!("{} has the role {role} in {repo}", user.email);
            print!("{}", ended_invites(&ended));
        }
        Command::Remove { repo, email } => {
            let user = super::find_user(&directory, &email)?;
            let ended = accounts.invites_ending_with(&repo, &user.id, None).await?;
            accounts.change_member(&repo, &user.id, None).await?;
            println!("Removed {} from {repo}", user.email);
            print!("{}", ended_invites(&ended));
        }
    }
    accounts.close().await;
    Ok(())
}
