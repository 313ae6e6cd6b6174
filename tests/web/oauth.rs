//! OAuth for MCP, from the first 401 to the end of a grant.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::browser::{Browser, first, unescaped, words};
use crate::issuer::Issuer;
use crate::support::{Api, CALLBACK, Database, OAuthClient, Reply, Server, page};

/// A server, its repo `acme`, that repo's owner Ann, and a client that wants in.
fn team() -> (Server, Api, OAuthClient) {
    let server = Server::start();
    let ann = server.add_user("ann");
    ann.repo("acme").save("a.md", &page("## Heron\nheron\n"));
    let client = OAuthClient::register(&server.url, "acme");
    (server, ann, client)
}

fn consent(client: &OAuthClient, changes: &[(&str, &str)]) -> String {
    format!("/oauth/authorize?{}", client.ask(changes))
}

fn mcp(caller: &Api, repo: &str, method: &str, params: Value) -> Reply {
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    caller.post(&format!("/v1/repos/{repo}/mcp"), &message)
}

fn status_in(caller: &Api, repo: &str) -> u16 {
    mcp(caller, repo, "ping", json!({})).status
}

fn is_offered_writing(caller: &Api) -> bool {
    let tools = mcp(caller, "acme", "tools/list", json!({})).ok()["result"]["tools"].take();
    tools.as_array().unwrap().iter().any(|tool| tool["annotations"]["readOnlyHint"] != true)
}

fn write(caller: &Api, slug: &str) -> String {
    let call = json!({"name": "ctx_write_page", "arguments": {"slug": slug, "body": "## A\none"}});
    mcp(caller, "acme", "tools/call", call).text().to_owned()
}

#[track_caller]
fn assert_refused(reply: Reply, error: &str) {
    assert_eq!(reply.expect(400)["error"], error);
}

