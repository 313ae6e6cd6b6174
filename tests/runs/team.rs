use serde_json::{Value, json};

use crate::logs::{changed, fake_key, good, transcript};
use crate::store::foreign_pack;
use crate::support::Server;
use crate::workspace::{Outcome, Workspace};

#[test]
fn a_pushed_pack_is_fetched_by_whoever_lacks_it_and_then_works_offline() {
    let mut server = Server::start();
    let (ann, bob) = (Workspace::of(&server, "ann"), Workspace::of(&server, "bob"));
    let baseline = ann.pack(good(), &["--label", "baseline"]);
    let pushed = ann.ok(&["push", "--pack", "baseline"]);
    assert_eq!(pushed, format!("Pushed pack {} to acme\n", &baseline[..12]));
    assert!(
        bob.ok(&["log", "--packs", "--remote"])
            .ends_with("1 steps  (baseline)  \"Sum up the project.\"\n")
    );

    let mine = bob.pack(changed(), &[]);
    let report = bob.ok(&["diff", "baseline", &mine, "--human", "--verbose"]);
    assert!(report.contains("- Be exact."), "{report}");
    assert!(bob.fails(8, &["diff", "nightly", &mine]).contains("pack not found: nightly"));

    ann.pack(changed(), &["--label", "baseline"]);
    ann.ok(&["push", "--pack", "baseline"]);
    assert_eq!(bob.json(&["diff", "baseline", &mine])["has_drift"], false);
    server.stop();
    assert_eq!(bob.ok(&["diff", &baseline[..8], &mine, "--human", "--verbose"]), report);
    assert!(bob.fails(7, &["diff", "baseline", &mine]).contains("baseline is not in .ctx/"));
}

#[test]
fn nothing_is_uploaded_unasked_and_log_shows_commits_and_packs() {
    let server = Server::start();
    let here = Workspace::of(&server, "ann");
    here.write("t.jsonl", transcript("a", 1));
    here.ok(&["capture", "turn", "--transcript", "t.jsonl"]);
    here.write(".contexo/wiki/concepts/a.md", "text\n");
    here.ok(&["push", "-y", "-m", "Add a page"]);
    let hash = &here.packs()[0];
    here.ok(&["push", "--pack", hash, "--dry-run"]);
    assert_eq!(server.repo("acme").get("packs").ok(), json!({"packs": []}));
    let shown = |options: &[&str]| {
        let log = here.ok(&[&["log"], options].concat());
        (log.contains("Add a page"), log.contains(hash))
    };
    assert_eq!(
        [shown(&[]), shown(&["--commits"]), shown(&["--packs"])],
        [(true, true), (true, false), (false, true)]
    );
    assert!(here.ok(&["show", hash]).contains("Steps (1):"));
}

#[test]
fn a_foreign_pack_keeps_its_hash_on_the_server_unless_it_holds_a_secret() {
    let server = Server::start();
    let here = Workspace::of(&server, "ann");
    let (clean, leaky) = (foreign_pack(&here, "Hi."), foreign_pack(&here, &fake_key()));
    here.ok(&["push", "--pack", &clean]);
    assert!(here.fails(9, &["push", "--pack", &leaky]).contains("seems to hold a secret"));
    assert_eq!(server.repo("acme").column("packs", "packs", "hash"), [format!("sha256:{clean}")]);
}

#[test]
fn an_agent_lists_the_packs_and_compares_two() {
    let server = Server::start();
    let here = Workspace::of(&server, "ann");
    let (a, b) = (here.pack(good(), &[]), here.pack(changed(), &[]));
    let ask = |arguments: Value| {
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let call = json!({"name": "ctx_drift", "arguments": arguments});
        let messages = [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
        ];
        let input = messages.map(|message| format!("{message}\n")).concat();
        let output = Outcome::of(&mut here.command(&["mcp"]), input.as_bytes()).stdout;
        let reply: Value = serde_json::from_str(output.lines().last().unwrap()).unwrap();
        reply["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    };
    assert!(ask(json!({})).contains(&a[..12]));
    assert!(ask(json!({"a": a, "b": b})).contains("1. [prompt_drift] System prompts differ"));
    assert!(ask(json!({"a": a, "b": "nightly"})).contains("pack not found: nightly"));
}
