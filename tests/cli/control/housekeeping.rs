use serde_json::json;

use super::{accounts, holding, objects};
use crate::pages::{BILLING, assert_has, path};
use crate::support::{Database, Server, eventually, git};
use crate::workspace::Outcome;

#[test]
fn a_renamed_repo_tells_its_members_and_their_checkouts_carry_on() {
    let (server, ann, bo) = accounts();
    ann.here.ok(&["protect", "adr/"]);
    bo.here.edit("billing", "monthly", "yearly");
    bo.here.fails(4, &["repo", "rename", "pay"]);
    ann.here.ok(&["repo", "rename", "pay"]);
    ann.here.edit("billing", "Three", "Five").push();
    server.run(&["repo", "rename", "pay", "money"]);

    assert_has(&bo.here.fails(8, &["push", "-y"]), &["acme has been renamed to money"]);
    bo.here.ok(&["remote", "set-repo", "money"]);
    bo.here.push();
    assert_eq!(bo.here.json(&["protect"]), json!({"paths": ["adr/"]}));
    assert_eq!(bo.api.repo("money").get("activity").ok()["events"][0]["email"], "bo@example.com");
    server.run(&["check"]);
    let expected = BILLING.replace("monthly", "yearly").replace("Three", "Five");
    assert_eq!(server.restored_copy().repo("money").read(&path("billing")), expected);
}

#[test]
fn an_id_that_is_or_was_in_use_is_refused_but_to_its_own_repo() {
    let (server, ann, _) = accounts();
    let stranger = server.add_user("cy");
    stranger.repo("other").save("a.md", "x");
    ann.here.ok(&["repo", "rename", "pay"]);
    assert_has(&ann.here.fails(6, &["repo", "rename", "OTHER"]), &["in use"]);
    stranger.patch("/v1/repos/other", &json!({"id": "acme"})).refusal(409, "repo_exists");
    stranger.repo("acme").push(json!([{"path": "a.md", "content": "x"}])).refusal(403, "forbidden");
    stranger.repo("acme").get("pages").refusal(404, "repo_not_found");
    ann.here.ok(&["repo", "rename", "acme"]);
    assert_eq!(server.repo("acme").read(&path("billing")), BILLING);
}

#[test]
fn deleting_asks_for_the_name_and_keeps_the_data_until_its_day() {
    let (mut server, ann, bo) = accounts();
    let delete = |typed: &[u8]| Outcome::of(&mut ann.here.command(&["repo", "delete"]), typed).code;
    ann.api.delete("/v1/repos/acme").refusal(400, "not_confirmed");
    assert_eq!([delete(b""), delete(b"y\n"), delete(b"acme\n")], [9, 9, 0]);
    assert_has(&bo.here.put("idea", "x").fails(8, &["push", "-y"]), &["acme has been deleted"]);
    assert_eq!(bo.api.get("/v1/repos").ok(), json!({"repos": []}));
    server.run(&["repo", "undelete", "acme"]);
    bo.here.push();

    server.run(&["repo", "delete", "acme", "--confirm", "acme"]);
    server.stop();
    let mut accounts = Database::open(&server.root().join("accounts.db"));
    assert_eq!(accounts.number("SELECT (erase_at - unixepoch() + 3600) / 86400 FROM repos"), 7);
    accounts.run("UPDATE repos SET erase_at = erase_at - 7 * 86400");
    server.restart();
    eventually("it is erased", || !server.git_dir("acme").exists());
    server
        .repo("acme")
        .push(json!([{"path": "a.md", "content": "x"}]))
        .refusal(410, "repo_deleted");
    assert_has(&server.fail(&["repo", "undelete", "acme"]), &["erased"]);
    server.restored_copy().run(&["check"]);
}

#[test]
fn with_no_server_the_operator_erases_at_once() {
    let (mut server, ..) = accounts();
    server.stop();
    assert_has(&server.fail(&["repo", "delete", "acme", "--keep-days", "0"]), &["--confirm acme"]);
    server.run(&["repo", "delete", "acme", "--keep-days", "0", "--confirm", "acme"]);
    assert!(!server.git_dir("acme").exists());
    assert_eq!(server.run(&["repo", "list"]), "acme  erased\n");
}

#[test]
fn a_deleted_pack_is_hidden_and_then_leaves_git_with_only_its_own_texts() {
    let (server, ann, _) = accounts();
    let repo = server.repo("acme");
    let upload = |own: &str, label: &str| {
        let log = json!([{"role": "system", "content": BILLING}, {"role": "user", "content": "In all."}, {"role": "user", "content": own}]);
        repo.api.post(&repo.target(&format!("packs?label={label}")), &log).string(200, "hash")
    };
    let [older, private, newer] =
        [upload("Older.", "base"), upload("Private talk.", "base"), upload("Newer.", "new")];
    let delete = |pack: &str, days| {
        ann.here.ok(&["repo", "delete", "--pack", pack, "--confirm", "acme", "--keep-days", days])
    };

    delete("base", "7");
    repo.get("packs/base/objects").refusal(404, "pack_not_found");
    assert_eq!(repo.column("packs?limit=2", "packs", "hash"), [newer.as_str(), &older]);
    server.run(&["repo", "undelete", "acme", "--pack", "base"]);
    assert_eq!(repo.get("packs/base").ok()["hash"], private);

    delete("base", "0");
    assert!(!objects(&server, "acme").contains("Private talk."));
    repo.get("packs/base").refusal(404, "pack_not_found");
    assert_eq!(repo.get("packs/new").ok()["hash"], newer);
    for pack in [&older, &newer] {
        server.run(&["check"]);
        git(&server.git_dir("acme"), &["fsck", "--strict"]);
        delete(pack, "0");
    }
    assert_eq!(
        (repo.read(&path("billing")), holding(&server.root(), "In all.")),
        (BILLING.into(), vec![])
    );
    assert_eq!(upload("Private talk.", "again"), private);
    server.run(&["check"]);
}

#[test]
fn whoever_is_removed_or_disabled_cannot_come_back_by_their_invite() {
    for command in [
        &["member", "remove", "acme", "cy@example.com"][..],
        &["user", "disable", "cy@example.com"],
    ] {
        let (server, ann, _) = accounts();
        let [own, other] = [(); 2]
            .map(|()| ann.api.post("/v1/repos/acme/invite-keys", &json!({})).string(201, "token"));
        let sign_up = |key: &str, email| {
            server.with_token("").post("/v1/auth/signup", &json!({"key": key, "email": email}))
        };
        sign_up(&own, "cy@example.com").expect(201);
        server.run(command);
        sign_up(&own, "cy2@example.com").refusal(404, "invite_not_found");
        sign_up(&other, "di@example.com").expect(201);
    }
}

#[test]
fn signing_out_ends_that_session_for_good_and_no_other() {
    let mut server = Server::start();
    let ann = server.add_user("ann");
    let [web, api, other] =
        [(); 3].map(|()| ann.post("/v1/sessions", &json!({})).string(201, "access_token"));
    let cookie = format!("ctx_session={web}");
    server.with_token("").send(
        "POST",
        "/sign-out",
        &[("Cookie", &cookie), ("Sec-Fetch-Site", "same-origin")],
        b"",
    );
    assert_eq!(server.with_token(&api).delete("/v1/sessions/current").status, 204);
    server.restart();
    assert_eq!(
        [web, api, other, ann.token].map(|token| server.with_token(&token).get("/v1/me").status),
        [401, 401, 200, 200]
    );
}
