//! The hooks that brief an agent and record its turns, in that agent's own settings file.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstObjectProp};
use jsonc_parser::json;

use crate::client::error::Result;
use crate::client::ops::setup::agents::Agent;
use crate::client::{files, jsonc};

const CAPTURE: &str = "ctx capture turn";
const BRIEF: &str = "ctx brief";
/// Hooks are committed, and must not fail for a teammate who has no `ctx`.
const GUARD: &str = "command -v ctx >/dev/null || exit 0; ";
/// On Windows most hosts give a hook to PowerShell, so one line holds a command for each shell:
/// `OPENING powershell's MIDDLE sh's CLOSING`. For sh, `\"` does not end the string, which hides the
/// first. PowerShell takes the second for a comment, `<# … #>`. `set` keeps what is piped to it.
const OPENING: &str = r#"set hook -Description "\"; try { "#;
const MIDDLE: &str = r#" } catch { exit 0 <#"; "#;
const CLOSING: &str = " ${none#>}";
/// The tools that name files, and those by which an agent changes its work tree.
const CLAUDES_TOOLS: &str =
    "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|apply_patch|EnterWorktree|ExitWorktree";

/// An event, the tools that it is limited to, and what it runs.
type Hook = (&'static str, Option<&'static str>, &'static str);

#[derive(PartialEq)]
pub enum HookState {
    Missing,
    /// `lacks` names the events that have no hook of ours.
    Outdated {
        lacks: Vec<&'static str>,
    },
    Current,
}

impl Agent {
    pub const HOOKED: [Self; 4] = [Self::Claude, Self::Codex, Self::Cursor, Self::Gemini];

    /// Claude Code, and each other agent that has a folder in the project.
    pub fn used_in(root: &Path) -> Vec<Self> {
        let has_folder =
            |agent: &Self| root.join(agent.hook_file()).parent().is_some_and(Path::is_dir);
        Self::HOOKED
            .into_iter()
            .filter(|agent| *agent == Self::Claude || has_folder(agent))
            .collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex | Self::CodexProject => "codex",
            Self::Gemini => "gemini",
            Self::Vscode => "vscode",
            Self::Cursor => "cursor",
        }
    }

    pub fn hook_file(self) -> &'static str {
        match self {
            // VS Code runs Claude Code's hooks.
            Self::Claude | Self::Vscode => ".claude/settings.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Codex | Self::CodexProject => ".codex/hooks.json",
            Self::Cursor => ".cursor/hooks.json",
        }
    }

    /// Whether its hooks record its runs.
    pub fn is_captured(self) -> bool {
        self.hooks().iter().any(|&(.., command)| command == CAPTURE)
    }

    fn hooks(self) -> Vec<Hook> {
        match self {
            // Its transcripts are in no format that can be packed.
            Self::Gemini => vec![
                ("SessionStart", None, BRIEF),
                ("BeforeAgent", None, BRIEF),
                ("AfterTool", Some("read_file|write_file|replace|run_shell_command"), BRIEF),
                ("AfterAgent", None, BRIEF),
            ],
            Self::Codex | Self::CodexProject => vec![
                ("Stop", None, CAPTURE),
                ("SessionStart", None, BRIEF),
                ("UserPromptSubmit", None, BRIEF),
                ("PostToolUse", Some(CLAUDES_TOOLS), BRIEF),
            ],
            Self::Claude | Self::Vscode => {
                [Self::Codex.hooks(), vec![("PostToolUseFailure", Some("Bash"), BRIEF)]].concat()
            }
            // It lets no hook add to a prompt.
            Self::Cursor => vec![
                ("stop", None, CAPTURE),
                ("sessionStart", None, BRIEF),
                ("postToolUse", Some("Read|Write|Shell"), BRIEF),
                ("postToolUseFailure", Some("Shell"), BRIEF),
            ],
        }
    }

    fn missing(self, settings: &CstObject) -> Vec<Hook> {
        let mut missing = self.hooks();
        missing.retain(|&(event, _, command)| {
            let mut events = events(settings);
            // A turn may be recorded at whichever event the user has chosen.
            events.retain(|it| command == CAPTURE || it.decoded_name().as_deref() == Some(event));
            !runs(&events, command)
        });
        missing
    }

    /// Whether it has the hook that records turns, and whether it has all that brief.
    pub fn installed(self, root: &Path) -> Result<[bool; 2]> {
        let mut missing = Vec::new();
        jsonc::edit(&self.path(root)?, |settings| {
            missing = self.missing(settings);
            Ok(false)
        })?;
        let [captures, briefs] =
            [CAPTURE, BRIEF].map(|ours| missing.iter().all(|&(.., command)| command != ours));
        Ok([if self.is_captured() { captures } else { briefs }, briefs])
    }

    /// Adds the hooks that it lacks, and brings the others up to date. Returns whether the file had to change.
    pub fn install(self, root: &Path) -> Result<bool> {
        Ok(self.mend(root, true)? != HookState::Current)
    }

    /// What [`Self::install`] would find.
    pub fn hook_state(self, root: &Path) -> Result<HookState> {
        self.mend(root, false)
    }

    fn mend(self, root: &Path, saves: bool) -> Result<HookState> {
        let (path, mut found) = (self.path(root)?, HookState::Current);
        jsonc::edit(&path, |settings| {
            let (missing, mut has_updated) = (self.missing(settings), false);
            for event in events(settings) {
                has_updated |= update(self, event.array_value());
            }
            if self == Self::Cursor && settings.get("version").is_none() {
                settings.append("version", json!(1));
            }
            for &(event, tools, command) in &missing {
                let events = jsonc::get_or_add(settings, "hooks", json!({})).object_value();
                let unexpected =
                    || files::unreadable(&path, format!("hooks.{event} is not a list"));
                events
                    .and_then(|it| jsonc::get_or_add(&it, event, json!([])).array_value())
                    .ok_or_else(unexpected)?
                    .append(self.entry(tools, command));
            }
            if missing.len() == self.hooks().len() {
                found = HookState::Missing;
            } else if has_updated || !missing.is_empty() {
                let lacks = missing.iter().map(|&(event, ..)| event).collect();
                found = HookState::Outdated { lacks };
            }
            Ok(saves && found != HookState::Current)
        })?;
        Ok(found)
    }

    fn entry(self, tools: Option<&str>, command: &str) -> CstInputValue {
        let command = match (command, self) {
            (CAPTURE, Self::Codex | Self::Cursor) => format!("{command} --agent {}", self.name()),
            _ => command.to_owned(),
        };
        let command = self.for_both_shells(&format!("{GUARD}exec {command}"));
        let handler = match self {
            Self::Cursor => ("command".to_owned(), json!(command)),
            _ => ("hooks".to_owned(), json!([{"type": "command", "command": command}])),
        };
        let matcher = tools.map(|tools| ("matcher".to_owned(), json!(tools)));
        CstInputValue::Object(matcher.into_iter().chain([handler]).collect())
    }

    /// Adds the PowerShell to a command for sh, unless someone has given that variables or quotes.
    fn for_both_shells(self, sh: &str) -> String {
        let is_plain =
            |ctx: &&str| ctx.chars().all(|c| c.is_ascii_alphanumeric() || " -".contains(c));
        let ctx = sh.strip_prefix(GUARD).and_then(|it| it.strip_prefix("exec ")).filter(is_plain);
        // Cursor pipes the event to the line's first command.
        let input = if self == Self::Cursor { "$hook | " } else { "" };
        ctx.map_or(sh.to_owned(), |ctx| format!("{OPENING}{input}{ctx}{MIDDLE}{sh}{CLOSING}"))
    }

    /// Removes our hooks from every event, and whatever held nothing else. Returns whether there
    /// were any.
    pub fn uninstall(self, root: &Path) -> Result<bool> {
        let path = self.path(root)?;
        let removed = jsonc::edit(&path, |settings| {
            let had_ours = [CAPTURE, BRIEF].iter().any(|command| runs(&events(settings), command));
            for event in events(settings) {
                if event.array_value().is_some_and(remove_ours) {
                    event.remove();
                }
            }
            jsonc::remove_if_empty(settings, "hooks");
            if let (Self::Cursor, Some(version), 1) =
                (self, settings.get("version"), settings.properties().len())
                && !path.is_symlink()
            {
                version.remove();
            }
            Ok(had_ours)
        })?;
        if removed {
            // This fails, as it should, if the folder holds anything else.
            path.parent().map(std::fs::remove_dir);
        }
        Ok(removed)
    }

    fn path(self, root: &Path) -> Result<PathBuf> {
        files::in_project(root, self.hook_file())
    }
}

