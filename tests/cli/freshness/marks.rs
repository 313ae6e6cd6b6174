use std::os::unix::fs::PermissionsExt;
use std::{env, fs};

use serde_json::json;

use super::*;
use crate::agent::Agent;
use crate::support::eventually;
use crate::workspace::Outcome;

const MARK: &str = "[stale] ## Charging: src/pay.rs has moved to src/b.rs";

#[test]
fn a_read_marks_the_stale_sections_that_it_sends() {
    let server = Server::start();
    let ann = project(&server);
    let mut agent = Agent::start(&ann);
    assert!(agent.call("ctx_read_page", json!({"slug": "billing"})).starts_with("[wiki/"));
    ann.git(&["mv", "src/pay.rs", "src/b.rs"]);
    let read = agent.call("ctx_read_page", json!({"slug": "billing"}));
    assert!(read.starts_with(MARK) && read.ends_with(TEXT), "{read}");
    let other = agent.call("ctx_read_page", json!({"slug": "billing", "section": "Mail"}));
    assert!(!other.contains("stale"), "{other}");
    let shown = ann.run(&["show", "billing"]);
    assert!(shown.stdout == TEXT && shown.stderr.contains(MARK), "{shown:?}");
    assert!(
        ann.ok(&["blame", "billing"]).contains("## Charging  [stale]\n    src/pay.rs has moved")
    );
}

#[test]
fn an_agent_confirms_a_section_that_may_be_stale() {
    let server = Server::start();
    let ann = project(&server);
    let mut agent = Agent::start(&ann);
    ann.write("src/mail.rs", "fn send(to) {}\n");
    let hits = agent.call("ctx_search", json!({"query": "mailer"}));
    assert!(hits.contains("    [may be stale] src/mail.rs has changed"), "{hits}");
    agent.call("ctx_confirm", json!({"slug": "billing", "section": "Mail"}));
    assert!(!agent.call("ctx_search", json!({"query": "mailer"})).contains("stale"));
}

#[test]
fn a_hit_is_marked_by_the_servers_text_and_not_by_an_older_file() {
    let server = Server::start();
    let ann = project(&server);
    ann.git(&["mv", "src/pay.rs", "src/b.rs"]);
    ann.commit_code();
    assert!(ann.ok(&["search", "money"]).contains("[stale]"));
    ann.cloned(&server, &[]).share(&TEXT.replace("pay.rs", "b.rs"));
    assert!(!ann.ok(&["search", "money"]).contains("stale"));
}

#[test]
fn a_hit_does_not_get_the_mark_of_another_section_by_its_name() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.share("## Fixed\nThe zebra in `src/pay.rs`.\n## Fixed\nThe giraffe in `src/mail.rs`.\n");
    ann.git(&["rm", "src/pay.rs"]);
    assert_eq!(
        ["zebra", "giraffe"].map(|it| ann.ok(&["search", it]).contains("stale")),
        [true, false]
    );
}

#[test]
fn a_search_for_a_path_lists_the_sections_that_cite_it() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.share(
        "---\nsources: [src/pay.rs]\n---\n## Short\n`pay.rs`\n## Linked\n[it](../../../src/pay.rs#L1)\n\
         ## Other\n`lib/pay.rs` and `old/src/pay.rs`, in src, pays for rs.\n## Example\n```\nsrc/pay.rs\n```\n",
    );
    for options in [&[][..], &["--offline"]] {
        let found = ann.json(&[&["search", "./src/pay.rs"], options].concat());
        let hits = found["hits"].as_array().unwrap().iter();
        let mut headings = Vec::from_iter(hits.map(|hit| hit["heading"].as_str().unwrap()));
        assert_eq!(headings.pop(), Some("## Short"));
        headings.sort_unstable();
        assert_eq!(headings, ["## Linked", "_preamble"]);
    }
}

#[test]
fn a_mark_that_found_gits_log_slow_has_it_kept_for_the_next() {
    let server = Server::start();
    let ann = project(&server);
    ann.git(&["mv", "src/pay.rs", "src/b.rs"]);
    ann.commit_code();
    let commit = "commit refs/heads/main\ncommitter A <a@example.com> 2000000000 +0000\ndata 0\n";
    ann.write(".git/stream", format!("{commit}from main^0\n{}", commit.repeat(600)));
    ann.git(&["-c", "alias.load=!git fast-import --quiet <.git/stream", "load"]);
    // This git takes a second for a log, which is longer than a mark waits.
    let slow = ann.home().join("git");
    let script =
        "#!/bin/sh\nPATH=${PATH#*:}\ncase \"$*\" in *' log '*) sleep 1;; esac\nexec git \"$@\"\n";
    fs::write(&slow, script).unwrap();
    fs::set_permissions(&slow, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", ann.home().display(), env::var("PATH").unwrap());
    let marks = || Outcome::of(ann.command(&["show", "billing"]).env("PATH", &path), b"").stderr;

    eventually("the mark finds the move", || marks().contains(MARK));
    assert!(ann.has(".git/ctx/log-1/log"));
    assert_eq!(ann.findings(), ["file_moved ## Charging src/pay.rs src/b.rs"]);
    ann.ok(&["detach", "--yes"]);
    assert!(!ann.has(".git/ctx/log-1"));
}
