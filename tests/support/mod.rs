//! Real parts for tests and benchmarks: the `ctxd` binary on port 0, an HTTP client, and git.

#![allow(dead_code, unused_imports, reason = "each test binary uses its own share of this")]

mod api;
mod fixtures;
mod git;
mod model;
mod oauth;
mod server;

pub use api::{Api, Reply, RepoApi, encode};
pub use fixtures::{corpus, guides, questions};
pub use git::{WorkTree, git, git_at};
pub use model::toy_model;
pub use oauth::{CALLBACK, OAuthClient, VERIFIER};
pub use server::{SHARED_KEY, Server};

use std::process::{Command, Output};

/// A page with frontmatter and this body.
pub fn page(body: &str) -> String {
    format!("---\nslug: page\n---\n{body}")
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
pub fn stdout_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {status}\n{}", String::from_utf8_lossy(&stderr));
    String::from_utf8_lossy(&stdout).into_owned()
}

/// Runs a command that must fail, and returns its complaint.
#[track_caller]
pub fn failure_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(!status.success(), "{command:?} succeeded\n{}", String::from_utf8_lossy(&stdout));
    String::from_utf8_lossy(&stderr).into_owned()
}

/// Runs SQL on a database file with a connection of its own, as another program would.
pub struct Database {
    connection: sqlx::SqliteConnection,
    runtime: tokio::runtime::Runtime,
}

impl Database {
    pub fn open(path: &std::path::Path) -> Self {
        use sqlx::ConnectOptions;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let options = sqlx::sqlite::SqliteConnectOptions::new().filename(path);
        let connection = runtime.block_on(options.create_if_missing(true).connect()).unwrap();
        Self { connection, runtime }
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) -> &mut Self {
        let statements = sqlx::raw_sql(sqlx::AssertSqlSafe(sql));
        self.runtime.block_on(statements.execute(&mut self.connection)).unwrap();
        self
    }

    #[track_caller]
    pub fn number(&mut self, sql: &'static str) -> i64 {
        self.runtime.block_on(sqlx::query_scalar(sql).fetch_one(&mut self.connection)).unwrap()
    }

    #[track_caller]
    pub fn blobs(&mut self, sql: &'static str) -> Vec<Vec<u8>> {
        self.runtime.block_on(sqlx::query_scalar(sql).fetch_all(&mut self.connection)).unwrap()
    }
}

/// Waits for something that the server does by itself.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !holds() {
        assert!(started.elapsed().as_secs() < 300, "waited in vain until {what}");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

pub const SVG: &str = r#"<svg xmlns="http://www.w3.org/2000/svg"><text y="20">Hello</text></svg>"#;

/// What passes for a PNG, with this among its bytes.
pub fn png(text: &str) -> Vec<u8> {
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", text.as_bytes()].concat()
}
