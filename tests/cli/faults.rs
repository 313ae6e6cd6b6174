//! Races with an editor, kills, lost state, and a server that does not answer.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::mock::{Mock, Response};
use crate::pages::{BILLING, assert_has, file, path, team};
use crate::support::Server;

#[test]
fn a_file_saved_during_a_push_is_not_overwritten_by_the_merged_text() {
    let (server, ann, bo) = team();
    bo.edit("billing", "Three", "Five").push();
    let (url, page) = (server.url.clone(), ann.root().join(file("billing")));
    let saved = BILLING.replace("monthly", "weekly");
    let mut pending = Some(saved.clone());
    let mock = Mock::start(move |request| {
        pending.take_if(|_| request.is_push()).inspect(|text| fs::write(&page, text).unwrap());
        Some(request.forward(&url))
    });
    mock.serve(&ann, "ann");
    ann.edit("billing", "monthly", "yearly").push();
    assert_eq!(ann.page("billing"), saved);
    ann.push();
    assert_eq!(server.repo("acme").read(&path("billing")), saved.replace("Three", "Five"));
}

#[test]
fn a_file_saved_while_a_slow_server_is_asked_goes_with_that_push() {
    let (server, ann, _) = team();
    let (url, mut pending) = (server.url.clone(), Some(ann.root().join(file("late"))));
    let mock = Mock::start(move |request| {
        if let Some(page) = pending.take_if(|_| request.target.contains("timeline")) {
            fs::write(page, "Saved late.").unwrap();
            thread::sleep(Duration::from_millis(500));
        }
        Some(request.forward(&url))
    });
    mock.serve(&ann, "ann");
    ann.push();
    assert_eq!(server.repo("acme").read(&path("late")), "Saved late.");
}

#[test]
fn a_kill_at_any_moment_of_a_sync_loses_nothing() {
    let (server, ann, bo) = team();
    let mut random = fastrand::Rng::with_seed(11);
    for n in 0..30 {
        bo.edit("billing", "\n\n## Retries", &format!("\nbo{n}.\n\n## Retries")).push();
        ann.edit("billing", "- first\n", &format!("- first\n- ann{n}.\n"));
        let mut command = ann.command(if n % 2 == 0 { &["pull"] } else { &["push", "-y"] });
        let mut process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        thread::sleep(Duration::from_micros(random.u64(..40_000)));
        process.kill().unwrap();
        process.wait().unwrap();
        // Returns once the server has finished with whatever the killed push began.
        server.repo("acme").save(&path("clock"), &n.to_string());
        ann.push();
    }
    let text = server.repo("acme").read(&path("billing"));
    for word in (0..30).flat_map(|n| [format!("ann{n}."), format!("bo{n}.")]) {
        assert_eq!(text.matches(&word).count(), 1, "{word} in\n{text}");
    }
}

#[test]
fn a_file_that_the_server_refuses_holds_back_no_other() {
    let (server, ann, _) = team();
    server.repo("acme").save(&path("Say \"hi\""), "x");
    ann.put("say \"hi\"", "y").put("one", "1").put("two", "2");
    assert_has(&ann.fails(9, &["push"]), &["refused   wiki/concepts/say", "Pushed 2 page(s)"]);
    let repo = server.repo("acme");
    assert_eq!(repo.sha_of(&path("one")), repo.sha_of(&path("two")));
}

#[test]
fn a_refusal_with_no_code_is_narrowed_down_to_its_file() {
    let (server, ann, _) = team();
    let url = server.url.clone();
    let proxy = Mock::start(move |request| match request.body.len() {
        0..2000 => Some(request.forward(&url)),
        _ => Some(Response::json(413, json!("this message is too large"))),
    });
    proxy.serve(&ann, "ann");
    ann.put("large", "x".repeat(2000)).put("small", "x");
    assert_has(&ann.fails(9, &["push"]), &["refused   wiki/concepts/large.md", "Pushed 1 page(s)"]);
}

#[test]
fn a_lost_or_newer_state_overwrites_nothing() {
    let (_server, ann, _) = team();
    let mine = ann.edit("billing", "monthly", "yearly").page("billing");
    ann.write(".contexo/.sync/state.json", r#"{"ctx": {"version": 3, "pages": 7}}"#);
    assert_has(&ann.fails(5, &["pull"]), &["too new", "upgrade ctx"]);
    fs::remove_dir_all(ann.root().join(".contexo/.sync")).unwrap();
    ann.fails(6, &["pull"]);
    assert_eq!(ann.page("billing"), mine);
}

#[test]
fn offline_status_says_that_it_does_not_know() {
    let (mut server, ann, bo) = team();
    ann.edit("billing", "monthly", "yearly").push();
    assert_has(&bo.ok(&["status"]), &["edited    wiki/concepts/billing.md  (ann at"]);
    server.kill();
    assert_has(&bo.ok(&["status"]), &["Drift is unknown", "no answer from"]);
    assert_eq!(bo.json(&["status"])["drift"], json!(null));
    assert_has(&bo.fails(7, &["pull"]), &["hint:"]);
}

#[test]
fn status_asks_once_and_a_429_is_retried() {
    let server = Server::start();
    let (url, mut refusals) = (server.url.clone(), 2);
    let mock = Mock::start(move |request| {
        if refusals == 0 {
            return Some(request.forward(&url));
        }
        refusals -= 1;
        Some(Response::json(429, json!({"error": "slow down"})).with("Retry-After", "0"))
    });
    let ann = mock.checkout("ann");
    for n in 0..30 {
        ann.put(&format!("p{n}"), "---\n---\n");
    }
    ann.push();
    mock.requests();
    assert_has(&ann.ok(&["status"]), &["No drift"]);
    assert_eq!(mock.requests().len(), 1);
}
