//! `ctx doctor`: each link of the chain from the settings to an agent's briefing.
//!
//! It only looks. It writes no file, and runs no program but git. What a fault keeps it from
//! checking is skipped, so that each fault is named once.

mod briefings;
mod check;
mod environment;
mod host_settings;
mod hosts;
mod server;
mod settings;

use std::path::Path;
use std::time::Duration;

pub use self::check::{Check, Status};
use super::checkout::{Project, leave_spares_alone, variable};

/// `patience` is how long a hook waits for the server.
pub fn examine(start: &Path, patience: Duration) -> Vec<Check> {
    leave_spares_alone();
    let project = Project::require(start);
    let mut checks = vec![settings::project(&project, start)];
    let mut tokens = Vec::from_iter(variable("CONTEXO_TOKEN"));
    if let Ok(project) = &project {
        let settings = project.settings();
        checks.extend(settings::check(project, &settings));
        match &settings {
            Ok(settings) => {
                tokens.extend(settings.token().ok().flatten());
                checks.extend(server::check(project, settings, patience));
            }
            Err(_) => checks.push(Check::skipped("connection", "the settings cannot be read")),
        }
        checks.extend(settings::sync_state(project));
        checks.extend(hosts::check(project, start));
    }
    checks.push(environment::path(project.as_ref().map_or(start, |project| &project.root)));
    checks.extend(environment::variables());
    if let Ok(project) = &project {
        let is_connected = checks.iter().any(|it| it.name == "access" && it.failure().is_none());
        checks.extend(briefings::check(project, is_connected));
    }
    checks.into_iter().map(|check| check.without_secrets(&tokens)).collect()
}
