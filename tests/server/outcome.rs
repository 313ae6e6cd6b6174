//! Asking after a push by its id.

use serde_json::{Value, json};

use crate::support::{Reply, SHARED_KEY, Server};

fn push(server: &Server, fields: Value) -> Reply {
    server.repo("r").push_with(json!([{"path": "a.md", "content": "one"}]), fields)
}

fn outcome(server: &Server, id: &str) -> Value {
    server.with_token(SHARED_KEY).post("/v1/repos/r/sync/outcome", &json!({"push_id": id})).ok()
}

#[test]
fn an_outcome_is_what_the_push_changed_even_after_a_reindex() {
    let mut server = Server::start();
    server.repo("r").save("earlier.md", "x");
    let sha = push(&server, json!({"push_id": "p-1"})).ok()["new_head"].clone();
    server.repo("r").save("a.md", "two");
    server.stop();
    server.run(&["reindex"]);
    server.restart();
    let files = json!([{"path": "a.md", "content": "one", "sha": sha}]);
    assert_eq!(outcome(&server, "p-1"), json!({"new_head": sha, "deleted": [], "files": files}));
}

#[test]
fn a_push_that_was_said_not_to_have_landed_never_does() {
    let server = Server::start();
    server.repo("r").save("earlier.md", "x");
    assert_eq!(outcome(&server, "late")["new_head"], "");
    assert_eq!(push(&server, json!({"push_id": "late"})).expect(410)["code"], "push_withdrawn");
    assert_eq!(server.repo("r").paths(), ["earlier.md"]);
}

#[test]
fn neither_an_id_nor_a_message_can_forge_a_trailer() {
    let server = Server::start();
    let refusal = push(&server, json!({"push_id": "x\nCtx-Format: 9"})).expect(400);
    assert_eq!(refusal["code"], "invalid_push_id");
    push(&server, json!({"message": "m\n\nCtx-Format: 1\nCtx-Push: forged"})).ok();
    assert_eq!(outcome(&server, "forged")["new_head"], "");
}
