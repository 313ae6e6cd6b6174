//! What is counted as use, and what becomes of the counts.

use serde_json::{Value, json};

use super::briefing::with_wiki;
use crate::agent::Agent;
use crate::browser::{Browser, words};
use crate::mock::{Mock, Response};
use crate::pages::{BILLING, path, team};
use crate::support::{Database, RepoApi, Server, encode, eventually};
use crate::workspace::Workspace;

const TEXT: &str =
    "## Retries\nA declined card is charged again twice.\n\n## Rounding\nWhole cents.\n";
const TABLES: &str =
    "SELECT (SELECT count(*) FROM use_counts) + (SELECT count(*) FROM use_searches)
    + (SELECT count(*) FROM use_days) + (SELECT count(*) FROM use_repos)";

fn uses(repo: &RepoApi, page: &str, heading: Option<&str>) -> u64 {
    let heading = heading.map(|it| format!("&heading={}", encode(it))).unwrap_or_default();
    repo.get(&format!("use?path={}{heading}", encode(page))).ok()["uses"].as_u64().unwrap()
}

/// Briefings and reads, in all weeks.
fn totals(repo: &RepoApi) -> [u64; 2] {
    let weeks = repo.get("use").ok()["weeks"].as_array().unwrap().clone();
    ["briefings", "reads"].map(|name| weeks.iter().map(|week| week[name].as_u64().unwrap()).sum())
}

fn search(repo: &RepoApi, words: &str, times: usize) {
    (0..times).for_each(|_| drop(repo.get(&format!("search?q={}", encode(words))).ok()));
}

fn unanswered(repo: &RepoApi) -> Value {
    repo.get("use").ok()["unanswered"].clone()
}

fn accounts(server: &Server) -> Database {
    Database::open(&server.root().join("accounts.db"))
}

fn restarted(server: &mut Server, id: &str) -> RepoApi {
    server.stop();
    server.restart();
    server.repo(id)
}

fn wait_until_reported(checkout: &Workspace) {
    let folder = checkout.root().join(".contexo/.sync/uses-1");
    eventually("the uses are reported", || folder.read_dir().is_ok_and(|it| it.count() == 0));
}

#[test]
fn each_way_to_a_section_counts_once_and_a_sync_does_not() {
    let server = Server::start();
    let ann = server.add_user("ann");
    let repo = ann.repo("team");
    let first = repo.save("a.md", TEXT);
    let both = || ["## Retries", "## Rounding"].map(|it| uses(&repo, "a.md", Some(it)));
    repo.get("sync/pull").ok();
    repo.get(&format!("pages/a.md?at={first}"));
    repo.api.send("GET", &repo.target("pages/a.md"), &[("User-Agent", "ctx/0.9.0")], b"");
    repo.get("search?q=declined&scope=removed").ok();
    assert_eq!(both(), [0, 0]);

    // The second reply is from the cache.
    search(&repo, "declined card", 2);
    assert_eq!(both(), [2, 0]);
    let mut agent = Agent::over_http(&repo);
    agent.call("ctx_search", json!({"query": "cents"}));
    agent.call("ctx_read_page", json!({"slug": "a.md", "section": "Rounding"}));
    assert_eq!(both(), [2, 2]);
    repo.read("a.md");
    let browser = Browser::signed_in(&ann);
    browser.read("/r/team/search?q=declined");
    let page = words(&browser.read("/r/team/pages/a.md"));
    for counts in ["found 4, read 2", "found 3, read 1", "found 1, read 2"] {
        assert!(page.contains(&format!("Last 90 days: briefed 0, {counts}")), "{page}");
    }
    assert_eq!((both(), uses(&repo, "a.md", None), totals(&repo)), ([5, 4], 7, [0, 3]));
    let chart = words(&browser.read("/r/team/review"));
    assert!(chart.contains("Reads 3 this week") && chart.contains("Writes 1 this week"), "{chart}");
}

