//! Real pages: their first push beside git's first commit, and an agent's tools beside the API.

use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::agent::Agent;
use crate::support::{Server, encode, git, guides, questions, stdout_of};
use crate::workspace::Workspace;
use crate::{commit, median, seconds};

const ROUNDS: usize = 3;

pub fn run() {
    let source = guides(1);
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let server = Server::start();
        let author = Workspace::of(&server, "ann");
        let folder = author.root().join(".contexo/wiki/concepts");
        let prefix = format!("--prefix={}/", folder.display());
        source.git(&["checkout-index", "--all", &prefix]);
        git(&folder, &["init"]);
        // Neither is to wait for the disk to take what the other wrote.
        let alone = |work: &dyn Fn()| {
            stdout_of(&mut Command::new("sync"));
            seconds(work)
        };
        let times =
            [alone(&|| commit(&folder)), alone(&|| drop(author.ok(&["push", "--allow-secrets"])))];
        rounds.push((times, server, author));
    }
    let [by_git, ours] =
        [0, 1].map(|side| median(rounds.iter().map(|round| round.0[side]).collect()));
    println!("\n| `git add` and `git commit` | First `ctx push` | |\n|--:|--:|--:|");
    println!("| {by_git:.2} s | {ours:.2} s | {:.1}x |", ours / by_git);
    tools(&rounds[0].1, &rounds[0].2);
}

/// Each request is made once on each way, so that no reply comes from the cache.
fn tools(server: &Server, author: &Workspace) {
    let repo = server.repo("acme");
    thread::sleep(Duration::from_secs(3));
    author.ok(&["pull"]);
    let mut agents = [Agent::over_http(&repo), Agent::start(author)];
    let mut samples = [(); 2].map(|()| [const { Vec::new() }; 3]);
    for (question, page) in questions() {
        let path = format!("wiki/concepts/{page}");
        let text = repo.read(&path);
        let Some(heading) = text.lines().find(|line| line.starts_with("## ")) else { continue };
        let requests = [
            (format!("search?q={}+", encode(&question)), "ctx_search", json!({"query": question})),
            (
                format!("pages/{}", encode(&path)),
                "ctx_read_page",
                json!({"slug": path, "section": heading}),
            ),
        ];
        for ((route, tool, arguments), [api, ways @ ..]) in requests.into_iter().zip(&mut samples) {
            api.push(seconds(|| assert_eq!(repo.get(&route).status, 200)));
            for (agent, times) in agents.iter_mut().zip(ways) {
                times.push(seconds(|| agent.attempt(tool, arguments.clone())));
            }
        }
    }
    println!("\n| | The API | MCP over HTTP | MCP in a checkout |\n|---|--:|--:|--:|");
    for (name, times) in ["Search", "Read a section"].into_iter().zip(samples) {
        let [api, http, local] = times.map(|times| median(times) * 1e3);
        println!(
            "| {name} | {api:.2} ms | {http:.2} ms ({:.1}x) | {local:.2} ms ({:.1}x) |",
            http / api,
            local / api
        );
    }
}
