use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::client::cli::Ui;
use crate::client::error::Result;
use crate::client::runs::capture::{self, Conversation};
use crate::client::runs::store::Store;
use crate::model::render::one_line;

/// An agent sends its payload at once. Anything else that leaves the input open is not waited for.
const PAYLOAD_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Pack the transcript that a hook's JSON on standard input names; always exits 0
    Turn(Turn),
    /// List the captured conversations
    Status,
}

#[derive(clap::Args)]
struct Turn {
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
}

pub fn run(args: Args, ui: &mut Ui) -> Result<()> {
    match args.action {
        Action::Turn(turn) => {
            // Agents act on a hook's exit code and standard output, so it uses neither.
            if let Err(error) = turn.capture(ui) {
                ui.warn(format_args!("capture: {error}"));
            }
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
    fn capture(self, ui: &Ui) -> Result<()> {
        let payload = payload();
        let field = |pointers: &[&str]| {
            let texts = pointers.iter().filter_map(|at| payload.pointer(at)?.as_str());
            texts.map(str::to_owned).find(|text| !text.is_empty())
        };
        let cwd = self.cwd.or(field(&["/cwd", "/workspace_roots/0"]).map(PathBuf::from));
        let cwd = ui.start.join(cwd.unwrap_or_default());
        let transcript = self.transcript.or(field(&["/transcript_path"]).map(PathBuf::from));
        let (Some(transcript), Some(store)) = (transcript, Store::find(&cwd)?) else {
            return Ok(());
        };
        let session = self.session.or(field(&["/session_id", "/conversation_id"]));
        let transcript = [&ui.start, &cwd].map(|folder| folder.join(&transcript));
        let transcript = transcript.iter().find(|path| path.exists()).unwrap_or(&transcript[0]);
        capture::turn(&store, &self.agent, session, transcript)
    }
}

/// The JSON value on standard input, or `Null`.
fn payload() -> Value {
    if io::stdin().is_terminal() {
        return Value::Null;
    }
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut input = serde_json::Deserializer::from_reader(io::stdin().lock());
        sender.send(Value::deserialize(&mut input).unwrap_or_default()).ok();
    });
    receiver.recv_timeout(PAYLOAD_TIMEOUT).unwrap_or_default()
}

fn describe(Conversation { session, agent, time, pack, error, .. }: &Conversation) -> String {
    let pack = pack.map_or("no pack".into(), |hash| hash.short());
    let line = format!("{pack:<12}  {}  {agent}  {session}", time.format("%Y-%m-%d %H:%M:%S"));
    let failure =
        error.iter().map(|error| format!("  the last turn failed: {}\n", one_line(error)));
    [one_line(&line) + "\n"].into_iter().chain(failure).collect()
}
