//! The hook and `ctx check`, with 5,000 pages that cite a project of 10,000 files.

use serde_json::json;

use crate::samples::Samples;
use crate::support::{Server, git};
use crate::{ROUNDS, commit, hook, median, project, seconds, settle};

const PAGES: usize = 5000;
const FILES: usize = 10_000;
const COMMITS: usize = 200;

pub fn run() {
    let server = Server::start();
    let here = project(&server);
    (0..FILES).for_each(|n| here.write(&file(n), code(n, "retry")));
    commit(&here.root());
    (0..PAGES).for_each(|n| here.write(&format!(".contexo/wiki/concepts/page-{n}.md"), page(n)));
    here.ok(&["push"]);
    // A tenth of the cited files then lose a name, and a fiftieth move.
    for round in 0..COMMITS {
        (0..5).map(|n| 50 * round + 10 * n).for_each(|n| here.write(&file(n), code(n, "again")));
        git(&here.root(), &["mv", &file(50 * round + 1), &format!("src/moved_{round}.rs")]);
        commit(&here.root());
    }
    git(&here.root(), &["gc", "--quiet"]);
    // The baseline is git's look at the pages alone.
    let pages = here.root().join(".contexo/wiki");
    git(&pages, &["init"]);
    settle();
    commit(&pages);
    here.ok(&["pull"]);

    let mut samples = Samples::default();
    for round in 0..ROUNDS {
        samples.time("`git status`", || git(&pages, &["status"]));
        let mut time = |name, event, fields| {
            !samples.time(name, || hook(&here, round, event, fields)).is_empty()
        };
        let prompt = json!({"prompt": format!("Why does {} retry a failed call?", service(round))});
        let read = |n| json!({"tool_input": {"file_path": file(50 * round + n)}});
        assert!(time("A session's start", "SessionStart", json!({})));
        assert!(time("A prompt that pages bear on", "UserPromptSubmit", prompt));
        assert!(!time("Another prompt", "UserPromptSubmit", json!({"prompt": "center the logo"})));
        assert!(time("A cited file", "PostToolUse", read(102)));
        assert!(time("A cited file that has lost a name", "PostToolUse", read(110)));
    }
    samples.print_beside_the_first();
    let time = median((0..5).map(|_| seconds(|| here.ok(&["check"]))).collect());
    let findings = here.json(&["check"])["findings"].as_array().unwrap().len();
    println!("\nctx check took {time:.2} s, and had {findings} findings.");
}

pub fn file(n: usize) -> String {
    format!("src/part_{}/service_{n}.rs", n / 100)
}

pub fn code(n: usize, verb: &str) -> String {
    let filler =
        String::from_iter((0..60).map(|line| format!("    let step_{line} = call({n});\n")));
    format!("fn {verb}_{n}() {{\n{filler}}}\n")
}

/// A word that only one page has.
pub fn service(n: usize) -> String {
    format!("Service{n}")
}

pub fn page(n: usize) -> String {
    let prose = format!("{} retries a failed call and then reports it. ", service(n)).repeat(9);
    let cites = |n| format!("`retry_{n}()` in `{}` does that.", file(n));
    format!(
        "---\ntags: [t{}]\n---\n## Calls\n{prose}{}\n\n## Reports\n{prose}{}\n\n## Limits\n{prose}\n\n## Notes\n{prose}\n",
        n % 50,
        cites(2 * n),
        cites(2 * n + 1)
    )
}
