//! Contexo's commands that `ctx` does not have. Each says so, and what to do instead.

use crate::client::error::{Error, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(hide = true)]
    Migrate(Ignored),
    #[command(hide = true)]
    Generate(Ignored),
    #[command(hide = true)]
    Update(Ignored),
    #[command(hide = true)]
    Repair(Ignored),
}

#[derive(clap::Args)]
pub struct Ignored {
    #[arg(allow_hyphen_values = true, hide = true)]
    arguments: Vec<String>,
}

pub fn run(command: &Command) -> Result<()> {
    let (name, instead) = match command {
        Command::Migrate(_) => ("migrate", "'ctx import PATH' brings in notes that you have"),
        Command::Generate(_) => {
            ("generate", "ask your agent to study the code and write pages with ctx_write_page")
        }
        Command::Update(_) => ("update", "install ctx again in the way that you first did"),
        Command::Repair(_) => (
            "repair",
            "'ctx pull --full' brings back missing files, and 'ctx status' lists what differs",
        ),
    };
    Err(Error::unsupported(format!(
        "'ctx {name}' is a command of Contexo's, which ctx-sync does not have"
    ))
    .hint(instead))
}