#[test]
fn a_client_finds_its_way_from_the_401_and_writes_as_an_agent() {
    let (server, ann, client) = team();
    let get = |url: &str| client.api.get(url.strip_prefix(&server.url).unwrap()).ok();
    let refusal = mcp(&client.api, "acme", "ping", json!({}));
    let resource = get(&first(r#"resource_metadata="([^"]+)"#, refusal.header("www-authenticate")));
    assert_eq!(resource["resource"], format!("{}/v1/repos/acme/mcp", server.url));
    assert_eq!(resource["authorization_servers"], json!([server.url]));
    let issuer = get(&format!("{}/.well-known/oauth-authorization-server", server.url));
    assert_eq!(issuer["authorization_endpoint"], format!("{}/oauth/authorize", server.url));
    assert_eq!(issuer["code_challenge_methods_supported"], json!(["S256"]));

    let browser = Browser::signed_in(&ann);
    let offer = browser.read(&consent(&client, &[]));
    for part in ["calls itself Chat <b>", "to chat.example", "read and write the pages of acme"] {
        assert!(unescaped(&words(&offer)).contains(part), "{part}");
    }
    let answer = browser.submit(&offer, "Deny", &[("answer", "write")]);
    assert!(answer.header("location").starts_with(&format!("{CALLBACK}&code=")));
    let told = OAuthClient::told(&answer);
    assert_eq!([&*told["state"], &told["iss"]], ["a b&c", &server.url]);
    let issued =
        client.redeem(&told["code"], &[("resource", resource["resource"].as_str().unwrap())]);
    assert_eq!(issued.header("cache-control"), "no-store");
    let tokens = issued.ok();
    assert_eq!(tokens["scope"], "read write");

    let agent = client.caller(&tokens);
    assert!(write(&agent, "b").contains("Committed"));
    let commit = ann.repo("acme").get("timeline").ok()["commits"][0].take();
    assert!(commit.to_string().contains("ann@example.com") && commit["agent"] == "mcp", "{commit}");
    let protection = ann.send("PUT", "/v1/repos/acme/protected/wiki/", &[], b"");
    assert!(protection.status < 300, "{}", protection.text());
    assert!(write(&agent, "c").contains("protected"));

    let files = ["accounts.db", "accounts.db-wal"].map(|it| std::fs::read(server.root().join(it)));
    let stored = String::from_iter(files.iter().flatten().map(|it| String::from_utf8_lossy(it)));
    let (kept, refresh) = (stored + &server.log(), tokens["refresh_token"].as_str().unwrap());
    assert!(kept.contains("chat.example") && kept.contains("/v1/auth/oauth/token"));
    assert!(refresh.split('.').chain([&*told["code"], &agent.token]).all(|it| !kept.contains(it)));
}

#[test]
fn a_refresh_can_narrow_its_access_token_and_cannot_widen_it() {
    let (_server, ann, client) = team();
    let refresh = |tokens: &Value, scope| {
        let token = ("refresh_token", tokens["refresh_token"].as_str().unwrap());
        client.send("token", &[("grant_type", "refresh_token"), token, ("scope", scope)]).ok()
    };
    let narrow = refresh(&client.connect(&ann, "write"), "read");
    assert_eq!(narrow["scope"], "read");
    assert!(!is_offered_writing(&client.caller(&narrow)));
    assert!(!write(&client.caller(&narrow), "b").contains("Committed"));
    assert!(write(&client.caller(&client.refresh(&narrow).ok()), "b").contains("Committed"));

    let wide = refresh(&client.connect(&ann, "read"), "read write");
    assert_eq!(wide["scope"], "read");
    assert!(!is_offered_writing(&client.caller(&wide)));
}

#[test]
fn a_code_works_once_and_its_reuse_ends_the_grant() {
    let (_server, ann, client) = team();
    let code = client.code(&ann, "write");
    let tokens = client.redeem(&code, &[]).ok();
    assert_eq!(status_in(&client.caller(&tokens), "acme"), 200);
    assert_refused(client.redeem(&code, &[]), "invalid_grant");
    let refusal = mcp(&client.caller(&tokens), "acme", "ping", json!({}));
    assert!(refusal.header("www-authenticate").ends_with(r#"error="invalid_token""#));
    assert_refused(client.refresh(&tokens), "invalid_grant");

    let code = client.code(&ann, "write");
    let issued = std::thread::scope(|scope| {
        let racers = [(); 6].map(|()| scope.spawn(|| client.redeem(&code, &[]).status));
        racers.into_iter().map(|racer| racer.join().unwrap()).filter(|&it| it == 200).count()
    });
    assert_eq!(issued, 1);
}

#[test]
fn a_code_needs_its_own_verifier_redirect_client_and_repo_in_time() {
    let (server, ann, client) = team();
    let faults = [
        ("code_verifier", "another-verifier-of-the-very-same-length-as-it"),
        ("redirect_uri", "http://127.0.0.1/back"),
        ("client_id", "ctxc_other"),
    ];
    for fault in faults {
        let code = client.code(&ann, "write");
        assert_refused(client.redeem(&code, &[fault]), "invalid_grant");
        assert_refused(client.redeem(&code, &[]), "invalid_grant");
    }
    let (code, other) = (client.code(&ann, "write"), format!("{}/v1/repos/b/mcp", server.url));
    assert_refused(client.redeem(&code, &[("resource", &other)]), "invalid_target");
    assert_refused(client.redeem(&code, &[("code_verifier", "")]), "invalid_request");
    assert_refused(client.redeem(&code, &[("grant_type", "password")]), "unsupported_grant_type");
    assert_refused(client.send("token", &[]), "invalid_request");
    let mut accounts = Database::open(&server.root().join("accounts.db"));
    accounts.run("UPDATE grants SET expires_at = expires_at - 300");
    assert_refused(client.redeem(&code, &[]), "invalid_grant");
    client.code(&ann, "read");
    assert_eq!(accounts.number("SELECT count(*) FROM grants"), 1);
}

#[test]
fn a_bad_client_or_redirect_leads_nowhere_and_other_faults_only_by_a_button() {
    let (_server, ann, client) = team();
    let browser = Browser::signed_in(&ann);
    let bad = [
        ("client_id", &client.id[..client.id.len() - 2]),
        ("redirect_uri", "https://other.example/callback?app=1"),
        ("redirect_uri", "https://chat.example:8443/callback?app=1"),
        ("redirect_uri", "https://chat.example/callback"),
        ("redirect_uri", "http://127.0.0.1:9/other"),
        ("redirect_uri", ""),
    ];
    for fault in bad {
        let [allowed, denied] = ["write", "deny"].map(|it| client.answer(&ann, it, &[fault]));
        for reply in [browser.get(&consent(&client, &[fault])), allowed, denied] {
            assert!(reply.status == 400 && !reply.headers.contains_key("location"), "{fault:?}");
        }
    }
    let on_a_port = [("redirect_uri", "http://127.0.0.1:9/back")];
    assert!(browser.read(&consent(&client, &on_a_port)).contains("your own computer"));
    let answer = client.answer(&ann, "read", &on_a_port);
    assert!(answer.header("location").starts_with("http://127.0.0.1:9/back?code="));

    let faults = [
        (("code_challenge_method", "plain"), "invalid_request"),
        (("code_challenge", ""), "invalid_request"),
        (("response_type", "token"), "unsupported_response_type"),
        (("resource", ""), "invalid_target"),
        (("resource", "https://other.example/v1/repos/acme/mcp"), "invalid_target"),
    ];
    for (fault, error) in faults {
        assert_eq!(browser.get(&consent(&client, &[fault])).status, 400);
        assert_eq!(client.answer(&ann, "write", &[fault]).status, 400);
        assert_eq!(OAuthClient::told(&client.answer(&ann, "deny", &[fault]))["error"], error);
    }
    let told = OAuthClient::told(&client.answer(&ann, "deny", &[]));
    assert!(
        told["error"] == "access_denied" && told.contains_key("iss") && !told.contains_key("code")
    );
}

#[test]
fn a_grant_never_has_more_than_was_asked_allowed_or_is_the_users_role() {
    let (server, ann, client) = team();
    let reading = client.connect(&ann, "read");
    assert!(reading["scope"] == "read" && !is_offered_writing(&client.caller(&reading)));
    assert!(write(&client.caller(&reading), "b").contains("for a reader"));
    let modest = OAuthClient::told(&client.answer(&ann, "write", &[("scope", "read")]));
    assert_eq!(client.redeem(&modest["code"], &[]).ok()["scope"], "read");

    let bo = server.add_user("bo");
    let browser = Browser::signed_in(&bo);
    let [real, absent] = ["acme", "none"].map(|repo| {
        let reply = browser.get(&consent(&OAuthClient::register(&server.url, repo), &[]));
        (reply.status, reply.text().replace(repo, "REPO"))
    });
    assert!(real.0 == 404 && words(&real.1) == words(&absent.1));
    assert_eq!(client.answer(&bo, "read", &[]).status, 404);

    server.add_member("acme", "bo", "reader");
    assert!(!browser.read(&consent(&client, &[])).contains(r#"value="write""#));
    assert_eq!(client.answer(&bo, "write", &[]).status, 403);
    let of_reader = client.caller(&client.connect(&bo, "read"));
    server.add_member("acme", "bo", "member");
    let of_member = client.caller(&client.connect(&bo, "write"));
    assert!(is_offered_writing(&of_member) && !is_offered_writing(&of_reader));
    server.add_member("acme", "bo", "reader");
    assert!(!is_offered_writing(&of_member));
    assert_eq!(ann.repo("acme").paths(), ["a.md"]);
}

#[test]
fn a_grant_opens_no_other_repo_and_no_browser_and_follows_its_own_repo() {
    let (server, ann, client) = team();
    ann.repo("other").save("a.md", "x");
    let tokens = client.connect(&ann, "write");
    let agent = client.caller(&tokens);
    assert_eq!(
        ["acme", "other", "ACME", "none"].map(|it| status_in(&agent, it)),
        [200, 401, 401, 401]
    );
    let refresh = server.with_token(tokens["refresh_token"].as_str().unwrap());
    assert_eq!(
        [&refresh, &server.with_token(&client.id)].map(|it| status_in(it, "acme")),
        [401; 2]
    );
    for token in [&*agent.token, agent.token.trim_start_matches("ctxa_")] {
        let mut browser = Browser::new(&server.url);
        assert_eq!(browser.post("/sign-in", &[("token", token)]).status, 401);
        browser.cookie = format!("ctx_session={token}");
        assert!(browser.get("/r/acme").header("location").starts_with("/sign-in"));
    }

    server.run(&["repo", "rename", "acme", "apex"]);
    server.fail(&["repo", "rename", "other", "acme"]);
    assert_eq!(["acme", "apex"].map(|repo| status_in(&agent, repo)), [401, 200]);
    assert!(ann.delete("/v1/repos/apex?confirm=apex").status < 300);
    assert_eq!(ann.post("/v1/repos", &json!({"id": "apex"})).status, 409);
    assert_eq!(status_in(&agent, "apex"), 401);
    assert_refused(client.refresh(&tokens), "invalid_grant");
}

#[test]
fn refresh_tokens_rotate_and_outlive_a_restart_but_not_a_restore() {
    let (mut server, ann, mut client) = team();
    let oldest = client.connect(&ann, "write");
    let second = client.refresh(&oldest).ok();
    server.restart();
    let copy = server.restored_copy();
    client.api = Api::new(&copy.url, "");
    assert_eq!(status_in(&client.caller(&second), "acme"), 401);
    assert_refused(client.refresh(&second), "invalid_grant");

    client.api = Api::new(&server.url, "");
    assert_eq!(status_in(&client.caller(&second), "acme"), 200);
    let third = client.refresh(&second).ok();
    assert!(is_offered_writing(&client.caller(&third)));
    assert_refused(client.refresh(&oldest), "invalid_grant");
    assert_eq!(status_in(&client.caller(&third), "acme"), 401);
    assert_refused(client.refresh(&third), "invalid_grant");
}

#[test]
fn each_way_of_ending_a_grant_counts_at_once_and_for_good() {
    let (server, ann, client) = team();
    let (bo, email) = (server.add_user("bo"), "bo@example.com");
    server.add_member("acme", "bo", "member");
    let of_ann = client.caller(&client.connect(&ann, "read"));
    let give_up =
        |token: &Value| client.send("revoke", &[("token", token.as_str().unwrap())]).status;
    let ways: [&dyn Fn(&Value); 7] = [
        &|tokens| {
            let browser = Browser::signed_in(&bo);
            let list = browser.read("/tokens");
            assert!(words(&list).contains("at chat.example Reads and writes acme"));
            let id = first(r#"value="(\w+)">Disconnect"#, &list);
            Browser::signed_in(&ann).post("/tokens/disconnect", &[("id", &id)]);
            assert_eq!(status_in(&client.caller(tokens), "acme"), 200);
            browser.post("/tokens/disconnect", &[("id", &id)]);
            assert!(!browser.read("/tokens").contains("Connected clients"));
        },
        &|tokens| assert_eq!(give_up(&tokens["access_token"]), 200),
        &|tokens| assert_eq!(give_up(&tokens["refresh_token"]), 200),
        &|_| assert!(server.run(&["user", "disconnect", email]).contains("chat.example from acme")),
        &|_| _ = ["disable", "enable"].map(|verb| server.run(&["user", verb, email])),
        &|_| {
            assert_eq!(ann.delete(&format!("/v1/repos/acme/members/{}", bo.user_id())).status, 204);
            server.add_member("acme", "bo", "member");
        },
        &|_| _ = server.run(&["user", "token", email, "--replace"]),
    ];
    for (number, end) in ways.iter().enumerate() {
        let tokens = client.connect(&bo, "write");
        assert_eq!(status_in(&client.caller(&tokens), "acme"), 200);
        end(&tokens);
        assert_eq!(status_in(&client.caller(&tokens), "acme"), 401, "way {number}");
        assert_refused(client.refresh(&tokens), "invalid_grant");
    }
    assert_eq!(status_in(&of_ann, "acme"), 200);
}

#[test]
fn one_user_holds_at_most_a_hundred_grants() {
    let (_server, ann, client) = team();
    (0..100).for_each(|_| _ = client.code(&ann, "read"));
    let refusal = client.answer(&ann, "read", &[]);
    assert!(refusal.status == 403 && refusal.text().contains("disconnect one"));
}

#[test]
fn a_visitor_comes_back_to_the_consent_page_however_they_sign_in() {
    let (server, ann, client) = team();
    let mut visitor = Browser::new(&server.url);
    let away = visitor.get(&consent(&client, &[]));
    visitor.keep(&away);
    let form = visitor.read(away.header("location"));
    let by_token = visitor.submit(&form, "Personal token", &[("token", &ann.token)]);
    let back = by_token.header("location");
    let offer = Browser::signed_in(&ann).get(back);
    assert!(offer.text().contains("Connect a client to acme?"));
    assert!(offer.header("set-cookie").starts_with("ctx_consent=;"));

    let link = ann.post("/v1/sessions/links", &json!({})).string(201, "url");
    let fields = [("key", link.rsplit('/').next().unwrap()), ("next", "/r/acme")];
    assert_eq!(visitor.post("/open", &fields).header("location"), back);
    let key = ann.post("/v1/repos/acme/invite-keys", &json!({})).string(201, "token");
    let welcome = visitor.post("/join", &[("key", &key), ("email", "cy@example.com")]);
    assert_eq!(unescaped(&first(r#"href="([^"]+)">See what it asks"#, welcome.text())), back);

    let issuer = Issuer::start();
    let server =
        Server::start_with(&[("CTXD_OIDC_ISSUER", &issuer.url), ("CTXD_OIDC_CLIENT_ID", "ctx")]);
    let visitor = Browser::new(&server.url);
    let longest = (0..3000)
        .step_by(50)
        .map(|length| visitor.get(&consent(&client, &[("state", &"s".repeat(length))])));
    let away = longest.take_while(|reply| reply.status == 303).last().unwrap();
    let start = first(r#"href="(/sign-in/oidc[^"]*)"#, &visitor.read(away.header("location")));
    assert!((3800..4096).contains(&visitor.get(&start).header("set-cookie").find(';').unwrap()));
}

#[test]
fn any_page_may_register_and_read_the_metadata_which_has_the_public_address() {
    let public = "https://ctx.example";
    let server = Server::start_with(&[
        ("CTXD_PUBLIC_URL", public),
        ("CONTEXO_CORS_ORIGINS", "https://a.example"),
    ]);
    let (nobody, register) = (server.with_token(""), "/v1/auth/oauth/register");
    let issuer = "/.well-known/oauth-authorization-server";
    let resource = "/.well-known/oauth-protected-resource/v1/repos/any/mcp";
    assert_eq!(nobody.get(issuer).ok()["issuer"], public);
    assert_eq!(nobody.get(resource).ok()["resource"], format!("{public}/v1/repos/any/mcp"));
    assert!(nobody.get("/v1/repos/any/mcp").header("www-authenticate").contains(public));
    assert_eq!(nobody.get("/v1/me").header("www-authenticate"), "Bearer");
    let routes =
        [("GET", issuer), ("GET", resource), ("POST", register), ("POST", "/v1/auth/oauth/token")];
    for (method, route) in routes {
        let headers =
            [("Origin", "https://chat.example"), ("Access-Control-Request-Method", method)];
        let [asked, sent] = ["OPTIONS", method].map(|it| nobody.send(it, route, &headers, b""));
        assert_eq!(asked.status, 204);
        assert_eq!([&asked, &sent].map(|it| it.header("access-control-allow-origin")), ["*"; 2]);
    }

    let describe = |uris: Value| {
        nobody.post(register, &json!({"client_name": "名".repeat(9000), "redirect_uris": uris}))
    };
    let registered = describe(json!(["app://back", CALLBACK])).expect(201);
    assert_eq!(registered["redirect_uris"], json!([CALLBACK]));
    assert!(registered["client_id"].as_str().unwrap().len() < 600);
    assert_refused(describe(json!(["http://chat.example/back"])), "invalid_redirect_uri");
    assert_refused(describe(json!(vec![CALLBACK; 17])), "invalid_redirect_uri");
    assert_refused(describe(json!(7)), "invalid_client_metadata");
}

#[test]
fn a_document_is_fetched_only_for_a_user_and_only_if_the_operator_allows() {
    let mock = TcpListener::bind("127.0.0.1:0").unwrap();
    let id = format!("https://{}/client.json", mock.local_addr().unwrap());
    for is_on in [true, false] {
        let server = Server::start_with(&[("CTXD_OAUTH_CLIENT_DOCUMENTS", &is_on.to_string())]);
        let client = OAuthClient::register(&server.url, "acme");
        let metadata = client.api.get("/.well-known/oauth-authorization-server").ok();
        assert_eq!(metadata["client_id_metadata_document_supported"], is_on);
        let link = consent(&client, &[("client_id", &id)]);
        assert!(Browser::new(&server.url).get(&link).header("location").starts_with("/sign-in"));
        assert!(!server.log().contains("cannot fetch"));
        let refusal = Browser::signed_in(&server.add_user("ann")).get(&link);
        assert_eq!((refusal.status, server.log().contains("cannot fetch")), (400, is_on));
    }
    mock.set_nonblocking(true).unwrap();
    assert!(mock.accept().is_err());
}
