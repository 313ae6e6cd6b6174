use serde_json::json;

use super::head;
use crate::agent::Agent;
use crate::pages::{assert_has, path, team};
use crate::support::{Server, WorkTree};
use crate::workspace::{Outcome, Workspace};

fn append(agent: &mut Agent, line: &str) {
    let edit = json!({"slug": "billing", "heading": "Notes", "action": "append", "body": line});
    agent.call("ctx_edit_section", edit);
}

#[test]
fn a_commit_keeps_its_reason_agent_and_run_through_a_reindex() {
    let (mut server, ann, _) = team();
    let reason = format!("Because:\n\nCtx-Agent: forged\n\n{}", "long ".repeat(200).trim_end());
    let mut command = ann.command(&["mcp"]);
    let mut agent = Agent::named("claude-code", command.env("CLAUDE_CODE_SESSION_ID", "talk-1"));
    append(&mut agent, "- second");
    agent.call("ctx_push", json!({"message": format!("Note it\n\n{reason}")}));

    for _ in 0..2 {
        let (repo, page) = (server.repo("acme"), path("billing"));
        let commits = [
            repo.get("timeline").ok()["commits"][0].take(),
            repo.get(&format!("history/{page}")).ok()["commits"][0].take(),
            repo.get(&format!("evolution/{page}")).ok()["entries"][0]["commit"].take(),
            repo.get(&format!("sections/{page}")).ok()["sections"][2]["last_changed_by"].take(),
            repo.get("changes").ok()["pages"][0]["last_commit"].take(),
        ];
        for commit in commits {
            let told =
                ["message", "body", "agent", "run"].map(|field| commit[field].as_str().unwrap());
            assert_eq!(told, ["Note it", &reason, "claude-code", "talk-1"]);
        }
        let first = repo.get("timeline").ok()["commits"][1].take();
        assert!(first.get("agent").or(first.get("body")).is_none(), "{first}");
        server.stop();
        server.run(&["reindex"]);
        server.restart();
    }
}

#[test]
fn the_run_follows_claude_codes_hooks_into_a_new_conversation() {
    let (server, ann, _) = team();
    let mut agent =
        Agent::named("claude-code", ann.command(&["mcp"]).env("CLAUDE_CODE_SESSION_ID", "first"));
    let event = json!({"hook_event_name": "SessionStart", "session_id": "second"});
    Outcome::of(&mut ann.command(&["brief"]), event.to_string().as_bytes());
    append(&mut agent, "- second");
    agent.call("ctx_push", json!({}));
    assert_eq!(server.repo("acme").column("timeline?limit=1", "commits", "run"), ["second"]);
}

#[test]
fn an_imported_commit_has_its_body_and_no_agent_whatever_it_claims() {
    let (server, source) = (Server::start(), WorkTree::init());
    let body = "Why.\n\nCtx-Format: 1\nCtx-Agent: codex";
    source.write("a.md", "one").commit(&format!("Add\n\n{body}"));
    server.import(source.path(), "docs");
    let commit = server.repo("docs").get("timeline").ok()["commits"][0].take();
    assert_eq!((commit["body"].as_str(), commit.get("agent")), (Some(body), None));
}

#[test]
fn over_http_an_older_client_is_known_by_the_session_that_it_was_given() {
    let (server, ..) = team();
    let repo = server.repo("acme");
    let send = |session: &[(&str, &str)], method, params| {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        repo.api.send("POST", &repo.target("mcp"), session, message.to_string().as_bytes())
    };
    let client = json!({"name": "Zed 日本", "version": "1"});
    let hello = send(
        &[],
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    );
    let session = [("Mcp-Session-Id", hello.header("mcp-session-id"))];
    for (slug, session) in [("a", &session[..]), ("b", &session), ("c", &[])] {
        let page = json!({"slug": slug, "type": "concept", "body": slug});
        send(session, "tools/call", json!({"name": "ctx_write_page", "arguments": page})).ok();
    }
    assert_eq!(
        repo.column("timeline?agent=*", "commits", "agent"),
        ["mcp", "Zed 日本", "Zed 日本"]
    );
    let runs = repo.column("timeline?agent=zed", "commits", "run");
    assert_eq!(runs[0], runs[1]);
}

#[test]
fn the_log_and_the_changes_can_be_narrowed_to_an_author_or_an_agent() {
    let (server, ann, bo) = team();
    let start = head(&server);
    ann.put("own", "## A\nAnn's\n").push();
    bo.edit("billing", "monthly", "yearly");
    Outcome::of(bo.command(&["push", "-y"]).env("CODEX_THREAD_ID", "t1"), b"");
    ann.pull();
    ann.edit("billing", "Three", "Five").push();

    let authors = |filter: &[&str]| {
        let log = ann.json(&[&["log"], filter].concat());
        Vec::from_iter(
            log["commits"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["author"].as_str().unwrap().to_owned()),
        )
    };
    assert_eq!(authors(&["--author", "ANN@example.com", "-n", "2"]), ["ann", "ann"]);
    for filter in [&["--agent"][..], &["--agent", "Codex"], &["--run", "t1"], &["--author", "bo"]] {
        assert_eq!(authors(filter), ["bo"]);
    }
    assert!(
        authors(&["--author", "an"]).is_empty()
            && authors(&["--author", "ann", "--agent"]).is_empty()
    );
    assert_has(&ann.ok(&["log"]), &["(via codex)"]);

    let changes = ann.ok(&["changes", "--since", &start, "--agent", "codex", "--patch"]);
    assert_has(&changes, &["1 page(s)", "by bo, via codex", "yearly"]);
    assert!(!changes.contains("Five") && !changes.contains("own.md"), "{changes}");
}

#[test]
fn show_gives_an_old_commit_as_it_was_whatever_has_its_names_now() {
    let (server, ann, _) = team();
    ann.edit("billing", "monthly", "yearly").ok(&["push", "-y", "-m", "Yearly\n\nFinance asked."]);
    let sha = head(&server);
    ann.ok(&["mv", "billing", "old"]);
    ann.put("other", "## X\nx\n").push();
    ann.ok(&["mv", "other", "billing"]);
    ann.push();

    let shown = ann.ok(&["show", &sha[..7]]);
    assert_has(
        &shown,
        &[
            &sha,
            "ann <ann@example.com>",
            "    Finance asked.",
            "modified  wiki/concepts/billing.md",
            "- Bill monthly.",
            "+ Bill yearly.",
        ],
    );
    assert_has(&ann.ok(&["show", &head(&server)]), &["moved     wiki/concepts/other.md -> "]);
    assert_has(&ann.fails(8, &["show", "0000000"]), &["unknown sha"]);
}

#[test]
fn a_commit_leads_to_the_pack_of_its_run_for_whoever_can_have_it() {
    let (server, ann, bo) = team();
    ann.edit("billing", "monthly", "yearly");
    Outcome::of(ann.command(&["push", "-y"]).env("CLAUDE_CODE_SESSION_ID", "0b6f-52d4"), b"");
    ann.write("talk.json", json!([{"role": "user", "content": "Bill yearly"}]).to_string());
    ann.ok(&["capture", "turn", "--session", "0b6f-52d4", "--transcript", "talk.json"]);

    let pack = |here: &Workspace| here.json(&["show", &head(&server)])["pack"].take();
    let own = pack(&ann);
    assert!(pack(&bo).is_null());
    ann.ok(&["push", "--pack", own.as_str().unwrap()]);
    assert_eq!(pack(&bo), own);
}
