//! Contexo's checkouts, and a server that advertises nothing and ignores what it does not know.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::mock::{Mock, Request, Response};
use crate::pages::{BILLING, assert_has, path, team};
use crate::support::{SHARED_KEY, Server, stdout_of};
use crate::workspace::Workspace;

/// Each page's text and the number of its last commit.
#[derive(Default)]
struct OldServer {
    pages: BTreeMap<String, (String, usize)>,
    head: usize,
}

fn sha(commit: usize) -> String {
    format!("{commit:040x}")
}

impl OldServer {
    fn start() -> Mock {
        let mut server = Self::default();
        Mock::start(move |request| Some(server.answer(request)))
    }

    fn answer(&mut self, request: &Request) -> Response {
        let (route, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        let since =
            query.strip_prefix("since=").map_or(0, |sha| usize::from_str_radix(sha, 16).unwrap());
        let body = match route.trim_start_matches("/v1/repos/acme/") {
            "sync/push" => return self.push(&request.json()),
            "/health" => json!({"status": "ok"}),
            "timeline" => {
                let commit = |n| json!({"sha": sha(n), "author": "", "email": "", "time": "2026-07-28T09:12:44Z", "message": ""});
                json!({"commits": Vec::from_iter((1..=self.head).rev().map(commit))})
            }
            "sync/pull" => {
                let newer = self.pages.iter().filter(|(_, (_, commit))| *commit > since);
                let files: Vec<_> = newer.map(|(path, (text, commit))| json!({"path": path, "content": text, "sha": sha(*commit)})).collect();
                json!({"new_head": sha(self.head), "files": Some(files).filter(|files| !files.is_empty())})
            }
            other => match other.strip_prefix("pages/").and_then(|path| self.pages.get(path)) {
                Some((text, commit)) => {
                    return Response {
                        status: 200,
                        headers: Vec::new(),
                        body: text.clone().into(),
                    }
                    .with("X-Page-SHA", &sha(*commit));
                }
                None => {
                    return Response {
                        status: 404,
                        headers: Vec::new(),
                        body: b"404 page not found".into(),
                    };
                }
            },
        };
        Response::json(200, body)
    }

    /// A file with no parent replaces whatever is there, and an unchanged one is given the head.
    fn push(&mut self, request: &Value) -> Response {
        let (mut pushed, mut conflicts) = (Vec::new(), Vec::new());
        for file in request["files"].as_array().unwrap() {
            let [path, text, parent] =
                ["path", "content", "parent_sha"].map(|key| file[key].as_str().unwrap_or_default());
            match self.pages.get(path) {
                Some((current, commit)) if !parent.is_empty() && parent != sha(*commit) => {
                    conflicts.push(json!({"path": path, "current_sha": sha(*commit), "expected_parent_sha": parent,
                        "current_content": BASE64_STANDARD.encode(current)}));
                    continue;
                }
                Some((current, _)) if current == text => {}
                _ => {
                    self.head += 1;
                    self.pages.insert(path.into(), (text.into(), self.head));
                }
            }
            pushed.push(json!({"path": path, "sha": sha(self.head)}));
        }
        let status = if conflicts.is_empty() { 200 } else { 409 };
        Response::json(
            status,
            json!({"new_head": sha(self.head), "pushed": pushed, "conflicts": conflicts}),
        )
    }
}

fn old_team() -> (Workspace, Workspace) {
    let mock = OldServer::start();
    let (ann, bo) = (mock.checkout("ann"), mock.checkout("bo"));
    ann.put("billing", BILLING).put("retries", "## A\none\n").push();
    bo.pull();
    (ann, bo)
}

/// Rewrites the state as Contexo does, recording the last pull's commit for every page.
fn sync_with_contexo(workspace: &Workspace) {
    let state: Value = serde_json::from_str(&workspace.read(".contexo/.sync/state.json")).unwrap();
    let head = &state["last_pull_sha"];
    let shas: BTreeMap<_, _> =
        state["page_shas"].as_object().unwrap().keys().map(|path| (path, head)).collect();
    workspace.write(
        ".contexo/.sync/state.json",
        json!({"last_pull_sha": head, "page_shas": shas}).to_string(),
    );
    fs::remove_dir_all(workspace.root().join(".contexo/.sync/objects")).unwrap();
}

#[test]
fn with_an_old_server_the_client_merges_and_conflicts_by_itself() {
    let (ann, bo) = old_team();
    ann.put("idea", "## Ann's\n")
        .edit("billing", "monthly", "yearly")
        .edit("retries", "one", "two")
        .push();
    bo.put("idea", "## Bo's\n").edit("billing", "Three", "Five").edit("retries", "one", "three");
    assert_has(
        &bo.fails(6, &["push", "-y"]),
        &["Pushed 1", "idea.md: the server has another", "retries.md: ## A"],
    );
    bo.fails(6, &["push", "-y"]);
    ann.pull();
    assert_eq!(ann.page("billing"), BILLING.replace("monthly", "yearly").replace("Three", "Five"));
    assert_eq!([ann.page("idea"), ann.page("retries")], ["## Ann's\n", "## A\ntwo\n"]);
}

#[test]
fn what_an_old_server_cannot_do_is_refused_before_it_is_tried() {
    let (ann, _) = old_team();
    let commands: [&[&str]; 6] = [
        &["rm", "billing"],
        &["mv", "billing", "x"],
        &["blame", "billing"],
        &["changes"],
        &["restore", "billing", "--at", "abcd"],
        &["search", "--scope", "removed", "x"],
    ];
    commands.iter().for_each(|command| drop(ann.fails(10, command)));
    assert_eq!(ann.page("billing"), BILLING);
    assert_has(&ann.ok(&["search", "monthly"]), &["this checkout only", "## Decision"]);
}

#[test]
fn a_base_that_an_old_server_cannot_give_means_a_conflict_not_a_guess() {
    let (ann, bo) = old_team();
    sync_with_contexo(&bo);
    ann.edit("retries", "one", "two").push();
    bo.edit("billing", "Three", "Five").edit("retries", "one", "one\nmore");
    assert_has(
        &bo.fails(6, &["push", "-y"]),
        &["[EDIT] wiki/concepts/billing.md", "Pushed 1", "conflict  wiki/concepts/retries.md"],
    );
    assert_eq!(bo.page("retries"), "## A\none\nmore\n");
}

#[test]
fn bases_are_fetched_again_after_contexo_has_written_the_state() {
    let (_server, ann, bo) = team();
    ann.put("other", "## A\n").push();
    bo.pull();
    sync_with_contexo(&bo);
    ann.edit("billing", "monthly", "yearly").push();
    bo.edit("billing", "Three", "Five");
    assert_eq!(bo.json(&["status", "--offline"])["local"][0]["change"], "unknown");
    bo.pull();
    assert_eq!(bo.page("billing"), BILLING.replace("monthly", "yearly").replace("Three", "Five"));
}

#[test]
#[ignore = "needs CTX_FIXTURES"]
fn a_real_contexo_checkout_keeps_its_unpushed_edit_and_pushes_it() {
    let (server, owner) = (Server::start(), Workspace::empty());
    let archive = Path::new(&env::var_os("CTX_FIXTURES").unwrap()).join("takeover/contexo.tar.gz");
    let folder = owner.root().parent().unwrap().to_owned();
    stdout_of(Command::new("tar").arg("-xzf").arg(archive).arg("-C").arg(&folder));
    server.import(&folder.join("contexo-data/acme"), "acme");
    let edited = owner.page("billing");
    owner.ok(&["login", "--server", &server.url, "--token", SHARED_KEY]);
    assert_eq!(
        owner.json(&["status"])["local"],
        json!([{"path": path("billing"), "change": "edited"}])
    );
    owner.pull();
    assert_eq!(owner.page("billing"), edited);
    assert_has(&owner.push(), &["[EDIT] wiki/concepts/billing.md  ~ Decision", "Pushed 1 page(s)"]);
    assert_eq!(server.repo("acme").read(&path("billing")), edited);
}
