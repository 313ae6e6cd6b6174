use std::fmt::Display;

use crate::model::NameError;
use crate::model::edit::EditError;
use crate::model::render::NoSuchStep;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a tool failed, and where there is one, the next step.
#[derive(Debug)]
pub struct Error {
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), hint: None }
    }

    pub fn hint(self, hint: &str) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl From<EditError> for Error {
    fn from(error: EditError) -> Self {
        Self::new(error)
    }
}

impl From<NameError> for Error {
    fn from(error: NameError) -> Self {
        Self::new(error)
    }
}

impl From<NoSuchStep> for Error {
    fn from(error: NoSuchStep) -> Self {
        Self::new(error.to_string())
    }
}
