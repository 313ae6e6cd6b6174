use std::fs;

use serde_json::json;

use super::{head, holding, key, objects};
use crate::pages::{BILLING, assert_has, path, team};
use crate::support::{SHARED_KEY, Server, WorkTree, corpus, git};
use crate::workspace::Workspace;

/// Runs the command, whose text is saved beside the data root, and returns all that it printed.
fn try_purge(server: &Server, saved: &str, options: &[&str]) -> (bool, String) {
    let file = server.root().with_file_name("secret.txt");
    fs::write(&file, saved).unwrap();
    let output = server
        .ctxd(&["purge", "--repo", "acme", "--text-file"])
        .arg(file)
        .args(options)
        .output()
        .unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Purges with the server stopped, checks that nothing holds the text, and reconnects the checkouts.
pub fn purge(server: &mut Server, text: &str, checkouts: &[(&Workspace, &str)]) -> String {
    server.stop();
    let (succeeded, said) = try_purge(server, &format!("{text}\r\n"), &[]);
    assert!(succeeded && !said.contains(text), "{said}");
    assert_eq!(holding(&server.root(), &text[4..]), [""; 0]);
    assert!(!objects(server, "acme").contains(text));
    git(&server.git_dir("acme"), &["fsck", "--strict"]);
    server.run(&["check"]);
    server.restart();
    checkouts.iter().for_each(|(here, name)| here.connect(&server.url, SHARED_KEY, name));
    said
}

#[test]
fn a_text_goes_from_pages_names_messages_and_packs() {
    let (mut server, ..) = team();
    let text = r#"pass"word\Zq81xTvw"#;
    let repo = server.add_user("cy").repo("acme");
    server.add_member("acme", "cy", "member");
    let page = json!([{"path": "a.md", "content": format!("## {text}\nUse {text}.")}]);
    repo.push_with(page, json!({"message": format!("Add {text}\n\n{text}"), "run": text})).ok();
    repo.remove("a.md");
    repo.save("keys/Zq81xTvwName.md", "Named after one.");
    let call = json!({"id": "1", "function": {"name": "run", "arguments": json!({"with": text}).to_string()}});
    let log =
        json!([{"role": "user", "content": text}, {"role": "assistant", "tool_calls": [call]}]);
    repo.api.post(&repo.target("packs?label=leaky"), &log).ok();

    let said = purge(&mut server, text, &[]);
    assert_has(
        &said,
        &["1 version(s) of 1 file(s), 1 message(s) and 1 pack(s)", "backups", "clones", "rotate"],
    );
    purge(&mut server, "Zq81xTvwName", &[]);
    assert!(!objects(&server, "acme").contains("Zq81xTvw"));
    assert_eq!(holding(&server.root(), "Zq81xTvw"), [""; 0]);
    let repo = server.repo("acme");
    assert_eq!(repo.paths(), ["keys/[REDACTED].md", &path("billing")]);
    assert_eq!(repo.get("search?q=Zq81xTvw&scope=reasons").ok().get("commits"), None);
    assert_eq!(repo.column("search?q=add&scope=reasons", "commits", "snippet"), ["[REDACTED]"]);
    assert_eq!(
        repo.get("packs/leaky").ok()["steps"][0]["parameters"],
        json!({"with": "[REDACTED]"})
    );
    assert_eq!(repo.column("timeline?limit=2", "commits", "message"), ["Purge a text"; 2]);
    repo.api.post(&repo.target("packs"), &log).refusal(403, "purged_text");
}

#[test]
fn old_shas_resolve_after_two_purges_and_after_a_restore() {
    let (mut server, ..) = team();
    let old = server.repo("acme").save("a.md", &format!("{} {}", key(1), key(2)));
    purge(&mut server, &key(1), &[]);
    let between = server.repo("acme").sha_of("a.md");
    purge(&mut server, &key(2), &[]);
    for server in [&server.restored_copy(), &server] {
        let repo = server.repo("acme");
        for sha in [&old[..7], &between] {
            assert_eq!(repo.get(&format!("pages/a.md?at={sha}")).text(), "[REDACTED] [REDACTED]");
        }
        assert_eq!(
            repo.column(&format!("sync/pull?since={old}"), "files", "content"),
            ["[REDACTED] [REDACTED]"]
        );
    }
}

#[test]
fn no_client_can_push_the_text_back() {
    let (mut server, ..) = team();
    let leaky = format!("## A\n{}\n", key(1));
    let old = server.repo("acme").save("a.md", &leaky);
    purge(&mut server, &key(1), &[]);

    let repo = server.repo("acme");
    let files = json!([{"path": "a.md", "content": leaky + "more\n", "parent_sha": old}, {"path": "b.md", "content": key(1)}]);
    let reply = repo
        .push_with(files, json!({"message": key(1), "author_name": key(1), "agent": key(1)}))
        .ok();
    assert_eq!(
        [&reply["pushed"][0]["content"], &reply["warnings"][0]["code"]],
        ["## A\n[REDACTED]\nmore\n", "purged_text"]
    );
    repo.push(json!([{"path": format!("{}.md", key(1)), "content": "x"}]))
        .refusal(403, "purged_text");
    assert!(!objects(&server, "acme").contains(&key(1)));
}

#[test]
fn a_dry_run_and_bad_input_change_nothing() {
    let (mut server, ..) = team();
    server.repo("acme").save("a.md", &key(1));
    server.repo("other").save("a.md", &key(1));
    let before = objects(&server, "acme");
    assert_has(&try_purge(&server, &key(1), &[]).1, &["stop it first"]);
    server.stop();
    for (text, options, succeeds, said) in [
        (&key(1)[..], &["--dry-run"][..], true, "Would put [REDACTED] in 1 version(s)"),
        (&key(1), &["--dry-run"], true, "The repo other holds it too"),
        (&key(2), &[], true, "history is unchanged"),
        (&format!("{} \n\n", key(1)), &[], true, "ends with a space or a blank line"),
        ("séven77\n", &[], false, "at least 8 characters"),
        ("Ctx-Format", &[], false, "part of how the repo itself is written"),
    ] {
        let (succeeded, printed) = try_purge(&server, text, options);
        assert!(succeeded == succeeds && printed.contains(said), "{printed}");
    }
    assert_eq!(objects(&server, "acme"), before);
}

#[test]
fn a_purge_reaches_what_was_deleted_from_git_and_no_other_repo() {
    let (mut server, ..) = team();
    let (repo, api) = (server.repo("acme"), server.with_token(SHARED_KEY));
    api.post(&repo.target("packs?label=nightjar-1"), &json!([{"role": "user", "content": "Hi"}]))
        .ok();
    api.delete(&repo.target("packs/nightjar-1?confirm=acme&keep_days=0")).ok();
    purge(&mut server, "nightjar-1", &[]);

    server.repo("acme").save("a.md", "---\ntitle: nightjar-2 notes\n---\n");
    server.repo("other").save("nightjar-2.md", "x");
    server
        .with_token(SHARED_KEY)
        .send("PUT", "/v1/repos/other/protected/nightjar-2.md", &[], b"")
        .ok();
    server.repo("acme").save("AbCd1234/EfGh5678.md", "x");
    server.stop();
    assert_has(
        &try_purge(&server, "nightjar-2", &[]).1,
        &["frontmatter of a.md", "other holds it too"],
    );
    let (succeeded, said) = try_purge(&server, "AbCd1234/EfGh5678", &[]);
    assert!(!succeeded && said.contains("between two of its slashes"), "{said}");
    server.restart();
    assert_eq!(server.repo("other").get("protected").ok()["paths"], json!(["nightjar-2.md"]));
}

#[test]
fn an_import_loses_the_text_from_its_other_files_and_branches_too() {
    let source = WorkTree::init();
    source.write("a.md", "one").commit("first");
    source.write("deploy.sh", key(1)).commit("second");
    source.git(&["switch", "--create", "side"]);
    source.write("b.md", key(1)).commit("merged");
    source.git(&["switch", "trunk"]);
    source.git(&["merge", "--no-ff", "--message", "merge", "side"]);
    source.git(&["switch", "--create", "unmerged"]);
    source.write("c.md", key(1) + "!").commit("unmerged");
    source.git(&["switch", "trunk"]);
    let address = format!("file://{}", source.path().display());
    let shallow = WorkTree::clone_of(address.as_ref(), &["--depth", "1"]);

    for (source, commits) in [(source, 4), (shallow, 2)] {
        let mut server = Server::start();
        server.import(source.path(), "acme");
        purge(&mut server, &key(1), &[]);
        assert_eq!(server.repo("acme").shas("timeline").len(), commits);
        assert_eq!(server.repo("acme").read("b.md"), "[REDACTED]");
    }
}

#[test]
fn a_checkout_forgets_what_its_searches_checks_and_killed_commands_left_of_the_text() {
    let (mut server, ann, _) = team();
    ann.put("keys", "## nightjar77\nCall `nightjar77` in `src/a.rs`.\n").push();
    ann.ok(&["search", "--offline", "call"]);
    ann.ok(&["check"]);
    assert_eq!(holding(&ann.root().join(".contexo/.sync/derived"), "nightjar77").len(), 2);
    for folder in [".contexo", ".contexo/.sync"] {
        ann.write(&format!("{folder}/.ctx{}", "0a".repeat(16)), "- Call nightjar77");
    }
    purge(&mut server, "nightjar77", &[(&ann, "ann")]);
    ann.pull();
    assert_eq!(holding(&ann.root(), "nightjar77"), [""; 0]);
}

#[test]
fn a_checkout_forgets_a_former_base_that_a_named_push_left() {
    let (mut server, ann, _) = team();
    ann.edit("billing", "Three", "nightjar77").push();
    ann.edit("billing", "nightjar77", "Five").ok(&["push", "-y", "billing"]);
    assert_eq!(holding(&ann.root(), "nightjar77").len(), 1);
    purge(&mut server, "nightjar77", &[(&ann, "ann")]);
    ann.pull();
    assert_eq!(holding(&ann.root(), "nightjar77"), [""; 0]);
}

/// `page` has the text, and the lines `first` and `last` are far from it and from each other.
fn three_checkouts_carry_on(mut server: Server, page: &str, text: &str, [first, last]: [&str; 2]) {
    let names = ["ann", "bo", "cy"];
    let [ann, bo, cy] = &names.map(|name| Workspace::of(&server, name));
    let (file, before) = (format!(".contexo/{page}"), server.repo("acme").read(page));
    let edits = [
        (first, format!("{first} Ann's.")),
        (last, format!("{last} Bo's.")),
        (text, format!("{text} Cy's.")),
    ];
    for (here, (old, new)) in [ann, bo, cy].into_iter().zip(&edits) {
        here.pull();
        here.write(&file, before.replacen(old, "Dropped, and so kept.", 1));
        here.ok(&["restore", page]);
        here.write(&file, before.replacen(old, new, 1));
    }
    cy.put("draft", format!("Not pushed: {text}\n"));
    let old = head(&server);
    purge(&mut server, text, &[(ann, "ann"), (bo, "bo"), (cy, "cy")]);

    assert_has(&ann.pull(), &["redacted"]);
    assert_eq!(ann.json(&["status"])["drift"], json!([]));
    ann.push();
    // Before any pull.
    bo.push();
    cy.pull();
    cy.push();
    let expected = edits
        .iter()
        .fold(before, |text, (old, new)| text.replacen(old, new, 1))
        .replace(text, "[REDACTED]");
    for here in [ann, bo, cy] {
        here.pull();
        assert_eq!([here.read(&file), here.page("draft")], [&expected, "Not pushed: [REDACTED]\n"]);
        assert_eq!(holding(&here.root(), text), [""; 0]);
        let status = here.json(&["status"]);
        assert_eq!([&status["local"], &status["drift"], &status["conflicts"]], [&json!([]); 3]);
        assert_has(&here.ok(&["show", &old]), &["before a purge"]);
    }
    assert!(!objects(&server, "acme").contains(text));
}

#[test]
fn checkouts_drop_their_copies_and_keep_their_edits() {
    let (server, ..) = team();
    server.repo("acme").save(&path("billing"), &BILLING.replace("Three tries.", &key(1)));
    server.repo("acme").save(&path("later"), "Since then.\n");
    three_checkouts_carry_on(server, &path("billing"), &key(1), ["Bill monthly.", "- first"]);
}

#[test]
fn an_open_conflict_and_a_page_named_after_the_text_go_on() {
    let (mut server, ann, bo) = team();
    bo.edit("billing", "monthly", &key(1)).put(&key(1), "Odd.\n").ok(&[
        "push",
        "-y",
        "--allow-secrets",
    ]);
    ann.edit("billing", "monthly", "weekly").fails(6, &["pull"]);
    ann.edit(&key(1), "Odd", "Edited").put("latin", [b"caf\xe9 ", key(1).as_bytes()].concat());
    purge(&mut server, &key(1), &[(&ann, "ann")]);

    ann.fails(6, &["pull"]);
    assert_eq!(holding(&ann.root(), &key(1)), [""; 0]);
    ann.ok(&["resolve", "billing", "--ours"]);
    ann.ok(&["rm", "latin"]);
    ann.push();
    assert_eq!(server.repo("acme").read(&path("billing")), BILLING.replace("monthly", "weekly"));
    assert_eq!(server.repo("acme").read(&path("[REDACTED]")), "Edited.\n");
}

#[test]
#[ignore = "needs CTX_FIXTURES"]
fn a_text_goes_from_a_real_history() {
    let (server, source) = (Server::start(), corpus());
    server.import(source.path(), "acme");
    let text = "github.com/prometheus/memcached_exporter";
    assert!(objects(&server, "acme").matches(text).count() > 100);
    three_checkouts_carry_on(
        server,
        "docs/instrumenting/exporters.md",
        text,
        ["There are a number of libraries", "## Other third-party utilities"],
    );
}

#[test]
fn a_pull_takes_the_text_out_of_runs_and_of_the_copies_of_unpushed_pages() {
    let (mut server, ann, _) = team();
    let text = "Zq81xTvw-Plain-Word";
    git(&ann.root(), &["init"]);
    ann.edit("billing", "monthly", text).push();
    ann.put("lost", format!("Also {text}")).edit("billing", "Three", "Five").ok(&["status"]);
    fs::remove_file(ann.root().join(".contexo/wiki/concepts/lost.md")).unwrap();
    let log = ann.home().join("log.json");
    let write_log = |last: &str| {
        let call = json!({"id": "1", "function": {"name": "run", "arguments": json!({"with": text}).to_string()}});
        let messages = json!([{"role": "user", "content": format!("Use {text}")},
            {"role": "assistant", "tool_calls": [call]}, {"role": "assistant", "content": last}]);
        fs::write(&log, messages.to_string()).unwrap();
    };
    let capture =
        || ann.ok(&["capture", "turn", "--session", "s", "--transcript", "../home/log.json"]);
    write_log("Labelled.");
    ann.ok(&["pack", "../home/log.json", "--label", "base"]);
    write_log("Captured.");
    capture();

    purge(&mut server, text, &[(&ann, "ann")]);
    ann.pull();
    assert_eq!(holding(&ann.root(), text), [""; 0]);
    assert_has(&ann.ok(&["show", "base"]), &["Use [REDACTED]", "Labelled."]);
    let captured = ann.json(&["capture", "status"])[0]["pack"].as_str().unwrap().to_owned();
    assert_has(&ann.ok(&["show", &captured]), &["Captured."]);

    write_log("A later turn.");
    capture();
    assert_eq!(holding(&ann.root(), text), [""; 0]);
    assert_eq!(ann.json(&["log", "--packs"])["packs"].as_array().unwrap().len(), 2);
    ann.ok(&["recover"]);
    assert_eq!(ann.page("lost"), "Also [REDACTED]");
}
