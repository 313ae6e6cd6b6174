//! Writers whose pushes can be audited from git alone.

use std::collections::HashSet;
use std::env;
use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Api, Server, git};

pub const REPO: &str = "load";

pub struct Writer {
    name: String,
    token: String,
    attempts: usize,
    /// The sha and the message of each push that was answered.
    pub acknowledged: Vec<(String, String)>,
    pub packs: Vec<String>,
}

/// The size of a long run, which the variable can raise.
pub fn size(variable: &str, default: usize) -> usize {
    env::var(variable).map_or(default, |text| text.parse().unwrap())
}

pub fn writers(server: &Server, count: usize) -> Vec<Writer> {
    server.repo(REPO).api.post(&format!("/v1/repos/{REPO}"), &json!({})).expect(201);
    let writer = |n| {
        let name = format!("w{n}");
        let token = server.add_user(&name).token;
        server.add_member(REPO, &name, "member");
        Writer { name, token, attempts: 0, acknowledged: Vec::new(), packs: Vec::new() }
    };
    (0..count).map(writer).collect()
}

/// Mostly two, but at times enough for the commit to be written as a pack.
fn pages_in(attempt: usize) -> usize {
    if attempt.is_multiple_of(10) { 20 } else { 2 }
}

impl Writer {
    /// Pushes, and now and then stores an agent's run. False once the server is gone.
    pub fn write(&mut self, url: &str) -> bool {
        self.attempts += 1;
        let (api, message) =
            (Api::new(url, &self.token), format!("{} {}", self.name, self.attempts));
        let post = |route: &str, body: Value| {
            let target = api.repo(REPO).target(route);
            api.try_send("POST", &target, &[], body.to_string().as_bytes()).ok()
        };
        if self.attempts % 25 == 3 {
            let log = json!([{"role": "user", "content": message}, {"role": "assistant", "content": "ok"}]);
            let Some(reply) = post("packs", log) else { return false };
            self.packs.push(reply.string(200, "hash"));
        }
        let page =
            |n| json!({"path": format!("{}/{n}.md", self.name), "content": format!("{message}\n")});
        let files = Value::from_iter((0..pages_in(self.attempts)).map(page));
        let Some(reply) = post("sync/push", json!({"message": message, "files": files})) else {
            return false;
        };
        self.acknowledged.push((reply.string(200, "new_head"), message));
        true
    }
}

/// Holds that every commit is one whole push under its author's name, and none of these is lost.
/// Returns the number of commits.
pub fn audit(server: &Server, writers: &[Writer]) -> usize {
    // As a backup does: git takes a loose object that upkeep packs meanwhile for a lost one.
    let upkeep_paused = File::open(server.root().join("repos")).unwrap();
    upkeep_paused.lock_shared().unwrap();
    let git_dir = server.git_dir(REPO);
    let log = git(&git_dir, &["log", "--patch", "--no-renames", "--format=%x00%H%n%ae%n%s"]);
    let mut commits = Vec::new();
    for commit in log.split('\0').skip(1) {
        let mut lines = commit.lines();
        let [sha, email, message] = [(); 3].map(|()| lines.next().unwrap());
        let (name, attempt) = message.split_once(' ').unwrap();
        assert_eq!(email, format!("{name}@example.com"), "{sha}");
        let added: Vec<_> = lines.filter(|line| line.starts_with("+w")).collect();
        assert_eq!(added, vec![format!("+{message}"); pages_in(attempt.parse().unwrap())], "{sha}");
        commits.push((sha.to_owned(), message.to_owned()));
    }
    let repo = server.repo(REPO);
    assert!(repo.shas("timeline?limit=10000000").iter().eq(commits.iter().map(|(sha, _)| sha)));
    let stored: HashSet<_> = commits.iter().collect();
    for writer in writers {
        for push in &writer.acknowledged {
            assert!(stored.contains(push), "{push:?} was acknowledged and is lost");
        }
        for pack in &writer.packs {
            repo.get(&format!("packs/{pack}/objects")).ok();
        }
    }
    git(&git_dir, &["fsck", "--strict", "--no-dangling"]);
    server.run(&["check"]);
    commits.len()
}
