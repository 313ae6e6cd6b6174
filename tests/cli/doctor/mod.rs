//! `ctx doctor` on set-ups that are broken in one way each.

mod agents;
mod briefings;
mod connection;
mod manners;

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::pages::assert_has;
use crate::support::{Server, git};
use crate::workspace::{Outcome, Workspace};

const CTX: &str = env!("CARGO_BIN_EXE_ctx");
const PROMPT: &str = "why do login sessions expire?";

/// Ann's git project, signed in with her own token to the repo `acme`, which has one page.
struct Setup {
    server: Server,
    ann: Workspace,
    token: String,
    /// Her shell's, beside the home folder.
    variables: Vec<(&'static str, String)>,
    /// What she types for a word in capitals in a fix.
    blanks: Vec<(&'static str, String)>,
}

impl Setup {
    fn healthy() -> Self {
        let (server, ann) = (Server::start(), Workspace::empty());
        let token = server.add_user("ann").token;
        git(&ann.root(), &["init"]);
        ann.ok(&["login", "--server", &server.url, "--repo", "acme", "--token", &token]);
        ann.put(
            "sessions",
            "## Storage\nLogin sessions live in Postgres, and expire after a day.\n",
        )
        .push();
        let path = format!("{}:/usr/bin:/bin", Path::new(CTX).parent().unwrap().display());
        let variables = vec![("PATH", path), ("CONTEXO_BRIEF_TIMEOUT_MS", "60000".into())];
        let blanks = vec![("URL", server.url.clone()), ("ID", "acme".into())];
        Self { server, ann, token, variables, blanks }
    }

    fn set(&mut self, name: &'static str, value: &str) -> &mut Self {
        self.variables.push((name, value.into()));
        self
    }

    /// Runs lines in her shell, in which `$CTX` is the program under test.
    fn shell(&self, script: &str, input: &str) -> Outcome {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", script]).env_clear().current_dir(self.ann.root());
        shell.env("HOME", self.ann.home()).env("CTX", CTX).envs(self.variables.iter().cloned());
        Outcome::of(&mut shell, input.as_bytes())
    }

    /// The exit code and the checks, after these commands. One that asks for a token gets hers.
    #[track_caller]
    fn doctor_after(&self, commands: &[String]) -> (i32, Vec<Value>) {
        let script = format!("{{ :\n{}\n}} >&2\n\"$CTX\" doctor --json", commands.join("\n"));
        let ran = self.shell(&script, &self.token);
        assert!(!ran.stdout.contains(&self.token), "{ran:?}");
        let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
        assert_eq!(report["healthy"], ran.code == 0);
        (ran.code, report["checks"].as_array().unwrap().clone())
    }

    #[track_caller]
    fn check(&self, name: &str) -> Value {
        self.doctor_after(&[]).1.into_iter().find(|check| check["name"] == name).unwrap()
    }

    /// Asserts that this check fails with these words, and no other. Gives the commands of its fix.
    #[track_caller]
    fn fails(&self, code: i32, name: &str, words: &str) -> Vec<String> {
        let (exit, checks) = self.doctor_after(&[]);
        let failed = Vec::from_iter(checks.iter().filter(|check| check["status"] == "failed"));
        assert!(
            exit == code && failed.len() == 1 && failed[0]["name"] == name,
            "{exit} {checks:#?}"
        );
        assert_has(failed[0]["detail"].as_str().unwrap(), &[words]);
        assert!(failed[0]["fix"].as_str().is_some_and(|fix| !fix.is_empty()));
        let fill = |command: &Value| {
            let command = command.as_str().unwrap().to_owned();
            self.blanks.iter().fold(command, |it, (blank, value)| match it.strip_suffix(blank) {
                Some(start) if start.ends_with(' ') => format!("{start}{value}"),
                _ => it,
            })
        };
        failed[0]["commands"].as_array().unwrap().iter().map(fill).collect()
    }

    /// The same, and that all passes once its commands have run.
    #[track_caller]
    fn fails_until_fixed(&self, code: i32, name: &str, words: &str) {
        self.passes_after(&self.fails(code, name, words));
    }

    #[track_caller]
    fn passes_after(&self, commands: &[String]) {
        let (code, checks) = self.doctor_after(commands);
        assert_eq!(code, 0, "after {commands:?}: {checks:#?}");
    }

    /// Asserts that all passes, with a warning from this check.
    #[track_caller]
    fn warns(&self, name: &str, words: &str) {
        let (code, checks) = self.doctor_after(&[]);
        let is_it = |it: &Value| {
            it["name"] == name
                && it["status"] == "warning"
                && it["detail"].as_str().unwrap().contains(words)
        };
        assert!(code == 0 && checks.iter().any(is_it), "{checks:#?}");
    }

    fn hook(&self) -> Outcome {
        let event = json!({"hook_event_name": "UserPromptSubmit", "prompt": PROMPT});
        let ran = self.shell("\"$CTX\" brief", &event.to_string());
        assert_eq!(ran.code, 0);
        ran
    }

    #[track_caller]
    fn replace(&self, file: &str, old: &str, new: &str) {
        let text = self.ann.read(file);
        assert_has(&text, &[old]);
        self.ann.write(file, text.replace(old, new));
    }

    fn remove(&self, file: &str) {
        std::fs::remove_file(self.ann.root().join(file)).unwrap();
    }
}
