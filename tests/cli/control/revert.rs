use serde_json::json;

use super::head;
use crate::agent::Agent;
use crate::pages::{BILLING, assert_has, file, path, team};
use crate::support::Server;
use crate::workspace::Workspace;

fn contested(server: &Server, slug: &str) -> Vec<String> {
    let page = server.repo("acme").get(&format!("sections/{}", path(slug))).ok();
    let sections =
        page["sections"].as_array().unwrap().iter().filter(|it| it["standing"] == "contested");
    sections.map(|section| section["heading"].as_str().unwrap().to_owned()).collect()
}

fn good(number: usize) -> String {
    let section = |name| format!("\n## {name}\nWhat {number} says of {name}.\n- first\n- second\n");
    format!("---\nslug: p{number}\nupdated: 2026-01-01T00:00:00Z\n---\n# Page {number}\n")
        + &["Decision", "Retries", "Notes"].map(section).concat()
}

#[test]
fn one_revert_undoes_an_agents_run_on_ten_pages_and_keeps_a_teammates_additions() {
    let (server, ann, bo) = team();
    let slug = |number| format!("p{number}");
    for number in 0..10 {
        ann.put(&slug(number), good(number));
    }
    ann.push();
    let careless = Workspace::of(&server, "cy");
    careless.pull();
    let mut agent = Agent::start(&careless);
    let replace = |number, heading, body| json!({"slug": slug(number), "heading": heading, "action": "replace", "body": body});
    for number in 0..8 {
        agent.call("ctx_edit_section", replace(number, "Decision", "Wrong."));
    }
    agent.call("ctx_push", json!({}));

    let added = [
        ("\n## Notes", "\n## Webhooks\nBo's own.\n\n## Notes"),
        ("- second\n\n## Notes", "- second\n- Bo's third\n\n## Notes"),
    ];
    bo.pull();
    bo.edit("p0", added[0].0, added[0].1).edit("p1", added[1].0, added[1].1).push();

    agent.call("ctx_pull", json!({}));
    agent.call("ctx_edit_section", json!({"slug": "p0", "heading": "Retries", "action": "remove"}));
    agent.call(
        "ctx_write_page",
        json!({"slug": "p1", "type": "concept", "body": "## Junk\nNothing else.\n"}),
    );
    agent.call("ctx_move_page", json!({"slug": "p8", "to": "lost"}));
    agent.call("ctx_write_page", json!({"slug": "junk", "type": "concept", "body": "Junk.\n"}));
    agent.call("ctx_push", json!({}));
    agent.call("ctx_delete_page", json!({"slug": "p9"}));
    agent.call("ctx_delete_page", json!({"slug": "p2"}));
    agent.call("ctx_edit_section", replace(3, "Decision", "Wrong again."));
    agent.call("ctx_push", json!({}));

    let run = server.repo("acme").column("timeline?limit=1", "commits", "run").remove(0);
    assert_has(&ann.ok(&["revert", "--run", &run]), &["Changed 11 page(s)"]);
    assert_has(&ann.ok(&["revert", "--run", &run]), &["Nothing of that is left"]);
    ann.push();
    let repo = server.repo("acme");
    for number in 0..10 {
        let expected =
            added.get(number).map_or(good(number), |(old, new)| good(number).replacen(old, new, 1));
        assert_eq!(repo.read(&path(&slug(number))), expected);
        assert_eq!(contested(&server, &slug(number)), [""; 0], "{number}");
    }
    assert_eq!(repo.paths().len(), 11);
}

#[test]
fn what_was_built_upon_conflicts_and_goes_only_by_force() {
    let (server, ann, bo) = team();
    bo.edit("billing", "monthly", "yearly").edit("billing", "Three", "Nine").push();
    let damage = head(&server);
    bo.edit("billing", "yearly", "yearly, in advance").push();

    assert_has(&ann.fails(6, &["revert", &damage]), &["later work rests on ## Decision"]);
    assert_eq!(ann.page("billing"), BILLING.replace("monthly", "yearly, in advance"));
    assert_has(&ann.ok(&["revert", &damage, "--force"]), &["dropped", "## Decision"]);
    ann.push();
    assert_eq!(server.repo("acme").read(&path("billing")), BILLING);
    assert_eq!(contested(&server, "billing"), ["## Decision"]);
}

#[test]
fn unpushed_edits_outlast_a_revert_even_by_force() {
    let (server, ann, bo) = team();
    bo.edit("billing", "monthly", "yearly")
        .edit("billing", "Three", "Nine")
        .put("new", "Junk.\n")
        .push();
    ann.pull();
    ann.edit("billing", "Nine", "Four").edit("new", "Junk", "Useful");
    assert_has(
        &ann.fails(6, &["revert", &head(&server), "--force"]),
        &["unpushed changes to ## Retries", "unpushed changes to the page"],
    );
    assert_eq!(
        [ann.page("billing"), ann.page("new")],
        [BILLING.replace("Three", "Four"), "Useful.\n".into()]
    );
}

