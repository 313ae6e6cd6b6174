use super::init;
use super::login::{Arrival, announce};
use super::ui::Ui;
use crate::client::error::{Error, Kind, Result};
use crate::client::ops::setup::sign_in::{Person, SignIn};

#[derive(clap::Args)]
pub struct Args {
    /// The key from 'ctx invite mint'; read from standard input if not given
    key: Option<String>,
    /// The server's address, if the project does not name it
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Make a new account with this email; by default git's, if you have no account
    #[arg(long)]
    email: Option<String>,
    /// The new account's name
    #[arg(long, requires = "email")]
    name: Option<String>,
    #[command(flatten)]
    connecting: init::Args,
}

pub fn run(Args { key, server, email, name, connecting }: Args, ui: &Ui) -> Result<()> {
    let sign_in = SignIn::new(&ui.start, server.as_deref())?;
    let key = key.map_or_else(|| ui.ask_secret("Invite key:"), Ok)?;
    if key.trim().is_empty() {
        return Err(Error::usage("no invite key was given")
            .hint("an owner makes one with 'ctx invite mint'"));
    }
    let arrival = Arrival::at(&sign_in.project);
    let announce = |code: &_| announce(code, ui);
    let joined = match sign_in.join(&key, Person { name, email }, &announce) {
        // Git does not know who this is.
        Err(error)
            if error.kind == Kind::Auth && error.refusal.is_none() && ui.is_interactive() =>
        {
            let (email, name) = (Some(ui.ask("Your email:")?), Some(ui.ask("Your name:")?));
            sign_in.join(&key, Person { name, email }, &announce)?
        }
        joined => joined?,
    };
    let who = sign_in.project.settings()?.author();
    ui.report(&joined, |joined| {
        format!(
            "Joined {} as {}, signed in as {} <{}>\n",
            joined.repo_id, joined.role, who.user_name, who.user_email
        )
    })?;
    arrival.settle(&connecting, true, ui)?;
    ui.note("To see the pages in a browser, run 'ctx open'")
}
