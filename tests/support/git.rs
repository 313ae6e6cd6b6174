use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::stdout_of;

/// Runs the real git program, untouched by the user's settings.
#[track_caller]
pub fn git(folder: &Path, arguments: &[&str]) -> String {
    run(Command::new("git"), folder, arguments)
}

/// Runs git with a clock that says this time.
#[track_caller]
pub fn git_at(time: &str, folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("git");
    command.env("GIT_AUTHOR_DATE", time).env("GIT_COMMITTER_DATE", time);
    run(command, folder, arguments)
}

#[track_caller]
fn run(mut command: Command, folder: &Path, arguments: &[&str]) -> String {
    command
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .current_dir(folder);
    stdout_of(
        command
            .args([
                "-c",
                "user.name=importer",
                "-c",
                "user.email=importer@example.com",
                "-c",
                "core.quotePath=false",
            ])
            .args(arguments),
    )
}

/// An ordinary git repository in a temporary folder.
pub struct WorkTree(TempDir);

impl WorkTree {
    pub fn init() -> Self {
        let tree = Self(TempDir::new().unwrap());
        tree.git(&["init", "--initial-branch=trunk"]);
        tree
    }

    pub fn clone_of(source: &Path, options: &[&str]) -> Self {
        let tree = Self(TempDir::new().unwrap());
        tree.git(&[&["clone"], options, &[source.to_str().unwrap(), "."]].concat());
        tree
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        git(self.path(), arguments)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let file = self.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
        self
    }

    /// Commits everything, with a clock that says noon of this day.
    pub fn commit_on(&self, day: &str) {
        self.git(&["add", "--all"]);
        git_at(&format!("{day}T12:00:00Z"), self.path(), &["commit", "--message", day]);
    }

    /// Commits everything, and returns the sha.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--message", message]);
        self.git(&["rev-parse", "HEAD"]).trim().to_owned()
    }
}
