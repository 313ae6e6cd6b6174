//! The server's speed, over HTTP with a personal token, beside the git processes it replaces.
//!
//! `cargo bench --bench server [-- PART...]`; docs/performance.md has the method and the figures.

#[path = "../../tests/support/mod.rs"]
mod support;

mod blame;
mod large_pages;
mod measure;

const PARTS: &[(&str, fn())] = &[("blame", blame::run), ("large-pages", large_pages::run)];

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            println!("\n## {name}\n");
            run();
        }
    }
}
