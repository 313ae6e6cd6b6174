use std::path::{Path, PathBuf};

use crate::client::checkout::{Project, is_set};
use crate::client::cli::hook::Event;
use crate::client::cli::{Ui, ask};
use crate::client::error::{Error, Result};
use crate::client::files::system::{self, path_from_host};
use crate::client::hosts::COPILOT_CLI;
use crate::client::packs::Store;
use crate::client::runs::capture::{self, Conversation};
use crate::model::lessons::Lessons;
use crate::model::render::one_line;
use crate::model::run::Pack;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Pack the transcript that a hook's JSON on standard input names, and perhaps ask the agent to save a page; always exits 0
    Turn(Turn),
    /// List the captured conversations
    Status,
}

#[derive(clap::Args)]
pub struct Turn {
    /// The agent that runs the hook
    #[arg(long, default_value = "claude")]
    agent: String,
    /// The conversation, in place of session_id
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// The transcript, in place of transcript_path
    #[arg(long, value_name = "FILE")]
    transcript: Option<PathBuf>,
    /// A folder in the project, in place of cwd
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Wait until the turn's end is in the transcript, after this many bytes
    #[arg(long, hide = true)]
    after: Option<u64>,
}

pub fn run(action: Action, ui: &mut Ui) -> Result<()> {
    match action {
        Action::Turn(turn) => {
            // Agents act on a hook's exit code, so that is never a failure.
            turn.end(ui);
            Ok(())
        }
        Action::Status => {
            let conversations = capture::conversations(&Store::near(&ui.start)?)?;
            ui.report(&conversations, |all| match &all[..] {
                [] => "Nothing captured yet; see 'ctx hooks status'.\n".into(),
                all => all.iter().map(describe).collect(),
            })
        }
    }
}

impl Turn {
    fn end(mut self, ui: &Ui) {
        let event = Event::read();
        let cwd = self.cwd.take().map_or_else(|| event.folder(&ui.start), |cwd| ui.start.join(cwd));
        // The agent may have left the project in which it began the turn.
        let mut projects =
            Vec::from_iter(Project::find(&cwd).into_iter().chain(Project::find(&ui.start)));
        projects.dedup_by(|a, b| a.root == b.root);
        for error in projects.iter().filter_map(|project| project.copy_unpushed().err()) {
            ui.warn(format_args!("capture: unpushed pages have no copies: {error}"));
        }
        let captured = self.capture(&event, &cwd, ui).unwrap_or_else(|error| {
            ui.warn(format_args!("capture: {error}"));
            None
        });
        let lessons = || match captured {
            Some((store, pack)) => Lessons::of(&pack.manifest, |hash| store.text(hash)),
            None => Ok(Lessons::default()),
        };
        if let Some(Err(error)) = projects.first().map(|it| ask::run(&event, it, ui, lessons)) {
            ui.warn(format_args!("ask: {error}"));
        }
    }

    /// Gives the conversation's latest pack, and the store that has it.
    fn capture(self, event: &Event, cwd: &Path, ui: &Ui) -> Result<Option<(Store, Pack)>> {
        if is_set("CONTEXO_CAPTURE_DISABLE") {
            return Ok(None);
        }
        let transcript = self.transcript.or(event.text("transcript_path").and_then(path_from_host));
        let (Some(transcript), Some(store)) = (transcript, Store::find(cwd)?) else {
            return Ok(None);
        };
        let is_hosts_id = self.session.is_none();
        let session = self.session.or(event.session().map(str::to_owned));
        let transcript = [&ui.start, cwd].map(|folder| folder.join(&transcript));
        let transcript = transcript.iter().find(|path| path.exists()).unwrap_or(&transcript[0]);
        let turn =
            capture::Turn { store: &store, agent: &self.agent, session, is_hosts_id, transcript };
        let pack = match self.after {
            Some(known) if !turn.wait_for_log(known) => None,
            // It runs Claude Code's hooks.
            None if self.agent == "claude" && COPILOT_CLI.is_around() => pack_later(turn, cwd)?,
            _ => Some(turn.pack()?),
        };
        Ok(pack.map(|pack| (store, pack)))
    }
}

/// Copilot writes a turn to its log only after the hook has ended, so another process waits for that.
/// Gives the pack of the turns before.
fn pack_later(turn: capture::Turn, cwd: &Path) -> Result<Option<Pack>> {
    // A subagent's stop has an id of its own, but the log is in the conversation's folder.
    let folder = turn.transcript.parent().and_then(Path::file_name).unwrap_or_default();
    if turn.session.as_ref().is_some_and(|session| folder != session.as_str()) {
        return Ok(None);
    }
    let turn = capture::Turn { agent: "copilot", ..turn };
    turn.note_unpacked("its host has not written it to the log yet")?;
    let earlier = turn.earlier_pack();
    let known = turn.transcript.metadata().map_or(0, |file| file.len()).to_string();
    let started = system::start_apart(|ctx| {
        ctx.args(["capture", "turn", "--agent", turn.agent, "--after", &known, "--transcript"]);
        ctx.arg(turn.transcript).arg("--session").arg(folder).current_dir(cwd)
    });
    started.map_err(Error::internal).and(earlier)
}

fn describe(Conversation { session, agent, time, pack, error, .. }: &Conversation) -> String {
    let pack = pack.map_or("no pack".into(), |hash| hash.short());
    let line = format!("{pack:<12}  {}  {agent}  {session}", time.format("%Y-%m-%d %H:%M:%S"));
    let failure =
        error.iter().map(|error| format!("  the last turn is not packed: {}\n", one_line(error)));
    [one_line(&line) + "\n"].into_iter().chain(failure).collect()
}
