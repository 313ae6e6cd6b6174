//! `ctx open`, and the team's commands against an older server.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::lead;
use crate::browser::Browser;
use crate::mock::{Mock, Response};
use crate::pages::assert_has;
use crate::support::{Server, eventually};
use crate::workspace::{Outcome, Workspace};

/// The path that a link leads to, and the page there.
fn follow(server: &Server, link: &str) -> (String, String) {
    let mut browser = Browser::new(&server.url);
    let question = browser.read(link.trim().strip_prefix(&server.url).unwrap());
    let arrival = browser.submit(&question, "Sign in", &[]);
    browser.keep(&arrival);
    (arrival.header("location").into(), browser.read(arrival.header("location")))
}

#[test]
fn someone_who_joined_in_a_terminal_reaches_the_repo_or_a_page() {
    let server = Server::start();
    let ann = lead(&server);
    server.repo("acme").save("notes/50% + café #1?.md", "heron");
    let bo = ann.fresh_clone();
    assert_has(&bo.ok(&["join", &ann.invite(), "--email", "bo@example.com"]), &["ctx open"]);
    assert_eq!(follow(&server, &bo.ok(&["open"])).0, "/r/acme");
    assert_has(&follow(&server, &bo.ok(&["open", "notes/50% + café #1?"])).1, &["heron"]);

    bo.ok(&["mv", "billing", "invoices"]);
    let link = bo.json(&["open", "invoices"]);
    assert_has(&follow(&server, link["url"].as_str().unwrap()).1, &["Bill monthly"]);
    bo.write(".contexo/wiki/concepts/draft.md", "Not pushed");
    assert_has(&bo.fails(8, &["open", "draft"]), &["ctx push"]);
    bo.fails(8, &["open", "nothing"]);
    ann.ok(&["members", "remove", "bo@example.com"]);
    let refusal = bo.fails(8, &["open", "invoices"]);
    assert!(refusal.contains("not a member") && !refusal.contains('{'), "{refusal}");
    bo.ok(&["remote", "set-repo", "not-made-yet"]);
    assert_eq!(follow(&server, &bo.ok(&["open"])).0, "/");
}

#[test]
fn the_link_goes_to_a_browser_or_is_printed_but_never_to_an_agent() {
    let server = Server::start();
    let ann = lead(&server);
    let (script, opened) = (ann.home().join("browser"), ann.home().join("browser.link"));
    fs::write(&script, "#!/bin/sh\necho \"$1\" >\"$0.link\"\n").unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    let run = |arguments: &[&str], agent: Option<(&str, &str)>| {
        Outcome::of(ann.command(arguments).env("BROWSER", &script).envs(agent), b"")
    };
    for variable in ["CLAUDE_CODE_SESSION_ID", "CURSOR_AGENT", "AI_AGENT", "CONTEXO_AGENT"] {
        let refused = run(&["open", "--print"], Some((variable, "one")));
        assert_eq!((refused.code, &*refused.stdout), (9, ""), "{refused:?}");
    }
    assert_has(&run(&["open", "--print"], None).stdout, &["/open/ctxl_"]);
    assert!(!opened.exists() && !run(&["open"], None).stdout.contains("ctxl_"));
    let link = || fs::read_to_string(&opened).unwrap_or_default();
    eventually("the browser has the link", || link().ends_with('\n'));
    assert_eq!(follow(&server, &link()).0, "/r/acme");
}

#[test]
fn the_shared_key_and_an_older_server_are_told_where_to_sign_in() {
    let server = Server::start();
    server.repo("acme").save("a.md", "x");
    let refusal = Workspace::of(&server, "ann").fails(4, &["open"]);
    assert_has(&refusal, &["personal token", &format!("sign in at {}/r/acme", server.url)]);

    let url = server.url.clone();
    let older = Mock::start(move |request| {
        let absent = Response::json(404, json!({"error": "no route", "code": "route_not_found"}));
        Some(match request.target.as_str() {
            "/v1/sessions/links" => absent.with("x-contexo-capabilities", "originals"),
            _ => request.forward(&url),
        })
    });
    assert_has(&older.checkout("ann").fails(10, &["open"]), &["too old", "/r/acme"]);
}

#[test]
fn the_invites_that_a_removal_ends_are_named_though_an_older_server_does_not_foretell_them() {
    let server = Server::start();
    let ann = lead(&server);
    let key = ann.json(&["invite", "mint", "--label", "interns"])["token"].clone();
    server.add_user("bo").post("/v1/repos/join", &json!({"key": key})).ok();
    ann.invite();
    let url = server.url.clone();
    let older = Mock::start(move |request| {
        let reply = request.forward(&url);
        let text = String::from_utf8_lossy(&reply.body);
        let body = text.replace("\"created_by\"", "\"a\"").replace("\"admitted\"", "\"b\"").into();
        Some(Response { body, ..reply })
    });
    let printed = older.checkout("ann").ok(&["members", "remove", "bo@example.com"]);
    assert_has(&printed, &["ends 1 invite", "interns"]);
}
