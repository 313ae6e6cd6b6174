//! The error of a tool, which is also that of every `ctx` command.

use std::fmt::Display;

use crate::model::NameError;
use crate::model::api::Code;
use crate::model::edit::EditError;
use crate::model::render::NoSuchStep;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong. The number is `ctx`'s exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Internal = 1,
    Usage = 3,
    Auth = 4,
    Config = 5,
    Conflict = 6,
    Network = 7,
    NotFound = 8,
    Refused = 9,
    Unsupported = 10,
}

/// A cause, and where there is one, the next step.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    pub hint: Option<String>,
    /// Set if the server answered.
    pub refusal: Option<Box<Refusal>>,
    /// Whether a push came in while a write was being planned, so that a new plan may succeed.
    pub lost_race: bool,
}

/// What a program may go by in a server's error. Its text is for people.
#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    pub code: Code,
    /// The server's own words.
    pub message: String,
    /// The file at fault.
    pub path: Option<String>,
}

macro_rules! constructors {
    ($($name:ident: $kind:ident),*) => {$(
        pub fn $name(message: impl Display) -> Self {
            Self::new(Kind::$kind, message)
        }
    )*};
}

impl Error {
    pub fn new(kind: Kind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), hint: None, refusal: None, lost_race: false }
    }

    constructors!(internal: Internal, usage: Usage, auth: Auth, config: Config, conflict: Conflict,
        network: Network, not_found: NotFound, refused: Refused, unsupported: Unsupported);

    pub fn status(&self) -> Option<u16> {
        Some(self.refusal.as_ref()?.status)
    }

    pub fn has_code(&self, code: Code) -> bool {
        self.refusal.as_ref().is_some_and(|refusal| refusal.code == code)
    }

    /// With only the server's own words for a refusal, and not its status and JSON.
    pub fn in_plain_words(self) -> Self {
        match self.refusal.as_ref().filter(|refusal| !refusal.message.is_empty()) {
            Some(refusal) => Self { message: refusal.message.clone(), ..self },
            None => self,
        }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl From<EditError> for Error {
    fn from(error: EditError) -> Self {
        match error {
            EditError::NoSection { .. } => Self::not_found(error),
            _ => Self::refused(error),
        }
    }
}

impl From<NameError> for Error {
    fn from(error: NameError) -> Self {
        Self::usage(error)
    }
}

impl From<NoSuchStep> for Error {
    fn from(error: NoSuchStep) -> Self {
        Self::not_found(error)
    }
}
