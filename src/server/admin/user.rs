use anyhow::Result;

use crate::server::{
    accounts::{Accounts, NewUser, new_token},
    data_root::DataRoot,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make an account; the last line printed is its token
    Add {
        email: String,
        /// The name on their commits [default: the address before its @]
        #[arg(long)]
        name: Option<String>,
        /// Let them reach every repo
        #[arg(long)]
        admin: bool,
    },
}

pub async fn run(command: Command, root: &DataRoot) -> Result<()> {
    let accounts = Accounts::open(root).await?;
    match command {
        Command::Add { email, name, admin } => {
            let token = new_token();
            accounts
                .add_user(&NewUser::new(&email, &name.unwrap_or_default(), admin)?, &token)
                .await?;
            eprintln!("Added {email}. Their token, shown only now:");
            println!("{token}");
        }
    }
    accounts.close().await;
    Ok(())
}
