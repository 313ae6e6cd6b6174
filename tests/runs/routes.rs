use std::{fs, thread};

use serde_json::{Value, json};

use crate::logs::{changed, fake_key, good, run, sha256};
use crate::support::{Reply, RepoApi, Server, git};
use crate::workspace::Workspace;

fn send(repo: &RepoApi, method: &str, route: &str, body: &Value) -> Reply {
    repo.api.send(method, &repo.target(route), &[], body.to_string().as_bytes())
}

#[track_caller]
fn post(repo: &RepoApi, route: &str, log: &Value) -> String {
    send(repo, "POST", route, log).ok()["hash"].as_str().unwrap()["sha256:".len()..].to_owned()
}

#[test]
fn the_server_packs_masks_and_compares_as_the_client_does() {
    let (server, here) = (Server::start(), Workspace::empty());
    let repo = server.repo("acme");
    let [a, b] = [good(), run(&fake_key(), "b.md")].map(|log| {
        let hash = post(&repo, "packs", &log);
        assert_eq!(hash, here.pack(log, &[]));
        hash
    });
    let drift =
        |options: &str| repo.get(&format!("drift?a={}&b=sha256:{b}{options}", &a[..6])).ok();
    assert_eq!(drift(""), here.json(&["diff", &a, &b]));
    assert_eq!(drift("&verbose=1"), here.json(&["diff", &a, &b, "--verbose"]));
    assert_eq!(drift("&ignore=prompt_drift&ignore_param=path")["has_drift"], false);
    let manifest = repo.get(&format!("packs/{b}")).ok();
    assert_eq!(manifest["steps"], here.json(&["show", &b])["steps"]);
    let prompt = manifest["system_prompt"].as_str().unwrap();
    assert_eq!(repo.get(&format!("packs/{b}/objects/{prompt}")).text(), "[REDACTED]");
    repo.get(&format!("packs/{a}/objects/{prompt}")).refusal(404, "object_not_found");
}

#[test]
fn packs_never_show_among_pages_and_plain_git_reads_them() {
    let server = Server::start();
    let repo = server.repo("acme");
    let sha = repo.save("wiki/concepts/a.md", "text");
    let hash = post(&repo, "packs", &good());
    post(&repo, "packs", &good());
    post(&repo, "packs", &json!({"steps": []}));
    assert_eq!(repo.paths(), ["wiki/concepts/a.md"]);
    assert_eq!(repo.shas("timeline"), [sha]);
    assert_eq!(repo.column("sync/pull", "files", "path"), ["wiki/concepts/a.md"]);
    let folder = server.git_dir("acme");
    git(&folder, &["fsck", "--strict"]);
    assert_eq!(git(&folder, &["rev-list", "--count", "refs/ctx/packs"]), "2\n");
    assert_eq!(sha256(&git(&folder, &["show", "refs/ctx/packs~1:manifest.json"])), hash);
}

#[test]
fn packs_and_labels_outlast_a_kill_and_the_loss_of_the_index() {
    let mut server = Server::start();
    let repo = server.repo("acme");
    let first = post(&repo, "packs?label=baseline", &good());
    let second = post(&repo, "packs?label=baseline", &changed());
    post(&repo, "packs?label=old", &good());
    let listed = repo.get("packs").ok();
    assert_eq!(
        [&listed["packs"][0]["labels"][0], &listed["packs"][1]["labels"][0]],
        ["baseline", "old"]
    );
    let older = repo.column(&format!("packs?before={second}&limit=1"), "packs", "hash");
    assert_eq!(older, [format!("sha256:{first}")]);

    server.kill();
    for file in ["index.db", "index.db-wal", "index.db-shm"] {
        fs::remove_file(server.root().join(file)).ok();
    }
    fs::write(server.git_dir("acme").join("refs/ctx/packs.lock"), "").unwrap();
    server.restart();
    let repo = server.repo("acme");
    assert_eq!(repo.get("packs").ok(), listed);
    post(&repo, "packs", &run("third", "c.md"));

    git(&server.git_dir("acme"), &["update-ref", "refs/ctx/packs", "refs/ctx/packs~3"]);
    assert_eq!(repo.column("packs", "packs", "hash"), older);
}

#[test]
fn uploads_at_once_all_arrive() {
    let server = Server::start();
    let repo = &server.repo("acme");
    thread::scope(|scope| {
        for n in 0..8 {
            scope.spawn(move || post(repo, "packs", &run("same", &n.to_string())));
        }
    });
    assert_eq!(repo.column("packs", "packs", "hash").len(), 8);
    git(&server.git_dir("acme"), &["fsck", "--strict"]);
}

