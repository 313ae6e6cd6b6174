//! What is erased, or was never let in, cannot be read from any file of the data root.

use std::fs;

use serde_json::json;

use super::holding;
use crate::support::{Database, Server, WorkTree, eventually};

/// Stemming leaves it as it is. The search index cuts off a start that a term shares with the one
/// before it, so the tests look for its end.
const WORD: &str = "zq7private4word9";

fn traces(server: &Server) -> Vec<String> {
    holding(&server.root(), &WORD[3..])
}

/// Enough that the word's rows are too few for the search index to merge them away by itself.
fn server_with_a_neighbour() -> Server {
    let server = Server::start();
    let page =
        |n| json!({"path": format!("{n}.md"), "content": format!("## Topic\nplain{n} text")});
    server.repo("other").push((0..300).map(page).collect()).ok();
    server
}

fn assert_neighbour_is_whole(server: &Server) {
    assert_eq!(server.repo("other").column("search?q=plain277", "hits", "path"), ["277.md"]);
    server.repo("other").save("next.md", "x");
    server.run(&["check"]);
}

#[test]
fn a_refused_import_leaves_no_text() {
    let source = WorkTree::init();
    source.write("a.md", format!("## Key\n{WORD}\n")).write("logo.png", "logo").commit(WORD);
    let id = source.git(&["rev-parse", "HEAD:logo.png"]).trim().to_owned();
    fs::remove_file(source.path().join(".git/objects").join(&id[..2]).join(&id[2..])).unwrap();
    let import = ["import", "--repo", "acme", source.path().to_str().unwrap()];

    let mut server = server_with_a_neighbour();
    assert!(server.fail(&import).contains(&id));
    assert_eq!(traces(&server), [""; 0]);
    server.stop();
    assert!(server.fail(&import).contains(&id));
    assert_eq!(traces(&server), [""; 0]);
    server.restart();
    assert_neighbour_is_whole(&server);
}

#[test]
fn an_erased_repo_or_pack_leaves_no_text_with_or_without_a_server() {
    for (pack, is_running) in
        [(None, true), (None, false), (Some("run"), true), (Some("run"), false)]
    {
        let mut server = server_with_a_neighbour();
        let repo = server.add_user("ann").repo("acme");
        if pack.is_some() {
            let log = json!([{"role": "user", "content": WORD}]);
            repo.api.post(&repo.target("packs?label=run"), &log).ok();
        } else {
            repo.save(
                &format!("{WORD}.md"),
                &format!("## Key\n{}", format!("{WORD} ").repeat(900)),
            );
            repo.save(&format!("{WORD}.md"), "## Key\nGone.");
            repo.get("activity").ok();
        }
        assert_ne!(traces(&server), [""; 0]);

        if is_running {
            let route = pack.map_or(String::new(), |pack| format!("/packs/{pack}"));
            repo.api.delete(&format!("/v1/repos/acme{route}?confirm=acme&keep_days=0")).ok();
        } else {
            server.stop();
            let mut delete = vec!["repo", "delete", "acme", "--confirm=acme", "--keep-days=0"];
            delete.extend(pack.iter().flat_map(|pack| ["--pack", pack]));
            server.run(&delete);
        }
        assert_eq!(traces(&server), [""; 0], "{pack:?}, {is_running}");
        if !is_running {
            server.restart();
        }
        assert_neighbour_is_whole(&server);
    }
}

/// The other tests could not see it, since the index deflates it.
#[test]
fn the_packed_text_of_an_erased_repo_goes_too() {
    let mut server = server_with_a_neighbour();
    for state in ["first", "second"] {
        server.repo("acme").save("a.md", &format!("## The {state}\n{WORD} is the {state} key."));
    }
    server.stop();
    let file = server.root().join("index.db");
    let packed = Database::open(&file).blobs(
        "SELECT packed FROM blocks UNION ALL
         SELECT packed FROM passages JOIN pages p ON p.id = page WHERE path = 'a.md' AND NOT packed IS NULL",
    );
    let kept = || {
        let index = fs::read(&file).unwrap();
        packed.iter().filter(|it| memchr::memmem::find(&index, it).is_some()).count()
    };
    assert_eq!(kept(), 2);
    server.run(&["repo", "delete", "acme", "--confirm=acme", "--keep-days=0"]);
    assert_eq!(kept(), 0);
}

#[test]
fn what_an_earlier_release_erased_is_scrubbed_after_the_upgrade() {
    let mut server = server_with_a_neighbour();
    server.repo("acme").save("a.md", &format!("## Key\n{WORD}"));
    server.stop();
    fs::remove_dir_all(server.git_dir("acme")).unwrap();
    Database::open(&server.root().join("accounts.db"))
        .run("UPDATE repos SET erase_at = 0, erased = 1 WHERE id = 'acme'");
    Database::open(&server.root().join("index.db"))
        .run("DELETE FROM repos WHERE name = 'acme'")
        .run("DROP TABLE traces; DELETE FROM _sqlx_migrations WHERE version = 7");
    assert_ne!(traces(&server), [""; 0]);
    server.restart();
    eventually("it is scrubbed", || traces(&server).is_empty());
    assert_neighbour_is_whole(&server);
}
