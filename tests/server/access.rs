use jsonwebtoken::{EncodingKey, Header};
use serde_json::{Value, json};

use crate::support::{SHARED_KEY, Server, failure_of, stdout_of};

#[test]
fn a_repo_looks_absent_until_one_is_made_a_member() {
    let server = Server::start();
    server.add_user("ann").repo("team").save("a.md", "x");
    let bo = server.add_user("bo");
    let hidden = bo.repo("team").get("pages").refusal(404, "repo_not_found");
    assert_eq!(hidden, bo.repo("nothing").get("pages").refusal(404, "repo_not_found"));
    bo.repo("team").push(json!([{"path": "b.md", "content": "x"}])).refusal(403, "forbidden");
    bo.post("/v1/repos/team", &json!({})).refusal(409, "repo_exists");
    assert_eq!(bo.get("/v1/repos").ok(), json!({"repos": []}));

    server.add_member("team", "bo", "reader");
    assert_eq!(bo.repo("team").paths(), ["a.md"]);
    let text =
        bo.repo("team").push(json!([{"path": "b.md", "content": "x"}])).refusal(403, "forbidden");
    assert_eq!(text, "this needs the role member in team, and yours is reader");

    server.add_member("team", "bo", "member");
    bo.repo("team").save("b.md", "x");
    assert_eq!(bo.post("/v1/repos/team", &json!({})).expect(201), json!({"repo_id": "team"}));
}

#[test]
fn a_cached_reply_is_never_served_to_an_outsider() {
    let server = Server::start();
    let ann = server.add_user("ann").repo("team");
    ann.save("a.md", "x");
    ann.get("history/a.md").ok();
    server.add_user("bo").repo("team").get("history/a.md").refusal(404, "repo_not_found");
    server.with_token("").get("/%761/repos/team/history/a.md").refusal(401, "unauthorized");
}

#[test]
fn a_cached_reply_passes_every_check_that_the_first_did() {
    let server = Server::start();
    let ann = server.add_user("ann").repo("team");
    ann.save("a.md", "x");
    let [bo, cy] = ["bo", "cy"].map(|name| {
        let user = server.add_user(name).repo("team");
        server.add_member("team", name, "reader");
        user
    });
    let route = "history/a.md";
    let first = ann.get(route).ok();
    assert!([&ann, &bo, &cy].iter().all(|user| user.get(route).ok() == first));
    let lines = server.log();
    let lines = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let reads = lines.filter(|line| line["route"] == "/v1/repos/{id}/history/{path:.*}");
    let logged = Value::from_iter(reads.map(|line| json!([line["repo"], line["user"]])));
    let users =
        ["ann", "ann", "bo", "cy"].map(|name| json!(["team", format!("{name}@example.com")]));
    assert_eq!(logged, json!(users));

    ann.api.post(&ann.target(route), &json!({})).refusal(405, "method_not_allowed");
    server.run(&["member", "remove", "team", "bo@example.com"]);
    bo.get(route).refusal(404, "repo_not_found");
    server.run(&["user", "disable", "cy@example.com"]);
    cy.get(route).refusal(401, "unauthorized");
    ann.save("a.md", "y");
    assert_eq!([(); 2].map(|()| ann.column(route, "commits", "sha").len()), [2, 2]);
    server.run(&["repo", "rename", "team", "crew"]);
    assert_eq!(ann.get(route).json()["code"], "repo_renamed");
}

#[test]
fn a_users_commits_carry_their_account_whatever_the_request_says() {
    let server = Server::start();
    let repo = server.add_user("ann").repo("team");
    repo.by("someone-else").save("a.md", "x");
    let commit = &repo.get("timeline").ok()["commits"][0];
    assert_eq!((&commit["author"], &commit["email"]), (&json!("ann"), &json!("ann@example.com")));
    assert_eq!(repo.api.get("/v1/repos").ok()["repos"][0]["role"], "owner");
}

#[test]
fn an_administrator_reaches_every_repo() {
    let server = Server::start();
    server.add_user("ann").repo("team").save("a.md", "x");
    let token = stdout_of(&mut server.ctxd(&["user", "add", "root@example.com", "--admin"]));
    assert_eq!(server.with_token(token.trim()).repo("team").paths(), ["a.md"]);
}

