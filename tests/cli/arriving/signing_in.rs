use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::{PAGE, TEXT, lead};
use crate::browser::Browser;
use crate::pages::assert_has;
use crate::support::Server;
use crate::workspace::Workspace;

/// Runs a command, answers the code that it prints, and gives its exit code.
fn answered(workspace: &Workspace, arguments: &[&str], browser: &Browser, approves: &str) -> i32 {
    let mut command = workspace.command(arguments);
    let mut ctx =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(ctx.stderr.take().unwrap()).lines().map(Result::unwrap);
    let code =
        printed.find_map(|line| Some(line.split_once("/device?code=")?.1.to_owned())).unwrap();
    assert_has(&browser.read(&format!("/device?code={code}")), &[&code, "ctx on ", "127.0.0.1"]);
    let answer = || browser.post("/device", &[("code", &code), ("approves", approves)]).status;
    assert_eq!([answer(), answer()], [303, 404]);
    ctx.wait().unwrap().code().unwrap()
}

#[test]
fn a_terminal_gets_a_token_of_its_own_once_a_person_approves() {
    let server = Server::start();
    let (bo, account) = (lead(&server).fresh_clone(), server.add_user("bo"));
    server.add_member("acme", "bo", "member");
    let browser = Browser::signed_in(&account);
    assert_eq!(answered(&bo, &["login"], &browser, "false"), 9);
    assert!(!bo.has(".contexo"));

    assert_eq!(answered(&bo, &["login"], &browser, "true"), 0);
    assert_eq!((bo.read(PAGE), bo.has(".mcp.json")), (TEXT.into(), true));
    assert!(!bo.logins().contains(&account.token));
    assert_has(&bo.ok(&["login"]), &["bo@example.com"]);
    assert_eq!(account.get("/v1/pats").ok()["pats"].as_array().unwrap().len(), 2);
}

#[test]
fn someone_with_an_account_joins_from_a_new_machine_by_browser() {
    let server = Server::start();
    let ann = lead(&server);
    let (bo, browser) = (ann.fresh_clone(), Browser::signed_in(&server.add_user("bo")));
    std::fs::write(bo.home().join(".gitconfig"), "[user]\nemail = bo@example.com\n").unwrap();
    bo.fails(8, &["join", "ctxi_wrong"]);
    assert_eq!(answered(&bo, &["join", &ann.invite()], &browser, "true"), 0);
    assert_eq!(bo.read(PAGE), TEXT);
}

#[test]
fn a_code_serves_once_and_neither_asking_nor_guessing_is_unlimited() {
    let server = Server::start_with(&[("CONTEXO_RATELIMIT_DISABLE", "")]);
    let (nobody, browser) = (server.with_token(""), Browser::signed_in(&server.add_user("bo")));
    let start = || nobody.post("/v1/auth/device", &json!({"label": "<b>"}));
    let code = start().expect(201);
    let (claim, typed) =
        (|| nobody.post("/v1/auth/device/token", &code), code["user_code"].as_str().unwrap());
    let form = [("code", typed), ("approves", "true")];

    assert!(!browser.read(&format!("/device?code={typed}")).contains("<b>"));
    assert!(
        Browser::new(&server.url).post("/device", &form).header("location").contains("sign-in")
    );
    assert_eq!(
        browser.post_with("/device", &[("Sec-Fetch-Site", "cross-site")], &form).status,
        403
    );
    assert_eq!(claim().ok(), json!({"token": null}));
    browser.post("/device", &form);
    server.with_token(&claim().string(200, "token")).get("/v1/me").ok();
    claim().refusal(404, "sign_in_not_found");

    assert!((0..30).any(|_| start().status == 429));
    assert!((0..200).any(|_| browser.get("/device?code=BBBB-BBBB").status == 429));
}
