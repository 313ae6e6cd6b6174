//! The review page, and the marks that a report leaves on the other views.

use serde_json::json;

use crate::browser::{Browser, all, first, team, words};
use crate::support::RepoApi;

const FILE: &str = "src/<b>pay.rs";

/// Reports that `FILE` is gone, which the second of two sections by one name cites.
fn report(repo: &RepoApi) {
    repo.save("a.md", &format!("## <i>Cards\nzebra one\n\n## <i>Cards\nzebra `{FILE}`\n"));
    let known = repo.api.post(&repo.target("freshness"), &json!({"pages": ["a.md"]})).ok();
    let digest = &known["pages"]["a.md"]["sections"][2]["digest"];
    let finding = json!({"kind": "file_gone", "path": "", "heading": "", "target": FILE});
    let section =
        json!({"path": "a.md", "heading": "## <i>Cards", "digest": digest, "findings": [finding]});
    let report = json!({"time": 1, "sections": [section]}).to_string();
    let reply = repo.api.send("PUT", &repo.target("review/stale"), &[], report.as_bytes());
    assert_eq!(reply.ok()["sections"], 1);
}

#[test]
fn reported_text_is_marked_as_text_in_every_view() {
    let (_server, repo, ann) = team();
    assert!(words(&ann.read("/r/acme/review")).contains("No code has been checked"));
    report(&repo);
    for view in ["review", "search?q=zebra", "pages/a.md"] {
        let html = ann.read(&format!("/r/acme/{view}"));
        assert!(html.contains("pay.rs is gone") && !html.contains("<b>") && !html.contains("<i>"));
    }
    let sections = all("(?s)(<section.*?</section>)", &ann.read("/r/acme/pages/a.md"));
    let marked = Vec::from_iter(sections.iter().map(|section| section.contains("is gone")));
    assert_eq!(marked, [false, true]);
}

#[test]
fn a_member_dismisses_an_item_and_a_reader_cannot() {
    let (server, repo, ann) = team();
    report(&repo);
    let bo = Browser::signed_in(&server.add_user("bo"));
    server.add_member("acme", "bo", "reader");
    let id = first(r#"name="id" value="(\w+)""#, &ann.read("/r/acme/review"));
    assert!(!bo.read("/r/acme/review").contains(&id));
    assert_eq!(bo.post("/r/acme/review", &[("id", &id)]).status, 403);

    let reply = ann.post("/r/acme/review?kind=stale", &[("id", &id)]);
    assert!(words(&ann.read(reply.header("location"))).contains("Nothing is stale"));
    assert_eq!(ann.post("/r/acme/review", &[("id", "gone")]).status, 303);
}
