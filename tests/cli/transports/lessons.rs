//! What the tools say of a page's past without being asked.

use serde_json::json;

use super::{PATH, over_both, replace};

const KAFKA: &str = "We send the order events through Kafka, with one topic for each shop.";

#[test]
fn reads_and_hits_mark_a_contested_section() {
    over_both("## Wait\nTen seconds.\n\n## Other\nCalm seconds.\n", |trial| {
        trial.teammate_edits("Ten", "Five");
        trial.teammate_edits("Five", "Ten");
        trial.sync("ctx_pull");
        let why = "2 recent rewrite(s), 1 revert(s); last by bo";
        let read = trial.read(json!({}));
        assert!(read.starts_with(&format!("[contested] ## Wait: {why}")), "{read}");
        assert!(!trial.read(json!({"section": "Other"})).contains("contested"));
        let hits = trial.call("ctx_search", json!({"query": "seconds"}));
        assert_eq!(hits.matches(&format!("    [contested] {why}")).count(), 1, "{hits}");
    });
}

#[test]
fn a_write_that_revives_removed_text_is_told_why_that_went() {
    over_both(&format!("## Events\n{KAFKA}\n"), |trial| {
        let file = json!([{"path": PATH, "content": "## Events\nA table holds them.\n"}]);
        trial.teammate.push_with(file, json!({"message": "Too much to operate"})).ok();
        trial.sync("ctx_pull");
        trial.read(json!({}));
        let other = "Each shop may export its orders as a spreadsheet, once a day.";
        assert!(!trial.call("ctx_edit_section", replace("Events", other)).contains("Note"));
        let again = "Order events should go through Kafka, using a topic per shop.";
        let reply = trial.call("ctx_edit_section", replace("Events", again));
        let note = format!("is much like text that was removed from {PATH}  ## Events by bo");
        assert!(reply.contains(&note) && reply.contains("Too much to operate"), "{reply}");
        assert!(trial.shared(PATH).contains(again));
    });
}

#[test]
fn rewording_a_line_again_revives_nothing() {
    over_both(&format!("## Events\n{KAFKA}\n"), |trial| {
        trial.teammate_edits("We send", "We route");
        trial.sync("ctx_pull");
        trial.read(json!({}));
        let reply =
            trial.call("ctx_edit_section", replace("Events", &KAFKA.replace("send", "pass")));
        assert!(!reply.contains("Note"), "{reply}");
    });
}

#[test]
fn a_write_is_shown_the_sections_that_are_close_to_it() {
    over_both(&format!("## Events\n{KAFKA}\n"), |trial| {
        let mut write = |slug, body: &str| {
            trial.agent.call("ctx_write_page", json!({"slug": slug, "body": body}))
        };
        let reply =
            write("twin", "## Topics\nEach shop has its own Kafka topic for order events.\n");
        assert!(reply.contains(&format!("{PATH}  ## Events\n    {KAFKA}")), "{reply}");
        let other = "## Refunds\nA refund needs the approval of finance within three days.\n";
        assert!(!write("refunds", other).contains("Note"));
        let reply = write("denial", "## Refunds\nA refund needs no approval of finance.\n");
        assert!(reply.contains("wiki/concepts/refunds.md  ## Refunds"), "{reply}");
        assert!(!reply.contains("denial.md  ##"), "{reply}");
    });
}

#[test]
fn a_neighbour_can_be_retired_as_the_note_says() {
    over_both(&format!("## Events\n{KAFKA}\n"), |trial| {
        let body = "## Events\nWe send the order events through a table, and not through Kafka.";
        let reply = trial.agent.call("ctx_write_page", json!({"slug": "table", "body": body}));
        assert!(reply.contains("Superseded by") && reply.contains(KAFKA), "{reply}");
        let status =
            json!({"heading": "Status", "action": "add", "body": "Superseded by [[table]]"});
        trial.call("ctx_edit_section", status);
        let reply = trial.agent.call("ctx_write_page", json!({"slug": "again", "body": KAFKA}));
        assert!(reply.contains("[superseded] wiki/concepts/table.md replaces"), "{reply}");
    });
}

#[test]
fn an_edit_is_shown_its_pages_other_sections_but_not_itself() {
    over_both(&format!("## Events\n{KAFKA}\n"), |trial| {
        let body = "Order events go through one Kafka topic for all shops.";
        let edit = json!({"heading": "Topics", "action": "add", "body": body});
        let reply = trial.call("ctx_edit_section", edit);
        assert!(reply.contains(KAFKA) && !reply.contains("  ## Topics"), "{reply}");
    });
}

#[test]
fn a_section_that_the_agent_has_removed_is_no_neighbour() {
    over_both(&format!("## Events\n{KAFKA}\n\n## Lunch\nAt noon.\n"), |trial| {
        trial.read(json!({}));
        trial.call("ctx_edit_section", json!({"heading": "Events", "action": "remove"}));
        let page = json!({"slug": "events", "body": format!("## Events\n{KAFKA}\n")});
        let reply = trial.agent.call("ctx_write_page", page);
        assert!(!reply.contains("close to what you wrote"), "{reply}");
    });
}
