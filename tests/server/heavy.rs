//! Heavy requests are answered rightly, within a budget, and beside other repos' requests.

use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::thread;

use serde_json::{Value, json};

use crate::support::{Database, RepoApi, SHARED_KEY, Server, eventually, page};

const MIB: usize = 1 << 20;
/// Enough for several slices, and with their sections for two batches.
const MANY: usize = 2500;

fn many_pages() -> Value {
    let text = |n| (0..6).map(|k| format!("## S{k}\nword{n} common\n")).collect::<String>();
    (0..MANY).map(|n| json!({"path": format!("{n}.md"), "content": text(n)})).collect()
}

/// Text that is quick to store and to index, however long it is.
fn filler(name: impl std::fmt::Display, bytes: usize) -> String {
    format!("## Long\n{name}\n{}\n", "=".repeat(bytes))
}

/// Returns the commit of each page.
fn save_fillers(repo: &RepoApi, pages: usize, bytes: usize) -> Vec<String> {
    (0..pages).map(|n| repo.save(&format!("{n}.md"), &filler(n, bytes))).collect()
}

/// The program's own code is left out, since how much of it is mapped depends on the system's cache.
#[track_caller]
fn assert_peak_under(server: &Server, mib: u64) {
    if cfg!(target_os = "linux") {
        let peak = server.memory_mib("VmHWM") - server.memory_mib("RssFile");
        assert!(peak < mib, "{peak} MiB");
    }
}

fn index_of(server: &Server) -> Database {
    Database::open(&server.root().join("index.db"))
}

/// Of each text and name that the index has packed, once it is inflated.
fn stored_lengths(server: &Server) -> Vec<usize> {
    let all = "SELECT packed FROM passages WHERE block IS NULL UNION ALL SELECT packed FROM blocks";
    let mut fields = Vec::new();
    for packed in index_of(server).blobs(all) {
        std::io::copy(&mut flate2::bufread::DeflateDecoder::new(&*packed), &mut fields).unwrap();
    }
    fields.split(|&byte| byte >= 0xfe).map(<[u8]>::len).collect()
}

#[test]
fn another_repo_writes_between_the_slices_of_a_large_commit() {
    // On a busy disk, one small push may take as long as all the slices.
    assert!((0..5).any(|_| writes_between_slices() > 0));
}

fn writes_between_slices() -> i64 {
    let server = Server::start();
    let (large, other) = (server.repo("large"), server.repo("other"));
    thread::scope(|scope| {
        let push = scope.spawn(|| large.push(many_pages()).ok());
        for n in (0..).take_while(|_| !push.is_finished()) {
            other.save(&format!("other/{n}.md"), "x");
        }
    });
    let between = "
        WITH written AS (SELECT a.id, path LIKE 'other/%' AS is_other FROM passages a JOIN pages p ON p.id = page)
        SELECT count(*) FROM written WHERE is_other AND id BETWEEN
            (SELECT min(id) FROM written WHERE NOT is_other) AND (SELECT max(id) FROM written WHERE NOT is_other)";
    server.run(&["check"]);
    index_of(&server).number(between)
}

#[test]
fn a_large_commit_is_seen_whole_or_not_at_all() {
    let server = Server::start();
    let repo = server.repo("r");
    repo.save("first.md", "x");
    thread::scope(|scope| {
        let push = scope.spawn(|| repo.push(many_pages()).ok());
        for n in (0..).take_while(|_| !push.is_finished()) {
            let listed = &repo.api.get("/v1/repos").ok()["repos"][0]["page_count"];
            assert!(*listed == 1 || *listed == MANY + 1, "{listed}");
            let hits = repo.column(&format!("search?q=word0+word999&n={n}"), "hits", "path").len();
            assert!(hits == 0 || hits == 10, "{hits}");
        }
    });
    assert_eq!(repo.paths().len(), MANY + 1);
}

#[test]
fn a_kill_between_two_slices_leaves_nothing_to_repair() {
    let mut server = Server::start();
    let first = server.repo("r").save("0.md", "## S0\nold\n");
    let (repo, mut index) = (server.repo("r"), index_of(&server));
    let body = json!({"author_email": "dev@example.com", "files": many_pages()}).to_string();
    thread::spawn(move || {
        repo.api.try_send("POST", &repo.target("sync/push"), &[], body.as_bytes()).is_ok()
    });
    eventually("a slice is written", || index.number("SELECT count(*) FROM passages") > 1);
    server.restart();
    let repo = server.repo("r");
    assert_eq!(repo.paths().len(), MANY);
    assert_eq!(repo.get("sections/0.md").ok()["sections"][0]["introduced_by"]["sha"], first);
    assert!(server.run(&["check"]).contains("2 commit(s)\n"));
}

