use serde_json::json;

use super::{BUDGET_BYTES, PATH, long_page, over_both, replace};
use crate::agent::Agent;
use crate::pages::{assert_has, team};

#[test]
fn every_reply_keeps_to_the_budget() {
    let page = |word: &str| {
        String::from_iter((0..2000).map(|n| format!("## Part {n} of many\n{word} {n}\n")))
    };
    over_both(&page("heron"), |trial| {
        trial.teammate_edits("heron", "egret");
        for tool in ["ctx_read_page", "ctx_diff", "ctx_evolution", "ctx_sections", "ctx_changes"] {
            assert!(trial.call(tool, json!({})).len() > 1500, "{tool}");
            assert!(trial.call(tool, json!({"max_tokens": 500})).len() <= 1500, "{tool}");
        }
        let search = json!({"query": "egret", "limit": 100, "max_tokens": 300});
        assert_has(&trial.call("ctx_search", search), &["left out here"]);
        assert_has(&trial.error("ctx_edit_section", replace("None", "x")), &["left out here"]);
    });
}

#[test]
fn a_conflict_that_is_too_long_is_named_rather_than_cut() {
    let (_server, ann, bo) = team();
    let long = |word: &str| format!("{word}\n").repeat(3000);
    bo.edit("billing", "Three", &long("theirs")).edit("billing", "monthly", "yearly").push();
    ann.edit("billing", "Three", &long("mine")).edit("billing", "monthly", "weekly");
    let reply =
        Agent::named("codex-mcp-client", &mut ann.command(&["mcp"])).call("ctx_push", json!({}));
    assert!(reply.len() <= BUDGET_BYTES && !reply.contains("theirs\n"), "{reply}");
    assert_has(
        &reply,
        &["Bill yearly.", "Part: ## Retries\nToo long", "</MERGE_REQUIRED>", "Nothing was pushed"],
    );
}

#[test]
fn the_budget_goes_by_the_host_unless_it_is_set() {
    let (_server, ann, _) = team();
    ann.write(&format!(".contexo/{PATH}"), long_page());
    for (host, setting, is_whole) in [
        ("script", "", true),
        ("claude-code", "", false),
        ("Visual Studio Code", "", false),
        ("claude-code", "0", true),
        ("claude-code", "30000", true),
        ("script", "1000", false),
    ] {
        let mut agent =
            Agent::named(host, ann.command(&["mcp"]).env("CONTEXO_MAX_TOKENS", setting));
        let replies =
            [agent.call("ctx_read_page", json!({"slug": "p"})), agent.read("ctx://wiki/p")];
        assert_eq!(replies.map(|it| it.ends_with(&long_page())), [is_whole; 2], "{host} {setting}");
        assert!(
            agent
                .call("ctx_read_page", json!({"slug": "p", "max_tokens": 30_000}))
                .ends_with(&long_page())
        );
    }
}

#[test]
fn the_lists_of_tools_are_short() {
    let (_server, ann, _) = team();
    for (choice, count, bytes) in [("all", 18, 13_700), ("core", 7, 5000), ("read", 9, 13_700)] {
        let mut agent = Agent::named("test", &mut ann.command(&["mcp", "--tools", choice]));
        let listed = agent.request("tools/list", json!({}))["result"].take();
        let tools = listed["tools"].as_array().unwrap();
        println!("{choice}: {} bytes", listed.to_string().len());
        assert!(tools.len() == count && listed.to_string().len() < bytes, "{listed}");
        let reads = tools.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true);
        let push = agent.request("tools/call", json!({"name": "ctx_push"}));
        assert_eq!([reads, push.get("error").is_some()], [choice == "read"; 2]);
    }
}

#[test]
fn of_many_clashes_the_first_are_shown() {
    let (_server, ann, bo) = team();
    let page = |word: &str| {
        String::from_iter((0..200).map(|n| format!("## {n}\nA line with {word} in it.\n")))
    };
    ann.put("p", page("base")).push();
    bo.pull();
    bo.put("p", page("theirs")).push();
    ann.put("p", page("mine"));
    let reply = Agent::start(&ann).call("ctx_push", json!({"max_tokens": 2000}));
    assert!(reply.len() <= 6000, "{reply}");
    assert_has(&reply, &["Page: ", "## 0\nA line with theirs", " more\n", "</MERGE_REQUIRED>"]);
}
