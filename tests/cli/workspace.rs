//! A project folder and a home folder of their own, in which to run the real `ctx`.

#![allow(dead_code, reason = "each test binary uses its own share of this")]

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{SHARED_KEY, Server};

pub struct Workspace(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Workspace {
    /// With no `.contexo/`.
    pub fn empty() -> Self {
        let workspace = Self(TempDir::new().unwrap());
        fs::create_dir(workspace.root()).unwrap();
        fs::create_dir(workspace.home()).unwrap();
        workspace
    }

    /// A checkout of the repo `acme`, signed in with the shared key as `<name>@example.com`.
    pub fn of(server: &Server, name: &str) -> Self {
        let workspace = Self::empty();
        workspace.connect(&server.url, SHARED_KEY, name);
        workspace
    }

    pub fn connect(&self, url: &str, token: &str, name: &str) {
        let config = json!({"version": 1, "repo_id": "acme", "server_url": url});
        self.write(".contexo/config.json", config.to_string());
        let email = format!("{name}@example.com");
        let credentials =
            json!({"token": token, "server_url": url, "user_name": name, "user_email": email});
        self.write(".contexo/credentials.json", credentials.to_string());
    }

    pub fn root(&self) -> PathBuf {
        self.0.path().join("project")
    }

    pub fn home(&self) -> PathBuf {
        self.0.path().join("home")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let file = self.root().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root().join(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.root().join(path).exists()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        // A benchmark may time another build, given by its full path.
        let other = std::env::var("CTX_BENCH_CTX").ok();
        let mut command = Command::new(other.as_deref().unwrap_or(env!("CARGO_BIN_EXE_ctx")));
        command.args(arguments).env_clear().env("HOME", self.home()).current_dir(self.root());
        command
    }

    /// The same person's `ctx`, in another folder.
    pub fn command_in(&self, folder: &Path, arguments: &[&str]) -> Command {
        let mut command = self.command(arguments);
        command.current_dir(folder);
        command
    }

    #[track_caller]
    pub fn ok_in(&self, folder: &Path, arguments: &[&str]) -> String {
        let outcome = Outcome::of(&mut self.command_in(folder, arguments), b"");
        assert_eq!(outcome.code, 0, "{outcome:?}");
        outcome.stdout
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments), b"")
    }

    /// What a command that must succeed printed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 0, "ctx {arguments:?}\n{}{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    }

    /// Runs a command with `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// All that a command printed, which must exit with this code.
    #[track_caller]
    pub fn fails(&self, code: i32, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        let printed = outcome.stdout + &outcome.stderr;
        assert_eq!(outcome.code, code, "ctx {arguments:?}\n{printed}");
        printed
    }
}

impl Outcome {
    /// Runs a command with this on its standard input.
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        // A command may exit without reading.
        child.stdin.take().unwrap().write_all(input).ok();
        let output = child.wait_with_output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}