#[test]
fn a_checkout_reports_what_reached_the_agent() {
    let server = Server::start();
    let (ann, repo) = (with_wiki(&server), server.repo("acme"));
    let prompt = "Why are the Stripe webhooks retried with a backoff?";
    assert!(ann.prompted("1", prompt).contains("five times"));
    assert_eq!(ann.prompted("1", prompt), "");
    wait_until_reported(&ann);
    assert_eq!((uses(&repo, &path("webhooks"), Some("## Retries")), totals(&repo)), (1, [1, 0]));

    ann.ok(&["search", "--offline", "thumbnails"]);
    ann.ok(&["search", "thumbnails"]);
    ann.ok(&["show", "images"]);
    ann.ok(&["show", "images", "--at", "base"]);
    let file = ann.root().join(".contexo").join(path("images"));
    ann.hook("1", "PostToolUse", json!({"tool_name": "Read", "tool_input": {"file_path": file}}));
    let mut agent = Agent::start(&ann);
    agent.call("ctx_read_page", json!({"slug": "images", "section": "Thumbnails"}));
    wait_until_reported(&ann);
    assert_eq!((uses(&repo, &path("images"), Some("## Thumbnails")), totals(&repo)), (5, [1, 3]));
}

#[test]
fn a_report_outlasts_an_outage_and_is_dropped_for_a_server_that_has_no_such_route() {
    let server = Server::start();
    server.repo("acme").save(&path("billing"), BILLING);
    let (url, mut reports) = (server.url.clone(), 0);
    let mock = Mock::start(move |request| {
        reports += usize::from(request.target.ends_with("/use"));
        match request.target.ends_with("/use").then_some(reports) {
            Some(1) => None,
            Some(4) => Some(
                Response::json(404, json!({"error": "no such route", "code": "route_not_found"}))
                    .with("X-Contexo-Capabilities", "originals"),
            ),
            _ => Some(request.forward(&url)),
        }
    });
    let bo = mock.checkout("bo");
    bo.pull();
    bo.ok(&["show", "billing"]);
    eventually("a report fails", || mock.requests().iter().any(|it| it.ends_with("/use")));
    for _ in 0..2 {
        bo.ok(&["show", "billing"]);
        wait_until_reported(&bo);
        assert_eq!(uses(&server.repo("acme"), &path("billing"), None), 2);
    }
}

#[test]
fn counts_follow_moves_and_renames_and_only_what_exists_is_stored() {
    let (mut server, _ann, bo) = team();
    let repo = server.repo("acme");
    // This reads the page first.
    repo.rename(&path("billing"), "pay.md");
    repo.save("pay.md", &BILLING.replace("## Retries", "## Tries"));
    // Bo has not pulled either change.
    Agent::start(&bo).call("ctx_read_page", json!({"slug": "billing", "section": "Retries"}));
    wait_until_reported(&bo);
    assert_eq!(uses(&repo, "pay.md", Some("## Tries")), 2);

    repo.rename("pay.md", "money.md");
    repo.save("pay.md", TEXT);
    repo.save("money.md", &BILLING.replace("## Retries", "## Attempts"));
    let places = json!([{"path": "none.md"}, {"path": "money.md", "heading": "## None"}]);
    let report = repo.api.post(&repo.target("use"), &json!({"kind": "found", "places": places}));
    assert_eq!(report.status, 204);
    let repo = restarted(&mut server, "acme");
    assert_eq!([uses(&repo, "money.md", Some("## Attempts")), uses(&repo, "pay.md", None)], [3, 0]);
    let strays = "SELECT count(*) FROM use_counts WHERE path != 'money.md' OR heading LIKE '%None'";
    assert_eq!(accounts(&server).number(strays), 0);
}

#[test]
fn a_search_is_unanswered_from_its_third_time_until_a_page_answers_it() {
    let mut server = Server::start();
    let owner = server.add_user("ann").repo("team");
    owner.save("a.md", TEXT);
    let reader = server.add_user("bo").repo("team");
    server.add_member("team", "bo", "reader");
    let key = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6");
    for _ in 0..3 {
        search(&reader, "how is a declined card charged?", 1);
        search(&reader, "what did we do?", 1);
        search(&reader, &format!("rotate {key}"), 1);
        reader.get("search?q=zeppelin&scope=removed").ok();
        reader.get("search?q=cents&tag=none").ok();
        reader.api.post(&reader.target("brief"), &json!({"prompt": "zeppelin mooring"})).ok();
    }
    // One of its words is on the page, so it has a hit.
    search(&reader, "Kafka partition retries", 2);
    assert_eq!(unanswered(&owner), json!([{"query": "rotate [REDACTED]", "times": 3}]));
    search(&reader, " kafka  PARTITION retries?", 2);
    let repo = restarted(&mut server, "team");
    assert_eq!(unanswered(&repo)[0], json!({"query": "Kafka partition retries", "times": 4}));

    repo.save("k.md", "## Kafka\nEach partition has its own retries.\n");
    assert_eq!(unanswered(&repo).as_array().unwrap().len(), 1);
    server.stop();
    let others = "SELECT count(*) FROM use_searches WHERE text != 'rotate [REDACTED]'";
    assert_eq!(accounts(&server).number(others), 0);
}

