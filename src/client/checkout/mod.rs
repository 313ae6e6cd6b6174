//! A project's `.contexo/` folder.

mod project;
mod settings;

pub use project::Project;
pub use settings::{Config, Credentials, Settings, server_url};
