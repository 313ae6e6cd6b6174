use std::thread;

use serde_json::{Value, json};

use crate::support::{Api, Database, Reply, Server};

const KEYS: &str = "/v1/repos/team/invite-keys";

fn team() -> (Server, Api) {
    let server = Server::start();
    let ann = server.add_user("ann");
    ann.repo("team").save("a.md", "x");
    (server, ann)
}

fn mint(owner: &Api, invite: Value) -> String {
    owner.post(KEYS, &invite).string(201, "token")
}

fn join(user: &Api, key: &str) -> Reply {
    user.post("/v1/repos/join", &json!({"key": key}))
}

fn sign_up(server: &Server, key: &str, email: &str) -> Reply {
    server
        .with_token("")
        .post("/v1/auth/signup", &json!({"key": key, "email": email, "name": "Zoë"}))
}

fn member(user: &Api) -> String {
    format!("/v1/repos/team/members/{}", user.user_id())
}

#[test]
fn an_invite_makes_an_account_that_can_push_at_once() {
    let (server, ann) = team();
    let key = mint(&ann, json!({"label": "onboarding"}));
    let offer = server.with_token("").post("/v1/auth/invitation", &json!({"key": key})).ok();
    assert_eq!(offer, json!({"repo_id": "team", "role": "member"}));
    let token = sign_up(&server, &format!(" {key}\r\n"), "zoe@example.com").string(201, "token");
    let zoe = server.with_token(&token).repo("team");
    zoe.save("b.md", "x");
    assert_eq!(zoe.column("timeline", "commits", "author"), ["Zoë", "ann"]);
    assert_eq!(zoe.column("members", "members", "role"), ["owner", "member"]);
    let listed = &ann.get(KEYS).ok()["keys"][0];
    let lifetime = listed["expires_at"].as_i64().unwrap() - listed["created_at"].as_i64().unwrap();
    assert_eq!((&listed["uses"], lifetime), (&json!(1), 7 * 24 * 3600));
}

#[test]
fn a_sign_up_never_takes_an_account_over_and_a_refused_one_keeps_the_key() {
    let (server, ann) = team();
    let key = mint(&ann, json!({"single_use": true}));
    sign_up(&server, &key, " ANN@example.com").refusal(409, "user_exists");
    sign_up(&server, &key, "no address").refusal(400, "invalid_email");
    sign_up(&server, "ctxi_wrong", "ann@example.com").refusal(404, "invite_not_found");
    assert_eq!(join(&ann, &key).ok()["role"], "owner");
    sign_up(&server, &key, "zoe@example.com").expect(201);
}

#[test]
fn a_single_use_key_admits_one_of_many_who_race() {
    let (server, ann) = team();
    let key = mint(&ann, json!({"single_use": true, "role": "reader"}));
    let (server, key) = (&server, &key);
    let mut statuses = thread::scope(|scope| {
        let racer =
            |n| scope.spawn(move || sign_up(server, key, &format!("{n}@example.com")).status);
        [1, 2, 3, 4].map(racer).map(|racer| racer.join().unwrap())
    });
    statuses.sort();
    assert_eq!(statuses, [201, 410, 410, 410]);
    assert_eq!(ann.repo("team").column("members", "members", "role"), ["owner", "reader"]);
    assert_eq!(ann.get(KEYS).ok(), json!({"keys": []}));
}

#[test]
fn a_revoked_or_expired_key_admits_no_one() {
    let (server, ann) = team();
    let bo = server.add_user("bo");
    bo.repo("other").save("a.md", "x");
    let minted = ann.post(KEYS, &json!({})).expect(201);
    let id = minted["key"]["id"].as_str().unwrap();
    bo.delete(&format!("/v1/repos/other/invite-keys/{id}")).refusal(404, "invite_not_found");
    assert_eq!(ann.delete(&format!("{KEYS}/{id}")).status, 204);
    join(&bo, minted["token"].as_str().unwrap()).refusal(404, "invite_not_found");

    let key = mint(&ann, json!({}));
    Database::open(&server.root().join("accounts.db")).run("UPDATE invites SET expires_at = 1");
    join(&bo, &key).refusal(410, "invite_expired");
}

#[test]
fn a_removed_owner_is_out_at_once_and_their_keys_are_void() {
    let (server, ann) = team();
    let bo = server.add_user("bo");
    join(&bo, &mint(&ann, json!({"role": "owner", "single_use": true}))).ok();
    let way_back = mint(&bo, json!({}));
    bo.repo("team").get("pages").ok();
    assert_eq!(ann.delete(&member(&bo)).status, 204);
    bo.repo("team").get("pages").refusal(404, "repo_not_found");
    join(&bo, &way_back).refusal(404, "invite_not_found");
    ann.delete(&member(&bo)).refusal(404, "member_not_found");
}

#[test]
fn the_operator_is_told_which_invites_a_change_ends() {
    let (server, ann) = team();
    let [bo, cy] = ["bo", "cy"].map(|name| server.add_user(name));
    join(&bo, &mint(&ann, json!({"role": "owner", "label": "leads"}))).ok();
    join(&cy, &mint(&ann, json!({"label": "interns"}))).ok();
    mint(&bo, json!({"label": "friends"}));
    for (command, ended) in [
        ("member add team bo@example.com", "friends"),
        ("member remove team bo@example.com", "leads"),
        ("user disable cy@example.com", "interns"),
    ] {
        let printed = server.run(&Vec::from_iter(command.split(' ')));
        assert!(printed.contains("ends 1 invite") && printed.contains(ended), "{printed}");
        assert!(!ann.get(KEYS).text().contains(ended));
    }
}

#[test]
fn the_last_owner_stays_until_there_is_another() {
    let (server, ann) = team();
    ann.delete(&member(&ann)).refusal(409, "last_owner");
    ann.patch(&member(&ann), &json!({"role": "reader"})).refusal(409, "last_owner");
    let bo = server.add_user("bo");
    ann.patch(&member(&bo), &json!({"role": "owner"})).refusal(404, "member_not_found");
    join(&bo, &mint(&ann, json!({}))).ok();
    assert_eq!(ann.patch(&member(&bo), &json!({"role": "owner"})).status, 204);
    assert_eq!(ann.delete(&member(&ann)).status, 204);
}

#[test]
fn sign_up_can_be_switched_off() {
    let server = Server::start_with(&[("CTXD_INVITE_SIGNUP", "off")]);
    sign_up(&server, "ctxi_any", "zoe@example.com").refusal(403, "signup_disabled");
}
