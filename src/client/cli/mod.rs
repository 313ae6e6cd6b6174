//! The command line: a file per command, each with its `Args` and a `run`.

mod activity;
mod ask;
mod auth;
mod blame;
mod brief;
mod browser;
mod changes;
mod check;
mod completion;
mod confirm;
mod detach;
mod diff;
mod doctor;
mod entries;
mod evolution;
mod export;
mod failure;
mod history;
mod hook;
mod import;
mod init;
mod invite;
mod join;
mod lacking;
mod log;
mod login;
mod mcp;
mod members;
mod mv;
mod open;
mod options;
mod packs;
mod protect;
mod pull;
mod push;
mod recover;
mod remote;
mod repo;
mod report_use;
mod resolve;
mod restore;
mod revert;
mod review;
mod rm;
mod search;
mod show;
mod status;
mod ui;
mod version;

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::mcp::Serve;
use self::ui::Ui;
use crate::client::code::keep_log;
use crate::client::files::{PathExt, system};
use crate::client::ops::setup::agents::EDITORS_FOLDER;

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
    /// Make this folder a checkout, and connect its agents
    Init(init::Args),
    /// Undo init
    Detach(detach::Args),
    /// Sign in; in a fresh clone, also pull and connect the agents
    Login(login::Args),
    /// Forget your token for this project's server
    Logout,
    /// Open the web view in your browser, signed in
    Open(open::Args),
    /// Bring in notes that exist, or what has changed in them
    Import(import::Args),
    /// Write the team's edits of imported pages into their originals, for you to review
    Export(export::Args),
    /// Sign in, or see who you are
    #[command(subcommand)]
    Auth(auth::Action),
    /// Show or set the server, the repo, and other repos to search
    Remote(remote::Args),
    /// Show what is unpushed here and what is new on the server
    Status(status::Args),
    /// Check the settings, the server, the token and the agents, and say how to fix what is wrong
    Doctor,
    /// Send local changes to the server, merging with the team's
    Push(push::Args),
    /// Bring in the team's changes, merging with local ones
    Pull(pull::Args),
    /// Settle a page's conflict
    Resolve(resolve::Args),
    /// Remove pages, or folders of them; the next push deletes them
    Rm(rm::Args),
    /// Rename a page; its history follows
    Mv(mv::Args),
    /// Bring back a page or a section, as a local edit
    Restore(restore::Args),
    /// Bring back unpushed pages that went with a git clean or a removed worktree
    Recover(recover::Args),
    /// Undo commits by section, as a local edit
    Revert(revert::Args),
    /// Print a page, a pack or a commit
    Show(show::Args),
    /// List the repo's commits, and the local packs
    Log(log::Args),
    /// List a page's commits
    History(history::Args),
    /// Compare two versions of a page by section, or two packs
    Diff(diff::Args),
    /// List a page's commits with what each changed
    Evolution(evolution::Args),
    /// Show who began and changed each section, and which are contested
    Blame(blame::Args),
    /// Find sections, in current or in deleted text
    Search(search::Args),
    /// Show what changed in the repo since the last pull
    Changes(changes::Args),
    /// Find what pages say of files, names and links that are gone
    Check(check::Args),
    /// List what is stale, contested, said twice, asked for in vain or never used
    Review(review::Args),
    /// Tell the team that a page is still true of the code, or that its dispute is settled
    Confirm(confirm::Args),
    /// Tell an agent what bears on the hook's event on standard input; as a hook, always exits 0
    Brief(brief::Args),
    #[command(hide = true)]
    ReportUse,
    #[command(hide = true)]
    KeepLog,
    /// Join a repo with an invite key, pull, and connect the agents
    Join(join::Args),
    /// Make, list and revoke invite keys
    #[command(subcommand)]
    Invite(invite::Action),
    /// List or change the repo's members
    Members(members::Args),
    /// Keep a page or a folder from all but the owners
    Protect(protect::Args),
    /// Rename or delete the repo, or delete a pack
    #[command(subcommand)]
    Repo(repo::Action),
    /// Show who pushed and pulled
    Activity(activity::Args),
    /// Serve agents over MCP, or connect one
    Mcp(mcp::Args),
    /// Record an agent's log as a Context Pack
    Pack(packs::pack::Args),
    /// Name a pack
    Label(packs::label::Args),
    /// Manage the hooks that brief agents and pack their turns
    Hooks(packs::hooks::Args),
    /// Pack an agent's latest turn, or list what was captured
    #[command(subcommand)]
    Capture(packs::capture::Action),
    /// Print a shell's completion script
    Completion(completion::Args),
    /// Print the version of ctx
    Version(version::Args),
    #[command(flatten)]
    Lacking(lacking::Command),
}

