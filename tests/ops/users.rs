use serde_json::json;

use crate::support::Server;

#[test]
fn a_disabled_user_is_out_at_once_and_can_be_let_back_in() {
    let server = Server::start();
    let ann = server.add_user("ann");
    ann.repo("team").save("a.md", "x");
    let session =
        server.with_token(&ann.post("/v1/sessions", &json!({})).string(201, "access_token"));
    let key = ann.post("/v1/repos/team/invite-keys", &json!({})).string(201, "token");
    let bo = server.add_user("bo");

    server.run(&["user", "disable", "ANN@example.com"]);
    for caller in [&ann, &session] {
        assert_eq!(caller.get("/v1/me").refusal(401, "unauthorized"), "this account is disabled");
    }
    bo.post("/v1/repos/join", &json!({"key": key})).refusal(404, "invite_not_found");
    insta::assert_snapshot!(server.run(&["user", "list"]), @r"
    EMAIL            NAME  STATUS    REPOS
    ann@example.com  ann   disabled  team:owner
    bo@example.com   bo    active
    ");
    server.run(&["user", "enable", "ann@example.com"]);
    assert_eq!(ann.repo("team").paths(), ["a.md"]);
    assert!(server.fail(&["user", "disable", "cy@example.com"]).contains("there is no user"));
}

#[test]
fn the_operator_issues_tokens_and_can_void_the_old_ones() {
    let server = Server::start();
    let first = server.add_user("ann");
    let second = server.with_token(server.run(&["user", "token", "ann@example.com"]).trim());
    assert_eq!(first.user_id(), second.user_id());
    let third = server.run(&["user", "token", "ann@example.com", "--replace", "--label", "new"]);
    for old in [first, second] {
        old.get("/v1/me").refusal(401, "unauthorized");
    }
    let third = server.with_token(third.trim());
    assert_eq!(third.get("/v1/pats").ok()["pats"][0]["label"], "new");
    server
        .with_token(&third.post("/v1/sessions", &json!({})).string(201, "access_token"))
        .user_id();
}

#[test]
fn a_session_ends_with_the_token_that_it_was_traded_for() {
    let server = Server::start();
    let ann = server.add_user("ann");
    let session =
        server.with_token(&ann.post("/v1/sessions", &json!({})).string(201, "access_token"));
    session.post("/v1/sessions", &json!({})).refusal(403, "forbidden");
    let id = session.get("/v1/pats").ok()["pats"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!(ann.delete(&format!("/v1/pats/{id}")).status, 204);
    session.get("/v1/me").refusal(401, "unauthorized");
}

#[test]
fn a_name_cannot_reorder_the_list_of_users() {
    let server = Server::start();
    server.run(&["user", "add", "ann@example.com", "--name", "A\u{202e}nn"]);
    assert!(server.run(&["user", "list"]).contains("Ann"));
}
