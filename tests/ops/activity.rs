use serde_json::{Value, json};

use crate::support::Server;

#[test]
fn only_pushes_and_pulls_that_moved_pages_are_recorded() {
    let server = Server::start();
    let repo = server.add_user("ann").repo("team");
    let many =
        Value::from_iter((10..70).map(|n| json!({"path": format!("{n}.md"), "content": "x"})));
    repo.push(many.clone()).ok();
    repo.push(many).ok();
    let head =
        repo.push(json!([{"path": "10.md", "content": "x"}, {"path": "a.md", "content": "x"}]));
    let pull = |query: &str| {
        let target = repo.target(&format!("sync/pull{query}"));
        repo.api.send("GET", &target, &[("X-Contexo-Client", "ctx-cli")], b"").status
    };
    let current = format!("?since={}", head.string(200, "new_head"));
    assert_eq!([pull(""), pull(""), pull(&current), pull("?since=abcd")], [200, 200, 200, 400]);

    let activity = repo.get("activity").ok();
    assert_eq!(repo.column("activity", "events", "action"), ["pull", "pull", "push", "push"]);
    assert_eq!(activity["events"][0]["detail"], json!({"client": "ctx-cli"}));
    assert_eq!(activity["events"][2]["detail"], json!({"paths": ["a.md"]}));
    assert_eq!(activity["events"][3]["detail"]["paths"].as_array().unwrap().len(), 50);
    assert_eq!(activity["events"][3]["email"], "ann@example.com");
    let page = repo.get("activity?limit=1&offset=2").ok();
    assert_eq!(page, json!({"events": [activity["events"][2]], "total": 4}));
}

#[test]
fn the_last_events_survive_a_stop() {
    let mut server = Server::start();
    let token = server.add_user("ann").token;
    server.with_token(&token).repo("team").save("a.md", "x");
    server.stop();
    server.restart();
    assert_eq!(server.with_token(&token).repo("team").get("activity").ok()["total"], 1);
}
