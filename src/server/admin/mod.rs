//! The `ctxd` command line: a file per command.

#[cfg(target_env = "gnu")]
mod allocator;
mod backup;
mod check;
mod health;
mod import;
mod log;
mod member;
mod progress;
mod reindex;
mod serve;
mod takeover;
mod user;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use super::{
    accounts::{Directory, User},
    config::Config,
    data_root::DataRoot,
};

/// The server for a team's shared pages. With no command, it serves.
#[derive(Parser)]
#[command(name = "ctxd", version)]
struct Cli {
    /// A TOML file of settings; the environment overrides it
    #[arg(long, global = true, env = "CTXD_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server until SIGTERM or SIGINT
    Serve {
        /// Serve made-up sample data on loopback, and keep nothing
        #[arg(long)]
        demo: bool,
    },
    /// Ask the running server whether it is healthy; exit 1 if not
    Health,
    /// Manage accounts, also while the server runs
    #[command(subcommand)]
    User(user::Command),
    /// Manage who reaches a repo, also while the server runs
    #[command(subcommand)]
    Member(member::Command),
    /// Copy in a Contexo data root, or one git repository, keeping every sha
    Import(import::Args),
    /// Rebuild the index from git; the server must be stopped
    Reindex,
    /// Verify git and the databases, and compare the index with git; exit 1 on a fault
    Check,
    /// Copy everything to a new folder, also while the server runs
    Backup { dir: PathBuf },
    /// Fill an empty data root from a backup
    Restore { dir: PathBuf },
}

/// Runs `ctxd` with this process's arguments and environment.
pub fn main() -> ExitCode {
    super::sqlite::configure();
    match actix_web::rt::System::new().block_on(run(Cli::parse())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("ctxd: {error:#}");
            ExitCode::FAILURE
        }
    }
}

async fn run(cli: Cli) -> Result<()> {
    let config = Config::load(cli.config.as_deref())?;
    let root = || DataRoot::open(config.data_root()?);
    match cli.command.unwrap_or(Command::Serve { demo: false }) {
        Command::Serve { demo: true } => serve::demo().await,
        Command::Serve { demo: false } => serve::run(config.clone(), root()?).await,
        Command::Health => health::run(&config),
        Command::User(command) => user::run(command, &root()?).await,
        Command::Member(command) => member::run(command, &root()?).await,
        Command::Import(args) => import::run(args, &root()?).await,
        Command::Reindex => reindex::run(&root()?).await,
        Command::Check => check::run(&root()?).await,
        Command::Backup { dir } => backup::take(&root()?, &dir).await,
        Command::Restore { dir } => backup::restore(&dir, config.data_root()?).await,
    }
}

fn find_user<'d>(directory: &'d Directory, email: &str) -> Result<&'d User> {
    let user = directory.user_by_email(email).map(AsRef::as_ref);
    user.with_context(|| format!("there is no user {email:?}; make one with `ctxd user add`"))
}
