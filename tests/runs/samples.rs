//! Real runs, and a store that ContextSubstrate wrote.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::support::stdout_of;
use crate::workspace::Workspace;

fn fixture(path: &str) -> PathBuf {
    let fixtures = env::var_os("CTX_FIXTURES").expect("CTX_FIXTURES names the folder of fixtures");
    fs::canonicalize(fixtures).unwrap().join(path)
}

fn sample(name: &str) -> String {
    fs::read_to_string(fixture("runs").join(name)).unwrap()
}

#[test]
#[ignore = "needs CTX_FIXTURES"]
fn every_sample_packs_with_a_step_for_each_call() {
    let here = Workspace::empty();
    let steps =
        |log: &str| here.json(&["show", &here.pack(log, &[])])["steps"].as_array().unwrap().clone();
    for (name, count) in
        [("log-a.json", 1), ("log-b.json", 1), ("claude-code.jsonl", 3), ("codex.jsonl", 3)]
    {
        assert_eq!(steps(&sample(name)).len(), count, "{name}");
    }
    for entry in fs::read_dir(fixture("runs/chat")).unwrap() {
        let log = fs::read_to_string(entry.unwrap().path()).unwrap();
        let messages: Vec<Value> = serde_json::from_str(&log).unwrap();
        let results = messages.iter().filter(|message| message["role"] == "tool");
        let wanted = results.map(|result| {
            let hash = crate::logs::sha256(result["content"].as_str().unwrap());
            (result["name"].clone(), Value::from(format!("sha256:{hash}")))
        });
        let found = steps(&log)
            .into_iter()
            .map(|mut step| (step["tool"].take(), step["output_ref"].take()));
        assert_eq!(found.collect::<Vec<_>>(), wanted.collect::<Vec<_>>());
    }
    assert_eq!(here.packs().len(), 16);
}

#[test]
#[ignore = "needs CTX_FIXTURES"]
fn a_context_substrate_store_lists_and_diffs() {
    let here = Workspace::empty();
    let archive = fixture("takeover/substrate-store.tar.gz");
    stdout_of(Command::new("tar").arg("-xzf").arg(archive).current_dir(here.root()));
    let [b, a] = <[String; 2]>::try_from(here.packs()).unwrap();
    assert_eq!(
        here.ok(&["diff", &a, &b, "--human"]),
        format!(
            "Comparing {a} vs {b}\n\n2 difference(s) found:\n\n  \
             1. [prompt_drift] System prompts differ\n  \
             2. [param_drift] Step 0: read_file called with different parameters\n"
        )
    );
    let ours = here.pack(sample("log-a.json"), &[]);
    assert_eq!(here.json(&["diff", &a, &ours])["has_drift"], false);
}
