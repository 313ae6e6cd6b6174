//! Pushes that wait for one repo at the same time.

use std::sync::Barrier;
use std::thread;

use serde_json::json;

use crate::support::{Reply, Server, git};

/// Each writer sends its file at the same moment.
fn at_once(server: &Server, files: &[serde_json::Value]) -> Vec<Reply> {
    let start = &Barrier::new(files.len());
    thread::scope(|scope| {
        let push = |(writer, file)| {
            let repo = server.repo("acme").by(&format!("w{writer}"));
            scope.spawn(move || {
                start.wait();
                repo.push(json!([file]))
            })
        };
        let pushes = Vec::from_iter(files.iter().enumerate().map(push));
        pushes.into_iter().map(|push| push.join().unwrap()).collect()
    })
}

#[test]
fn each_is_its_own_commit_and_none_shares_anothers_fault() {
    let server = Server::start();
    server.repo("acme").save("Taken.md", "first");
    for round in 0..10 {
        let own = |writer| json!({"path": format!("deep/er/{writer}.md"), "content": format!("{round}"), "force": true});
        let mut files = Vec::from_iter((0..12).map(own));
        if round % 2 == 1 {
            files.push(json!({"path": "taken.md", "content": "clash"}));
        }
        let replies = at_once(&server, &files);
        assert!(replies[12..].iter().all(|reply| reply.status == 400));
        for (writer, reply) in replies[..12].iter().enumerate() {
            let sha = reply.string(200, "new_head");
            let shown =
                git(&server.git_dir("acme"), &["show", "--format=%an", "--name-only", &sha]);
            assert_eq!(
                Vec::from_iter(shown.split_whitespace()),
                [format!("w{writer}"), format!("deep/er/{writer}.md")]
            );
            assert_eq!(server.repo("acme").sha_of(&format!("deep/er/{writer}.md")), sha);
        }
    }
    git(&server.git_dir("acme"), &["fsck", "--strict"]);
    server.run(&["check"]);
}

#[test]
fn of_those_that_claim_one_name_only_one_lands() {
    let server = Server::start();
    server.repo("acme").save("first.md", "first");
    for round in 0..10 {
        let names = ["a.md", "a.md", "A.md", "a.md/b.md", "A.MD/c.md"];
        let file = |(writer, name)| json!({"path": format!("{round}/{name}"), "content": format!("{writer}"), "expect_absent": true});
        let replies = at_once(&server, &Vec::from_iter(names.iter().enumerate().map(file)));
        let landed =
            Vec::from_iter((0..names.len()).filter(|&writer| replies[writer].status == 200));
        assert!(landed.len() == 1 || landed == [3, 4], "{landed:?}");
    }
    server.run(&["check"]);
}
