use std::collections::HashMap;

use serde_json::json;

use crate::support::{Server, WorkTree, encode, page};

#[test]
fn listings_page_on_with_before() {
    let server = Server::start();
    let repo = server.repo("r");
    let shas: Vec<_> = ["a.md", "b.md", "a.md", "b.md", "a.md"]
        .iter()
        .zip(0..)
        .map(|(path, n)| repo.save(path, &page(&format!("{n}"))))
        .collect();
    assert_eq!(repo.shas(&format!("timeline?limit=2&before={}", shas[3])), [&*shas[2], &*shas[1]]);
    assert_eq!(
        repo.shas(&format!("history/a.md?before={}", &shas[4][..9])),
        [&*shas[2], &*shas[0]]
    );
    assert_eq!(repo.shas("history/a.md?limit=many").len(), 3);
    assert_eq!(repo.shas("history/a.md?limit=99999999999999999999999").len(), 3);
    let entries = &repo.get(&format!("evolution/a.md?limit=1&before={}", shas[3])).ok()["entries"];
    assert_eq!(
        [&entries[0]["diff"]["from_sha"], &entries[0]["diff"]["to_sha"]],
        [&shas[0], &shas[2]]
    );
    assert_eq!(repo.get(&format!("evolution/a.md?before={}", shas[0])).ok()["entries"], json!([]));
}

#[test]
fn a_subject_of_any_length_is_given_whole() {
    let server = Server::start();
    let repo = server.repo("r");
    for length in [256, 257, 16_000] {
        let (path, subject) = (format!("{length}.md"), "s".repeat(length));
        let files = json!([{"path": path, "content": page("## A\ntext")}]);
        repo.push_with(files, json!({"message": subject})).ok();
        assert_eq!(repo.column(&format!("history/{path}"), "commits", "message"), [&*subject]);
        let entry = &repo.get(&format!("evolution/{path}?blame=true")).ok()["entries"][0];
        assert_eq!(entry["commit"]["message"], subject);
        assert_eq!(entry["diff"]["sections"][0]["introduced_by"]["message"], subject);
    }
}

#[test]
fn a_diff_to_an_unrelated_commit_shows_the_last_change_before_it() {
    let server = Server::start();
    let repo = server.repo("r");
    let first = repo.save("a.md", &page("## A\none"));
    repo.save("a.md", &page("## A\ntwo"));
    let unrelated = repo.save("b.md", "x");
    repo.save("a.md", &page("## A\nthree"));
    let diff = repo.get(&format!("diff/a.md?to={}", unrelated.to_uppercase())).ok();
    assert_eq!([&diff["from_sha"], &diff["to_sha"]], [&first, &unrelated]);
    assert_eq!(diff["sections"][0]["line_diff"], "- one\n+ two");
}

#[test]
fn a_repeated_read_sees_every_push() {
    let server = Server::start();
    let (repo, twin) = (server.repo("r"), server.repo("twin"));
    twin.save("a.md", "another repo's");
    for count in 1..4 {
        let sha = repo.save("a.md", &page(&format!("## A\n{count}")));
        for _ in 0..2 {
            assert_eq!(
                (repo.shas("history/a.md").len(), twin.shas("history/a.md").len()),
                (count, 1)
            );
            assert_eq!(repo.get("evolution/a.md").ok()["entries"][0]["commit"]["sha"], sha);
            assert_eq!(repo.get("sync/pull").ok()["new_head"], sha);
        }
    }
}

#[test]
fn a_page_that_the_client_holds_is_not_sent_again() {
    let server = Server::start();
    let repo = server.repo("r");
    repo.save("a.md", "one");
    let tag = repo.get("pages/a.md").header("etag").to_owned();
    let read = || repo.api.send("GET", &repo.target("pages/a.md"), &[("If-None-Match", &tag)], b"");
    assert_eq!((read().status, read().body.len()), (304, 0));
    repo.save("a.md", "two");
    assert_eq!(read().text(), "two");
}

