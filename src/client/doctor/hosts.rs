//! Each host's MCP entry and hooks, and whether a teammate's clone gets them.

use std::env;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::check::Check;
use super::host_settings::{self, Switch};
use crate::client::checkout::{Project, SHARED_FILE, means_yes};
use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::client::files::{self, Repository};
use crate::client::ops::read::brief::OFF_SWITCH;
use crate::client::ops::setup::agents::{Agent, NAME, refuse_remote_namesake};
use crate::client::runs::hooks::HookState;

const GIT_PATIENCE: Duration = Duration::from_secs(5);

/// Checks the hosts that `ctx init` would connect. One that this project shows no sign of is only
/// on this machine, so what it lacks is a warning.
pub fn check(project: &Project, start: &Path) -> Vec<Check> {
    if project.is_home() {
        return vec![Check::skipped(
            "agents",
            "their settings at home would apply to every project",
        )];
    }
    let root = &project.root;
    let has_sign = |agent: &Agent| {
        let files = [agent.entry_file(), agent.hook_file()];
        // VS Code has only the first of its own.
        let mut own = files.iter().take(if *agent == Agent::Vscode { 1 } else { 2 });
        own.any(|file| root.join(file.split('/').next().unwrap_or(file)).exists())
    };
    let usual = Agent::usual(root);
    let mut used = Vec::from_iter(usual.iter().copied().filter(has_sign));
    if used.is_empty() {
        used.push(Agent::Claude);
    }
    let (mut checks, mut shared) = (Vec::new(), vec![SHARED_FILE]);
    for agent in usual {
        let mut own = vec![entry(agent, root)];
        // Claude Code's hooks serve VS Code too.
        if agent != Agent::Vscode || !used.contains(&Agent::Claude) {
            own.push(hooks(agent, root));
        }
        if used.contains(&agent) {
            checks.extend(own);
        } else if agent != Agent::Claude {
            checks.extend(own.into_iter().map(Check::softened));
        }
        if agent.wire(root, None).is_ok_and(|it| it.installed) {
            shared.push(agent.entry_file());
        }
        if agent.hook_state(root).is_ok_and(|it| it != HookState::Missing) {
            shared.push(agent.hook_file());
        }
    }
    checks.extend(ignored(root, start, shared));
    checks
}

fn entry(agent: Agent, root: &Path) -> Check {
    let name = format!("{} mcp", agent.name());
    try_entry(&name, agent, root).unwrap_or_else(|error| Check::of_file(&name, &error))
}

fn try_entry(name: &str, agent: Agent, root: &Path) -> Result<Check> {
    let mut wiring = agent.wire(root, None)?;
    if agent == Agent::CodexProject && env::home_dir().is_some() {
        // Codex's entry at home serves this project too.
        let at_home = Agent::Codex.wire(root, None)?;
        if !wiring.installed && at_home.installed {
            wiring = at_home;
        }
    }
    let tool = if wiring.agent == Agent::CodexProject { "codex-project" } else { agent.name() };
    let (file, install) = (shown(&wiring.file, root), format!("ctx mcp install --tool {tool}"));
    if !wiring.installed {
        return Ok(
            Check::failed(name, format!("{file} has no entry for ctx"), "add it").run(install)
        );
    }
    let entry = &host_settings::read(&wiring.file)?[agent.entry_group()][NAME];
    let is_local_codex = agent == Agent::CodexProject && entry.get("command").is_some();
    Ok(if let Some(Err(error)) = is_local_codex.then(|| refuse_remote_namesake(root)) {
        Check::of_error(name, &error, "give the remote server that other name")
    } else if let Some(switch) = host_settings::against_entry(agent, root) {
        switched_off(name, "the server", &switch, root)
    } else if let Some(fault) = fault_of_entry(entry, root) {
        let check = Check::failed(name, format!("the entry in {file} {fault}"), "write it anew");
        check.run(format!("ctx mcp uninstall --tool {tool}")).run(install)
    } else if wiring.is_outdated {
        let detail = format!("the entry in {file} is outdated, and keeps variables from ctx");
        Check::failed(name, detail, "update it").run(install)
    } else {
        Check::ok(name, file)
    })
}

/// An entry may start `ctx` in a way of its own, or name a server over HTTP.
fn fault_of_entry(entry: &Value, root: &Path) -> Option<&'static str> {
    let serves = entry["args"].as_array().is_some_and(|args| args.contains(&"mcp".into()));
    match entry["command"].as_str() {
        _ if entry["disabled"] == true => Some("is disabled"),
        None if ["url", "httpUrl"].iter().any(|key| entry[key].is_string()) => None,
        None => Some("has no command"),
        // Whether that is found is another check's to say.
        Some("ctx") => (!serves).then_some("does not run 'ctx mcp'"),
        Some(program) => is_missing(program, root).then_some("starts a program that is not there"),
    }
}

