//! The link by which a terminal signs a browser in.

use serde_json::json;

use crate::browser::{Browser, first, team, words};
use crate::support::{Api, Reply, SHARED_KEY, Server};

const LINKS: &str = "/v1/sessions/links";
const BY_HAND: (&str, &str) = ("Sec-Fetch-Site", "none");

/// Without the server's address.
fn link(user: &Api) -> String {
    let url = user.post(LINKS, &json!({})).string(201, "url");
    url.strip_prefix(&user.url).unwrap().to_owned()
}

fn open(server: &Server, link: &str, headers: &[(&str, &str)]) -> Reply {
    server.with_token("").send("GET", link, headers, b"")
}

#[test]
fn a_link_signs_in_once_and_the_session_ends_with_its_token() {
    let (server, repo, _) = team();
    let minted = server.add_user("bo").post("/v1/pats", &json!({})).expect(201);
    let bo = server.with_token(minted["token"].as_str().unwrap());
    server.add_member("acme", "bo", "reader");
    repo.save("a.md", "heron");
    let (used, unused) = (link(&bo), link(&bo));
    let arrival = open(&server, &format!("{used}?next=/r/acme/pages/a.md"), &[BY_HAND]);
    let mut browser = Browser::new(&server.url);
    browser.keep(&arrival);
    assert!(browser.read(arrival.header("location")).contains("heron"));
    assert_eq!(browser.post("/r/acme/team", &[]).status, 403);

    let again = open(&server, &used, &[BY_HAND]);
    assert!(again.status == 404 && again.text().contains("ctx open&#39; for a new one"));
    assert!(!again.headers.contains_key("set-cookie"));
    assert!(words(browser.get(&used).text()).contains("no link to go on as bo@example.com"));
    let key = used.rsplit('/').next().unwrap();
    server.with_token(key).get("/v1/me").refusal(401, "unauthorized");
    let log = server.log();
    assert!(log.contains("/open/{key}") && !log.contains(key) && !used.contains(&bo.token));

    bo.delete(&format!("/v1/pats/{}", minted["pat"]["id"].as_str().unwrap()));
    assert_eq!(browser.get("/").header("location"), "/sign-in");
    assert!(open(&server, &unused, &[BY_HAND]).text().contains("no longer works"));
}

#[test]
fn only_a_personal_token_gets_a_link_and_only_ten_wait() {
    let server = Server::start();
    let ann = server.add_user("ann");
    let session = ann.post("/v1/sessions", &json!({})).string(201, "access_token");
    for token in [SHARED_KEY, &session] {
        server.with_token(token).post(LINKS, &json!({})).refusal(403, "forbidden");
    }
    let of_bo = link(&server.add_user("bo"));
    let links = [(); 11].map(|()| link(&ann));
    let statuses = [&links[0], &links[1], &of_bo].map(|it| open(&server, it, &[BY_HAND]).status);
    assert_eq!(statuses, [404, 303, 303]);
}

#[test]
fn a_link_leads_only_to_this_server() {
    let server = Server::start();
    let ann = server.add_user("ann");
    for next in ["//localhost", "/%5Clocalhost", "http://localhost", "/%0D%0AX:y"] {
        let arrival = open(&server, &format!("{}?next={next}", link(&ann)), &[BY_HAND]);
        assert_eq!(arrival.header("location"), "/", "{next}");
    }
}

#[test]
fn a_link_that_may_be_someone_elses_asks_first() {
    let server = Server::start_with(&[("CONTEXO_TRUSTED_PROXIES", "127.0.0.1")]);
    let (ann, bo) = (server.add_user("ann"), server.add_user("bo"));
    let of_bo = link(&bo);
    let doubtful: [&[_]; 4] = [
        &[],
        &[("Sec-Fetch-Site", "cross-site")],
        &[BY_HAND, ("Sec-Purpose", "prefetch")],
        &[BY_HAND, ("X-Forwarded-For", "192.0.2.1")],
    ];
    for headers in doubtful {
        let question = open(&server, &of_bo, headers);
        assert!(words(question.text()).contains("signs you in as bo@example.com"), "{headers:?}");
        assert!(!question.headers.contains_key("set-cookie"));
    }

    let mut browser = Browser::signed_in(&ann);
    let question = open(&server, &of_bo, &[BY_HAND, ("Cookie", &browser.cookie)]);
    assert!(words(question.text()).contains("now signed in as ann@example.com"));
    let own = browser.get(&link(&ann));
    assert!(own.status == 303 && !own.headers.contains_key("set-cookie"));
    browser.keep(&browser.submit(question.text(), "Change accounts", &[]));
    assert_eq!(first(r#"class="path">([^<]+)"#, &browser.read("/tokens")), "bo@example.com");
    assert_eq!(browser.submit(question.text(), "Change accounts", &[]).status, 404);
}
