//! A server with a repo, the ways to reach it, and the values that the steps name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use serde_json::json;

use crate::agent::Agent;
use crate::browser::{Browser, all};
use crate::generate::{FOUR_FOLDERS, Wiki};
use crate::support::{Api, CALLBACK, OAuthClient, Server, VERIFIER, WorkTree, git, png};
use crate::workspace::Workspace;
use crate::{ROUNDS, transcript};

const REPO: &str = "acme";
const SMALL: usize = 100;
const LARGE: usize = 10_000;
/// A repo has one picture and one pack for this many pages.
const PAGES_PER_EXTRA: usize = 50;
const CODE: &str = "src/bench.rs";

pub struct Site {
    pub pages: usize,
    pub owner: Api,
    pub browser: Browser,
    pub guest: Browser,
    /// In the checkout, and over HTTP.
    pub agents: [Agent; 2],
    pub checkout: Workspace,
    pub newcomer: Workspace,
    /// The page that each round is about.
    subjects: Vec<String>,
    values: HashMap<String, String>,
    server: Server,
}

impl Site {
    /// The small repo has some of the large one's pages, and both have the same project.
    pub fn small_and_large() -> [Self; 2] {
        let source = env::var_os("CTX_PAGES").map(PathBuf::from);
        let [small, large] = [(); 2].map(|()| Server::start_with_git(&[]));
        match &source {
            Some(source) => large.import(source, REPO),
            None => large.import(generated().path(), REPO),
        };
        let (repo, paths) = (large.repo(REPO), large.repo(REPO).paths());
        // The steps put a path into URLs and JSON as it is.
        let is_plain =
            |it: &&String| it.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
        let some =
            Vec::from_iter(paths.iter().step_by(paths.len().div_ceil(SMALL)).filter(is_plain));
        let files = some.iter().map(|path| json!({"path": path, "content": repo.read(path)}));
        small.repo(REPO).push(files.collect()).ok();
        let subjects = Vec::from_iter((0..ROUNDS).map(|n| some[n * some.len() / ROUNDS].clone()));
        let sites = [small, large].map(|it| Self::new(it, source.as_deref(), subjects.clone()));
        // A file is read again while it is too young for its times to be trusted.
        thread::sleep(Duration::from_secs(4));
        sites.iter().for_each(|site| drop(site.checkout.ok(&["pull"])));
        sites
    }

    fn new(server: Server, source: Option<&Path>, subjects: Vec<String>) -> Self {
        let (owner, teammate) = (server.add_user("ann"), server.add_user("bo"));
        server.add_member(REPO, "ann", "owner");
        server.add_member(REPO, "bo", "member");
        server.run(&["repo", "git", REPO, "on", "--confirm", REPO]);
        owner.repo("platform").save("queue.md", "## Queue\nThe queue drains at noon.\n");
        let (repo, checkout) = (owner.repo(REPO), project(source));
        let pages = repo.paths().len();
        for n in 0..pages.div_ceil(PAGES_PER_EXTRA) {
            assert!(repo.put_picture(&format!("shots/{n}.png"), &png(&n.to_string())).status < 300);
            let log = json!([{"role": "user", "content": format!("Task {n}")}]);
            assert!(owner.post(&repo.target("packs"), &log).status < 300);
        }
        checkout.ok(&["login", "--server", &server.url, "--repo", REPO, "--token", &owner.token]);
        let client = OAuthClient::register(&server.url, REPO);
        let values = [
            ("id", REPO),
            ("url", &server.url),
            ("host", server.url.trim_start_matches("http://")),
            ("owner_token", &owner.token),
            ("teammate_token", &teammate.token),
            ("no_token", ""),
            ("code", CODE),
            ("client", &client.id),
            ("ask", &client.ask(&[])),
            ("callback", CALLBACK),
            ("verifier", VERIFIER),
        ];
        Self {
            values: values.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            browser: Browser::new(&server.url),
            guest: Browser::new(&server.url),
            agents: [Agent::start(&checkout), Agent::over_http(&repo)],
            newcomer: Workspace::empty(),
            pages,
            owner,
            checkout,
            subjects,
            server,
        }
    }

    /// Each round has a page and words of its own, so that no reply is in a cache.
    pub fn begin(&mut self, round: usize) {
        let page = self.subjects[round].clone();
        let text = self.checkout.read(&format!(".contexo/{page}"));
        let words = all(r"\b([a-z]{4,})\b", &text);
        let words = Vec::from_iter(words.iter().skip(words.len() / 2).take(5).map(String::as_str));
        self.set("words", &format!("{} retries", words.join(" ")));
        self.set("query", &format!("{}+retries", words.join("+")));
        self.set("page", &page);
        self.set("round", &round.to_string());
        for (name, bytes) in [("log", 200_000), ("other_log", 300_000)] {
            let file = self.checkout.home().join(format!("{name}.jsonl"));
            transcript::write(&file, bytes, 100 + round..4000);
            self.set(name, file.to_str().unwrap());
        }
        (self.browser, self.newcomer) = (Browser::signed_in(&self.owner), Workspace::empty());
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.values.insert(name.into(), value.into());
    }

    pub fn fill(&self, template: &str) -> Result<String, String> {
        all(r"\{([a-z_]+)\}", template).iter().try_fold(template.to_owned(), |text, name| {
            let value = self.values.get(name).ok_or(format!("nothing is named {name}"))?;
            Ok(text.replace(&format!("{{{name}}}"), value))
        })
    }
}

fn generated() -> WorkTree {
    let tree = WorkTree::init();
    tree.git(&["symbolic-ref", "HEAD", "refs/heads/main"]);
    Wiki::new(LARGE, FOUR_FOLDERS).commit_into(tree.path(), 2 * LARGE);
    tree
}

/// A git project with `CODE`, and with all of `source` if the pages are from there.
fn project(source: Option<&Path>) -> Workspace {
    let workspace = Workspace::empty();
    let git = |arguments: &[&str]| git(&workspace.root(), arguments);
    git(&["init", "--initial-branch=main"]);
    if let Some(source) = source {
        git(&["pull", "--quiet", source.to_str().unwrap(), "HEAD"]);
    }
    workspace.write(CODE, "fn retry() {}\n");
    git(&["add", "--force", CODE]);
    git(&["commit", "--message", "Retry"]);
    workspace
}