impl Command {
    fn run(self, ui: &mut Ui, serve: Serve) -> Result<()> {
        match self {
            Self::Init(args) => init::run(args, ui),
            Self::Detach(args) => detach::run(args, ui),
            Self::Login(args) => login::run(args, ui),
            Self::Logout => login::sign_out(ui),
            Self::Open(args) => open::run(args, ui),
            Self::Import(args) => import::run(args, ui),
            Self::Export(args) => export::run(args, ui),
            Self::Auth(action) => auth::run(action, ui),
            Self::Remote(args) => remote::run(args, ui),
            Self::Status(args) => status::run(args, ui),
            Self::Doctor => doctor::run(ui),
            Self::Push(args) => push::run(args, ui),
            Self::Pull(args) => pull::run(args, ui),
            Self::Resolve(args) => resolve::run(args, ui),
            Self::Rm(args) => rm::run(args, ui),
            Self::Mv(args) => mv::run(args, ui),
            Self::Restore(args) => restore::run(args, ui),
            Self::Recover(args) => recover::run(args, ui),
            Self::Revert(args) => revert::run(args, ui),
            Self::Show(args) => show::run(args, ui),
            Self::Log(args) => log::run(args, ui),
            Self::History(args) => history::run(args, ui),
            Self::Diff(args) => diff::run(args, ui),
            Self::Evolution(args) => evolution::run(args, ui),
            Self::Blame(args) => blame::run(args, ui),
            Self::Search(args) => search::run(args, ui),
            Self::Changes(args) => changes::run(args, ui),
            Self::Check(args) => check::run(args, ui),
            Self::Review(args) => review::run(args, ui),
            Self::Confirm(args) => confirm::run(args, ui),
            Self::Brief(args) => brief::run(args, ui),
            Self::ReportUse => report_use::run(ui),
            Self::KeepLog => keep_log(&ui.start),
            Self::Join(args) => join::run(args, ui),
            Self::Invite(action) => invite::run(action, ui),
            Self::Members(args) => members::run(args, ui),
            Self::Protect(args) => protect::run(args, ui),
            Self::Repo(action) => repo::run(action, ui),
            Self::Activity(args) => activity::run(args, ui),
            Self::Mcp(args) => mcp::run(args, ui, serve),
            Self::Pack(args) => packs::pack::run(args, ui),
            Self::Label(args) => packs::label::run(args, ui),
            Self::Hooks(args) => packs::hooks::run(args, ui),
            Self::Capture(action) => packs::capture::run(action, ui),
            Self::Completion(args) => completion::run(args, ui),
            Self::Version(args) => version::run(args, ui),
            Self::Lacking(command) => lacking::run(&command),
        }
    }
}

pub fn main(serve: Serve) -> ExitCode {
    // A hook that fails disturbs the agent that ran it.
    let starts =
        |words: &[&str]| env::args_os().skip(1).take(words.len()).eq(words.iter().copied());
    let explains = env::args_os().any(|it| it.as_encoded_bytes().starts_with(b"--explain"));
    let is_hook = starts(&["capture", "turn"]) || starts(&["brief"]) && !explains;
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            error.print().ok();
            let failed = error.use_stderr() && !is_hook;
            return ExitCode::from(if failed { Kind::Usage as u8 } else { 0 });
        }
    };
    let is_hook = is_hook || matches!(cli.command, Command::Brief(_)) && !explains;
    ExitCode::from(run(cli, serve).unwrap_or_else(|error| {
        ui::show_error(&error);
        if is_hook { 0 } else { error.kind as u8 }
    }))
}

fn run(cli: Cli, serve: Serve) -> Result<u8> {
    // An agent that reads an editor's settings may not fill that in.
    let start =
        cli.root.filter(|root| root.as_os_str() != EDITORS_FOLDER).unwrap_or_else(|| ".".into());
    let start = start.to_str().and_then(system::path_from_host).unwrap_or(start);
    let start = start
        .real()
        .map_err(|cause| Error::usage(format!("cannot work in {}: {cause}", start.display())))?;
    let mut ui = Ui::new(start, cli.json);
    cli.command.run(&mut ui, serve)?;
    Ok(ui.exit_code)
}
