use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::support::{Database, Server, git, stdout_of};

/// A Contexo that is still running: all its rows are in the database's log.
struct Contexo {
    db: Database,
    root: TempDir,
}

impl Contexo {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let mut db = Database::open(&root.path().join("contexo.db"));
        let [ann, bo, key] =
            ["ctxp_ann", "ctxp_bo", "ctxi_key"].map(|it| hex::encode(Sha256::digest(it)));
        db.run(&format!(
            "PRAGMA journal_mode = WAL;
             CREATE TABLE users (id, email, name, google_sub, created_at);
             CREATE TABLE personal_access_tokens (id, user_id, token_hash, label, created_at, last_used_at);
             CREATE TABLE repo_members (repo_id, user_id, role, added_at);
             CREATE TABLE repo_invite_keys (id, repo_id, key_hash, label, created_by, created_at);
             INSERT INTO users VALUES ('a', 'ann@example.com', 'Ann', '1', 1), ('b', 'bo@example.com', '<>', NULL, 1);
             INSERT INTO personal_access_tokens VALUES ('ta', 'a', '{ann}', '', 1, NULL), ('tb', 'b', '{bo}', '', 1, 2);
             INSERT INTO repo_members VALUES ('acme', 'a', 'owner', 1), ('acme', 'b', 'member', 2), ('empty', 'a', 'owner', 1);
             INSERT INTO repo_invite_keys VALUES ('i', 'acme', '{key}', '', 'a', unixepoch());"
        ));
        let contexo = Self { db, root };
        contexo.commit("acme", "first");
        contexo
    }

    fn path(&self) -> &str {
        self.root.path().to_str().unwrap()
    }

    fn commit(&self, repo: &str, content: &str) -> String {
        git(self.root.path(), &["init", "--quiet", repo]);
        let tree = self.root.path().join(repo);
        fs::write(tree.join("a.md"), content).unwrap();
        git(&tree, &["add", "."]);
        git(&tree, &["commit", "--message", content]);
        git(&tree, &["rev-parse", "HEAD"]).trim().to_owned()
    }
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = |path: PathBuf| match fs::read(&path) {
        Ok(bytes) => BTreeMap::from([(path, bytes)]),
        Err(_) => files_in(&path),
    };
    paths.flat_map(files).collect()
}