#[test]
fn counts_go_with_a_rename_a_backup_a_purge_and_an_erasure() {
    let mut server = Server::start();
    let repo = server.repo("team");
    repo.save("Hush-Hush-Name.md", "## About Hush-Hush-Name\nText.\n");
    repo.read("Hush-Hush-Name.md");
    search(&repo, "kafka partitions near Hush-Hush-Name in zeppelin hangars", 3);
    search(&repo, "zeppelin", 3);
    for ids in [["team", "crew"], ["crew", "team"], ["team", "crew"]] {
        server.run(&["repo", "rename", ids[0], ids[1]]);
    }
    server.stop();
    let copy = server.restored_copy();
    assert_eq!(uses(&copy.repo("crew"), "Hush-Hush-Name.md", None), 4);
    assert_eq!(unanswered(&copy.repo("crew")).as_array().unwrap().len(), 2);

    // This fails if a database still holds the text.
    let text = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&text, "Hush-Hush-Name").unwrap();
    server.run(&["purge", "--repo", "crew", "--text-file", text.path().to_str().unwrap()]);
    server.restart();
    let repo = server.repo("crew");
    assert_eq!(uses(&repo, "[REDACTED].md", Some("## About [REDACTED]")), 4);
    search(&repo, "Hush-Hush-Name", 3);
    assert_eq!(unanswered(&repo), json!([{"query": "zeppelin", "times": 3}]));

    repo.read("[REDACTED].md");
    server.run(&["repo", "delete", "crew", "--confirm", "crew", "--keep-days", "0"]);
    eventually("it is erased", || !server.git_dir("team").exists());
    server.stop();
    assert_eq!(accounts(&server).number(TABLES), 0);
}

#[test]
fn counts_wait_while_the_database_is_locked() {
    let mut server = Server::start();
    let repo = server.repo("team");
    repo.save("a.md", TEXT);
    let mut other = accounts(&server);
    other.run("BEGIN IMMEDIATE");
    repo.read("a.md");
    eventually("storing fails", || server.log().contains("cannot store the counts"));
    assert_eq!(uses(&repo, "a.md", None), 1);
    other.run("ROLLBACK");
    assert_eq!(uses(&restarted(&mut server, "team"), "a.md", None), 1);
}

#[test]
fn old_counts_go_and_a_gap_in_counting_is_known() {
    let mut server = Server::start();
    let repo = server.repo("team");
    repo.save("a.md", TEXT);
    repo.read("a.md");
    search(&repo, "zeppelin", 3);
    let covers = |repo: &RepoApi| repo.get("use").ok()["covers_90_days"] == true;
    assert!(!covers(&repo));
    server.stop();
    accounts(&server).run(
        "UPDATE use_counting SET since_day = since_day - 91; UPDATE repos SET created_at = 0;
         UPDATE use_counts SET day = day - 91; UPDATE use_searches SET day = day - 91;
         UPDATE use_days SET day = day - 91; DELETE FROM use_repos",
    );
    server.restart();
    eventually("old counts are dropped", || accounts(&server).number(TABLES) == 0);
    assert!(covers(&server.repo("team")));
    server.stop();

    let root = server.root();
    let off = [("CTXD_COUNT_USE", "0"), ("CONTEXO_DATA_ROOT", root.to_str().unwrap())];
    let mut off = Server::start_with(&off);
    let repo = off.repo("team");
    repo.read("a.md");
    search(&repo, "zeppelin", 3);
    assert_eq!(
        (uses(&repo, "a.md", None), unanswered(&repo), covers(&repo)),
        (0, json!([]), false)
    );
    off.stop();
    server.restart();
    assert!(!covers(&server.repo("team")));
    let kept = "SELECT (SELECT count(*) FROM use_counts) + (SELECT count(*) FROM use_searches)";
    assert_eq!(accounts(&server).number(kept), 0);
}
