//! What a host inherits from this shell: the path, and the variables that steer the hooks.

use std::path::Path;
use std::{env, fs};

use super::check::Check;
use crate::client::checkout::{is_set, variable};
use crate::client::files::PathExt;
use crate::client::ops::read::brief::{OFF_SWITCH, is_turned_off};
use crate::client::runs::ask::Asking;
use crate::model::api::VERSION;

pub const TIMEOUT: &str = "CONTEXO_BRIEF_TIMEOUT_MS";

/// The `ctx` that is found is never run, since a project may have committed it.
pub fn path(root: &Path) -> Check {
    let Ok(own) = env::current_exe() else {
        return Check::skipped("path", "the system does not say where this ctx is");
    };
    let detail = match which::which_in("ctx", env::var_os("PATH"), root) {
        Ok(found) if is_same_program(&found, &own) => {
            return Check::ok("path", format!("{} is this ctx, {VERSION}", found.display()));
        }
        Ok(found) => format!("agents would run {}, which is not this ctx", found.display()),
        Err(_) => {
            "ctx is not on the path, so the hooks do nothing and the tools do not start".into()
        }
    };
    let folder = own.parent().unwrap_or(&own).display().to_string();
    let command = match cfg!(windows) {
        true => format!("$env:Path = '{};' + $env:Path", folder.replace('\'', "''")),
        false => format!("export PATH='{}':\"$PATH\"", folder.replace('\'', r"'\''")),
    };
    let fix = "put this one first, also in your shell's profile, and start the agent again";
    Check::failed("path", detail, fix).run(command)
}

/// A copy counts too.
fn is_same_program(one: &Path, other: &Path) -> bool {
    let size = |path: &Path| path.metadata().ok().map(|file| file.len());
    one.real().ok() == other.real().ok()
        || size(one) == size(other) && fs::read(one).ok() == fs::read(other).ok()
}

pub fn variables() -> Vec<Check> {
    let bad = |variable: &str, what: &str| {
        Check::bad_variable("variables", format!("{variable} {what}"), variable)
    };
    let mut checks = Vec::new();
    if is_turned_off() {
        checks.push(bad(OFF_SWITCH, "turns briefings off"));
    }
    if variable(TIMEOUT).is_some_and(|text| text.parse::<u32>().is_err()) {
        checks.push(bad(TIMEOUT, "is no number, and is ignored").softened());
    }
    match Asking::chosen() {
        Err(_) => checks.push(bad("CONTEXO_ASK", "is not off, default or always")),
        Ok(Asking::Off) => {
            checks.push(bad("CONTEXO_ASK", "keeps agents from being asked to save").softened())
        }
        Ok(_) => {}
    }
    if is_set("CONTEXO_CAPTURE_DISABLE") {
        checks.push(bad("CONTEXO_CAPTURE_DISABLE", "keeps runs from being recorded").softened());
    }
    if checks.is_empty() {
        checks.push(Check::ok("variables", "none turns anything off"));
    }
    checks
}
