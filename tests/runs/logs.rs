//! Logs to pack, and ways to look at a store.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::workspace::{Outcome, Workspace};

/// An execution log of one step.
pub fn run(system_prompt: &str, path: &str) -> Value {
    json!({
        "model": {"identifier": "small", "parameters": {"temperature": 0}},
        "system_prompt": system_prompt,
        "prompts": [{"role": "user", "content": "Sum up the project."}],
        "steps": [{"tool": "read_file", "parameters": {"path": path}, "output": "# Ledger"}],
        "outputs": [{"name": "summary.md", "content": "A ledger."}],
        "environment": {"os": "linux", "tool_versions": {"read_file": "1.0"}},
    })
}

pub fn good() -> Value {
    run("Be exact.", "readme.md")
}

pub fn changed() -> Value {
    run("Be quick.", "docs/readme.md")
}

/// A Claude Code transcript with one step in each turn.
pub fn transcript(topic: &str, turns: usize) -> String {
    let record =
        |role, block| format!("{}\n", json!({"type": role, "message": {"content": [block]}}));
    let turn = |n| {
        let blocks = [
            ("user", json!({"type": "text", "text": format!("{topic} question {n}")})),
            ("assistant", json!({"type": "tool_use", "id": n, "name": "Read", "input": {"n": n}})),
            (
                "user",
                json!({"type": "tool_result", "tool_use_id": n, "content": format!("file {n}")}),
            ),
            ("assistant", json!({"type": "text", "text": format!("answer {n}")})),
        ];
        blocks.map(|(role, block)| record(role, block)).concat()
    };
    (0..turns).map(turn).collect()
}

pub fn fake_key() -> String {
    format!("ghp_{}", "A1b2".repeat(9))
}

impl Workspace {
    /// Packs a log from standard input, and returns the 64 digits.
    #[track_caller]
    pub fn pack(&self, log: impl ToString, options: &[&str]) -> String {
        let mut command = self.command(&[&["pack", "-"], options].concat());
        let outcome = Outcome::of(&mut command, log.to_string().as_bytes());
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        outcome.stdout.strip_prefix("ctx://").unwrap().trim_end().to_owned()
    }

    /// The hashes that `ctx log` lists.
    pub fn packs(&self) -> Vec<String> {
        self.ok(&["log", "--packs"])
            .lines()
            .filter(|line| line.contains(" steps"))
            .map(|line| line[..12].to_owned())
            .collect()
    }

    /// Every file at or below a path.
    pub fn files_in(&self, path: &str) -> BTreeSet<PathBuf> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![self.root().join(path)]);
        while let Some(path) = pending.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => drop(found.insert(path.strip_prefix(self.root()).unwrap().to_owned())),
            }
        }
        found
    }
}

pub fn object_path(hash: &str) -> String {
    let digits = hash.trim_start_matches("sha256:");
    format!(".ctx/objects/{}/{}", &digits[..2], &digits[2..])
}

pub fn sha256(text: &str) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(text))
}
