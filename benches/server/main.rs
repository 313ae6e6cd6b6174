//! The server's speed, over HTTP with a personal token, beside what it replaces.
//!
//! `cargo bench --bench server [-- PART...]`; docs/design/performance.md has the method and the figures.

#[path = "../../tests/support/mod.rs"]
mod support;

mod beside_git;
mod briefing;
mod counting;
mod generate;
mod growth;
mod index_size;
mod large_pages;
mod load;
mod many_repos;
mod meaning;
mod measure;
mod neighbours;
mod reader;
mod review;
mod search;
mod web;
mod writers;
mod wrk;

const PARTS: &[(&str, fn())] = &[
    ("beside-git", beside_git::run),
    ("large-pages", large_pages::run),
    ("search", search::run),
    ("briefing", briefing::run),
    ("meaning", meaning::run),
    ("review", review::run),
    ("web", web::run),
    ("load", load::run),
    ("writers", writers::run),
    ("many-repos", many_repos::run),
    ("growth", growth::run),
    ("index-size", index_size::run),
    ("neighbours", neighbours::run),
    ("counting", counting::run),
];

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            println!("\n## {name}\n");
            run();
        }
    }
}
