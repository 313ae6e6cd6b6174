//! The one error type of the service: what the caller is told, and what only the log is told.

use std::{fmt, io};

use crate::model::{InvalidPath, InvalidRepoId, Sha, api::Code};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Invalid,
    Unauthenticated,
    Forbidden,
    NotFound,
    WrongMethod,
    TimedOut,
    Conflict,
    Gone,
    TooLarge,
    RateLimited {
        seconds: u64,
    },
    /// Storage does not work for now; the same request can succeed later.
    Unavailable,
    /// The index must be rebuilt before it can answer.
    IndexDamaged,
    /// The index's file is sound, but what it holds of one repo is not.
    RowsDamaged,
    Internal,
}

#[derive(Debug)]
pub struct Error {
    pub kind: Kind,
    pub code: Code,
    /// Fit for the caller: it never holds a server path or SQL.
    pub message: String,
    /// The one file that is at fault.
    pub path: Option<String>,
    pub cause: Option<anyhow::Error>,
}

impl Error {
    pub fn new(kind: Kind, code: Code, message: impl fmt::Display) -> Self {
        Self { kind, code, message: message.to_string(), path: None, cause: None }
    }

    pub fn invalid(code: Code, message: impl fmt::Display) -> Self {
        Self::new(Kind::Invalid, code, message)
    }

    pub fn unauthenticated(message: impl fmt::Display) -> Self {
        Self::new(Kind::Unauthenticated, Code::Unauthorized, message)
    }

    pub fn forbidden(message: impl fmt::Display) -> Self {
        Self::new(Kind::Forbidden, Code::Forbidden, message)
    }

    pub fn not_found(code: Code, message: impl fmt::Display) -> Self {
        Self::new(Kind::NotFound, code, message)
    }

    pub fn conflict(code: Code, message: impl fmt::Display) -> Self {
        Self::new(Kind::Conflict, code, message)
    }

    pub fn page_not_found() -> Self {
        Self::not_found(Code::PageNotFound, "page not found")
    }

    pub fn repo_exists() -> Self {
        Self::conflict(Code::RepoExists, "repo already exists")
    }

    pub fn too_large(code: Code, message: impl fmt::Display) -> Self {
        Self::new(Kind::TooLarge, code, message)
    }

    pub fn unavailable(what: &str, cause: impl Into<anyhow::Error>) -> Self {
        Self::new(Kind::Unavailable, Code::StorageUnavailable, format!("{what}; try again later"))
            .because(cause)
    }

    pub fn disk_full(cause: impl Into<anyhow::Error>) -> Self {
        Self::unavailable("the server's disk is full", cause)
    }

    pub fn internal(cause: impl Into<anyhow::Error>) -> Self {
        Self::new(Kind::Internal, Code::Internal, "internal error; the server's log has the cause")
            .because(cause)
    }

    /// Git has lost this object, or holds other bytes under its id.
    pub fn damaged(object: Sha, cause: impl Into<anyhow::Error>) -> Self {
        let damage = DamagedObject(object);
        Self::new(Kind::Internal, Code::RepoDamaged, &damage).because(cause.into().context(damage))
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
            Some(cause) if self.kind == Kind::Internal => write!(f, "{cause:#}"),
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
        Self::invalid(Code::InvalidPath, &error).about(error.path)
    }
}

impl From<InvalidRepoId> for Error {
    fn from(error: InvalidRepoId) -> Self {
        Self::invalid(Code::InvalidRepoId, error)
    }
}
