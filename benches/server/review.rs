//! The review list on four copies of the guides, beside a search.

use serde_json::json;

use crate::measure::{Bench, median, read};
use crate::support::{Database, RepoApi, encode, guides, questions};

const STALE_SECTIONS: usize = 500;

pub fn run() {
    let (source, mut bench) = (guides(4), Bench::start());
    bench.import(source.path(), "guides");
    // As after 90 days in which nothing was used, which makes the longest list.
    bench.server.stop();
    let open = |name| Database::open(&bench.server.root().join(name));
    open("accounts.db")
        .run("UPDATE use_counting SET since_day = 0; UPDATE repos SET created_at = 0");
    open("index.db").run("UPDATE revisions SET time = 0");
    bench.server.restart();
    let repo = bench.repo("guides");
    report_stale(&repo);
    let first = read(&repo, "review");
    let search =
        |(question, _): &(String, _)| read(&repo, &format!("search?q={}", encode(question)));
    let searches = Vec::from_iter(questions().iter().map(search));
    let (mut warm, mut after_push) = (Vec::new(), Vec::new());
    for number in 0..21 {
        warm.push(read(&repo, "review"));
        repo.save(&format!("notes/{number}.md"), "## Note\nA short one.\n");
        after_push.push(read(&repo, "review"));
    }
    let (pages, items) = (repo.paths().len(), repo.get("review").ok()["total"].clone());
    let [search, warm, after_push] = [searches, warm, after_push].map(median);
    println!(
        "| Pages | Items | Search | First list | Warm | After a push |\n|--:|--:|--:|--:|--:|--:|"
    );
    println!("| {pages} | {items} | {search:.1?} | {first:.1?} | {warm:.1?} | {after_push:.1?} |");
}

/// One section on each of many pages.
fn report_stale(repo: &RepoApi) {
    let mut sections = Vec::new();
    for path in repo.paths().iter().step_by(7) {
        let known = repo.api.post(&repo.target("freshness"), &json!({"pages": [path]})).ok();
        let section = &known["pages"][path]["sections"][1];
        if section.is_object() && sections.len() < STALE_SECTIONS {
            let (heading, digest) = (&section["heading"], &section["digest"]);
            let finding = json!({"kind": "file_gone", "path": path, "heading": heading, "target": "src/a.rs"});
            sections.push(
                json!({"path": path, "heading": heading, "digest": digest, "findings": [finding]}),
            );
        }
    }
    let report = json!({"time": 1, "sections": sections}).to_string();
    let reply = repo.api.send("PUT", &repo.target("review/stale"), &[], report.as_bytes());
    assert_eq!(reply.ok()["sections"], STALE_SECTIONS);
}