#[test]
fn a_ready_pack_is_stored_only_if_every_hash_holds() {
    let server = Server::start();
    let (source, target) = (server.repo("source"), server.repo("target"));
    let hash = post(&source, "packs", &good());
    let (route, bundle) =
        (format!("packs/{hash}"), source.get(&format!("packs/{hash}/objects")).ok());
    type Damage = fn(&mut Value);
    let damages: [(Damage, &str); 4] = [
        (|b| b["manifest"] = json!("{}"), "is damaged"),
        (|b| b["objects"][0]["content"] = json!("other"), "does not match its hash"),
        (|b| drop(b["objects"].as_array_mut().unwrap().pop()), "is missing"),
        (|b| b["objects"][0] = json!({"hash": sha256("x"), "content": "x"}), "not in the manifest"),
    ];
    for (damage, complaint) in damages {
        let mut bundle = bundle.clone();
        damage(&mut bundle);
        assert!(
            send(&target, "PUT", &route, &bundle).refusal(400, "invalid_pack").contains(complaint)
        );
    }
    target.get("packs").refusal(404, "repo_not_found");
    send(&target, "PUT", &route, &bundle).ok();
    assert_eq!(target.get(&format!("{route}/objects")).ok(), bundle);
}

#[test]
fn readers_read_members_write_and_others_see_nothing() {
    let server = Server::start();
    let hash = post(&server.repo("acme"), "packs", &good());
    let [member, reader, stranger] =
        ["member", "reader", "stranger"].map(|name| server.add_user(name).repo("acme"));
    server.add_member("acme", "member", "member");
    server.add_member("acme", "reader", "reader");
    let (pack, drift) = (format!("packs/{hash}"), format!("drift?a={hash}&b={hash}"));
    for route in ["packs", &pack, &format!("{pack}/objects"), &drift] {
        reader.get(route).ok();
        stranger.get(route).refusal(404, "repo_not_found");
    }
    let bundle = reader.get(&format!("{pack}/objects")).ok();
    for outsider in [&reader, &stranger] {
        send(outsider, "POST", "packs", &changed()).refusal(403, "forbidden");
        send(outsider, "PUT", &pack, &bundle).refusal(403, "forbidden");
    }
    post(&member, "packs", &changed());
    assert_eq!(reader.column("packs", "packs", "author"), ["member", "shared key"]);
    let own = stranger.api.repo("own");
    post(&own, "packs", &changed());
    own.get(&pack).refusal(404, "pack_not_found");
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let server = Server::start_with(&[("CONTEXO_MAX_BODY_BYTES", "100000")]);
    let repo = server.repo("acme");
    let error = send(&repo, "POST", "packs", &json!({"steps": [1]})).refusal(400, "invalid_log");
    assert!(error.contains("$.steps[0]") && error.contains("formats tried"), "{error}");
    send(&repo, "POST", "packs", &run(&"x".repeat(100_000), "")).refusal(413, "body_too_large");
    send(&repo, "POST", "packs?label=a/b", &good()).refusal(400, "invalid_label");
    send(&repo, "PUT", "packs/abcd", &json!({})).refusal(400, "invalid_hash");

    // Two models whose empty runs' hashes begin alike.
    let template = post(&repo, "packs", &json!({"model": "@", "steps": []}));
    let template = repo.get(&format!("packs/{template}/objects")).ok()["manifest"].take();
    let prefix =
        |model: &String| sha256(&template.as_str().unwrap().replace('@', model))[..4].to_owned();
    let mut seen = std::collections::HashMap::new();
    let twins =
        (0..).map(|n| format!("m{n}")).find_map(|m| Some([seen.insert(prefix(&m), m.clone())?, m]));
    let [a, b] =
        twins.unwrap().map(|model| post(&repo, "packs", &json!({"model": model, "steps": []})));
    let error = repo.get(&format!("packs/{}", &a[..4])).refusal(400, "ambiguous_pack");
    assert!(error.contains(&a[..12]) && error.contains(&b[..12]), "{error}");

    repo.get("packs/a%20b").refusal(400, "invalid_pack_name");
    repo.get(&format!("drift?a={a}")).refusal(400, "invalid_query");
    repo.get(&format!("drift?a={a}&b={b}&ignore=all")).refusal(400, "invalid_query");
    repo.get(&format!("drift?a={a}&b=nightly")).refusal(404, "pack_not_found");
}
