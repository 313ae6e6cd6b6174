//! What the forms for people and tokens say before they act, and afterwards.

use serde_json::json;

use crate::browser::{Browser, all, first, team, words};
use crate::issuer::Issuer;
use crate::support::{Api, Reply, Server};

const MEMBERS: &str = "/r/acme/team/members";

/// What the page that a form leads to says of it.
#[track_caller]
fn notice(browser: &Browser, reply: &Reply) -> String {
    first(r#"role="status">([^<]+)"#, &browser.read(reply.header("location")))
}

fn invite(owner: &Browser, label: &str, role: &str) -> String {
    first(r"/join/(\w+)", owner.post("/r/acme/team", &[("label", label), ("role", role)]).text())
}

fn newcomer(server: &Server, name: &str, key: &str) -> Api {
    let account = server.add_user(name);
    account.post("/v1/repos/join", &json!({"key": key})).ok();
    account
}

#[test]
fn a_change_of_a_member_names_the_invites_that_it_ends_before_and_after() {
    let (server, repo, ann) = team();
    let labels = || repo.column("invite-keys", "keys", "label");
    let named = |warning: &Reply| all("<li><span><bdi>([^<]+)", warning.text());
    invite(&ann, "unrelated", "member");
    let bo = newcomer(&server, "bo", &invite(&ann, "leads", "owner"));
    let (id, bos_browser) = (bo.user_id(), Browser::signed_in(&bo));
    invite(&bos_browser, "<b>", "reader");

    let stale = ann.post(MEMBERS, &[("user", &id), ("role", "member")]);
    assert_eq!((named(&stale), labels().len()), (vec!["&#60;b&#62;".into()], 3));
    invite(&bos_browser, "later", "reader");
    let warning = ann.submit(stale.text(), "Change the role", &[]);
    assert_eq!(named(&warning), ["later", "&#60;b&#62;"]);
    let [_, second] = [(); 2].map(|()| ann.submit(warning.text(), "Change the role", &[]));
    let said = "bo now has the role member. That ended the invite “later” and the invite “&#60;b";
    assert!(notice(&ann, &second).contains(said));
    assert_eq!(labels(), ["leads", "unrelated"]);

    let warning = ann.post(MEMBERS, &[("user", &id)]);
    assert_eq!(named(&warning), ["leads"]);
    let removal = ann.submit(warning.text(), "Remove from the team", &[]);
    assert!(
        notice(&ann, &removal).contains("Removed bo from acme. That ended the invite “leads”.")
    );
    assert_eq!(labels(), ["unrelated"]);
    let late = ann.post(MEMBERS, &[("user", &id), ("role", "owner")]);
    assert!(late.status == 404 && late.text().contains("no longer a member"));
}

#[test]
fn an_owner_is_warned_before_leaving_and_the_last_one_stays() {
    let (server, repo, ann) = team();
    let id = repo.column("members", "members", "user_id").remove(0);
    let refusal = ann.post(MEMBERS, &[("user", &id)]);
    assert!(refusal.status == 409 && refusal.text().contains("Make an invite"));
    server.add_user("bo");
    server.add_member("acme", "bo", "owner");
    let warning = ann.post(MEMBERS, &[("user", &id)]);
    assert!(warning.text().contains("This is you"));
    let left = ann.submit(warning.text(), "Remove from the team", &[]);
    assert_eq!((left.header("location"), &*notice(&ann, &left)), ("/", "Removed ann from acme."));
}

#[test]
fn a_sign_of_success_is_shown_once_and_only_to_the_session_that_earned_it() {
    let (server, repo, ann) = team();
    let bo = newcomer(&server, "bo", &invite(&ann, "all", "member"));
    let saved = ann.post(MEMBERS, &[("user", &bo.user_id()), ("role", "reader")]);
    assert!(!Browser::signed_in(&bo).read(saved.header("location")).contains("Saved"));
    assert_eq!(notice(&ann, &saved), "Saved: bo now has the role reader.");
    assert!(!ann.read(saved.header("location")).contains("Saved"));
    let id = repo.column("invite-keys", "keys", "id").remove(0);
    let revoked = ann.post("/r/acme/team/revoke", &[("id", &id)]);
    assert_eq!(notice(&ann, &revoked), "Revoked the invite “all”.");

    let nobody = Browser::new(&server.url);
    assert_eq!(notice(&nobody, &ann.post("/sign-out", &[])), "You are signed out.");
    assert!(!nobody.read("/sign-in?after=zebra").contains("zebra"));
}

#[test]
fn revoking_the_last_token_or_that_of_the_session_warns_first() {
    let server = Server::start();
    let ann = server.add_user("ann");
    let mint = |label: &str| ann.post("/v1/pats", &json!({"label": label})).expect(201);
    let (spare, laptop) = (mint("spare"), mint("laptop"));
    let revoke = |browser: &Browser, id: &serde_json::Value| {
        browser.post("/tokens/revoke", &[("id", id.as_str().unwrap())])
    };
    let on_laptop = Browser::signed_in(&server.with_token(laptop["token"].as_str().unwrap()));
    let revoked = revoke(&on_laptop, &spare["pat"]["id"]);
    assert_eq!(notice(&on_laptop, &revoked), "Revoked the token “spare”.");

    let warning = revoke(&on_laptop, &laptop["pat"]["id"]);
    assert!(words(warning.text()).contains("paste another of your tokens, or run ctx open"));
    assert!(words(&on_laptop.read("/tokens")).contains("laptop signed you in here"));
    let out = on_laptop.submit(warning.text(), "Revoke it anyway", &[]);
    assert!(notice(&on_laptop, &out).contains("has signed you out"));

    let warning = revoke(&Browser::signed_in(&ann), &ann.get("/v1/pats").ok()["pats"][0]["id"]);
    assert!(warning.text().contains("locked out") && warning.text().contains("token ann@"));
    ann.get("/v1/me").ok();
}

#[test]
fn single_sign_on_is_a_way_back_only_for_its_own_accounts_and_the_only_way_to_a_new_one() {
    let issuer = Issuer::start();
    let server =
        Server::start_with(&[("CTXD_OIDC_ISSUER", &issuer.url), ("CTXD_OIDC_CLIENT_ID", "ctx")]);
    let proof = json!({"id_token": issuer.token(json!({}))});
    let session = server.with_token("").post("/v1/auth/oidc", &proof).string(200, "access_token");
    let token = server.with_token(&session).post("/v1/pats", &json!({})).string(201, "token");
    let (ann, bo) = (server.with_token(&token), server.add_user("bo"));
    for (account, advice) in [(&ann, "come back by single sign-on"), (&bo, "locked out")] {
        let browser = Browser::signed_in(account);
        let id = first(r#"name="id" value="([^"]+)"#, &browser.read("/tokens"));
        assert!(browser.post("/tokens/revoke", &[("id", &id)]).text().contains(advice));
    }

    ann.post("/v1/repos", &json!({"id": "acme"})).expect(201);
    let (key, nobody) =
        (invite(&Browser::signed_in(&ann), "", "member"), Browser::new(&server.url));
    let page = nobody.read(&format!("/join/{key}"));
    assert!(page.contains("single sign-on") && !page.contains("<input"));
    nobody.post("/join", &[("key", &key), ("name", "Cy"), ("email", "cy@example.com")]);
    assert!(!server.run(&["user", "list"]).contains("cy@"));
}

#[test]
fn a_code_that_does_not_work_says_why_and_can_be_typed_again() {
    let (server, _, ann) = team();
    let nobody = Browser::new(&server.url);
    for (approves, fate) in [("true", "approved already"), ("false", "has been denied")] {
        let started = server.with_token("").post("/v1/auth/device", &json!({}));
        let code = started.string(201, "user_code");
        let form = [("code", &*code), ("approves", approves)];
        let back = format!("/sign-in?next=/device%3Fcode%3D{code}");
        assert_eq!(nobody.post("/device", &form).header("location"), back);
        assert!(nobody.read(&back).contains("ctx join KEY"));
        assert_eq!(ann.post("/device", &form).status, 303);
        let again = ann.post("/device", &form);
        assert!(again.text().contains(fate) && again.text().contains("Continue"));
    }
    let mistyped = ann.get("/device?code=bcdf-ghj");
    assert!(mistyped.text().contains("compare it") && mistyped.text().contains("\"bcdf-ghj\""));
}

#[test]
fn a_token_that_has_become_the_last_is_asked_about_again() {
    let server = Server::start();
    let ann = server.add_user("ann");
    let (browser, own) = (Browser::signed_in(&ann), ann.get("/v1/pats").ok());
    let spare = ann.post("/v1/pats", &json!({})).expect(201);
    let [warning, _] = [&own["pats"][0], &spare["pat"]]
        .map(|token| browser.post("/tokens/revoke", &[("id", token["id"].as_str().unwrap())]));
    let again = browser.submit(warning.text(), "Revoke it anyway", &[]);
    assert!(!warning.text().contains("locked out") && again.text().contains("locked out"));
    ann.get("/v1/me").ok();
    assert_eq!(browser.submit(again.text(), "Revoke it anyway", &[]).status, 303);
    assert_eq!(ann.get("/v1/me").status, 401);
}
