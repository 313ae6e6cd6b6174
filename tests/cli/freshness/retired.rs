//! Pages that no longer hold step aside for their successors.

use serde_json::json;

use crate::agent::Agent;
use crate::support::{RepoApi, Server};
use crate::workspace::Workspace;

const OLD: &str = "adr/0001-kafka.md";
const NEW: &str = "adr/0002-table.md";
const TABLE: &str = "# Jobs in Postgres\n\n## Status\nAccepted\n\n## Context\nIt cost too much.\n\n\
    ## Decision\nA table holds the work.\n";
const MARK: &str = "[superseded] adr/0002-table.md replaces this page.";
const PROMPT: &str = "which Kafka broker does the job queue use?";

fn kafka(status: &str) -> String {
    format!(
        "# Job queue\nKafka, for now.\n\n## Status\n{status}\n\n## Job queue broker\n\
         The job queue in `src/queue.rs` runs on Kafka, which keeps every job for a week.\n\
         `broker transport failure: all brokers down` means a restart.\n"
    )
}

fn team(server: &Server, old: &str) -> (RepoApi, Workspace) {
    let (repo, ann) = (server.repo("acme").by("bo"), Workspace::of(server, "ann"));
    repo.save(OLD, old);
    repo.save(NEW, TABLE);
    ann.write("src/queue.rs", "");
    ann.pull();
    (repo, ann)
}

/// The pages of the hits, in order of their first.
fn found(ann: &Workspace, arguments: &[&str]) -> Vec<String> {
    let reply = ann.json(&[&["search"], arguments].concat());
    let mut paths = Vec::new();
    for hit in reply["hits"].as_array().unwrap() {
        let path = hit["path"].as_str().unwrap();
        let shown =
            hit["retired"]["status"].as_str().map_or(path.into(), |it| format!("{path} {it}"));
        if !paths.contains(&shown) {
            paths.push(shown);
        }
    }
    paths
}

#[track_caller]
fn assert_gives_the_successor(told: &str) {
    assert!(told.contains("A table holds the work") && !told.contains("Kafka"), "{told}");
    assert!(told.contains(OLD) && told.matches(MARK).count() == 1, "{told}");
}

fn briefings(ann: &Workspace, session: &str) -> [String; 3] {
    let file =
        json!({"tool_name": "Read", "tool_input": {"file_path": ann.root().join("src/queue.rs")}});
    let error = "Exit code 1\nerror: broker transport failure: all brokers down";
    let failure = json!({"tool_name": "Bash", "tool_input": {"command": "make"}, "error": error});
    [
        ann.prompted(&format!("{session}1"), PROMPT),
        ann.told(&format!("{session}2"), "PostToolUse", file),
        ann.told(&format!("{session}3"), "PostToolUseFailure", failure),
    ]
}

#[test]
fn a_superseded_page_is_marked_wherever_it_is_read_or_listed() {
    let server = Server::start();
    let (repo, ann) = team(&server, &kafka("Superseded by ADR-2"));
    for mut agent in [Agent::start(&ann), Agent::over_http(&repo)] {
        let section =
            agent.call("ctx_read_page", json!({"slug": OLD, "section": "Job queue broker"}));
        assert!(section.starts_with(MARK), "{section}");
        assert!(!agent.call("ctx_read_page", json!({"slug": NEW})).contains("[superseded]"));
        assert!(agent.call("ctx_search", json!({"query": "kafka"})).contains(MARK));
        let index = agent.call("ctx_read_page", json!({"slug": "index"}));
        let marked = Vec::from_iter(index.lines().filter(|line| line.contains("[superseded]")));
        assert!(matches!(marked[..], [line] if line.contains(OLD)), "{index}");
    }
    let shown = ann.run(&["show", OLD]);
    assert!(shown.stderr.contains(MARK) && shown.stdout == kafka("Superseded by ADR-2"));
    let expected = json!({"status": "superseded", "named": ["ADR-2"], "successor": NEW});
    assert_eq!(ann.json(&["show", OLD])["retired"], expected);
    assert_eq!(repo.get("pages").ok()["pages"][0]["retired"], expected);
    let start = ann.told("1", "SessionStart", json!({}));
    assert!(start.contains("(Job queue) [superseded]") && !start.contains("Kafka"), "{start}");
}