#[test]
fn a_page_that_fell_back_introduces_no_heading() {
    let server = Server::start();
    let repo = server.repo("r");
    repo.by("ann").save("a.md", "## A\nno frontmatter");
    repo.by("bo").save("a.md", &page("## A\none"));
    repo.by("cy").save("a.md", &page("## A\ntwo"));
    assert_eq!(
        repo.get("diff/a.md?blame=true").ok()["sections"][0]["introduced_by"]["author"],
        "bo"
    );
}

#[test]
fn an_ambiguous_prefix_is_refused() {
    // Among 1,500 commits some two share four digits, but for a chance of one in thirty million.
    let source = WorkTree::init();
    let commit = |n| {
        format!(
            "commit refs/heads/trunk\ncommitter c <c@example.com> {n} +0000\ndata 1\nm\nM 644 inline a.md\ndata 1\n{}\n",
            n % 2
        )
    };
    source.write("stream", (1..=1500).map(commit).collect::<String>());
    source.git(&["-c", "alias.load=!git fast-import --quiet <stream", "load"]);
    let server = Server::start();
    server.import(source.path(), "r");
    let repo = server.repo("r");
    let (shas, mut seen) = (repo.shas("timeline?limit=1500"), HashMap::new());
    let prefix =
        shas.iter().find(|sha| seen.insert(&sha[..4], ()).is_some()).map(|sha| &sha[..4]).unwrap();
    for route in ["diff/a.md?to=", "pages/a.md?at=", "sync/pull?since="] {
        assert!(
            repo.get(&format!("{route}{prefix}")).refusal(400, "ambiguous_sha").contains(prefix)
        );
    }
}

#[test]
fn a_filter_finds_its_commits_and_pages_in_any_script_and_through_moves() {
    let server = Server::start();
    let repo = server.repo("r");
    let push = |path: &str, author: &str, email: &str, agent: Option<&str>, run: Option<&str>| {
        let about =
            json!({"author_name": author, "author_email": email, "agent": agent, "run": run});
        repo.push_with(json!([{"path": path, "content": path}]), about).string(200, "new_head")
    };
    let start = repo.save("start.md", "Start.");
    let ann = push("ann.md", "Ann Lee", "AL@Example.com", Some("Claude-Code"), Some("r1"));
    let annie = push("annie.md", "Annie", "annie@example.com", Some("codex"), Some("r10"));
    let emile = push("emile.md", "E\u{301}MILE Straße", "e@example.com", Some("ПОМОЩНИК"), None);
    let kim = push("kim.md", "Kim", "Ünal@example.com", None, None);
    repo.rename("ann.md", "moved.md");
    repo.save("moved.md", "Edited by another.");

    let cases: [(_, _, &[_]); 13] = [
        ("author", "ANN", &[(&ann, "moved.md")]),
        ("author", "ann lee", &[(&ann, "moved.md")]),
        ("author", "al@example.COM", &[(&ann, "moved.md")]),
        ("author", "an", &[]),
        ("author", "émile", &[(&emile, "emile.md")]),
        ("author", "strasse", &[(&emile, "emile.md")]),
        ("author", "ünal", &[(&kim, "kim.md")]),
        ("author", "\u{212a}im", &[(&kim, "kim.md")]),
        ("agent", "claude", &[(&ann, "moved.md")]),
        ("agent", "помощник", &[(&emile, "emile.md")]),
        ("agent", "*", &[(&emile, "emile.md"), (&annie, "annie.md"), (&ann, "moved.md")]),
        ("run", "r1", &[(&ann, "moved.md")]),
        ("run", "R1", &[]),
    ];
    for (field, value, expected) in cases {
        let filter = format!("{field}={}", encode(value));
        let (shas, mut paths): (Vec<_>, Vec<_>) =
            expected.iter().map(|&(sha, path)| (sha.clone(), path)).unzip();
        assert_eq!(repo.shas(&format!("timeline?{filter}")), shas, "{value}");
        let changes = format!("changes?since={start}&{filter}");
        let mut listed = repo.column(&changes, "pages", "path");
        listed.sort();
        paths.sort();
        assert_eq!(listed, paths, "{value}");
        assert_eq!(repo.get(&changes).ok()["total"], paths.len(), "{value}");
    }
}
