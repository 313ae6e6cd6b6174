//! The daily commands in a checkout of the guides, beside `git status` on the same files.
//!
//! If `CONTEXO_MODEL` names a model, they run again with it, once the guides have their vectors.

use std::time::Duration;
use std::{env, thread};

use serde_json::json;

use crate::agent::Agent;
use crate::samples::Samples;
use crate::support::{Server, git, guides, questions};
use crate::workspace::Workspace;
use crate::{ROUNDS, commit, hook, project, settle};

const FOLDER: &str = "wiki/concepts";

pub fn run() {
    println!("Medians of {ROUNDS}. Each round is about another page, and asks another question.\n");
    measure(&Server::start()).print_beside_the_first();
    if let Some(model) = env::var("CONTEXO_MODEL").ok().filter(|model| model != "off") {
        println!("\nWith the model {model}:\n");
        measure(&Server::start_with_model(&model)).print_beside_the_first();
    }
}

fn measure(server: &Server) -> Samples {
    let (here, mut questions) = (project(server), questions());
    let mut pages = std::collections::HashSet::new();
    questions.retain(|(_, page)| pages.insert(page.clone()));
    let folder = here.root().join(".contexo").join(FOLDER);
    guides(1).git(&["checkout-index", "--all", &format!("--prefix={}/", folder.display())]);
    here.ok(&["push", "--allow-secrets"]);
    // A page needs a second version to have a diff.
    questions.iter().for_each(|(_, page)| edit(&here, page, "It has been checked."));
    here.ok(&["push", "--yes", "--allow-secrets"]);
    while server.has_model() && server.repo("acme").unembedded() > 0 {
        thread::sleep(Duration::from_secs(1));
    }
    git(&folder, &["init"]);
    settle();
    commit(&folder);
    here.ok(&["pull"]);

    let (mut samples, mut agent) = (Samples::default(), Agent::start(&here));
    for (round, (question, page)) in questions[..ROUNDS].iter().enumerate() {
        let path = format!("{FOLDER}/{page}");
        samples.time("`git status`", || git(&folder, &["status"]));
        for (name, arguments) in [
            ("`status`", &["status"][..]),
            ("A pull that finds only the checkout's own pushes", &["pull"]),
            ("A pull with nothing new", &["pull"]),
            ("`history`", &["history", &path]),
            ("`diff`", &["diff", &path]),
            ("`blame`", &["blame", &path]),
            ("`show`", &["show", &path]),
            ("`search`", &["search", question]),
            ("`search --offline`", &["search", "--offline", question]),
            ("`check`", &["check"]),
        ] {
            samples.time(name, || here.ok(arguments));
        }
        let prompt = json!({"prompt": questions[questions.len() - 1 - round].0});
        samples.time("A prompt's briefing", || hook(&here, round, "UserPromptSubmit", prompt));

        for (name, line, push) in [
            ("A push of one page", "It has been checked again.", &["push", "--yes"][..]),
            ("A push that names its page", "It still holds.", &["push", "--yes", &path]),
        ] {
            edit(&here, page, line);
            let pushed = samples.time(name, || here.ok(push));
            assert!(pushed.contains("Pushed 1 page(s)"), "{pushed}");
        }

        let text = here.read(&format!(".contexo/{path}"));
        let words = Vec::from_iter(text.split_whitespace().skip(20).take(80)).join(" ");
        let note = json!({"slug": format!("note-{round}"), "body": format!("## {question}\nWe found: {words}")});
        samples.time("`ctx_write_page`", || agent.call("ctx_write_page", note));
        here.ok(&["push", "--yes"]);
    }
    samples
}

fn edit(here: &Workspace, page: &str, line: &str) {
    let file = format!(".contexo/{FOLDER}/{page}");
    here.write(&file, format!("{}\n\n{line}\n", here.read(&file)));
}
