//! What one check has found, and how to fix it.

use std::fmt::Display;

use regex::Regex;
use serde::Serialize;

use crate::client::error::{Error, Kind};
use crate::model::secret::mask;

/// A shorter token would be found in ordinary words.
const MIN_HIDDEN_BYTES: usize = 5;
/// As in `invalid type: string "…"`.
const QUOTED_VALUE: &str = r#"(invalid [a-z]+: [a-z]+) ("(\\.|[^"])*"|`[^`]*`)"#;

#[derive(Serialize)]
pub struct Check {
    pub name: String,
    pub status: Status,
    pub detail: String,
    pub fix: Option<String>,
    /// They carry the fix out, in the folder that was checked. They hold no text of a stranger's.
    pub commands: Vec<String>,
    #[serde(skip)]
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Skipped,
    /// Worth knowing, but it may be meant, or over.
    Warning,
    Failed,
}

impl Check {
    pub(super) fn ok(name: &str, detail: impl Display) -> Self {
        let (name, detail) = (name.to_owned(), detail.to_string());
        Self {
            name,
            status: Status::Ok,
            detail,
            fix: None,
            commands: Vec::new(),
            kind: Kind::Config,
        }
    }

    pub(super) fn skipped(name: &str, why: impl Display) -> Self {
        Self { status: Status::Skipped, ..Self::ok(name, why) }
    }

    pub(super) fn failed(name: &str, detail: impl Display, fix: impl Display) -> Self {
        Self { status: Status::Failed, fix: Some(fix.to_string()), ..Self::ok(name, detail) }
    }

    pub(super) fn warning(name: &str, detail: impl Display, fix: impl Display) -> Self {
        Self::failed(name, detail, fix).softened()
    }

    /// A failure in the words of an error, or in the server's own if it has refused.
    pub(super) fn of_error(name: &str, error: &Error, fix: impl Display) -> Self {
        let refusal = error.refusal.as_ref().map(|it| &it.message).filter(|it| !it.is_empty());
        let said = refusal.unwrap_or(&error.message).trim_start_matches("sync: ");
        // A parser quotes the file that it cannot read, which may hold a token: TOML's in further
        // lines, and JSON's as a value.
        let first_line = said.lines().next().unwrap_or_default();
        let quote = Regex::new(QUOTED_VALUE).expect("a valid pattern");
        Self::failed(name, quote.replace_all(first_line, "$1"), fix).of_kind(error.kind)
    }

    /// For a file that cannot be used.
    pub(super) fn of_file(name: &str, error: &Error) -> Self {
        let fix = error.hint.as_deref().unwrap_or("make the file readable");
        Self::of_error(name, error, fix).of_kind(Kind::Config)
    }

    /// For a variable of this shell that is at fault.
    pub(super) fn bad_variable(name: &str, detail: impl Display, variable: &str) -> Self {
        let unset = if cfg!(windows) { "Remove-Item Env:" } else { "unset " };
        let fix = format!("correct or remove {variable}, also in any profile that sets it");
        Self::failed(name, detail, fix).run(format!("{unset}{variable}"))
    }

    pub(super) fn softened(mut self) -> Self {
        if self.status == Status::Failed {
            self.status = Status::Warning;
        }
        self
    }

    pub(super) fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub(super) fn run(mut self, command: impl Display) -> Self {
        self.commands.push(command.to_string());
        self
    }

    /// Its kind gives the exit code.
    pub fn failure(&self) -> Option<Kind> {
        (self.status == Status::Failed).then_some(self.kind)
    }

    /// A server may quote a token, and a person may have put one in the wrong setting.
    pub(super) fn without_secrets(mut self, tokens: &[String]) -> Self {
        for token in tokens.iter().filter(|token| token.len() >= MIN_HIDDEN_BYTES) {
            self.detail = self.detail.replace(token, "[token]");
        }
        Self { detail: mask(&self.detail).into_owned(), ..self }
    }
}
