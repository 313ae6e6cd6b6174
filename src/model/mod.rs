//! What the server and the client agree on. Nothing here does I/O.

pub mod diff;
pub mod page;
mod page_path;
mod repo_id;
mod sha;
pub mod wire;

pub use page_path::{InvalidPath, PagePath};
pub use repo_id::{InvalidRepoId, RepoId};
pub use sha::{Sha, ShaPrefix};