#[test]
fn large_pages_are_moved_without_being_held_and_keep_their_lineage() {
    let mut server = Server::start();
    let shas = save_fillers(&server.repo("r"), 60, MIB);
    server.restart();
    let moved = |(n, sha)| json!({"path": format!("new/{n}.md"), "moved_from": format!("{n}.md"), "parent_sha": sha});
    let repo = server.repo("r");
    repo.push(shas.iter().enumerate().map(moved).collect()).ok();
    assert_peak_under(&server, 50);
    for (n, sha) in shas.iter().enumerate() {
        let lineage = repo.get(&format!("sections/new/{n}.md")).ok();
        assert_eq!(lineage["sections"][0]["introduced_by"]["sha"], *sha);
    }
    assert_eq!(repo.read("new/7.md"), filler(7, MIB));
}

#[test]
fn merges_that_outgrow_their_push_are_left_as_conflicts() {
    let server = Server::start();
    let (repo, base) = (server.repo("r"), "## Mine\nold\n");
    let file = |n, text: &str, parent: &str| json!({"path": format!("{n}.md"), "content": text, "parent_sha": parent});
    let parent = repo.push((0..10).map(|n| file(n, base, "")).collect()).string(200, "new_head");
    for n in 0..10 {
        repo.save(&format!("{n}.md"), &format!("{base}{}", filler(n, 4 * MIB - 100)));
    }
    let edits = (0..10).map(|n| file(n, "## Mine\nnew\n", &parent)).collect();
    let reply = repo.push_with(edits, json!({"merge": true})).expect(409);
    let lengths = ["pushed", "conflicts"].map(|list| reply[list].as_array().unwrap().len());
    assert_eq!(lengths, [8, 2]);
    assert!(repo.read("7.md").starts_with("## Mine\nnew\n## Long"));
    assert!(repo.read("8.md").starts_with(base));
}

#[test]
fn a_long_message_is_not_held_once_for_every_page() {
    let mut server = Server::start();
    let (message, pages) = ("m".repeat(16 << 10), 5000);
    let files = |text: &str| {
        (0..pages).map(|n| json!({"path": format!("{n:04}.md"), "content": text})).collect()
    };
    server.repo("r").push_with(files(""), json!({"message": message})).ok();
    server.restart();
    let repo = server.repo("r");
    assert_eq!(repo.paths(), Vec::from_iter((0..pages).map(|n| format!("{n:04}.md"))));
    let changes = repo.get("changes?limit=2").ok();
    assert_eq!(changes["pages"][1]["last_commit"]["message"], message);
    assert_eq!(repo.get("evolution/0001.md").ok()["entries"][0]["commit"]["message"], message);
    repo.push(files("")).ok();
    assert_peak_under(&server, 50);
}

#[test]
fn long_histories_are_streamed_in_order_and_through_moves() {
    let server = Server::start();
    let (repo, message) = (server.repo("r"), json!({"message": "m".repeat(16 << 10)}));
    let save = |path, n: usize| {
        let files = json!([{"path": path, "content": n.to_string()}]);
        repo.push_with(files, message.clone()).string(200, "new_head")
    };
    let mut shas = Vec::from_iter((0..20).map(|n| save("a.md", n)));
    shas.push(repo.rename("a.md", "b.md"));
    shas.extend((0..250).map(|n| save("b.md", n)));
    shas.reverse();
    for route in ["timeline?", "history/b.md?follow=true&"] {
        assert_eq!(repo.get(&format!("{route}limit=999")).header("transfer-encoding"), "chunked");
        for limit in [256, 257, 999] {
            assert_eq!(repo.shas(&format!("{route}limit={limit}")), shas[..limit.min(shas.len())]);
        }
    }
}

#[test]
fn an_answer_that_repeats_too_much_for_each_section_is_refused() {
    let server = Server::start();
    let (repo, message) = (server.repo("r"), json!({"message": "m".repeat(16 << 10)}));
    repo.save("a.md", &page(""));
    let text: String = (0..3000).map(|n| format!("## {n}\n")).collect();
    repo.push_with(json!([{"path": "a.md", "content": page(&text)}]), message).ok();
    assert!(repo.get("diff/a.md?blame=true").refusal(413, "reply_too_large").contains("blame"));
    repo.get("sections/a.md").refusal(413, "reply_too_large");
    repo.get("diff/a.md").ok();
}

#[test]
fn an_edit_under_a_long_heading_adds_little_to_the_index() {
    let server = Server::start();
    let heading = "heading ".repeat(12_500);
    let text = |edit| (0..20).map(|n| format!("kept{n}\nedit{edit}x{n}\n")).collect::<String>();
    for edit in 0..3 {
        server.repo("r").save("a.md", &format!("## {heading}\n{}", text(edit)));
    }
    assert!(stored_lengths(&server).iter().sum::<usize>() < 3 * heading.len());
    assert_eq!(server.repo("r").column("search?q=edit0x7&scope=removed", "hits", "path"), ["a.md"]);
}

#[test]
fn renaming_a_section_again_and_again_does_not_pile_its_headings_up() {
    let server = Server::start();
    for n in 0..103 {
        server.repo("r").save("a.md", &format!("## {n:03} {}\nthe same body\n", "h".repeat(2000)));
    }
    let lineage = server.repo("r").get("sections/a.md").ok();
    let former = lineage["sections"][0]["former_headings"].as_array().unwrap();
    assert_eq!((former.len(), &former[99]), (100, &json!(format!("## 101 {}", "h".repeat(505)))));
}

