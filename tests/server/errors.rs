use serde_json::json;

use crate::support::{SHARED_KEY, Server};

#[test]
fn every_refusal_is_json_and_carries_the_common_headers() {
    let server = Server::start_with(&[("CONTEXO_MAX_BODY_BYTES", "200")]);
    let api = server.with_token(SHARED_KEY);
    server.repo("r").save("a.md", "x");
    let push = |body: &[u8]| api.send("POST", "/v1/repos/r/sync/push", &[], body);
    let refusals = [
        (api.get("/v1/nothing"), 404, "route_not_found"),
        (server.with_token("").get("/v1/nothing"), 401, "unauthorized"),
        (api.delete("/v1/repos/r/timeline"), 405, "method_not_allowed"),
        (api.get("/v1/repos/r/timeline?limit=1&limit=2"), 400, "invalid_query"),
        (api.get("/v1/repos/r/pages/..%2Fx.md"), 400, "invalid_path"),
        (api.get("/v1/repos/r/pages/%FF.md"), 400, "invalid_path"),
        (api.get("/v1/repos/r/pages/wiki/.md"), 404, "page_not_found"),
        (api.get("/v1/repos/r/diff/a.md?to=xyz"), 400, "invalid_sha"),
        (push(b"{"), 400, "invalid_json"),
        (push(b"{}"), 400, "invalid_json"),
        (push(&[b' '; 201]), 413, "body_too_large"),
    ];
    for (reply, status, code) in refusals {
        assert!(!reply.refusal(status, code).is_empty());
        assert!(
            reply
                .header("x-contexo-capabilities")
                .starts_with("pages.at,push.expect_absent,write.path_sha")
        );
        assert_eq!(reply.header("x-contexo-server-version"), env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn a_refused_first_push_creates_no_repo() {
    let server = Server::start();
    let repo = server.repo("r");
    let file = |path: &str| json!({"path": path, "content": "x"});
    let refusals = [
        (json!([file("a.md"), file("a.txt")]), 400, "invalid_path"),
        (json!([file("a.md"), file("a.md")]), 400, "invalid_path"),
        (json!([file("a.md"), file("A.md")]), 400, "invalid_path"),
        (json!([file("a.md"), file("a.md/b.md")]), 400, "invalid_path"),
        (json!([{"path": "a.md"}]), 400, "invalid_file"),
        (json!([{"path": "a.md", "delete": true}]), 400, "invalid_file"),
        (
            json!([{"path": "a.md", "moved_from": "b.md", "parent_sha": "abcd"}]),
            404,
            "page_not_found",
        ),
        (json!([{"path": "a.md", "content": "x".repeat((4 << 20) + 1)}]), 413, "page_too_large"),
    ];
    for (files, status, code) in refusals {
        repo.push(files).refusal(status, code);
    }
    assert_eq!(repo.api.get("/v1/repos").ok(), json!({"repos": []}));
}

#[test]
fn a_body_is_read_whatever_its_type_bom_or_unknown_fields() {
    let server = Server::start();
    let body = "\u{feff}{\"new\":1,\"message\":null,\"files\":[{\"path\":\"a.md\",\"content\":\"x\",\"parent_sha\":null}]}";
    let form = [("Content-Type", "application/x-www-form-urlencoded")];
    server
        .with_token(SHARED_KEY)
        .send("POST", "/v1/repos/r/sync/push", &form, body.as_bytes())
        .ok();
    let commit = &server.repo("r").get("timeline").ok()["commits"][0];
    assert_eq!(
        [&commit["author"], &commit["email"], &commit["message"]],
        ["unknown", "unknown@contexo.local", "ctx push"]
    );
}
