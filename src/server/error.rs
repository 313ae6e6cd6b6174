//! The one error type of the service: what the caller is told, and what only the log is told.

use std::{fmt, io};

use crate::model::api::Code;
use crate::model::{InvalidPath, InvalidRepoId, Sha};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Error {
    pub code: Code,
    /// Fit for the caller: it never holds a server path or SQL.
    pub message: String,
    /// The one file that is at fault.
    pub path: Option<String>,
    /// In seconds.
    pub retry_after: Option<u64>,
    pub cause: Option<anyhow::Error>,
}

impl Code {
    pub fn error(self, message: impl fmt::Display) -> Error {
        Error {
            code: self,
            message: message.to_string(),
            path: None,
            retry_after: None,
            cause: None,
        }
    }
}

impl Error {
    pub fn page_not_found() -> Self {
        Code::PageNotFound.error("page not found")
    }

    pub fn repo_exists() -> Self {
        Code::RepoExists.error("repo already exists")
    }

    pub fn unavailable(what: &str, cause: impl Into<anyhow::Error>) -> Self {
        Code::StorageUnavailable.error(format!("{what}; try again later")).because(cause)
    }

    pub fn disk_full(cause: impl Into<anyhow::Error>) -> Self {
        Self::unavailable("the server's disk is full", cause)
    }

    pub fn internal(cause: impl Into<anyhow::Error>) -> Self {
        Code::Internal.error("internal error; the server's log has the cause").because(cause)
    }

    /// Git has lost this object, or holds other bytes under its id.
    pub fn damaged(object: Sha, cause: impl Into<anyhow::Error>) -> Self {
        let damage = DamagedObject(object);
        Code::RepoDamaged.error(&damage).because(cause.into().context(damage))
    }

    pub fn damaged_object(&self) -> Option<Sha> {
        Some(self.cause.as_ref()?.downcast_ref::<DamagedObject>()?.0)
    }

    pub fn about(self, path: impl fmt::Display) -> Self {
        Self { path: Some(path.to_string()), ..self }
    }

    pub fn because(self, cause: impl Into<anyhow::Error>) -> Self {
        Self { cause: Some(cause.into()), ..self }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the object {0} is damaged or missing")]
struct DamagedObject(Sha);

/// For operators: includes the cause.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Some(cause) if matches!(self.code, Code::Internal | Code::RepoDamaged) => {
                write!(f, "{cause:#}")
            }
            Some(cause) => write!(f, "{} ({cause:#})", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::disk_full(error),
            _ => Self::unavailable("the server cannot use its data folder", error),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}

impl From<InvalidPath> for Error {
    fn from(error: InvalidPath) -> Self {
        Code::InvalidPath.error(&error).about(error.path)
    }
}

impl From<InvalidRepoId> for Error {
    fn from(error: InvalidRepoId) -> Self {
        Code::InvalidRepoId.error(error)
    }
}
