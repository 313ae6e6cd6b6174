use super::Ui;
use crate::client::error::Result;
use crate::client::ops::account::Login;

#[derive(clap::Args)]
pub struct Args {
    /// The key from 'ctx invite mint'
    key: String,
    /// The server's address
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Make a new account with this email
    #[arg(long)]
    email: Option<String>,
    /// The new account's name
    #[arg(long, requires = "email")]
    name: Option<String>,
}

pub fn run(Args { key, server, email, name }: Args, ui: &Ui) -> Result<()> {
    let joined = Login { server, repo: None, name, email }.join(&ui.start, &key)?;
    ui.report(&joined, |joined| {
        format!("Joined {} as {}. Next: ctx pull\n", joined.repo_id, joined.role)
    })
}
