//! A write with `push`, which shares its page in the same step.

use serde_json::json;

use super::{PATH, over_both, replace};
use crate::agent::Agent;
use crate::pages::team;

#[test]
fn each_writing_tool_can_share_its_page() {
    over_both("## A\none\n", |trial| {
        let first = trial.teammate.sha_of(PATH);
        let append = json!({"heading": "A", "action": "append", "body": "two", "push": true,
                            "message": "Count on"});
        let reply = trial.call("ctx_edit_section", append);
        assert!(!reply.contains("ctx_push") && !reply.contains("push`"), "{reply}");
        assert!(trial.teammate.read(PATH).contains("two"));
        assert!(trial.teammate.get(&format!("history/{PATH}")).text().contains("Count on"));

        trial.bases.clear();
        trial.read(json!({}));
        trial.call("ctx_restore", json!({"at": first, "push": true}));
        assert_eq!(trial.teammate.read(PATH), "## A\none\n");

        let (agent, moved) = (&mut trial.agent, "wiki/concepts/q.md");
        agent.call("ctx_move_page", json!({"slug": "p", "to": "q", "push": true}));
        assert_eq!(trial.teammate.read(moved), "## A\none\n");

        trial.bases.clear();
        trial.read(json!({"slug": "q"}));
        trial.call("ctx_delete_page", json!({"slug": "q", "push": true}));
        assert_eq!(trial.teammate.get(&format!("pages/{moved}")).status, 404);
    });
}

#[test]
fn only_the_page_that_was_written_is_shared() {
    let (_server, ann, bo) = team();
    let mut agent = Agent::start(&ann);
    agent.call("ctx_write_page", json!({"slug": "draft", "body": "## A\nnot ready"}));
    agent.call("ctx_write_page", json!({"slug": "done", "body": "## A\nready", "push": true}));
    let pulled = bo.pull();
    assert!(pulled.contains("done.md") && !pulled.contains("draft.md"), "{pulled}");
}

#[test]
fn neither_a_moved_namesake_nor_another_agents_draft_goes_along() {
    let (server, ann, _) = team();
    ann.put("p", "## A\none\n").put("q", "## A\none\n").push();
    let (mut agent, mut other) = (Agent::start(&ann), Agent::start(&ann));
    let append = |slug, body, push| json!({"slug": slug, "heading": "A", "action": "append", "body": body, "push": push});
    agent.call("ctx_move_page", json!({"slug": "p", "to": "z"}));
    agent.call("ctx_edit_section", append("z", "private", false));
    other.call("ctx_edit_section", append("q", "unfinished", false));
    let timeline = server.repo("acme").get("timeline").ok();
    for reply in [
        agent.call("ctx_write_page", json!({"slug": "p", "body": "## B\nnew", "push": true})),
        agent.call("ctx_edit_section", append("q", "ready", true)),
    ] {
        assert!(reply.contains("NOT shared"), "{reply}");
    }
    assert_eq!(server.repo("acme").get("timeline").ok(), timeline);
}

#[test]
fn a_write_stands_and_says_so_if_its_push_fails() {
    let (mut server, ann, bo) = team();
    ann.put("p", "## A\none\n").push();
    bo.pull();
    bo.put("p", "## A\ntheirs\n").push();
    let mut agent = Agent::start(&ann);
    let mut edit = replace("A", "mine");
    (edit["slug"], edit["push"]) = ("p".into(), true.into());
    let reply = agent.call("ctx_edit_section", edit);
    assert!(reply.contains("<MERGE_REQUIRED>") && reply.contains("NOT shared"), "{reply}");

    server.stop();
    let page = json!({"slug": "q", "body": "## A\nan hour of work", "push": true});
    let reply = agent.call("ctx_write_page", page);
    assert!(reply.contains("saved here, but may NOT be shared"), "{reply}");
    assert!(agent.call("ctx_read_page", json!({"slug": "q"})).contains("an hour of work"));
}
