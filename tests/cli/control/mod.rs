//! What a team's lead can see, undo, protect and take back.

mod housekeeping;
mod pictures;
mod protect;
mod provenance;
pub mod purge;
mod revert;
mod secrets;
mod traces;
mod undone;

use std::fs;
use std::path::Path;

use crate::pages::BILLING;
use crate::support::{Api, Server, git};
use crate::workspace::Workspace;

/// Someone with an account, and their checkout of `acme`.
struct Person {
    api: Api,
    here: Workspace,
}

/// A server, its repo's owner Ann and its member Bo, who both have the page `billing`.
fn accounts() -> (Server, Person, Person) {
    let server = Server::start();
    let [ann, bo] = ["ann", "bo"].map(|name| {
        let (api, here) = (server.add_user(name), Workspace::empty());
        here.connect(&server.url, &api.token, name);
        Person { api, here }
    });
    ann.here.put("billing", BILLING).push();
    server.add_member("acme", "bo", "member");
    bo.here.pull();
    (server, ann, bo)
}

/// Made here, so that no scanner finds one in these files.
pub fn key(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    format!("ghp_{}", String::from_iter((0..36).map(|_| random.alphanumeric())))
}

fn head(server: &Server) -> String {
    server.repo("acme").shas("timeline").remove(0)
}

/// The files at or under a path whose name or bytes have a text, in any letter case.
pub fn holding(path: &Path, text: &str) -> Vec<String> {
    let has = |bytes: &[u8]| {
        memchr::memmem::find(&bytes.to_ascii_lowercase(), text.to_ascii_lowercase().as_bytes())
            .is_some()
    };
    match fs::read_dir(path) {
        Err(_) if !path.exists() => Vec::new(),
        Ok(items) => items.flat_map(|item| holding(&item.unwrap().path(), text)).collect(),
        Err(_) => {
            let name = path.display().to_string();
            Vec::from_iter((has(name.as_bytes()) || has(&fs::read(path).unwrap())).then_some(name))
        }
    }
}

/// Every object of a repo, inflated, whether or not a ref leads to it.
fn objects(server: &Server, repo: &str) -> String {
    git(&server.git_dir(repo), &["cat-file", "--batch-all-objects", "--batch"])
}