fn hooks(agent: Agent, root: &Path) -> Check {
    let name = format!("{} hooks", agent.name());
    try_hooks(&name, agent, root).unwrap_or_else(|error| Check::of_file(&name, &error))
}

fn try_hooks(name: &str, agent: Agent, root: &Path) -> Result<Check> {
    let tool = if agent == Agent::Vscode { Agent::Claude } else { agent }.name();
    let (file, install) = (agent.hook_file(), format!("ctx hooks install --tool {tool}"));
    let detail = match agent.hook_state(root)? {
        HookState::Missing => format!("{file} has no hooks for ctx"),
        HookState::Outdated { lacks } if lacks.is_empty() => {
            format!("those in {file} are outdated")
        }
        HookState::Outdated { lacks } => format!("{file} has no hook for {}", lacks.join(", ")),
        HookState::Current => {
            let settings = host_settings::read(&files::in_project(root, file)?)?;
            return Ok(if let Some(switch) = host_settings::against_hooks(agent, root) {
                switched_off(name, "briefings", &switch, root)
            } else if let Some(fault) = fault_of_hooks(&settings["hooks"], root) {
                let check =
                    Check::failed(name, format!("a hook in {file} {fault}"), "write them anew");
                check.run(format!("ctx hooks uninstall --tool {tool}")).run(install)
            } else {
                Check::ok(name, file)
            });
        }
    };
    Ok(Check::failed(name, detail, "install them").run(install))
}

/// A hook of ours may set variables first, and name the program by a path.
fn fault_of_hooks(hooks: &Value, root: &Path) -> Option<String> {
    match hooks {
        Value::Array(items) => items.iter().find_map(|it| fault_of_hooks(it, root)),
        Value::Object(fields) => fields.values().find_map(|it| fault_of_hooks(it, root)),
        Value::String(command) => {
            // The line's last command is the one for sh.
            let (before, after) = command.rsplit_once("ctx brief")?;
            let words = Vec::from_iter(before.split(' '));
            let turns_off = |word: &&str| {
                word.split_once('=')
                    .is_some_and(|(name, value)| name == OFF_SWITCH && means_yes(value))
            };
            let folder = words.last().filter(|folder| folder.ends_with('/'));
            if words.iter().any(turns_off) {
                Some(format!("sets {OFF_SWITCH}"))
            } else if after.starts_with(" >") {
                Some("sends the briefing elsewhere".into())
            } else {
                is_missing(&format!("{}ctx", folder?), root)
                    .then(|| "runs a ctx that is not there".into())
            }
        }
        _ => None,
    }
}

/// Of one that a shell or the host has to expand first, that is not known.
fn is_missing(program: &str, root: &Path) -> bool {
    !program.contains(['$', '~', '%', '"', '\''])
        && which::which_in(program, env::var_os("PATH"), root).is_err()
}

fn switched_off(name: &str, what: &str, switch: &Switch, root: &Path) -> Check {
    let (setting, file) = (&switch.name, shown(&switch.file, root));
    Check::failed(
        name,
        format!("{setting} in {file} turns {what} off"),
        format!("take that out of {file}"),
    )
}

/// Checks that git would let these files reach a teammate.
fn ignored(root: &Path, start: &Path, mut files: Vec<&str>) -> Option<Check> {
    Repository::around(root)?;
    let tree = match WorkTree::around(root, Some(GIT_PATIENCE)) {
        Ok(tree) => tree,
        Err(error) => return Some(Check::skipped("git", error)),
    };
    files.retain(|file| root.join(file).exists());
    files.sort_unstable();
    files.dedup();
    // Git refuses a whole list if one path of it is behind a link.
    let is_ignored =
        |file: &&str| !tree.ignored([format!("{}{file}", tree.prefix)].iter()).is_empty();
    files.retain(is_ignored);
    if files.is_empty() {
        return Some(Check::ok("git", "ignores none of the files that teammates need"));
    }
    let up = "../".repeat(start.strip_prefix(root).map_or(0, |below| below.iter().count()));
    let paths = String::from_iter(files.iter().map(|file| format!(" {up}{file}")));
    let detail = format!("ignores {}, which teammates then do not get", files.join(", "));
    let fix = "see that no secret is in there, add it all the same, and commit";
    Some(Check::failed("git", detail, fix).run(format!("git add --force{paths}")))
}

fn shown(file: &Path, root: &Path) -> String {
    file.strip_prefix(root).unwrap_or(file).display().to_string()
}
