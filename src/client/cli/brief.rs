//! The hook that tells an agent what the team's pages say, before it has thought to ask.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::hook::{self, Event, Moment};
use super::{Ui, ask, report_use};
use crate::client::checkout::{Checkout, HookOutcome, Project};
use crate::client::error::{Kind, Result};
use crate::client::files::{PathExt, system};
use crate::client::ops::connect;
use crate::client::ops::read::brief::explain::explain;
use crate::client::ops::read::brief::{Briefer, is_turned_off};
use crate::client::ops::setup::first_use;
use crate::client::text;
use crate::model::api::{MAX_BRIEF_FILES, Use};

#[derive(clap::Args)]
pub struct Args {
    /// Show what an agent would be told of this prompt, and why or why not
    #[arg(long, value_name = "PROMPT", allow_hyphen_values = true)]
    pub explain: Option<String>,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    let Some(prompt) = args.explain else { return run_as_hook(ui) };
    let project = project_for(&ui.start, ui);
    ui.report(&explain(project.as_ref(), &prompt, hook::patience()), text::explanation)
}

/// The project that an agent in this folder is briefed on.
fn project_for(folder: &Path, ui: &Ui) -> Option<Project> {
    let started_in = || Project::find(&ui.start).filter(|project| !project.is_home());
    Project::find_for_hook(folder).or_else(started_in)
}

fn run_as_hook(ui: &Ui) -> Result<()> {
    // Read even if it is not wanted, so that the host's write does not fail.
    let event = Event::read();
    let project = project_for(&event.folder(&ui.start), ui);
    let Some(Ok(project)) = project.map(|it| first_use::prepare(&it.root)) else { return Ok(()) };
    // A subagent may have a worktree of its own, but it shares its parent's tools.
    if let Some(session) = event.session().filter(|_| event.text("agent_id").is_none()) {
        project.note_conversation(session);
    }
    if let Err(error) = look_after_pages(&event, &project, ui) {
        ui.warn(format_args!("brief: {error}"));
    }
    if is_turned_off() {
        project.note_hook_run(HookOutcome::TurnedOff);
    } else if let Err(error) = brief(&event, &project, ui) {
        project.note_hook_failure(&error);
        ui.warn(format_args!("brief: {error}"));
    }
    report_use::start_apart(&project);
    // Only Gemini CLI runs this hook at a turn's end, and its transcript cannot be read.
    if let Err(error) = ask::run(&event, &project, ui, || Ok(Default::default())) {
        ui.warn(format_args!("ask: {error}"));
    }
    Ok(())
}

/// Keeps copies of the pages that have been edited, and notes those that this agent reads or
/// writes. At a start it also renews the catalog, by which the briefings go.
fn look_after_pages(event: &Event, project: &Project, ui: &Ui) -> Result<()> {
    match event.moment() {
        Some(Moment::Start) => match Checkout::open_if_free(project)? {
            Some(mut checkout) => checkout.renew_catalog(),
            None => project.copy_unpushed(),
        },
        Some(Moment::TurnEnd) => project.copy_unpushed(),
        Some(Moment::Tool) => {
            for page in event.files(&ui.start).iter().filter_map(|it| project.page_with_file(it)) {
                project.copy_if_unpushed(&page);
                if let Some(session) = event.session().filter(|_| event.is_edit()) {
                    project.note_draft(session, &page.path)?;
                }
                if let Some(path) = page.path.parse().ok().filter(|_| !event.is_edit()) {
                    project.note_use(&Use::read_whole(path));
                }
            }
            Ok(())
        }
        Some(Moment::Prompt) | None => Ok(()),
    }
}

fn brief(event: &Event, project: &Project, ui: &Ui) -> Result<()> {
    // A subagent shares its parent's session, but not what its parent was told.
    let agent = event.text("agent_id").unwrap_or_default();
    let session = event.session().map(|session| format!("{session} {agent}"));
    let briefer =
        Briefer { project, session: session.as_deref(), patience: hook::patience(), trace: None };
    let text = match event.moment() {
        Some(Moment::Start) => {
            let has_forgotten = matches!(event.text("source"), Some("compact" | "clear"));
            briefer.at_start(has_forgotten, |wait| pull_apart(project, wait))?
        }
        Some(Moment::Prompt) => briefer.on_prompt(event.text("prompt").unwrap_or_default())?,
        Some(Moment::Tool) => {
            let root = project.root.real().unwrap_or_default();
            let inside = |file: PathBuf| Some(file.strip_prefix(&root).ok()?.slashed());
            let files = event.files(&ui.start).into_iter().filter_map(inside);
            match event.failure().map_or(Ok(None), |output| briefer.on_failure(&output))? {
                None => briefer.on_files(files.take(MAX_BRIEF_FILES).collect())?,
                told => told,
            }
        }
        Some(Moment::TurnEnd) | None => return Ok(()),
    };
    match text {
        Some(text) => {
            ui.line(event.reply(&text))?;
            project.note_hook_run(HookOutcome::Told);
        }
        // Someone who has not signed in hears no complaint from the hook, but `ctx doctor` should.
        None => match connect::remote(project) {
            Ok(_) => project.note_hook_run(HookOutcome::Silent),
            Err(error) => project.note_hook_failure(&error),
        },
    }
    Ok(())
}

/// In a process of its own, which goes on if it takes long. Says whether it has ended.
fn pull_apart(project: &Project, patience: Duration) -> bool {
    let started = system::start_apart(|ctx| ctx.arg("pull").current_dir(&project.root));
    let Ok(mut pull) = started else { return false };
    let (sender, receiver) = mpsc::channel();
    let is_done =
        |status: ExitStatus| status.success() || status.code() == Some(Kind::Conflict as i32);
    thread::spawn(move || sender.send(pull.wait().is_ok_and(is_done)));
    receiver.recv_timeout(patience).unwrap_or(false)
}