#[test]
fn everything_comes_over_and_the_source_is_untouched() {
    let (contexo, server) = (Contexo::new(), Server::start());
    let sha = contexo.commit("acme", "second");
    let before = files_in(contexo.root.path());
    insta::assert_snapshot!(server.run(&["import", contexo.path()]), @r"
    Imported acme: 2 commit(s), 1 page(s)
    Imported empty: 0 commit(s), 0 page(s)
    Imported 2 user(s), 2 token(s), 3 member(s), 1 invite(s) and 0 event(s)
    ");
    assert_eq!(server.with_token("ctxp_bo").repo("acme").sha_of("a.md"), sha);
    server.with_token("ctxp_ann").repo("empty").save("a.md", "x");
    server.add_user("cy").post("/v1/repos/join", &json!({"key": "ctxi_key"})).ok();

    let advice = Server::stopped(&[("CONTEXO_DATA_ROOT", contexo.path())]).fail(&["serve"]);
    assert!(advice.contains(&format!("run `ctxd import {}`", contexo.path())), "{advice}");
    assert!(files_in(contexo.root.path()) == before);
}

#[test]
fn a_second_import_brings_back_nothing_that_was_removed_here() {
    let (contexo, server) = (Contexo::new(), Server::start());
    server.run(&["import", contexo.path()]);
    let ann = server.with_token("ctxp_ann").repo("acme");
    ann.save("a.md", "ours");
    assert_eq!(ann.api.delete("/v1/repos/acme/members/b").status, 204);
    assert_eq!(server.with_token("ctxp_bo").delete("/v1/pats/tb").status, 204);
    assert!(server.run(&["import", contexo.path()]).contains("0 user(s), 0 token(s), 0 member(s)"));
    assert_eq!(ann.column("members", "members", "user_id"), ["a"]);
    assert_eq!(ann.read("a.md"), "ours");
    server.with_token("ctxp_bo").get("/v1/me").refusal(401, "unauthorized");

    contexo.commit("acme", "theirs");
    assert!(server.fail(&["import", contexo.path()]).contains("both servers took pushes"));
    assert_eq!(ann.read("a.md"), "ours");
}

#[test]
fn after_a_rehearsal_a_second_import_takes_what_changed_in_contexo() {
    let (mut contexo, mut server) = (Contexo::new(), Server::start());
    server.run(&["import", contexo.path()]);
    let sha = contexo.commit("acme", "later");
    contexo.db.run("DELETE FROM personal_access_tokens WHERE id = 'tb'");
    assert!(server.fail(&["import", contexo.path()]).contains("stop ctxd"));
    server.stop();
    assert!(server.run(&["import", contexo.path()]).contains("Updated acme: 2 commit(s)"));
    server.restart();
    assert_eq!(server.with_token("ctxp_ann").repo("acme").sha_of("a.md"), sha);
    server.with_token("ctxp_bo").get("/v1/me").refusal(401, "unauthorized");
    server.run(&["check"]);
}

#[test]
fn an_import_lets_no_one_into_a_repo_or_an_account_that_was_made_here() {
    let (contexo, server) = (Contexo::new(), Server::start());
    server.repo("acme").save("ours.md", "x");
    contexo.commit("_odd", "x");
    let report = server.fail(&["import", contexo.path()]);
    assert!(report.contains("has that id") && report.contains("invalid repo id"), "{report}");
    server.with_token("ctxp_ann").repo("acme").get("pages").refusal(404, "repo_not_found");

    let other = Server::start();
    other.add_user("ann");
    assert!(other.fail(&["import", contexo.path()]).contains("already has another account"));
    assert!(other.fail(&["import", other.root().to_str().unwrap()]).contains("--repo"));
}

#[test]
#[ignore = "needs CTX_FIXTURES"]
fn a_real_contexo_root_imports_and_its_checkout_goes_on_working() {
    let folder = TempDir::new().unwrap();
    let archive = Path::new(&env::var_os("CTX_FIXTURES").unwrap()).join("takeover/contexo.tar.gz");
    stdout_of(Command::new("tar").arg("xf").arg(archive).arg("-C").arg(folder.path()));
    let (source, checkout) =
        (folder.path().join("contexo-data"), folder.path().join("project/.contexo"));
    let server = Server::start();
    for _ in 0..2 {
        server.run(&["import", source.to_str().unwrap()]);
    }
    let member = server.with_token("ctxp_sample_member").repo("acme");
    let shas = git(&source.join("acme"), &["log", "--format=%H"]);
    assert_eq!(member.shas("timeline"), Vec::from_iter(shas.lines()));
    assert_eq!(member.column("activity", "events", "action"), ["push", "pull", "push"]);
    assert_eq!(member.column("members", "members", "role"), ["owner", "member"]);

    // What Contexo's client sends from that checkout: every page, with the sha that it recorded.
    let read = |file: &str| fs::read_to_string(checkout.join(file)).unwrap();
    let state: Value = serde_json::from_str(&read(".sync/state.json")).unwrap();
    let pages = state["page_shas"].as_object().unwrap().iter();
    let files =
        pages.map(|(path, sha)| json!({"path": path, "content": read(path), "parent_sha": sha}));
    server.with_token("ctxp_sample_owner").repo("acme").push(files.collect()).ok();
    let pull = format!("sync/pull?since={}", state["last_pull_sha"].as_str().unwrap());
    let pages = ["wiki/concepts/billing.md", "wiki/concepts/retries.md"];
    assert_eq!(member.column(&pull, "files", "content"), pages.map(read));
    server.run(&["check"]);
}