#[test]
fn a_page_is_followed_through_a_later_move_and_never_put_over_another() {
    let (server, ann, bo) = team();
    bo.put("gone", "Old.\n").push();
    bo.ok(&["rm", "gone"]);
    bo.edit("billing", "monthly", "yearly").push();
    let damage = head(&server);
    bo.ok(&["mv", "billing", "pay"]);
    bo.put("gone", "Another page.\n").push();

    assert_has(&ann.fails(6, &["revert", &damage]), &["gone.md: it cannot go back"]);
    assert_eq!(
        [ann.page("pay"), ann.page("gone")],
        [BILLING.replace("billing", "pay"), "Another page.\n".into()]
    );
    assert!(!ann.has(&file("billing")));
}

#[test]
fn a_page_that_was_deleted_for_another_by_its_name_comes_back() {
    let (server, ann, bo) = team();
    bo.ok(&["rm", "billing"]);
    bo.push();
    let deletion = head(&server);
    bo.put("billing", "Junk.\n").push();
    ann.ok(&["revert", &deletion, &head(&server)]);
    ann.push();
    assert_eq!(server.repo("acme").read(&path("billing")), BILLING);
}

#[test]
fn moves_go_back_in_turn_as_each_frees_a_name() {
    let (server, ann, bo) = team();
    bo.put("a", "A\n").put("b", "B\n").put("gone", "Gone\n").push();
    let mut commits = vec!["revert".to_owned()];
    for command in [&["rm", "gone"][..], &["mv", "b", "gone"], &["mv", "a", "b"]] {
        bo.ok(command);
        bo.push();
        commits.push(head(&server));
    }
    ann.ok(&Vec::from_iter(commits.iter().map(String::as_str)));
    ann.push();
    assert_eq!(
        ["a", "b", "gone"].map(|slug| server.repo("acme").read(&path(slug))),
        ["A\n", "B\n", "Gone\n"]
    );
}

#[test]
fn a_move_that_cannot_be_undone_is_named_even_under_force() {
    for later in [&["mv", "pay", "money"][..], &[]] {
        let (server, ann, bo) = team();
        bo.ok(&["mv", "billing", "pay"]);
        bo.push();
        let damage = head(&server);
        if later.is_empty() {
            bo.put("billing", "Another.\n");
        } else {
            bo.ok(later);
        }
        bo.push();
        let said = ann.fails(6, &["revert", &damage, "--force"]);
        assert_has(&said, &["cannot go back to wiki/concepts/billing.md", "No page was changed"]);
        assert!(!said.contains("dropped") && !said.contains("--force"), "{said}");
    }
}

#[test]
fn an_unknown_sha_or_run_changes_nothing() {
    let (server, ann, bo) = team();
    bo.edit("billing", "monthly", "yearly").push();
    assert_has(&ann.fails(8, &["revert", &head(&server), "0000000"]), &["unknown sha: 0000000"]);
    assert_has(&ann.fails(8, &["revert", "--run", "none"]), &["no commit is of the run none"]);
    assert_eq!(ann.page("billing"), BILLING);
}

#[test]
fn restore_names_the_teammates_text_that_it_drops_and_contests_nothing() {
    let (server, ann, bo) = team();
    let start = head(&server);
    ann.edit("billing", "monthly", "never").push();
    bo.pull();
    bo.edit("billing", "- first", "- first\n- Bo's").edit("billing", "pay}", "Bo}").push();
    ann.pull();
    let said = ann.ok(&["restore", "billing", "--at", &start]);
    assert_has(
        &said,
        &[
            &format!("This drops what bo at {}", &head(&server)[..7]),
            "wrote in ## Notes",
            "wrote in owner",
        ],
    );
    assert!(!said.contains("wrote in ## Decision"), "{said}");
    ann.push();
    assert_eq!(contested(&server, "billing"), [""; 0]);
}

#[test]
fn undoing_a_teammates_undo_is_a_dispute() {
    let (server, ann, bo) = team();
    bo.edit("billing", "monthly", "yearly").push();
    for (here, expected) in [(&ann, &[][..]), (&bo, &["## Decision"])] {
        here.ok(&["revert", &head(&server)]);
        here.push();
        assert_eq!(contested(&server, "billing"), expected);
    }
}

#[test]
fn only_overriding_a_teammates_side_of_a_conflict_contests_the_section() {
    for (side, expected) in
        [(&["--ours"][..], &["## Decision"][..]), (&["--theirs"], &[]), (&[], &[])]
    {
        let (server, ann, bo) = team();
        bo.edit("billing", "monthly", "yearly").push();
        ann.edit("billing", "monthly", "weekly")
            .edit("billing", "Three", "Four")
            .fails(6, &["pull"]);
        if side.is_empty() {
            ann.edit("billing", "weekly", "weekly or yearly");
        }
        ann.ok(&[&["resolve", "billing"], side].concat());
        // The choice must outlast a pull.
        bo.edit("billing", "first", "second").push();
        ann.pull();
        ann.push();
        assert_eq!(contested(&server, "billing"), expected, "{side:?}");
    }
}

#[test]
fn putting_a_deleted_page_back_contests_nothing() {
    let (server, ..) = team();
    server.repo("acme").remove(&path("billing"));
    server.repo("acme").by("bo").save(&path("billing"), BILLING);
    assert_eq!(contested(&server, "billing"), [""; 0]);
}
