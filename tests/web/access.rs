use serde_json::json;

use crate::browser::{Browser, first, team};
use crate::support::page;

const VIEWS: [&str; 21] = [
    "",
    "/changes",
    "/search?q=zebra",
    "/pages/a.md",
    "/evolution/a.md",
    "/diff/a.md",
    "/pictures/a.png",
    "/runs",
    "/runs/one",
    "/runs/one/0",
    "/drift?a=one&b=one",
    "/team",
    "/review",
    "/new",
    "/edit/a.md",
    "/move/a.md",
    "/delete/a.md",
    "/restore/a.md",
    "/protect/a.md",
    "/deleted",
    "/commits/abcd",
];
const FORMS: [&str; 3] = ["/team", "/team/revoke", "/team/members"];
const WRITING_FORMS: [&str; 7] = [
    "/edit",
    "/review",
    "/commits/abcd/undo",
    "/move/a.md",
    "/delete/a.md",
    "/restore/a.md",
    "/protect/a.md",
];

#[test]
fn to_a_non_member_a_repo_looks_just_like_one_that_does_not_exist() {
    let (server, repo, ann) = team();
    repo.save("a.md", &page("## Zebra\nzebra\n"));
    let log = json!([{"role": "user", "content": "zebra"}, {"role": "assistant", "content": "ok"}]);
    assert!(repo.api.post(&repo.target("packs?label=one"), &log).status < 300);
    let (eve, nobody) = (Browser::signed_in(&server.add_user("eve")), Browser::new(&server.url));
    for view in VIEWS {
        let [real, absent] = ["acme", "absent"].map(|id| eve.get(&format!("/r/{id}{view}")));
        assert_eq!((real.status, real.text()), (404, absent.text()), "{view}");
        let refusal = nobody.get(&format!("/r/acme{view}"));
        assert!(refusal.header("location").starts_with("/sign-in?next=/r/acme"), "{view}");
        assert!(refusal.body.is_empty());
    }
    for form in FORMS.iter().chain(&WRITING_FORMS) {
        assert_eq!(eve.post(&format!("/r/acme{form}"), &[("id", "1"), ("user", "1")]).status, 404);
    }
    assert!(ann.read("/").contains("acme") && !eve.read("/").contains("acme"));
}

#[test]
fn only_owners_manage_the_team_and_a_removed_member_is_out_at_once() {
    let (server, repo, ann) = team();
    let bob = server.add_user("bob");
    let id = bob.get("/v1/me").ok()["id"].as_str().unwrap().to_owned();
    server.add_member("acme", "bob", "member");
    let bob = Browser::signed_in(&bob);
    assert!(!bob.read("/r/acme/team").contains("Make an invite"));
    for form in FORMS {
        let fields = [("id", "1"), ("user", &id), ("role", "owner")];
        assert_eq!(bob.post(&format!("/r/acme{form}"), &fields).status, 403, "{form}");
    }
    ann.post("/r/acme/team/members", &[("user", &id), ("role", "reader")]);
    assert!(repo.column("members", "members", "role").contains(&"reader".into()));
    assert_eq!(ann.post("/r/acme/team/members", &[("user", &id)]).status, 303);
    assert_eq!(bob.get("/r/acme").status, 404);
}

#[test]
fn a_form_from_any_other_page_does_nothing() {
    let (server, repo, ann) = team();
    let other_port = ("Origin", "http://127.0.0.1:1");
    let own = ("Origin", server.url.as_str());
    let sources: [&[_]; 5] = [
        &[],
        &[other_port],
        &[("Origin", "null")],
        &[own, ("Sec-Fetch-Site", "cross-site")],
        &[other_port, ("Sec-Fetch-Site", "same-site")],
    ];
    let general = ["/sign-in", "/sign-out", "/join", "/tokens", "/%74okens", "/tokens/revoke"]
        .into_iter()
        .chain(["/open", "/device", "/oauth/authorize", "/tokens/disconnect"])
        .map(String::from);
    let of_repo = FORMS.iter().chain(&WRITING_FORMS).map(|form| format!("/r/acme{form}"));
    for target in &Vec::from_iter(of_repo.chain(general)) {
        for headers in sources {
            let reply = ann.post_with(target, headers, &[]);
            assert_eq!(reply.status, 403, "{target} {headers:?}");
            assert!(reply.text().contains("nothing was done"));
        }
    }
    assert_eq!(repo.get("invite-keys").ok()["keys"], json!([]));
    assert_eq!(
        ann.post_with("/r/acme/team", &[("Sec-Fetch-Site", "same-origin")], &[]).status,
        200
    );
}

#[test]
fn the_api_takes_no_cookie_and_keeps_its_json_errors() {
    let (server, repo, ann) = team();
    for target in ["/v1/me", "/%761/me", "/v1/repos/acme/pages"] {
        ann.get(target).refusal(401, "unauthorized");
    }
    let html = [("Accept", "text/html")];
    repo.api.send("GET", "/v1/nothing", &html, b"").refusal(404, "route_not_found");
    repo.api.send("POST", "/health", &html, b"").refusal(405, "method_not_allowed");
    assert_eq!(ann.get("/health").ok()["status"], "ok");
    assert!(ann.get("/nothing").text().contains("<h1>Not Found</h1>"));
    assert_eq!(server.with_token(&repo.api.token).get("/r/acme").status, 303);
}

#[test]
fn every_answer_has_the_content_policy_and_is_not_stored() {
    let (server, _, ann) = team();
    let nobody = Browser::new(&server.url);
    for reply in [ann.get("/r/acme"), ann.get("/r/no"), nobody.get("/"), nobody.get("/sign-in")] {
        assert_eq!(
            reply.header("content-security-policy"),
            "default-src 'none'; style-src 'self'; img-src 'self' data:; form-action 'self'; \
             base-uri 'none'; frame-ancestors 'none'"
        );
        assert_eq!(reply.header("referrer-policy"), "strict-origin");
        assert_eq!(reply.header("cache-control"), "no-store");
    }
    let style = nobody.get(&first(r#"stylesheet" href="([^"]+)"#, &nobody.read("/sign-in")));
    assert!(style.header("content-type").starts_with("text/css") && !style.text().contains("url("));
}
