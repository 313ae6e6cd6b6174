use serde_json::{Value, json};

use crate::support::{RepoApi, Server, WorkTree, page};

const PROSE: &str = "Invoices are drafted nightly, checked by finance, and sent an hour later.";

fn section(repo: &RepoApi, path: &str) -> Value {
    repo.get(&format!("sections/{path}")).ok()["sections"][0].clone()
}

fn commits(repo: &RepoApi, route: &str) -> Vec<String> {
    let entries = repo.get(route).ok()["entries"].as_array().unwrap().clone();
    entries.iter().map(|entry| entry["commit"]["sha"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_section_is_followed_through_two_renames_a_move_a_revert_and_its_removal() {
    let server = Server::start();
    let repo = server.repo("r");
    let text = |heading: &str, more: &str, other: &str| {
        page(&format!("## {heading}\n{PROSE}{more}\n## Other\n{other}\n"))
    };
    let began = repo.by("ann").save("a.md", &text("Idea", "", "x"));
    let renamed = repo.by("bo").save("a.md", &text("Plan", "", "x"));
    repo.by("bo").save("a.md", &text("Plan", "", "y"));
    let edited = repo.by("cy").save("a.md", &text("Decision", " Always.", "y"));
    repo.by("bo").rename("a.md", "b.md");
    let reverted = repo.by("ann").save("b.md", &text("Decision", "", "y"));

    let found = section(&repo, "b.md");
    assert_eq!(
        [&found["introduced_by"]["sha"], &found["last_changed_by"]["sha"]],
        [&began, &reverted]
    );
    let tally = ["heading", "former_headings", "edits", "reverts", "authors", "standing"]
        .map(|field| found[field].clone());
    assert_eq!(
        json!(tally),
        json!(["## Decision", ["## Idea", "## Plan"], 2, 1, ["ann", "cy"], "contested"])
    );
    let old_name = repo.get("sections/a.md").ok();
    assert_eq!((&old_name["moved_to"], &old_name["removed"]), (&json!("b.md"), &json!([])));

    let removal = repo.by("di").save("b.md", &page("## Other\ny\n"));
    let removed = &repo.get("sections/b.md").ok()["removed"][0];
    let told = [
        &removed["heading"],
        &removed["text"],
        &removed["introduced_by"]["sha"],
        &removed["removed_by"]["sha"],
    ];
    assert_eq!(told, ["## Decision", PROSE, &began, &removal]);
    assert_eq!(repo.get("sections/b.md?text=false").ok()["removed"][0].get("text"), None);
    for heading in ["%23%23+Decision", "idea"] {
        assert_eq!(
            commits(&repo, &format!("evolution/b.md?section={heading}")),
            [&*removal, &reverted, &edited, &renamed, &began]
        );
    }
    assert_eq!(
        commits(&repo, &format!("evolution/b.md?section=Plan&limit=1&before={edited}")),
        [renamed]
    );
    repo.get("evolution/b.md?section=Nothing").refusal(404, "section_not_found");
    repo.get("sections/c.md").refusal(404, "page_not_found");
}

#[test]
fn a_section_that_is_put_back_is_the_same_section() {
    let server = Server::start();
    let repo = server.repo("r");
    repo.by("ann").save("a.md", "## A\none\n");
    repo.by("bo").remove("a.md");
    repo.by("cy").save("a.md", "## A\none\n");
    let found = section(&repo, "a.md");
    assert_eq!((&found["authors"], &found["reverts"]), (&json!(["ann", "cy"]), &json!(1)));
    assert_eq!(repo.get("sections/a.md").ok()["removed"], json!([]));
}

#[test]
fn a_section_keeps_its_past_when_another_takes_its_heading() {
    let server = Server::start();
    let repo = server.repo("r");
    let [drain, restart, warn] =
        ["Drain the queue first.", "Restart every worker in turn.", "Warn whoever is on call."];
    let cases = [
        (
            format!("## Step 1\n{drain}\n"),
            format!("## Step 2\n{restart}\n"),
            format!("## Step 1\n{warn}\n## Step 2\n{drain}\n## Step 3\n{restart}\n"),
            vec!["cy", "ann", "bo"],
        ),
        (
            format!("## Log\n{drain}\n"),
            format!("## Log\n{restart}\n"),
            format!("## Log\n{restart}\n"),
            vec!["bo"],
        ),
    ];
    for (number, (anns, bos, cys, begun_by)) in cases.into_iter().enumerate() {
        let path = format!("{number}.md");
        repo.by("ann").save(&path, &anns);
        repo.by("bo").save(&path, &(anns + &bos));
        repo.by("cy").save(&path, &cys);
        let found = repo.get(&format!("sections/{path}")).ok();
        let authors = found["sections"].as_array().unwrap().iter().map(|it| it["authors"].clone());
        assert_eq!(
            Value::from_iter(authors),
            Value::from_iter(begun_by.iter().map(|name| json!([name])))
        );
    }
}

#[test]
fn rewrites_by_several_people_contest_a_section_until_the_page_moves_on() {
    let server = Server::start();
    let repo = server.repo("r");
    let standings = || repo.column("sections/a.md", "sections", "standing");
    let mut log = String::new();
    let mut save = |author: &str, limit: u8| {
        log += &format!("- entry {}\n", log.len());
        repo.by(author).save("a.md", &format!("## Limit\nIt is {limit}.\n## Log\n{log}"));
    };
    (0..4).for_each(|limit| save("ann", limit));
    assert_eq!(standings(), ["settled", "settled"], "one person refining their own text");
    save("bo", 9);
    assert_eq!(standings(), ["contested", "settled"]);
    (0..8).for_each(|_| save("cy", 9));
    assert_eq!(standings(), ["settled", "settled"]);
}

/// Each commit is a day, with the limit that `a.md` then gives, or with none for a change elsewhere.
fn imported(server: &Server, name: &str, commits: &[(&str, Option<u8>)]) -> RepoApi {
    let tree = WorkTree::init();
    for (number, (day, limit)) in commits.iter().enumerate() {
        match limit {
            Some(limit) => tree.write("a.md", format!("## Limit\nIt is {limit}.\n")),
            None => tree.write("other.md", number.to_string()),
        };
        tree.commit_on(day);
    }
    server.import(tree.path(), name);
    server.repo(name)
}

#[test]
fn a_dispute_ends_once_the_commits_have_gone_on_for_a_month_whatever_their_clocks() {
    let server = Server::start();
    let (began, other) = (("2020-01-01", Some(1)), |day| (day, None));
    let cases: [(&str, &[_], _); 9] = [
        ("2020-03-01", &[], "contested"),
        ("2020-03-01", &[other("2020-03-29")], "contested"),
        ("2020-03-01", &[other("2020-04-02")], "settled"),
        ("2020-03-01", &[other("2020-04-02"), ("2020-04-03", Some(3))], "settled"),
        ("2020-03-01", &[other("2099-01-01")], "contested"),
        (
            "2020-03-01",
            &[other("2022-01-01"), other("1980-01-01"), other("2020-03-05")],
            "contested",
        ),
        (
            "2020-03-01",
            &[
                other("2020-05-01"),
                other("2020-05-02"),
                other("2020-05-03"),
                other("2020-05-04"),
                other("1980-01-01"),
            ],
            "settled",
        ),
        ("2099-01-01", &[other("2020-03-01"), other("2020-04-02")], "settled"),
        ("1980-01-01", &[other("2020-01-05")], "contested"),
    ];
    for (number, (day, later, standing)) in cases.into_iter().enumerate() {
        let commits = [&[began, (day, Some(2)), (day, Some(1))], later].concat();
        let repo = imported(&server, &format!("r{number}"), &commits);
        assert_eq!(section(&repo, "a.md")["standing"], standing, "{commits:?}");
    }

    let idle = server.repo("r0");
    idle.save("elsewhere.md", "Years later.");
    assert_eq!(section(&idle, "a.md")["standing"], "settled");
    let hits = idle.get("search?q=limit").ok();
    assert_eq!(
        (&hits["hits"][0]["path"], hits["hits"][0].get("contested")),
        (&json!("a.md"), None)
    );
}

#[test]
fn less_detail_keeps_the_changed_lines_or_just_their_count() {
    let server = Server::start();
    let repo = server.repo("r");
    repo.save("a.md", &page("## Same\ns\n## Long\n1\n2\n3\n4\n5\n6\n7\n## Gone\nold\n"));
    repo.save("a.md", &page("## Same\ns\n## Long\n1\nII\n3\n4\n5\n6\n7\n8\n## New\nfresh\n"));
    assert_eq!(
        repo.get("diff/a.md?detail=changes").ok()["sections"],
        json!([
            {"heading": "## Long", "status": "modified", "line_diff": "  1\n- 2\n+ II\n  3\n@@\n  7\n+ 8", "lines_added": 2, "lines_removed": 1},
            {"heading": "## New", "status": "added", "line_diff": "+ fresh", "lines_added": 1, "lines_removed": 0},
            {"heading": "## Gone", "status": "removed", "line_diff": "- old", "lines_added": 0, "lines_removed": 1},
        ])
    );
    let summary = &repo.get("evolution/a.md?detail=summary").ok()["entries"][0]["diff"]["sections"];
    assert_eq!(summary[0], json!({"heading": "## Same", "status": "unchanged"}));
    assert_eq!(
        summary[1],
        json!({"heading": "## Long", "status": "modified", "lines_added": 2, "lines_removed": 1})
    );
    assert_eq!(repo.column("diff/a.md?section=gone", "sections", "heading"), ["## Gone"]);
    assert!(repo.get("diff/a.md?detail=brief").refusal(400, "invalid_query").contains("summary"));
}

#[test]
fn changes_tell_of_the_whole_repo_by_page_and_section() {
    let server = Server::start();
    let repo = server.repo("r");
    let files: Value = ["edited", "moved", "removed", "same"].iter().map(|name| json!({"path": format!("{name}.md"), "content": page(&format!("## A\n{name}\n"))})).collect();
    let since = repo.push(files).ok()["new_head"].as_str().unwrap().to_owned();
    repo.by("ann").save("edited.md", &page("## A\nedited\n## B\nb\n"));
    repo.by("bo").save("edited.md", &page("## A\nedited\n## B\nb\nc\n"));
    repo.rename("moved.md", "halfway.md");
    repo.rename("halfway.md", "there.md");
    repo.remove("removed.md");
    let head = repo.save("added.md", &page(""));

    let changes = repo.get(&format!("changes?since={since}")).ok();
    assert_eq!([&changes["since"], &changes["head"]], [&since, &head]);
    let rows = changes["pages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|page| json!([page["path"], page["status"], page["moved_from"], page["commits"]]));
    let expected = json!([
        ["added.md", "added", null, 1],
        ["removed.md", "removed", null, 1],
        ["there.md", "moved", "moved.md", 2],
        ["edited.md", "modified", null, 2]
    ]);
    assert_eq!(Value::from_iter(rows), expected);
    assert_eq!(changes["pages"][3]["authors"], json!(["bo", "ann"]));
    assert_eq!(
        changes["pages"][3]["diff"]["sections"][1],
        json!({"heading": "## B", "status": "added", "lines_added": 2, "lines_removed": 0})
    );

    let all = repo.get("changes?since=2001-01-01&limit=1").ok();
    assert_eq!(
        (&all["since"], &all["total"], all["pages"].as_array().unwrap().len()),
        (&json!(""), &json!(4), 1)
    );
    assert_eq!(
        repo.get("changes?since=2999-01-01T00:00:00Z").ok(),
        json!({"since": head, "head": head, "total": 0, "pages": []})
    );
    repo.get("changes?since=last-week").refusal(400, "invalid_date");
}

#[test]
fn a_page_that_came_and_went_is_no_change() {
    let server = Server::start();
    let repo = server.repo("acme");
    let [.., since] = ["old.md", "left.md", "twice.md"].map(|path| repo.save(path, path));
    repo.save("old.md", "Edited.");
    repo.rename("old.md", "older.md");
    repo.rename("left.md", "stays.md");
    repo.remove("twice.md");
    for path in ["left.md", "twice.md", "brief.md"] {
        repo.by("bo").save(path, "Brief.");
    }
    for path in ["older.md", "left.md", "twice.md"] {
        repo.remove(path);
    }
    repo.by("bo").remove("brief.md");

    let listed = |query: &str| {
        let query = format!("changes?{query}");
        (repo.column(&query, "pages", "path").join(" "), repo.get(&query).ok()["total"].clone())
    };
    assert_eq!(listed(&format!("since={since}")), ("twice.md older.md stays.md".into(), 3.into()));
    assert_eq!(listed(&format!("since={since}&skip=1&limit=1")), ("older.md".into(), 3.into()));
    assert_eq!(listed(""), ("stays.md".into(), 1.into()));
    assert!(!listed(&format!("since={since}&author=bo")).0.contains("brief.md"));

    let since = repo.save("reused.md", "The first.");
    repo.remove("reused.md");
    repo.save("reused.md", "The second.");
    repo.rename("reused.md", "away.md");
    repo.remove("away.md");
    assert_eq!(listed(&format!("since={since}")), ("reused.md".into(), 1.into()));
}

#[test]
fn each_removed_section_keeps_its_own_text_however_many_go_at_once() {
    let server = Server::start();
    let repo = server.repo("r");
    // Namesakes, empty ones, and some that are longer than a block of the index.
    let body =
        |n: usize| Vec::from_iter((0..n * n % 61 * (n % 3) * 60).map(|k| format!("w{n}x{k}")));
    let sections = Vec::from_iter((0..30).map(|n| (format!("## S{}", n % 20), body(n).join(" "))));
    let text = |kept: &[(String, String)]| {
        page(&String::from_iter(kept.iter().map(|(heading, body)| format!("{heading}\n{body}\n"))))
    };
    for kept in [30, 12, 0] {
        repo.save("a.md", &text(&sections[..kept]));
    }
    let removed = ["heading", "text"].map(|field| repo.column("sections/a.md", "removed", field));
    let [headings, texts] = removed;
    let (mut found, mut expected) = (Vec::from_iter(headings.into_iter().zip(texts)), sections);
    found.sort();
    expected.sort();
    assert!(found == expected);
    assert_eq!(repo.column("search?q=w29x77&scope=removed", "hits", "heading")[0], "## S9");
    server.run(&["check"]);
}
