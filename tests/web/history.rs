//! What the views say of a page's past is what happened.

use serde_json::{Value, json};

use crate::browser::{Browser, all, first, team, words};
use crate::support::{RepoApi, page};

fn write(repo: &RepoApi, path: &str, text: &str, request: Value) {
    repo.push_with(json!([{"path": path, "content": text, "force": true}]), request).ok();
}

/// The words of each margin of a page.
fn margins(ann: &Browser, path: &str) -> Vec<String> {
    let html = ann.read(&format!("/r/acme/pages/{path}"));
    all("(?s)(<aside.*?</aside>)", &html).iter().map(|margin| words(margin)).collect()
}

/// Who began each part, and who last changed it.
fn people(ann: &Browser, path: &str) -> Vec<String> {
    let names = |margin: &String| all(r"(?:Begun|changed) by (\w+)", margin).join(" ");
    margins(ann, path).iter().map(names).collect()
}

fn hit_links(ann: &Browser, query: &str) -> Vec<String> {
    all(r#"class="name" href="([^"]+)"#, &ann.read(&format!("/r/acme/search?q={query}")))
}

/// The words of a page, from the element that a link names.
fn words_at(ann: &Browser, link: &str) -> String {
    let id = link.split_once('#').map(|_| link.rsplit('#').next().unwrap()).unwrap();
    words(&first(&format!(r#"(?s) id="{id}"[^>]*>(.*)"#), &ann.read(link)))
}

#[test]
fn a_diff_says_which_sections_moved_and_what_they_passed() {
    let (_server, repo, ann) = team();
    let start = repo.save("a.md", &page("## A\none\n## B\ntwo\n## C\nthree\n"));
    let sha = repo.save("a.md", &page("## C\nthree\n## A\none\n## B\ntwo\n"));
    for view in ["diff/a.md".into(), format!("commits/{sha}")] {
        let told = words(&ann.read(&format!("/r/acme/{view}")));
        assert!(told.contains("C → moved above “A”") && !told.contains("the same"), "{told}");
        assert_eq!(told.matches("moved").count(), 1);
    }
    assert!(words(&ann.read(&format!("/r/acme/changes?since={start}"))).contains("→ C moved"));
    assert_eq!(
        repo.get("diff/a.md?detail=changes&by_section=true").ok()["sections"],
        json!([{"heading": "## C", "status": "unchanged", "moved": {"above": "## A"}}])
    );

    repo.save("a.md", &page("## New\nfour\n## A\none\n## B\ntwo\n## C\nfive\n"));
    let told = words(&ann.read("/r/acme/diff/a.md"));
    assert!(told.contains("C → moved below “B” ~ edited three five"), "{told}");
    assert_eq!(told.matches("moved").count(), 1);
}

#[test]
fn a_diff_calls_two_versions_the_same_only_if_they_are() {
    let (_server, repo, ann) = team();
    let text = "---\ntags: [a, b]\n---\n## A\none\n## B\ntwo\n";
    for (changed, what) in [
        (
            text.replace("a, b]", "b, a] # by weight"),
            "order, quoting or comments. --- tags: [a, b] tags: [b, a] # by weight",
        ),
        (text.replace("one\n", "one\n\n\n"), "white space"),
        (text.trim_end().into(), "white space"),
        (text.replace('\n', "\r\n"), "line ends"),
        (format!("\u{feff}{text}"), "byte order mark"),
    ] {
        repo.save("a.md", text);
        repo.save("a.md", &changed);
        let told =
            words(&ann.read("/r/acme/diff/a.md").replace("<mark>", "").replace("</mark>", ""));
        assert!(told.contains(what) && !told.contains("the same"), "{told}");
        assert_eq!(told.matches("only in form").count(), 1, "{told}");
    }
    repo.rename("a.md", "b.md");
    assert!(ann.read("/r/acme/diff/b.md").contains("The text is the same"));
}

#[test]
fn an_edited_paragraph_is_compared_with_itself_and_not_with_one_added_above() {
    let (_server, repo, ann) = team();
    for gap in ["\n\n", "\n"] {
        let version = |added: &str, days| {
            format!("## A\nIntro.\n\n{added}The invoice is sent after {days} days.\n\nEnd.\n")
        };
        repo.save("a.md", &version("", 10));
        repo.save("a.md", &version(&format!("The trial is free for new teams.{gap}"), 30));
        let html = ann.read("/r/acme/diff/a.md");
        assert!(
            html.contains("<del>The invoice is sent after <mark>10</mark> days.</del>"),
            "{html}"
        );
        assert!(
            html.contains("<ins>The invoice is sent after <mark>30</mark> days.</ins>"),
            "{html}"
        );
    }
}

#[test]
fn each_heading_before_the_first_section_has_its_own_people() {
    let (_server, repo, ann) = team();
    let mut text = "Intro.\n\n## Alert\nA warning.\n".to_owned();
    repo.by("al").save("a.md", &text);
    let mut edit = |who: &str, from: &str, to: &str| {
        text = text.replace(from, to);
        repo.by(who).save("a.md", &text);
        text.clone()
    };
    edit("bo", "A warning.", "A warning that fires.");
    edit("cy", "## Alert", "### Alert");
    edit("di", "fires.\n", "fires.\n\n### Notes\nFirst.\n\nJob\n===\nSome targets.\n");
    edit("ed", "### Alert", "### Notes\nEarlier.\n\n### Alert");
    edit("flo", "Intro.", "# Glossary\n\nIntro.");
    edit("gus", "Some targets.", "Like targets.\n\n## Last\nEnd.");
    let last = edit("hal", "\n", "\r\n");
    let expected = ["al", "ed", "al bo", "di", "di gus", "gus"];
    assert_eq!(people(&ann, "a.md"), expected);
    let link = first(r#"Last changed by <a href="([^"]+)"#, &ann.read("/r/acme/pages/a.md"));
    assert!(words_at(&ann, &link).starts_with("Alert ~ edited"), "{link}");

    repo.by("ian").remove("a.md");
    repo.by("ian").save("a.md", &last);
    repo.by("jo").rename("a.md", "b.md");
    assert_eq!(people(&ann, "b.md")[..5], expected[..5]);
    let edits = all(r#"href="/r/acme/edit/[^"]*part=(\d+)"#, &ann.read("/r/acme/pages/b.md"));
    assert_eq!(edits, ["0", "0", "0", "0", "0", "1"]);
}

#[test]
fn a_history_too_long_to_follow_names_nobody_as_the_beginner() {
    let (_server, repo, ann) = team();
    let filler = "word ".repeat(190_000);
    for version in 0..11 {
        repo.by("bo").save("a.md", &format!("### Old\n{filler}\n### Busy\n{version}\n"));
    }
    let margins = margins(&ann, "a.md");
    assert!(
        margins.iter().all(|it| it.starts_with("Already there in a version by bo")),
        "{margins:?}"
    );
    assert!(margins[1].contains("Last changed by bo") && !margins[0].contains("Last changed"));
}

#[test]
fn each_row_of_the_changes_leads_to_all_that_happened_to_its_page() {
    let (_server, repo, ann) = team();
    repo.save("again.md", "an earlier page");
    repo.remove("again.md");
    repo.save("gone.md", "dropped words");
    let since = repo.save("from.md", "kept\nold words");
    repo.save("new.md", "first words");
    repo.save("new.md", "first words\nsecond words");
    repo.remove("gone.md");
    repo.rename("from.md", "to.md");
    repo.save("to.md", "kept\nnew words");
    repo.save("again.md", "another page");
    let diffs = |query: &str| {
        let links =
            all(r#"class="name" href="([^"]+)"#, &ann.read(&format!("/r/acme/changes{query}")));
        let changed = |link: &String| {
            words(&all("(<(?:ins|del)>.*?</(?:ins|del)>)", &ann.read(link)).concat())
        };
        (Vec::from_iter(links.iter().map(changed)), links)
    };
    let (told, links) = diffs(&format!("?since={since}"));
    assert_eq!(
        told,
        ["another page", "old words new words", "dropped words", "first words second words"]
    );
    assert!(
        !ann.read(&links[0]).contains("commits by") && ann.read(&links[3]).contains("2 commits by")
    );
    assert_eq!(diffs("").0, ["another page", "kept new words", "first words second words"]);
}

#[test]
fn a_reason_is_shown_wherever_its_change_is_listed_and_can_be_searched() {
    let (mut server, repo, ann) = team();
    repo.save("a.md", "## Queue\nKafka.\n## Plan\nMonthly.\n");
    let message = "Simplify\n\nNobody could operate\nthe <b>brokers.\n\nSigned-off-by: Zebulon";
    write(&repo, "a.md", "## Plan\nYearly.\n", json!({"message": message}));
    let sha = repo.sha_of("a.md");
    for (view, times) in
        [("changes", 2), ("evolution/a.md", 1), ("pages/a.md", 2), ("search?q=kafka", 1)]
    {
        let html = ann.read(&format!("/r/acme/{view}"));
        assert_eq!(
            html.matches("Nobody could operate the &#60;b&#62;brokers.").count(),
            times,
            "{view}"
        );
        assert!(!html.contains("Zebulon"));
    }
    for query in ["simplify", "why+not+operating+a+broker", "zebulon&scope=reasons"] {
        let html = ann.read(&format!("/r/acme/search?q={query}"));
        assert_eq!(all(r#"href="/r/acme/commits/(\w+)"#, &html), [&sha[..12]], "{query}");
        assert!(!html.contains("Nothing here") && !html.contains("<b>"));
    }
    let found = |query: &str| repo.get(&format!("search?q={query}")).ok();
    assert_eq!(found("brokers&scope=reasons")["commits"][0]["commit"]["sha"], sha);
    assert_eq!(found("brokers&scope=all")["commits"][0]["commit"]["sha"], sha);
    assert_eq!(found("brokers").get("commits"), None);
    assert_eq!(found("yearly+plan+kafka+brokers&scope=all").get("commits"), None);
    repo.get("search?q=brokers&scope=reasons&tag=a").refusal(400, "invalid_query");

    let other = server.repo("other");
    other.save("a.md", "text");
    assert_eq!(other.get("search?q=brokers&scope=reasons").ok().get("commits"), None);
    server.run(&["check"]);
    server.stop();
    server.run(&["reindex"]);
    server.restart();
    assert_eq!(
        server.repo("acme").column("search?q=brokers&scope=reasons", "commits", "snippet").len(),
        1
    );
}

#[test]
fn a_secret_that_a_reason_names_is_not_found() {
    let (_server, repo, ann) = team();
    let secret = "k7Qz4xW9pL2v";
    repo.save("a.md", &format!("## Login\nThe password is {secret}\n"));
    write(
        &repo,
        "a.md",
        "## Login\nAsk Ann.\n",
        json!({"message": format!("Tidy\n\n{secret} leaked")}),
    );
    assert_eq!(repo.get(&format!("search?q={secret}&scope=reasons")).ok().get("commits"), None);
    for view in ["search?q=leaked", "changes", "pages/a.md", "evolution/a.md"] {
        let html = ann.read(&format!("/r/acme/{view}"));
        assert!(html.contains("[REDACTED]") && !html.contains(secret), "{html}");
    }
}

#[test]
fn a_reason_keeps_its_tickets_if_its_commit_removed_no_secret() {
    let (_server, repo, ann) = team();
    repo.save("a.md", "## Login\nAsk Bo.\n");
    write(&repo, "a.md", "## Login\nAsk Ann.\n", json!({"message": "Mend PAY-1234 in plan-1280"}));
    for view in ["search?q=mend", "changes", "pages/a.md", "evolution/a.md"] {
        let html = ann.read(&format!("/r/acme/{view}"));
        assert!(html.contains("PAY-1234 in plan-1280") && !html.contains("[REDACTED]"), "{html}");
    }
}

#[test]
fn a_removed_summary_is_found_and_shown_until_it_is_back() {
    let (_server, repo, ann) = team();
    let version = |summary: &str| format!("---\nreasoning_summary: {summary}\n---\n## A\nText.\n");
    repo.save("a.md", &version("Mesos was too heavy"));
    repo.save("a.md", &version("Mesos was too heavy for us"));
    assert!(!ann.read("/r/acme/search?q=mesos").contains("badge removed"));
    repo.save("a.md", &version("We run on Nomad"));
    let links = hit_links(&ann, "mesos");
    assert_eq!(links.len(), 1);
    assert!(words_at(&ann, &links[0]).starts_with("Frontmatter reasoning_summary Mesos was"));
    assert!(ann.read(&links[0]).contains(r#"<del class="gone">Mesos was too heavy for us"#));
    repo.save("a.md", &version(">\n  Mesos was too\n  heavy for us"));
    assert!(hit_links(&ann, "mesos&scope=removed").is_empty());
}

#[test]
fn removed_text_stands_among_current_text_by_how_well_it_answers() {
    let (_server, repo, ann) = team();
    for number in 0..30 {
        repo.save(&format!("{number}.md"), &format!("## Jobs\nJob {number} waits in a queue."));
    }
    repo.save("a.md", "## Broker\nThe Kafka queue lost invoices.\n## Tax\nNone.\n");
    repo.save("a.md", "## Tax\nInvoices carry no tax.\n");
    assert!(hit_links(&ann, "kafka+queue")[0].ends_with("#removed"));
    let links = hit_links(&ann, "tax+on+invoices");
    assert!(links[0].ends_with("#s-tax") && links[1].ends_with("#removed"), "{links:?}");
    let hits = repo.get("search?q=kafka+queue&scope=all").ok()["hits"].clone();
    assert!(hits[0].get("removed_by").is_none() && hits[9].get("removed_by").is_some());
}

#[test]
fn a_hit_opens_its_own_place_among_namesakes() {
    let (_server, repo, ann) = team();
    let text = "# Setup\n\n### Setup\nalpha\n### Setup\nbeta\n\n## Linux\n### Setup\ngamma\n#### *Use* {#u}\nzeta\n\
        ## Mac\n### Setup\ndelta\n#### Use\neta\n## Setup\nepsilon\n## Mac\ntheta\n";
    for text in [
        text.to_owned(),
        text.replace("## Linux", "### Setup\niota\n## Linux").replace('\n', "\r\n"),
    ] {
        repo.save("a.md", &text);
        for word in ["alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta"] {
            let there = words_at(&ann, &hit_links(&ann, word)[0]);
            assert_eq!(
                first(r"\b(alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota)\b", &there),
                word
            );
        }
    }

    let text = "---\r\ntitle: B\r\n---\r\n## One\r\n\r\n### Setup\r\nRun omega.\r\n\r\nfirst\r\n## Two\r\n\r\n### Setup\r\nRun omega.\r\n\r\nsecond\r\n";
    repo.save("b.md", text);
    repo.save("b.md", &text.replace("Run omega.\r\n", ""));
    let mut next = Vec::from_iter(
        hit_links(&ann, "omega")
            .iter()
            .map(|link| first(r"^Run omega\. (\w+)", &words_at(&ann, link))),
    );
    next.sort();
    assert_eq!(next, ["first", "second"]);
}

#[test]
fn a_page_and_its_margin_name_the_agent_and_lead_to_its_run() {
    let (_server, repo, ann) = team();
    repo.by("bo").save("a.md", "## A\none\n");
    write(&repo, "a.md", "Intro.\n## A\none\n", json!({"agent": "codex", "run": "unshared"}));
    write(
        &repo,
        "a.md",
        "Intro.\n## A\ntwo\n## B\nthree\n",
        json!({"agent": "claude", "run": "r1"}),
    );
    let log = json!({"steps": [{"tool": "edit_the_page"}]});
    assert!(repo.api.post(&repo.target("packs?label=r1"), &log).status < 300);
    let agents = |margin: &String| all(r"with (\w+(?: See the run)?)", margin).join(", ");
    let margins = margins(&ann, "a.md");
    assert_eq!(
        Vec::from_iter(margins.iter().map(agents)),
        ["codex", "claude See the run", "claude See the run"]
    );
    let byline =
        first(r#"(?s)(<p class="byline spread">.*?</p>)"#, &ann.read("/r/acme/pages/a.md"));
    assert!(words(&byline).contains("with claude"));
    assert!(ann.read(&first(r#"href="([^"]+)">See the run"#, &byline)).contains("edit_the_page"));
}

/// Shares a log, and gives its page.
fn run_page(repo: &RepoApi, ann: &Browser, label: &str, log: &Value) -> String {
    assert!(repo.api.post(&repo.target(&format!("packs?label={label}")), log).status < 300);
    ann.read(&format!("/r/acme/runs/{label}"))
}

fn moments(html: &str) -> String {
    words(&first(r#"(?s)<ol class="rows">(.*?)</ol>"#, html))
}

#[test]
fn a_run_is_read_in_order() {
    let (_server, repo, ann) = team();
    let text = |text: &str| json!({"type": "text", "text": text});
    let call = |name: &str| json!({"type": "tool_use", "id": name, "name": name});
    let log = json!([
        {"role": "user", "content": "Fix it"},
        {"role": "assistant", "content": [text("I look\nfirst"), call("ls"), text("then read"), call("cat")]},
        {"role": "assistant", "content": "Found it", "tool_calls": [{"id": "1", "function": {"name": "sed"}}]},
        {"role": "assistant", "content": "Fixed"},
        {"role": "user", "content": "Ship it"},
        {"role": "assistant", "content": [text("Pushing"), call("git")]},
    ]);
    let html = run_page(&repo, &ann, "chat", &log);
    assert_eq!(
        moments(&html),
        "Prompt (user) Fix it Agent I look first 0 ls Agent then read 1 cat Agent Found it 2 sed \
         Agent Fixed Prompt (user) Ship it Agent Pushing 3 git"
    );
    assert!(!html.contains("does not record") && !html.contains("Output response"));

    let log = json!({"prompts": ["one", "two"], "steps": [{"tool": "ls"}]});
    assert!(run_page(&repo, &ann, "flat", &log).contains("does not record the order"));
}

#[test]
fn a_long_run_is_read_a_stretch_at_a_time() {
    let (_server, repo, ann) = team();
    let steps = Vec::from_iter((0..1100).map(|number| json!({"tool": format!("tool{number}")})));
    let mut html = run_page(&repo, &ann, "long", &json!({"steps": steps}));
    let mut lengths = vec![all("(tool\\d+)", &html).len()];
    while let Some(next) = all(r#"href="([^"]+)" rel="next""#, &html).pop() {
        html = ann.read(&next);
        lengths.push(all("(tool\\d+)", &html).len());
    }
    assert_eq!(lengths, [500, 500, 100]);
    assert_eq!(moments(&ann.read(&format!("/r/acme/runs/long?skip={}", usize::MAX))), "");
}

#[test]
fn a_retired_page_is_marked_in_each_view_of_its_history() {
    let (_server, repo, ann) = team();
    let sha = repo.save("old.md", "---\nstatus: deprecated\n---\nText.\n");
    for view in ["changes", "diff/old.md", "evolution/old.md", &format!("commits/{sha}")] {
        assert!(
            ann.read(&format!("/r/acme/{view}")).contains(r#"badge removed">deprecated"#),
            "{view}"
        );
    }
}

#[test]
fn a_key_that_was_taken_out_is_in_no_list_title_or_link() {
    let (_server, repo, ann) = team();
    let random = "Zq81LmXw04TbK7vP2nRs9YdE5hGa3UcJ6oWi";
    let key = format!("ghp_{random}");
    let say = |what: &str| json!({"message": format!("{what} {key}")});
    repo.by("al").save("d.md", &format!("# D {key}\n\nText.\n"));
    let kept = "some words that stay\n";
    repo.by("al").save("a.md", &format!("## Walrus {key}\nGoes.\n## Old {key}\n{kept}"));
    repo.by("al").save("a.md", &format!("## Walrus {key}\nWill go.\n## Old {key}\n{kept}"));
    write(&repo, "a.md", &format!("## New\n{kept}"), say("Remove"));
    repo.push_with(
        json!([{"path": "d.md", "delete": true, "parent_sha": repo.sha_of("d.md")}]),
        say("Drop"),
    )
    .ok();
    let since = &repo.shas("history/a.md")[2];
    let views = "changes changes?author=al evolution/a.md evolution/d.md pages/a.md pages/d.md \
                 deleted search?q=walrus search?q=drop";
    let views = views.split(' ').map(|view| format!("/r/acme/{view}"));
    for view in views.chain(["/".into(), format!("/r/acme/changes?author=al&since={since}")]) {
        let html = ann.get(&view).text().to_lowercase();
        assert!(!html.contains(&random.to_lowercase()), "{view}: {html}");
    }
    assert!(!repo.get("sections/a.md?text=false").ok()["sections"].to_string().contains("Old ghp"));
    assert!(ann.read("/r/acme/diff/a.md").contains(&format!("Walrus {key}")));
    let begun = first(r#"Begun by <a href="([^"]+)"#, &ann.read("/r/acme/pages/a.md"));
    assert!(words_at(&ann, &begun).contains(kept.trim()), "{begun}");
}

#[test]
fn a_new_heading_does_not_take_the_text_under_it() {
    let (_server, repo, ann) = team();
    let (x, y) = ("### X\nXylophones are loud.\n\n", "### Y\nYaks graze up high.\n\n");
    let after = |path: &str, last: String| {
        repo.by("al").save(path, &format!("# T\nIntro.\n\n{x}"));
        repo.by("bo").save(path, &format!("# T\nIntro.\n\n{x}{y}"));
        repo.by("cy").save(path, &format!("# T\nIntro.\n\n{last}"));
        margins(&ann, path)
    };
    after("a.md", format!("{}{}## Z\nZebras run.\n", &x[1..], y[1..].replace("up", "so")));
    assert_eq!(people(&ann, "a.md"), ["al", "al", "bo cy", "cy"]);
    repo.by("di").save("a.md", &repo.read("a.md").replace("loud", "soft"));
    assert_eq!(people(&ann, "a.md")[1], "al di");

    let over = "Heading added by cy , over earlier text";
    for (path, last, at) in [
        ("b.md", format!("## Animals\n\n{x}{y}"), 1),
        ("c.md", format!("{}{y}", &x[1..]), 1),
        ("d.md", format!("{x}### Y\nSee below.\n#### Food\nYaks graze up high.\nOften.\n"), 3),
    ] {
        let margins = after(path, last);
        assert!(margins[at].starts_with(over), "{margins:?}");
    }
    assert!(
        after("e.md", format!("{x}{y}## Copy\nYaks graze up high.\n"))[3]
            .starts_with("Begun by cy")
    );
}

#[test]
fn a_new_page_owes_nothing_to_an_earlier_one_at_its_path() {
    let (_server, repo, ann) = team();
    let old = repo.by("bo").save("moved.md", "The first page.");
    repo.by("cy").rename("moved.md", "away.md");
    for path in ["deleted.md", "restored.md"] {
        repo.by("bo").save(path, "Some text.");
        repo.by("cy").remove(path);
    }
    repo.by("al").save("moved.md", "Another page.");
    repo.by("al").save("deleted.md", "Another page.");
    repo.by("al").save("restored.md", "Some text.");
    let authors = Vec::from_iter(
        repo.get("changes").ok()["pages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["authors"].clone()),
    );
    assert_eq!(json!(authors), json!([["al", "cy", "bo"], ["al"], ["al"], ["cy", "bo"]]));

    assert!(ann.read("/r/acme/pages/moved.md").contains("Version 1 of 1"));
    for view in ["pages", "diff", "evolution"] {
        let html = ann.read(&format!("/r/acme/{view}/moved.md"));
        assert!(!html.contains("← Older") && !html.contains(&old[..7]), "{html}");
    }
    let reply = ann.get(&format!("/r/acme/pages/moved.md?at={old}"));
    assert!(reply.header("location").starts_with("/r/acme/pages/away.md?at="));
    assert!(ann.read(&format!("/r/acme/diff/moved.md?to={old}")).contains("The first page."));
}

#[test]
fn namesakes_are_paired_by_likeness() {
    let (_server, repo, ann) = team();
    for (path, heading) in [("a.md", "## Example"), ("b.md", "### Example")] {
        repo.by("al").save(path, &format!("{heading}\nRun make test with three workers.\n"));
        let edited = format!("{heading}\nRun make test with five fast workers.\n");
        repo.by("bo").save(path, &format!("{heading}\nDeploy by pushing a tag.\n\n{edited}"));
        assert_eq!(people(&ann, path), ["bo", "al bo"]);
    }
    assert!(ann.read("/r/acme/diff/a.md").contains("<del>Run make test with <mark>three</mark>"));
    let by_heading = repo.column("diff/a.md?by_section=true", "sections", "status");
    assert_eq!(by_heading, ["modified", "added"]);
}

#[test]
fn a_hit_passes_over_a_namesake_that_is_no_subsection() {
    let (_server, repo, ann) = team();
    for other in
        ["> ### Example", "- item\n\n  ### Example", "<h3>Example</h3>", "<a id=example></a>"]
    {
        repo.save("a.md", &format!("## Steps\n\n{other}\n\nfirst\n\n ### Example\nreal lynx\n"));
        let there = words_at(&ann, &hit_links(&ann, "lynx")[0]);
        assert!(there.starts_with("Example real lynx"), "{other}: {there}");
    }
}

#[test]
fn a_hit_in_removed_text_opens_at_the_match() {
    let (_server, repo, ann) = team();
    repo.save("a.md", "# Console templates\n\n## Tools\n- Mesos\n- Weave Flux and more\n- Kept\n");
    repo.save("a.md", "# Dashboards\n\n## Tools\n- Kept\n");
    for (query, start) in [("mesos", "Mesos"), ("flux", "Weave"), ("console", "Console templates")]
    {
        let there = words_at(&ann, &hit_links(&ann, query)[0]);
        assert!(there.starts_with(start), "{there}");
    }
    assert!(ann.get("/r/acme/changes?since=junk").text().contains("neither a date"));
}

#[test]
fn a_task_ends_between_the_replies_around_it() {
    let (_server, repo, ann) = team();
    let notice = "<task-notification><task-id>b1</task-id><summary>The build failed</summary></task-notification>";
    let records = [
        ("user", "Build"),
        ("assistant", "Waiting"),
        ("user", notice),
        ("assistant", "Oh"),
        ("assistant", "Done"),
    ];
    let log = records.map(|(kind, text)| json!({"type": kind, "message": {"content": text}}));
    let html = run_page(&repo, &ann, "task", &json!(log));
    assert_eq!(
        moments(&html),
        "Prompt (user) Build Agent Waiting Task ended The build failed Whole text Agent Oh Agent Done"
    );
    assert!(!html.contains("task-id"));
}
