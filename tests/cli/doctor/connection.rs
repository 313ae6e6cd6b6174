//! The settings, the server and the token.

use std::fs;
use std::net::TcpListener;

use super::*;
use crate::mock::{Mock, Response};

#[test]
fn a_healthy_set_up_passes_and_says_where_each_setting_is_from() {
    let mut setup = Setup::healthy();
    let (code, checks) = setup.doctor_after(&[]);
    assert!(code == 0 && checks.iter().all(|check| check["status"] == "ok"), "{checks:#?}");
    let text = setup.shell("ctx doctor", "").stdout;
    let version = format!("ctxd {} answered in", env!("CARGO_PKG_VERSION"));
    assert_has(&text, &["acme, from your choice", &version, "ann <ann@example.com>", "role owner"]);

    let (url, token) = (setup.server.url.clone(), setup.token.clone());
    setup.set("CONTEXO_SERVER", &url).set("CONTEXO_REPO", "acme").set("CONTEXO_TOKEN", &token);
    for name in ["server", "repo", "token"] {
        assert_has(&setup.check(name).to_string(), &["from the environment", "\"ok\""]);
    }
}

#[test]
fn a_fresh_clone_has_only_the_committed_settings_and_no_token() {
    let setup = Setup::healthy();
    fs::remove_dir_all(setup.ann.home().join(".config")).unwrap();
    for folder in [".contexo", ".git/ctx"] {
        fs::remove_dir_all(setup.ann.root().join(folder)).unwrap();
    }
    assert_has(&setup.check("server").to_string(), &["from the committed file (.contexo.json)"]);
    assert!(!setup.ann.has(".contexo"));
    setup.fails_until_fixed(4, "token", "not signed in");
}

#[test]
fn a_folder_that_is_no_project_is_led_to_one_step_by_step() {
    let setup = Setup { ann: Workspace::empty(), ..Setup::healthy() };
    let init = setup.fails(5, "project", "no .contexo/");
    let (code, checks) = setup.doctor_after(&init);
    let commands = Vec::from_iter(checks.iter().flat_map(|it| it["commands"].as_array().unwrap()));
    assert_eq!(
        (code, json!(commands)),
        (5, json!(["ctx login --server URL", "ctx remote set-repo ID"]))
    );
    setup.doctor_after(&[format!("ctx login --server {}", setup.server.url)]);
    setup.fails_until_fixed(5, "repo", "no repo is set");
}

#[test]
fn a_damaged_file_is_named_and_stops_no_other_check() {
    let setup = Setup::healthy();
    let logins = "../home/.config/ctx-sync/logins.json";
    for (file, check) in [
        (".contexo/config.json", "settings"),
        (".contexo/credentials.json", "settings"),
        (".contexo.json", "settings"),
        (".contexo/.sync/state.json", "checkout"),
        (logins, "token"),
    ] {
        let good = setup.ann.read(file);
        setup.ann.write(file, format!("<<<<<<< HEAD\n{good}"));
        setup.fails(5, check, file.trim_start_matches("../"));
        assert_eq!(setup.check("claude hooks")["status"], "ok");
        setup.ann.write(file, format!("\u{feff}{}", good.replace('\n', "\r\n")));
        setup.passes_after(&[]);
    }
}

#[test]
fn a_variable_that_is_no_address() {
    Setup::healthy().set("CONTEXO_SERVER", "ctx.example").fails_until_fixed(
        5,
        "server",
        "CONTEXO_SERVER",
    );
}

#[test]
fn a_server_that_has_moved_away() {
    let setup = Setup::healthy();
    let gone = Mock::start(|_| None);
    setup.ann.connect(&gone.url, &setup.token, "ann");
    setup.fails_until_fixed(7, "connection", "no answer from");
}

#[test]
fn a_silent_server_is_given_up_on() {
    let mut setup = Setup::healthy();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    setup.ann.connect(&format!("http://{}", silent.local_addr().unwrap()), &setup.token, "ann");
    setup.set("CONTEXO_BRIEF_TIMEOUT_MS", "").fails(7, "connection", "timeout");
}

#[test]
fn an_address_that_is_no_ctxd() {
    let setup = Setup::healthy();
    let site = Mock::start(|_| Some(Response::json(200, json!("Welcome"))));
    setup.ann.connect(&site.url, &setup.token, "ann");
    setup.fails_until_fixed(10, "connection", "is not a ctxd");
}

#[test]
fn a_proxy_that_passes_on_only_the_api_is_no_failure() {
    let setup = Setup::healthy();
    let url = setup.server.url.clone();
    let proxy = Mock::start(move |request| match request.target.as_str() {
        "/health" => Some(Response::json(403, json!("Forbidden"))),
        _ => Some(request.forward(&url)),
    });
    proxy.serve(&setup.ann, "ann");
    setup.warns("connection", "403");
}

#[test]
fn a_server_that_takes_longer_than_the_hooks_wait() {
    Setup::healthy().set("CONTEXO_BRIEF_TIMEOUT_MS", "0").fails_until_fixed(
        7,
        "access",
        "wait only 0 ms",
    );
}

#[test]
fn a_revoked_token() {
    let mut setup = Setup::healthy();
    let printed = setup.server.run(&["user", "token", "ann@example.com", "--replace"]);
    setup.token = printed.lines().last().unwrap().into();
    setup.fails_until_fixed(4, "token", "revoked");
}

#[test]
fn a_wrong_token_in_the_environment() {
    Setup::healthy().set("CONTEXO_TOKEN", "left-over").fails_until_fixed(
        4,
        "token",
        "CONTEXO_TOKEN",
    );
}

#[test]
fn a_disabled_account() {
    let setup = Setup::healthy();
    setup.server.run(&["user", "disable", "ann@example.com"]);
    setup.fails(4, "token", "disabled");
    setup.server.run(&["user", "enable", "ann@example.com"]);
    setup.passes_after(&[]);
}

#[test]
fn a_token_for_another_server() {
    let mut setup = Setup::healthy();
    let other = Server::start();
    let there = other.add_user("ann");
    there.repo("acme").save("a.md", "Text.");
    setup.ann.ok(&["remote", "set", &other.url]);
    let fix = setup.fails(4, "token", &format!("is for {}", setup.server.url));
    setup.token = there.token;
    setup.passes_after(&fix);
}

#[test]
fn someone_who_is_no_member_and_then_a_reader() {
    let mut setup = Setup::healthy();
    let printed = setup.ann.ok(&["invite", "mint", "--role", "reader"]);
    let key = printed.split_whitespace().find(|word| word.starts_with("ctxi_")).unwrap();
    setup.blanks.push(("KEY", key.into()));
    setup.token = setup.server.add_user("bo").token;
    setup.ann.ok(&["login", "--token", &setup.token]);
    setup.fails_until_fixed(8, "access", "not a member of acme");
    setup.warns("access", "reader");
}

#[test]
fn a_mistyped_repo() {
    let mut setup = Setup::healthy();
    setup.ann.ok(&["login", "--token", crate::support::SHARED_KEY, "--repo", "acne"]);
    setup.fails_until_fixed(8, "access", "acne does not exist (you have acme)");
    setup.set("CONTEXO_REPO", "acre").fails_until_fixed(8, "access", "acre does not exist");
}

#[test]
fn a_renamed_repo() {
    let setup = Setup::healthy();
    setup.server.run(&["repo", "rename", "acme", "apex"]);
    setup.fails_until_fixed(8, "access", "renamed to apex");
}
