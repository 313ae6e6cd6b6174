//! What the writing tools take, and what they say of the text that they replace.

use serde_json::json;

use crate::agent::Agent;
use crate::pages::{assert_has, team};

#[test]
fn every_tool_that_replaces_text_keeps_what_was_unpushed_and_names_it() {
    for (tool, mut arguments) in [
        ("ctx_write_page", json!({"type": "concept", "body": "## Decision\nBill monthly.\n"})),
        ("ctx_edit_section", json!({"heading": "Retries", "action": "replace", "body": "None."})),
        ("ctx_edit_section", json!({"heading": "Retries", "action": "remove"})),
        ("ctx_restore", json!({"section": "Retries"})),
        ("ctx_restore", json!({})),
        ("ctx_delete_page", json!({})),
    ] {
        for reads in [true, false] {
            let (_server, ann, _) = team();
            let mine =
                ann.edit("billing", "tries.", "tries.\n### Why\nAn hour of work.").page("billing");
            let mut agent = Agent::start(&ann);
            if reads {
                agent.call("ctx_read_page", json!({"slug": "billing"}));
            }
            arguments["slug"] = json!("billing");
            let reply = agent.call(tool, arguments.clone());
            assert_has(&reply, &["Sections removed: ", "### Why"]);
            assert_eq!(
                ann.read(reply.split_once("kept in ").unwrap().1.lines().next().unwrap()),
                mine
            );
        }
    }
}

#[test]
fn text_that_the_server_has_needs_no_copy() {
    let (_server, ann, _) = team();
    let edit = json!({"slug": "billing", "heading": "Retries", "action": "replace", "body": ""});
    let reply =
        Agent::start(ann.edit("billing", "first", "unpushed")).call("ctx_edit_section", edit);
    assert_has(&reply, &["Text replaced in: ## Retries"]);
    assert!(!ann.has(".contexo/.sync/kept"));
}

#[test]
fn a_body_with_frontmatter_is_refused_valid_or_not() {
    let (_server, ann, _) = team();
    let mut agent = Agent::start(&ann);
    let write = |body| json!({"slug": "new", "type": "concept", "body": body});
    for body in ["---\na: 1\n---\nx", "---\na: b: c\n---\nx", "---\n---\nx", "---\na: 1\nx"] {
        assert_has(&agent.error("ctx_write_page", write(body)), &["starts with frontmatter"]);
    }
    agent.call("ctx_write_page", write("---\n\nUnder a rule.\n"));
}

#[test]
fn arguments_are_read_as_they_were_meant() {
    let (_server, ann, _) = team();
    let mut agent = Agent::start(&ann);
    for tags in
        [json!(r#"["a", "b"]"#), json!("a, b"), json!("['a', 'b']"), json!(" "), json!(null)]
    {
        let write =
            json!({"slug": 2026, "type": "Concept", "body": "x", "tags": tags, "author": ""});
        agent.call("ctx_write_page", write);
        assert_has(&ann.page("2026"), &["author: ann\n", "tags:\n  - a\n  - b\n"]);
    }
    ann.edit("billing", "monthly", "yearly").push();
    let history = agent.call("ctx_history", json!({"slug": "billing", "type": "", "limit": "1"}));
    assert_eq!(history, agent.call("ctx_history", json!({"slug": "billing", "limit": 1})));
    let diff = agent.call(
        "ctx_diff",
        json!({"slug": "billing", "blame": "True", "detail": "", "max_tokens": ""}),
    );
    assert_has(&diff, &["introduced_by"]);
}

#[test]
fn a_wrong_argument_is_named() {
    let (_server, ann, _) = team();
    let mut agent = Agent::start(&ann);
    for (tool, arguments, complaint) in [
        (
            "ctx_history",
            json!({"slug": "billing", "limit": "many"}),
            "`limit` must be a whole number",
        ),
        ("ctx_search", json!({"query": "x", "limit": -1}), "`limit` must be a whole number from 0"),
        (
            "ctx_search",
            json!({"query": "x", "scope": "old"}),
            "`scope` must be one of current, removed, all, reasons",
        ),
        ("ctx_read_page", json!({"slug": ["a"]}), "`slug` must be text"),
        ("ctx_push", json!({"resolved": [{}]}), "`resolved` must be a list"),
        ("ctx_pull", json!({"full": "perhaps"}), "`full` must be true or false"),
        ("ctx_read_page", json!({}), "`slug`"),
    ] {
        assert_has(&agent.error(tool, arguments), &[complaint]);
    }
}

#[test]
fn an_argument_that_has_no_effect_is_not_passed_over_in_silence() {
    let (_server, ann, _) = team();
    let mut agent = Agent::start(&ann);
    let misspelt = json!({"slug": "billing", "heading": "Notes"});
    assert_has(&agent.error("ctx_restore", misspelt), &["no argument `heading`"]);
    let rename = json!({"slug": "billing", "heading": "Notes", "action": "rename", "new_heading": "Log", "body": "x", "why": "y"});
    assert_has(
        &agent.call("ctx_edit_section", rename),
        &["`body` was not used", "`why` was not used"],
    );
}

#[test]
fn an_agent_may_write_again_what_it_has_undone() {
    let (_server, ann, _) = team();
    let mut agent = Agent::start(&ann);
    let write =
        json!({"slug": "billing", "type": "concept", "body": "## Decision\nBill yearly.\n"});
    agent.call("ctx_write_page", write.clone());
    agent.call("ctx_restore", json!({"slug": "billing"}));
    agent.call("ctx_write_page", write);
    assert_has(&ann.page("billing"), &["yearly"]);
}

#[test]
fn an_agent_is_told_when_it_brings_back_a_deleted_page() {
    let (_server, ann, bo) = team();
    let mut agent = Agent::start(&ann);
    agent.call("ctx_read_page", json!({"slug": "billing"}));
    bo.ok(&["rm", "billing"]);
    bo.push();
    ann.pull();
    let reply =
        agent.call("ctx_write_page", json!({"slug": "billing", "type": "concept", "body": "x"}));
    assert_has(&reply, &["has since been deleted"]);
}