#[test]
fn a_revoked_token_fails_on_the_next_request() {
    let server = Server::start();
    let ann = server.add_user("ann");
    let minted = ann.post("/v1/pats", &json!({"label": "laptop"})).expect(201);
    assert_eq!(minted["pat"].get("last_used_at"), None);
    let laptop = server.with_token(minted["token"].as_str().unwrap());
    assert_eq!(laptop.get("/v1/me").ok()["email"], "ann@example.com");
    let listed = &ann.get("/v1/pats").ok()["pats"][0];
    assert_eq!((&listed["label"], listed["last_used_at"].is_i64()), (&json!("laptop"), true));

    let target = format!("/v1/pats/{}", minted["pat"]["id"].as_str().unwrap());
    server.add_user("bo").delete(&target).refusal(404, "token_not_found");
    assert_eq!(ann.delete(&target).status, 204);
    laptop.get("/v1/me").refusal(401, "unauthorized");
}

#[test]
fn the_shared_key_is_no_user_and_exists_only_when_set() {
    let server = Server::start();
    let key = server.with_token(SHARED_KEY);
    key.get("/v1/me").refusal(401, "unauthorized");
    key.get("/v1/pats").refusal(403, "forbidden");
    key.post("/v1/repos", &json!({"id": "team"})).refusal(403, "forbidden");

    let keyless = Server::start_with(&[("CONTEXO_API_KEY", "")]);
    keyless
        .with_token("")
        .send("GET", "/v1/repos", &[("Authorization", "Bearer ")], b"")
        .refusal(401, "unauthorized");
    keyless.with_token(SHARED_KEY).get("/v1/repos").refusal(401, "unauthorized");
}

#[test]
fn a_session_must_be_signed_current_and_ours() {
    let server = Server::start_with(&[("CONTEXO_SESSION_SECRET", "the secret")]);
    let id = server.add_user("ann").get("/v1/me").ok()["id"].clone();
    let status = |secret: &str, claims: Value| {
        let key = EncodingKey::from_secret(secret.as_bytes()).unwrap();
        server
            .with_token(&jsonwebtoken::encode(&Header::default(), &claims, &key).unwrap())
            .get("/v1/me")
            .status
    };
    let (past, future) = (chrono::Utc::now().timestamp() - 5, chrono::Utc::now().timestamp() + 600);
    assert_eq!(status("the secret", json!({"iss": "contexo", "sub": id, "exp": future})), 200);
    assert_eq!(status("another", json!({"iss": "contexo", "sub": id, "exp": future})), 401);
    assert_eq!(status("the secret", json!({"iss": "other", "sub": id, "exp": future})), 401);
    assert_eq!(status("the secret", json!({"iss": "contexo", "sub": id, "exp": past})), 401);
    assert_eq!(status("the secret", json!({"iss": "contexo", "sub": id})), 401);
    assert_eq!(
        status("the secret", json!({"iss": "contexo", "sub": "nobody", "exp": future})),
        401
    );
}

#[test]
fn repo_ids_are_checked_and_unique_ignoring_case() {
    let server = Server::start();
    let ann = server.add_user("ann");
    assert_eq!(
        ann.post("/v1/repos", &json!({"id": "Team"})).expect(201),
        json!({"id": "Team", "role": "owner"})
    );
    assert_eq!(
        ann.post("/v1/repos", &json!({"id": "team"})).refusal(409, "repo_exists"),
        "repo already exists"
    );
    ann.repo("team").push(json!([{"path": "a.md", "content": "x"}])).refusal(403, "forbidden");
    for id in ["", "a.b", "-a", "../x", &"x".repeat(65)] {
        ann.post("/v1/repos", &json!({"id": id})).refusal(400, "invalid_repo_id");
    }
    assert_eq!(
        ann.get("/v1/repos").ok(),
        json!({"repos": [{"id": "Team", "page_count": 0, "role": "owner"}]})
    );
    assert_eq!(
        ann.repo("Team").get("sync/pull").ok(),
        json!({"new_head": "", "deleted": [], "files": []})
    );
}

#[test]
fn the_account_commands_name_what_is_wrong() {
    let server = Server::start();
    server.add_user("ann").repo("team").save("a.md", "x");
    let complaint = |arguments: &[&str]| failure_of(&mut server.ctxd(arguments));
    assert!(complaint(&["user", "add", "ANN@example.com"]).contains("already has an account"));
    assert!(complaint(&["user", "add", "ann"]).contains("name@example.com"));
    assert!(
        complaint(&["member", "add", "other", "ann@example.com"])
            .contains("there is no repo other")
    );
    assert!(complaint(&["member", "add", "team", "cy@example.com"]).contains("there is no user"));
}
