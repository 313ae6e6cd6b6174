//! Puts the faces together into one program.

#[cfg(target_env = "gnu")]
mod allocator;
mod log;
mod serve;

use std::path::PathBuf;
use std::process::ExitCode;

use anstream::eprintln;
use anyhow::Result;
use clap::{Parser, Subcommand};

use super::admin;
use super::config::Config;
use super::data_root::DataRoot;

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
    #[command(flatten)]
    Admin(admin::Command),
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
    match cli.command.unwrap_or(Command::Serve { demo: false }) {
        Command::Serve { demo: true } => serve::demo().await,
        Command::Serve { demo: false } => {
            serve::run(DataRoot::open(config.data_root()?)?, config).await
        }
        Command::Admin(command) => admin::run(command, &config).await,
    }
}
