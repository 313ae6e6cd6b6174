//! What is about one page should cost the same in a checkout of any size.

use serde_json::json;

use crate::agent::Agent;
use crate::freshness::{code, file, page, service};
use crate::samples::Samples;
use crate::support::Server;
use crate::workspace::Workspace;
use crate::{ROUNDS, commit, hook, project, settle};

const SIZES: [usize; 2] = [300, 30_000];

pub fn run() {
    let servers = SIZES.map(|_| Server::start());
    let checkouts = [0, 1].map(|side| checkout(&servers[side], SIZES[side]));
    settle();
    checkouts.iter().for_each(|here| drop(here.ok(&["pull"])));
    let mut sides = checkouts.each_ref().map(|here| (here, Agent::start(here), Samples::default()));
    for round in 0..ROUNDS {
        sides.iter_mut().for_each(|(here, agent, samples)| measure(here, agent, samples, round));
    }
    println!("| Median of {ROUNDS}, in ms | {} pages | {} pages | Ratio |", SIZES[0], SIZES[1]);
    println!("|---|--:|--:|--:|");
    for ((name, small), (_, large)) in sides[0].2.medians().into_iter().zip(sides[1].2.medians()) {
        println!("| {name} | {small:.1} | {large:.1} | {:.1} |", large / small);
    }
}

/// The project's code is the same at both sizes.
fn checkout(server: &Server, pages: usize) -> Workspace {
    let here = project(server);
    (0..2 * SIZES[0]).for_each(|n| here.write(&file(n), code(n, "retry")));
    commit(&here.root());
    (0..pages).for_each(|n| write(&here, n, ""));
    here.ok(&["push"]);
    (0..ROUNDS).for_each(|n| write(&here, n, "It has been checked.\n"));
    here.ok(&["push", "--yes"]);
    here
}

fn write(here: &Workspace, n: usize, more: &str) {
    here.write(&format!(".contexo/wiki/concepts/page-{n}.md"), page(n) + more);
}

fn measure(here: &Workspace, agent: &mut Agent, samples: &mut Samples, n: usize) {
    let slug = format!("page-{n}");
    for command in ["history", "diff", "blame", "show"] {
        samples.time(&format!("`{command}`"), || here.ok(&[command, &slug]));
    }
    let read = json!({"tool_input": {"file_path": file(2 * n)}});
    let prompt = json!({"prompt": format!("Why does {} retry a failed call?", service(n + 100))});
    for (name, event, fields) in
        [("The hook for a file", "PostToolUse", read), ("For a prompt", "UserPromptSubmit", prompt)]
    {
        assert_ne!(samples.time(name, || hook(here, n, event, fields)), "", "{name}");
    }
    write(here, n, "It has been checked again.\n");
    let pushed = samples.time("A push that names its page", || here.ok(&["push", "--yes", &slug]));
    assert!(pushed.contains("Pushed 1 page(s)"), "{pushed}");
    write(here, n, "This is a slip.\n");
    samples.time("`restore`", || here.ok(&["restore", &slug]));
    samples.time("`ctx_read_page`", || agent.call("ctx_read_page", json!({"slug": slug})));
    let note = json!({"slug": slug, "body": format!("## Calls\n{} gives up at once.", service(n))});
    samples.time("`ctx_write_page`", || agent.call("ctx_write_page", note));
    here.ok(&["push", "--yes"]);
}
