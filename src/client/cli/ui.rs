//! The terminal: output, colour, questions and progress.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use indicatif::ProgressBar;
use serde::Serialize;

use crate::client::checkout::Project;
use crate::client::error::{Error, Result};
use crate::client::files;
use crate::client::ops::connect;
use crate::client::ops::setup::first_use;
use crate::client::remote::Remote;
use crate::model::render::{clean, clean_json};

/// What every command is given.
pub struct Ui {
    /// The working folder, or `--root`.
    pub start: PathBuf,
    /// Whether `--json` was given.
    pub json: bool,
    /// Whether standard output takes colour.
    pub colour: bool,
    /// The exit code if the command succeeds: 2 for `--exit-code` finding a difference.
    pub exit_code: u8,
}

impl Ui {
    pub fn new(start: PathBuf, json: bool) -> Self {
        // This also has a Windows console take colour codes, if it can.
        let colour = AutoStream::auto(io::stdout()).current_choice() == ColorChoice::AlwaysAnsi;
        Self { start, json, colour, exit_code: 0 }
    }

    /// With its pages, which are pulled on its first use.
    pub fn project(&self) -> Result<Project> {
        let project = Project::require(&self.start)?;
        if project.is_new() {
            self.busy("Pulling", |progress| first_use::open(&self.start, progress))
        } else {
            Ok(project)
        }
    }

    /// The same for a command that names lost pages, which it does without a server too.
    pub fn project_for_recovery(&self) -> Result<Project> {
        self.busy("Pulling", |progress| first_use::open_for_recovery(&self.start, progress))
    }

    /// For a command that needs only its settings.
    pub fn bare_project(&self) -> Result<Project> {
        Project::require(&self.start)
    }

    pub fn remote(&self) -> Result<Remote> {
        connect::remote(&self.bare_project()?)
    }

    /// Prints bytes as they are. They must be clean already, or be bound for a file.
    pub fn raw(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
            // A reader that has had enough, as `head` has, is no reason to leave work half done.
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written
                .map_err(|cause| Error::internal(format!("cannot write the output: {cause}"))),
        }
    }

    /// Prints text, whoever wrote it.
    pub fn print(&self, text: impl Display) -> Result<()> {
        self.raw(clean(&text.to_string()).as_bytes())
    }

    pub fn line(&self, text: impl Display) -> Result<()> {
        self.print(format_args!("{text}\n"))
    }

    /// A line beside a report, which `--json` leaves out.
    pub fn note(&self, text: impl Display) -> Result<()> {
        if self.json { Ok(()) } else { self.line(text) }
    }

    pub fn print_json(&self, value: &impl Serialize) -> Result<()> {
        self.raw(clean_json(&files::pretty(value)?).as_bytes())
    }

    /// Prints `value` under `--json`, and otherwise the text.
    pub fn report<T: Serialize>(&self, value: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        if self.json { self.print_json(value) } else { self.print(text(value)) }
    }

    /// As [`Self::report`], for text that `render` has cleaned and may have coloured.
    pub fn report_styled<T: Serialize>(
        &self,
        value: &T,
        text: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        if self.json { self.print_json(value) } else { self.raw(text(value)) }
    }

    /// A line on standard error, which is seen even if the result is being captured.
    pub fn aside(&self, text: impl Display) {
        writeln!(io::stderr(), "{}", clean(&text.to_string())).ok();
    }

    pub fn warn(&self, text: impl Display) {
        complain("warning", AnsiColor::Yellow, &text.to_string());
    }

    pub fn is_interactive(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// One line of standard input, after a prompt if someone is there to see it.
    pub fn ask(&self, prompt: &str) -> Result<String> {
        if self.is_interactive() {
            write!(io::stderr(), "{} ", clean(prompt)).ok();
        }
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).map_err(Error::usage)?;
        Ok(answer.trim().to_owned())
    }

    /// Like [`Self::ask`], but what a person types is not shown.
    pub fn ask_secret(&self, prompt: &str) -> Result<String> {
        let terminal = console::Term::stderr();
        if !(self.is_interactive() && terminal.is_term()) {
            return self.ask(prompt);
        }
        write!(io::stderr(), "{} ", clean(prompt)).ok();
        terminal.read_secure_line().map_err(Error::usage)
    }

    /// Fails unless a person agrees.
    pub fn confirm(&self, question: &str) -> Result<()> {
        if !self.is_interactive() {
            return Err(Error::refused(format!("nobody is there to confirm: {question}"))
                .hint("pass -y to go ahead"));
        }
        match self.ask(&format!("{question} [y/N]"))?.to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Error::refused("cancelled; nothing was changed")),
        }
    }

    /// Runs `work` with a spinner on a terminal. It is given a way to say how far it is.
    pub fn busy<T>(&self, label: &str, work: impl FnOnce(&dyn Fn(&str)) -> T) -> T {
        if !io::stderr().is_terminal() {
            return work(&|_| {});
        }
        let spinner = ProgressBar::new_spinner().with_message(label.to_owned());
        spinner.enable_steady_tick(Duration::from_millis(120));
        let result = work(&|done| spinner.set_message(format!("{label} {done}")));
        spinner.finish_and_clear();
        result
    }
}

pub fn show_error(error: &Error) {
    complain("error", AnsiColor::Red, &error.message);
    if let Some(hint) = &error.hint {
        complain("hint", AnsiColor::Cyan, hint);
    }
}

fn complain(label: &str, colour: AnsiColor, text: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // With standard error gone there is nowhere left to say so.
    writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", clean(text)).ok();
}
