//! The index of a history, beside that history as git packs it.

use std::path::PathBuf;
use std::{env, fs};

use crate::support::{Database, Server, corpus, git};

/// `CTX_HISTORY` names another git repository to try in place of the corpus.
pub fn run() {
    let (corpus, other) = (std::cell::LazyCell::new(corpus), env::var_os("CTX_HISTORY"));
    let source = other.map_or_else(|| corpus.path().into(), PathBuf::from);
    let server = Server::stopped(&[]);
    server.import(&source, "r");
    // However its source was packed, the copy is then as small as `git gc` makes a new repository.
    let copy = server.git_dir("r");
    git(&copy, &["repack", "-adfq", "--no-write-bitmap-index"]);
    let packs = fs::read_dir(copy.join("objects/pack")).unwrap();
    let in_git =
        packs.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() as f64 / 1e6;
    let file = server.root().join("index.db");
    let in_index = fs::metadata(&file).unwrap().len() as f64 / 1e6;
    let commits = Database::open(&file).number("SELECT count(*) FROM commits");
    println!("| Commits | Git | The index | |\n|--:|--:|--:|--:|");
    println!("| {commits} | {in_git:.1} MB | {in_index:.1} MB | {:.2}x |", in_index / in_git);
}