fn text_of(object: &CstObject, name: &str) -> Option<String> {
    object.get(name)?.value()?.as_string_lit()?.decoded_value().ok()
}

/// What a handler has sh run.
fn sh_command(handler: &CstObject) -> String {
    let line = text_of(handler, "command").unwrap_or_default();
    let sh =
        line.strip_prefix(OPENING).and_then(|it| it.split_once(MIDDLE)?.1.strip_suffix(CLOSING));
    sh.unwrap_or(&line).to_owned()
}

/// By its command, which may set variables first and name the program by a path. Contexo's hooks
/// count too.
fn is_handler_of(handler: &CstObject, ours: &str) -> bool {
    sh_command(handler).trim_start_matches(GUARD).split_once(ours).is_some_and(
        |(before, arguments)| {
            let (settings, folder) = before.rsplit_once(' ').unwrap_or(("", before));
            let is_setting = |word: &str| word.starts_with("CONTEXO_") && word.contains('=');
            settings.split_whitespace().all(|word| is_setting(word) || word == "exec")
                && (folder.is_empty() || folder.ends_with('/'))
                && (arguments.is_empty() || arguments.starts_with(' '))
                && !arguments.contains([';', '&', '|'])
        },
    )
}

/// Gives our hooks in a list the guard, the PowerShell and the tools that they lack. Returns whether any did.
fn update(agent: Agent, list: Option<CstArray>) -> bool {
    let mut has_changed = false;
    for entry in list.iter().flat_map(objects) {
        let mut set = |name, text: String| {
            has_changed |= entry.get(name).map(|field| field.set_value(json!(text))).is_some();
        };
        let command = text_of(&entry, "command").unwrap_or_default();
        if let Some(ours) = [CAPTURE, BRIEF].into_iter().find(|it| is_handler_of(&entry, it)) {
            // One that names the program by a path is someone's own.
            if !command.starts_with(OPENING) && !command.contains(&format!("/{ours}")) {
                let bare = command.trim_start_matches(GUARD).replace("exec ctx ", "ctx ");
                let sh = GUARD.to_owned() + &bare.replacen(ours, &format!("exec {ours}"), 1);
                let line = agent.for_both_shells(&sh);
                if line != command {
                    set("command", line);
                }
            }
        } else if text_of(&entry, "matcher")
            .is_some_and(|it| it.ends_with("apply_patch") && CLAUDES_TOOLS.starts_with(&it))
            && entry
                .array_value("hooks")
                .is_some_and(|it| objects(&it).iter().all(|it| is_handler_of(it, BRIEF)))
        {
            set("matcher", CLAUDES_TOOLS.into());
        }
        has_changed |= update(agent, entry.array_value("hooks"));
    }
    has_changed
}

fn objects(list: &CstArray) -> Vec<CstObject> {
    list.elements().iter().filter_map(|element| element.as_object()).collect()
}

fn runs(events: &[CstObjectProp], command: &str) -> bool {
    fn among(list: Option<CstArray>, command: &str) -> bool {
        let mut handlers = list.iter().flat_map(objects);
        handlers.any(|it| is_handler_of(&it, command) || among(it.array_value("hooks"), command))
    }
    events.iter().any(|event| among(event.array_value(), command))
}

fn events(settings: &CstObject) -> Vec<CstObjectProp> {
    let hooks = jsonc::named(settings, "hooks").pop().and_then(|it| it.object_value());
    hooks.iter().flat_map(CstObject::properties).collect()
}

/// Returns whether that emptied the list.
fn remove_ours(list: CstArray) -> bool {
    let was_empty = list.elements().is_empty();
    for entry in objects(&list) {
        let is_ours = [CAPTURE, BRIEF].iter().any(|command| is_handler_of(&entry, command));
        if is_ours || entry.array_value("hooks").is_some_and(remove_ours) {
            entry.remove();
        }
    }
    !was_empty && list.elements().is_empty()
}
