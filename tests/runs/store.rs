use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::logs::{changed, fake_key, good, object_path, run, sha256, transcript};
use crate::workspace::{Outcome, Workspace};

#[test]
fn the_same_log_is_the_same_pack_and_the_list_is_newest_first() {
    let here = Workspace::empty();
    let (first, second) = (here.pack(good(), &[]), here.pack(changed(), &[]));
    assert_eq!(here.pack(format!("{:#}", good()), &[]), first);
    assert_eq!(here.packs(), [&second[..12], &first[..12]]);
    assert_eq!(sha256(&here.read(&object_path(&first))), first);
    assert_eq!(here.read(".ctx/.gitignore"), "*\n");
}

#[test]
fn reading_makes_no_store_and_one_is_found_from_below() {
    let here = Workspace::empty();
    assert!(here.packs().is_empty() && !here.has(".ctx"));
    let hash = here.pack(good(), &[]);
    here.write("src/deep/file", "");
    assert!(here.ok(&["--root", "src/deep", "log"]).starts_with(&hash[..12]));
}

#[test]
fn a_log_that_is_refused_leaves_nothing_behind() {
    let here = Workspace::empty();
    here.pack(good(), &[]);
    let before = here.files_in(".ctx");
    here.write("bad.jsonl", transcript("a", 50) + "not json\n" + &transcript("b", 1));
    let error = here.fails(9, &["pack", "bad.jsonl", "--label", "bad"]);
    assert!(error.contains("cannot pack bad.jsonl: line 201:") && error.contains("formats tried"));
    assert_eq!(here.files_in(".ctx"), before);
}

#[test]
fn only_the_objects_of_a_pack_are_stored_whether_or_not_their_folder_exists() {
    let here = Workspace::empty();
    let log = |range: std::ops::Range<u32>| {
        let steps: Vec<_> = range.map(|n| json!({"tool": "t", "output": n})).collect();
        json!({"messages": [{"role": "user", "content": "no part of the run"}], "steps": steps})
    };
    for hash in [here.pack(log(0..200), &[]), here.pack(log(100..400), &[])] {
        here.ok(&["show", &hash]);
    }
    assert_eq!(here.files_in(".ctx/objects").len(), 400 + 2);
}

#[test]
fn what_a_killed_pack_had_staged_is_cleared_by_the_next() {
    let here = Workspace::empty();
    let mut child = here.command(&["pack", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the process has begun to read by the time that this returns.
    child.stdin.as_mut().unwrap().write_all(transcript("a", 4000).as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(here.files_in(".ctx/objects").is_empty() && here.packs().is_empty());
    let staged = || fs::read_dir(here.root().join(".ctx/tmp")).unwrap().count();
    assert_eq!(staged(), 1);
    here.pack(good(), &[]);
    assert_eq!(staged(), 0);
}

#[test]
fn a_damaged_object_is_named_and_packing_again_repairs_it() {
    let here = Workspace::empty();
    let (a, b) = (here.pack(good(), &[]), here.pack(changed(), &[]));
    for object in [a.clone(), sha256("Be exact.")] {
        here.write(&object_path(&object), here.read(&object_path(&object)).replace('e', "E"));
        for command in [&["show", &a][..], &["diff", &a, &b], &["diff", &b, &a, "--verbose"]] {
            assert!(here.fails(1, command).contains(&format!("damaged object sha256:{object}")));
        }
        fs::remove_file(here.root().join(object_path(&object))).unwrap();
        assert!(here.fails(1, &["show", &a]).contains("is missing"));
        here.write(&object_path(&object), "");
        here.pack(good(), &[]);
        here.ok(&["show", &a]);
    }
}

#[test]
fn no_secret_reaches_the_disk_and_the_user_is_told() {
    let here = Workspace::empty();
    let log = run(&format!("Use {}.", fake_key()), &fake_key()).to_string();
    let outcome = Outcome::of(&mut here.command(&["pack", "-"]), log.as_bytes());
    assert_eq!(outcome.stderr, "warning: masked 2 secret(s)\n");
    for file in here.files_in(".ctx") {
        assert!(!here.read(file.to_str().unwrap()).contains(&fake_key()));
    }
}

#[test]
fn a_store_of_a_newer_format_is_refused() {
    let here = Workspace::empty();
    here.pack(good(), &[]);
    here.write(".ctx/config.json", r#"{"version": "0.3"}"#);
    assert!(here.fails(5, &["log"]).contains("has format \"0.3\""));
}

/// Writes a pack as ContextSubstrate would, and returns its hash.
pub fn foreign_pack(here: &Workspace, system_prompt: &str) -> String {
    let manifest = json!({
        "created": "2026-03-01T08:00:00.5Z", "version": "0.1", "hash": "",
        "model": {"identifier": "old", "parameters": null}, "prompts": null, "outputs": null,
        "system_prompt": format!("sha256:{}", sha256(system_prompt)),
        "steps": [{"index": 0, "type": "tool_call", "tool": "sh", "parameters": {"c": "a<b"}, "output_ref": ""}],
    });
    let manifest = manifest.to_string().replace('<', "\\u003c");
    for content in [system_prompt, &manifest] {
        here.write(&object_path(&sha256(content)), content);
    }
    let hash = sha256(&manifest);
    here.write(&format!(".ctx/packs/{hash}"), format!("sha256:{hash}"));
    here.write(".ctx/config.json", r#"{"version": "0.1"}"#);
    hash
}

#[test]
fn a_foreign_pack_lists_and_equals_ours_of_the_same_run() {
    let here = Workspace::empty();
    let theirs = foreign_pack(&here, "Hi.");
    assert_eq!(
        here.ok(&["log"]),
        format!("{}  2026-03-01 08:00:00  old  1 steps\n", &theirs[..12])
    );
    let step = json!({"tool": "sh", "parameters": {"c": "a<b"}, "output": ""});
    let ours = here.pack(json!({"model": "old", "system_prompt": "Hi.", "steps": [step]}), &[]);
    assert_eq!(here.ok(&["diff", &theirs, &ours, "--human"]), "No differences found.\n");
}