#[test]
fn the_frontmatter_of_many_pages_is_not_held_at_once() {
    let server = Server::start();
    let text = format!("---\ntags: [{}a]\n---\n", "a,".repeat(40_000));
    let file = |n| json!({"path": format!("{n}.md"), "content": text});
    server.repo("r").push((0..40).map(file).collect()).ok();
    assert_peak_under(&server, 50);
}

#[test]
fn a_section_of_very_many_different_words_is_written_as_several_rows_and_found() {
    let server = Server::start();
    let (repo, words) =
        (server.repo("r"), (0..50_000).map(|n| format!("w{n} ")).collect::<String>());
    let hits = |query: &str| repo.column(&format!("search?{query}"), "hits", "heading");
    repo.save("a.md", &format!("## Ids\n{words}\n{words}\n"));
    assert!(stored_lengths(&server).into_iter().max().unwrap() <= 4096);
    for query in ["q=w0", "q=w49999", "q=ids"] {
        assert_eq!(hits(query), ["## Ids"]);
    }
    repo.save("a.md", "## Ids\nnone\n");
    assert!(hits("q=w49999").is_empty());
    assert_eq!(hits("q=w49999&scope=removed"), ["## Ids"]);
    server.run(&["check"]);
}

#[test]
fn text_removed_from_a_long_repetitive_page_is_found() {
    let server = Server::start();
    let (repo, kept) = (server.repo("r"), format!("## Data\n{}\n", "1;".repeat(300_000)));
    repo.save("a.md", &format!("## Old\n{}redis\n{kept}", "1;".repeat(200_000)));
    repo.save("a.md", &kept);
    assert_eq!(repo.column("search?q=redis&scope=removed", "hits", "heading"), ["## Old"]);
}

#[test]
fn a_tag_is_found_among_thousands_on_a_page_of_thousands_of_sections() {
    let server = Server::start();
    let (repo, tags) = (server.repo("r"), Vec::from_iter((0..2000).map(|n| format!("t{n}"))));
    let sections: String = (0..5000).map(|n| format!("## {n}\nredis\n")).collect();
    repo.save("tagged.md", &format!("---\ntags: [{}]\n---\n{sections}", tags.join(", ")));
    repo.save("plain.md", "## Redis\nredis\n");
    let paths = |tag| repo.column(&format!("search?q=redis&limit=1&tag={tag}"), "hits", "path");
    assert_eq!(paths("t1999"), ["tagged.md"]);
    assert!(paths("t2000").is_empty());
}

#[test]
fn a_page_of_very_many_sections_is_compared_by_its_lines() {
    let server = Server::start();
    server.repo("r").save("a.md", &page(""));
    server.repo("r").save("a.md", &page(&"## a\n".repeat(50_001)));
    assert_eq!(server.repo("r").get("diff/a.md?detail=summary").ok()["parse_fallback"], true);
}

#[test]
fn uploads_that_have_sent_little_hold_up_no_other() {
    let server = Server::start_with(&[("CTXD_BODY_TIMEOUT_SECONDS", "3600")]);
    let begin = |framing: &str, chunk_size: &str| {
        let mut stream = server.connect();
        let head = format!("Host: x\r\nAuthorization: Bearer {SHARED_KEY}\r\n{framing}");
        let start = format!("{chunk_size}{}", " ".repeat(MIB));
        write!(stream, "POST /v1/repos/slow/sync/push HTTP/1.1\r\n{head}\r\n\r\n{start}").unwrap();
        stream
    };
    let _chunked = [(); 3].map(|()| begin("Transfer-Encoding: chunked", "200000\r\n"));
    let _declared = [(); 3].map(|()| begin("Content-Length: 67000000", ""));
    assert_eq!(save_fillers(&server.repo("r"), 3, 3 * MIB).len(), 3);
}

#[test]
fn a_search_is_given_up_when_its_client_closes() {
    let server = Server::start();
    server.repo("r").save("a.md", "word");
    // The search meets a bad row, and then waits for a rebuild that cannot begin.
    let mut index = index_of(&server);
    index.run("UPDATE commits SET sha = x'00'").run("BEGIN IMMEDIATE");
    let mut stream = server.connect();
    let head = format!("Host: x\r\nAuthorization: Bearer {SHARED_KEY}");
    write!(stream, "GET /v1/repos/r/search?q=word HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    assert!(BufReader::new(stream).lines().next().unwrap().unwrap().contains("408"));
}

#[test]
#[cfg(target_os = "linux")]
fn idle_connections_leave_storage_its_file_handles() {
    let mut server = Server::stopped(&[]);
    server.restart_under(&["prlimit", "--nofile=64:128"]);
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", server.pid())).unwrap();
    let repo = server.repo("r");
    repo.save("a.md", "one");
    let _idle: Vec<_> = (0..150).map(|_| server.connect()).collect();
    repo.save("a.md", "two");
    assert_eq!(repo.column("search?q=two", "hits", "path"), ["a.md"]);
    let open_files = limits.lines().find(|line| line.contains("open files")).unwrap();
    assert_eq!(open_files.matches("128").count(), 2, "{open_files}");
}