#[test]
fn a_successor_comes_first_even_if_it_lacks_the_words_or_has_moved() {
    let server = Server::start();
    let (repo, ann) = team(&server, &kafka("Superseded by [the table](0002-table.md)"));
    let old = format!("{OLD} superseded");
    for query in ["kafka", "job queue broker", "src/queue.rs"] {
        assert_eq!(found(&ann, &[query]), [NEW, &old]);
        assert_eq!(found(&ann, &["--offline", query]), [NEW, &old]);
    }
    let only = repo.get("search?q=kafka&limit=1").ok()["hits"].clone();
    assert_eq!(
        (only[0]["heading"].as_str(), only[0]["replaces"].as_str()),
        (Some("## Decision"), Some(OLD))
    );
    assert_eq!(only.as_array().unwrap().len(), 1);

    repo.rename(NEW, "notes/jobs.md");
    assert_eq!(found(&ann, &["kafka"]), ["notes/jobs.md", &old]);
    repo.save("notes/cron.md", "## Schedule\nCron runs it all.\n");
    repo.save("notes/jobs.md", "---\nsuperseded_by: cron\n---\nNo Kafka here.\n");
    ann.pull();
    for arguments in [&["kafka"][..], &["--offline", "kafka"]] {
        assert_eq!(found(&ann, arguments), ["notes/cron.md", "notes/jobs.md superseded", &old]);
    }
    repo.remove("notes/cron.md");
    assert_eq!(found(&ann, &["kafka"]), ["notes/jobs.md superseded", &old]);
}

#[test]
fn a_filter_keeps_out_a_successor_that_does_not_pass_it() {
    let server = Server::start();
    let (_, ann) = team(&server, &format!("---\ntags: [jobs]\n---\n{}", kafka("Superseded by 2")));
    assert_eq!(found(&ann, &["--tag", "jobs", "kafka"]), [format!("{OLD} superseded")]);
}

#[test]
fn a_briefing_gives_the_successors_text_and_only_names_the_old_page() {
    let server = Server::start();
    let (repo, ann) = team(&server, &kafka("Superseded by ADR-2"));
    briefings(&ann, "a").iter().for_each(|told| assert_gives_the_successor(told));
    assert_eq!(ann.prompted("a1", PROMPT), "");

    for status in ["Rejected", "Superseded by ADR-9", "Superseded by ADR-1"] {
        repo.save(OLD, &kafka(status));
        for told in briefings(&ann, &status.replace(' ', "")) {
            assert!(told.contains(OLD) && !told.contains("Kafka") && !told.contains(NEW), "{told}");
        }
    }
}

#[test]
fn a_retired_rule_or_pinned_page_is_told_as_its_successor() {
    let server = Server::start();
    let fields = "---\npinned: true\npaths: '*.rs'\nsuperseded_by: 0002-table\n---\n";
    let (_, ann) = team(&server, &format!("{fields}# Job queue\nUse Kafka.\n"));
    assert_gives_the_successor(&ann.told("1", "SessionStart", json!({})));
    assert_gives_the_successor(&briefings(&ann, "a")[1]);
}

#[test]
fn an_unpushed_status_counts_at_once() {
    let server = Server::start();
    let (_, ann) = team(&server, &kafka("Accepted"));
    let file = format!(".contexo/{OLD}");
    ann.write(&file, kafka("Superseded by ADR-2"));
    assert_eq!(found(&ann, &["kafka"]), [NEW, &format!("{OLD} superseded")]);
    briefings(&ann, "a").iter().for_each(|told| assert_gives_the_successor(told));

    ann.ok(&["push", "-y"]);
    ann.write(&file, kafka("Accepted"));
    assert_eq!(found(&ann, &["kafka"]), [OLD]);
    assert!(!ann.prompted("b", PROMPT).contains(NEW));
}
