use serde_json::{Value, json};

use crate::agent::Agent;
use crate::pages::{assert_has, team};

#[test]
fn every_heading_that_is_listed_can_be_read_and_none_is_in_a_comment() {
    let (_server, ann, _bo) = team();
    let added = "## Birds <!-- omit in toc -->\nheron\n\n<!--\n## Draft\nheron\n-->\n\n\
        Waders\n---\nheron\n\n# Late\nheron\n<!-- x -->### No heading\n\n## Notes";
    ann.edit("billing", "## Notes", added).push();
    let (blame, hits) = (ann.ok(&["blame", "billing"]), ann.ok(&["search", "heron"]));
    assert!(blame.contains("## Birds") && !blame.contains("Draft"), "{blame}");
    let mut places = Vec::from_iter(hits.lines().filter_map(|line| line.split("  ").nth(1)));
    places.retain(|place| place.starts_with('#'));
    places.sort_unstable();
    assert_eq!(places, ["## Birds", "## Birds > # Late", "## Birds > ## Waders"]);
    let mut agent = Agent::start(&ann);
    for place in places {
        assert_has(
            &agent.call("ctx_read_page", json!({"slug": "billing", "section": place})),
            &["heron"],
        );
    }
    let diff = ann.json(&["diff", "billing", "--blame"]);
    let draft = diff["sections"].as_array().unwrap().iter().find(|it| it["heading"] == "## Draft");
    assert_eq!(draft.unwrap()["introduced_by"]["author"], "ann");
}

#[test]
fn blame_search_and_changes_tell_what_was_fought_over_and_dropped() {
    let (mut server, ann, bo) = team();
    ann.edit("billing", "monthly", "yearly")
        .edit("billing", "## Notes", "## Queue\nUse Kafka.\n\n## Notes")
        .push();
    ann.edit("billing", "yearly", "monthly")
        .edit("billing", "## Queue\nUse Kafka.\n\n", "")
        .edit("billing", "Three", "Four");
    ann.ok(&["push", "-y", "-m", "Too heavy"]);
    assert_has(
        &bo.ok(&["blame", "billing", "--removed-text"]),
        &["## Decision  [contested]", "## Notes  [settled]", "Too heavy\n    | Use Kafka."],
    );
    assert_has(
        &bo.ok(&["search", "--scope", "removed", "did we try kafka?"]),
        &["## Queue", "removed by ann"],
    );
    assert_eq!(
        bo.ok(&["search", "kafka"]),
        "No matches\nOnly in removed text, which the scope 'removed' searches: kafka\n"
    );
    assert_has(
        &bo.ok(&["changes"]),
        &[
            "1 page(s) changed",
            "(2 commit(s) by ann)\n    ~ ## Retries\n    last reason: Too heavy\n",
        ],
    );
    assert_has(&bo.ok(&["search", "--scope", "reasons", "heavy"]), &["commit by ann", "Too heavy"]);
    assert_has(
        &bo.ok(&["changes", "--since", "2020-01-01", "--patch"]),
        &["added", "+ Four tries."],
    );
    assert_eq!(
        bo.json(&["evolution", "billing", "--section", "Retries"]).as_array().unwrap().len(),
        2
    );
    assert_has(
        &bo.ok(&["diff", "billing", "--detail", "summary"]),
        &["- ## Queue (1 lines removed)"],
    );
    bo.pull();
    assert_has(&bo.ok(&["changes"]), &["No changes since"]);
    server.kill();
    assert_has(
        &bo.ok(&["search", "billed", "monthly", "--tag", "money"]),
        &["this checkout only", "## Decision"],
    );
    bo.fails(7, &["search", "--scope", "removed", "kafka"]);
}

#[test]
fn max_tokens_gives_the_most_detail_that_fits_and_says_what_is_missing() {
    let (_server, ann, _) = team();
    let long: String = (0..200).map(|n| format!("Line {n} of a long section.\n")).collect();
    ann.edit("billing", "Three tries.", &format!("{long}v0")).push();
    for n in 0..8 {
        ann.edit("billing", &format!("v{n}"), &format!("v{}", n + 1)).push();
    }
    let mut agent = Agent::start(&ann);
    let cases = [
        ("ctx_evolution", 200_000, "first):\n\n"),
        ("ctx_evolution", 6000, "detail=changes"),
        ("ctx_evolution", 2500, "detail=summary"),
        ("ctx_evolution", 500, "Go on with before="),
        ("ctx_diff", 300, "detail=changes"),
        ("ctx_diff", 110, "1 of 1 changed"),
    ];
    for (tool, tokens, says) in cases {
        let reply = agent.call(tool, json!({"slug": "billing", "max_tokens": tokens}));
        assert!(reply.len() <= 3 * tokens, "{tokens}: {reply}");
        assert_has(&reply, &[says]);
        serde_json::from_str::<Value>(reply.split_once("\n\n").unwrap().1).unwrap();
    }
}

#[test]
fn a_diff_and_its_tool_tell_of_a_move_and_of_a_change_in_form() {
    let (_server, ann, _bo) = team();
    let path = ".contexo/wiki/concepts/order.md";
    let (head, a, b) = ("---\ntags: [x, y]\n---\n", "## A\none\n", "## B\ntwo\n");
    for text in [[head, a, b], [head, b, a]] {
        ann.write(path, text.concat());
        ann.push();
    }
    assert_has(&ann.ok(&["diff", "order"]), &["<> ## B (moved above \"## A\")"]);
    assert_has(&ann.ok(&["evolution", "order"]), &["<> B"]);
    let told = Agent::start(&ann).call("ctx_diff", json!({"slug": "order", "max_tokens": 1000}));
    assert_has(&told, &["moved", "above"]);
    ann.write(path, [&head.replace("x, y", "y, x"), b, a].concat());
    assert_has(&ann.ok(&["diff", "order", "--local", "--patch"]), &["quoting", "+ tags: [y, x]"]);
}

#[test]
fn blame_names_the_people_of_a_page_that_has_no_section() {
    let (server, ann, _bo) = team();
    let repo = server.repo("acme");
    repo.by("al").save("plain.md", "# T\n\n### X\none\n");
    repo.by("cy").save("plain.md", "# T\n\n### X\ntwo\n");
    repo.by("di").rename("plain.md", "moved.md");
    ann.ok(&["pull"]);
    assert_has(&ann.ok(&["blame", "moved"]), &["begun by al", "last changed by cy"]);
    assert!(!ann.ok(&["blame", "billing"]).contains("The whole page"));
}
