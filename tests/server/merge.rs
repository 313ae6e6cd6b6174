use serde_json::json;

use crate::support::{Server, page};

#[test]
fn a_retried_merge_lands_once_and_gives_the_text_again() {
    let server = Server::start();
    let repo = server.repo("r");
    let base = repo.save("a.md", "- a\n");
    repo.save("a.md", "- a\n- theirs\n");
    let push = || {
        repo.push_with(
            json!([{"path": "a.md", "content": "- a\n- mine\n", "parent_sha": base}]),
            json!({"merge": true}),
        )
        .ok()
    };
    let first = push();
    assert_eq!(first["pushed"][0]["content"], "- a\n- theirs\n- mine\n");
    assert_eq!((push(), repo.shas("timeline").len()), (first, 3));
}

#[test]
fn a_move_merges_with_an_edit_made_meanwhile() {
    let server = Server::start();
    let repo = server.repo("r");
    let base = repo.save("a.md", &page("## A\na\n"));
    repo.save("a.md", &page("## A\nedited\n"));
    repo.push_with(
        json!([{"path": "b.md", "moved_from": "a.md", "parent_sha": base}]),
        json!({"merge": true}),
    )
    .ok();
    assert_eq!(
        (repo.paths(), repo.read("b.md")),
        (vec!["b.md".to_owned()], page("## A\nedited\n"))
    );
}

#[test]
fn a_clash_names_its_fields_and_a_deletion_never_merges() {
    let server = Server::start();
    let repo = server.repo("r");
    let base = repo.save("a.md", "---\nk: 1\n---\n");
    repo.save("a.md", "---\nk: 2\n---\n");
    let conflict = |file| {
        repo.push_with(json!([file]), json!({"merge": true})).expect(409)["conflicts"][0].clone()
    };
    let clash =
        conflict(json!({"path": "a.md", "content": "---\nk: 3\n---\n", "parent_sha": base}));
    assert_eq!((&clash["fields"], &clash["sections"]), (&json!(["k"]), &json!([])));
    conflict(json!({"path": "a.md", "delete": true, "parent_sha": base}));
    repo.remove("a.md");
    assert_eq!(
        conflict(json!({"path": "a.md", "content": "edited", "parent_sha": base}))["deleted"],
        true
    );
}
