//! The command line: a file per command, each with its `Args` and a `run`.

mod ui;
mod version;

use std::{env, path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand};

pub use ui::Ui;

use super::error::{Error, Kind, Result};

/// Share versioned knowledge pages between a team's coding agents.
#[derive(Parser)]
#[command(name = "ctx", version, max_term_width = 100)]
struct Cli {
    /// Work as if started in this folder
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    root: Option<PathBuf>,
    /// Print data as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print the version of ctx
    Version,
}

impl Command {
    fn run(self, ui: &mut Ui) -> Result<()> {
        match self {
            Self::Version => version::run(ui),
        }
    }
}

/// Runs `ctx` with the process's arguments.
pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            error.print().ok();
            // A hook that fails disturbs the agent that ran it.
            let is_hook = env::args_os().skip(1).take(2).eq(["capture", "turn"]);
            let failed = error.use_stderr() && !is_hook;
            return ExitCode::from(if failed { Kind::Usage as u8 } else { 0 });
        }
    };
    ExitCode::from(run(cli).unwrap_or_else(|error| {
        if error.kind != Kind::ClosedPipe {
            ui::show_error(&error);
        }
        error.kind as u8
    }))
}

fn run(cli: Cli) -> Result<u8> {
    let start = cli.root.unwrap_or_else(|| ".".into());
    let start = start
        .canonicalize()
        .map_err(|cause| Error::usage(format!("cannot work in {}: {cause}", start.display())))?;
    let mut ui = Ui::new(start, cli.json);
    cli.command.run(&mut ui)?;
    Ok(ui.exit_code)
}
