//! What a check and an offline search keep of the pages never changes what they say.

use std::fs::{self, File};

use serde_json::Value;

use super::*;

const FOLDER: &str = ".contexo/.sync/derived";
const FILES: [&str; 2] = ["surveys", "vocabularies"];
const FEES: &str = ".contexo/wiki/concepts/fees.md";

fn answers(here: &Workspace) -> [Value; 2] {
    [here.json(&["check"]), here.json(&["search", "--offline", "money"])]
}

/// The same from nothing but the pages.
fn fresh_answers(here: &Workspace) -> [Value; 2] {
    fs::remove_dir_all(here.root().join(FOLDER)).unwrap();
    answers(here)
}

fn stored(here: &Workspace) -> [Vec<u8>; 2] {
    FILES.map(|name| fs::read(here.root().join(FOLDER).join(name)).unwrap())
}

#[test]
fn each_kind_of_change_to_the_pages_shows_at_once() {
    let server = Server::start();
    let ann = project(&server);
    let text = "## Fees\nMoney, as [[billing#Mail]] and [[rates]] say.\n";
    let rates = "wiki/concepts/rates.md";
    let changes: [&dyn Fn(); 6] = [
        &|| ann.write(FEES, text),
        // Its size stays, and the page that links to it does too.
        &|| ann.write(PAGE, TEXT.replace("## Mail", "## Post").replace("money", "coins")),
        &|| {
            server.repo("acme").save(rates, "## Rates\nOf money.\n");
            ann.ok(&["pull"]);
        },
        &|| drop(ann.ok(&["mv", "fees", "dues"])),
        &|| fs::remove_file(ann.root().join(".contexo").join(rates)).unwrap(),
        &|| drop(ann.ok(&["restore", "billing"])),
    ];
    let mut before = answers(&ann);
    for change in changes {
        change();
        let now = answers(&ann);
        assert!(now[0] != before[0] && now[1] != before[1], "{now:?}");
        assert_eq!(now, answers(&ann));
        assert_eq!(now, fresh_answers(&ann));
        before = now;
    }
}

#[test]
fn a_file_that_is_cut_short_or_damaged_is_made_again() {
    let server = Server::start();
    let ann = project(&server);
    ann.write(FEES, "## Fees\nMoney, as [[nothing]] says.\n");
    let (right, whole) = (answers(&ann), stored(&ann));
    let damages: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |bytes| bytes.truncate(5),
        |bytes| bytes.truncate(bytes.len() - 1),
        |bytes| bytes.iter_mut().rev().take(60).for_each(|byte| *byte = 0),
    ];
    for damage in damages {
        for (name, mut bytes) in FILES.into_iter().zip(whole.clone()) {
            damage(&mut bytes);
            ann.write(&format!("{FOLDER}/{name}"), bytes);
        }
        assert_eq!(answers(&ann), right);
        assert_eq!(stored(&ann), whole);
    }
}

#[test]
fn while_another_process_may_write_they_answer_and_write_nothing() {
    let server = Server::start();
    let ann = project(&server);
    let (before, files) = (answers(&ann), stored(&ann));
    let lock = File::open(ann.root().join(".contexo/.sync/derived.lock")).unwrap();
    lock.lock().unwrap();
    ann.write(FEES, "## Fees\nMoney, as [[nothing]] says.\n");
    let now = answers(&ann);
    assert_ne!(now, before);
    assert_eq!(stored(&ann), files);
    drop(lock);
    assert_eq!(now, fresh_answers(&ann));
}

#[test]
fn what_the_project_has_committed_is_neither_used_nor_changed() {
    let server = Server::start();
    let ann = project(&server);
    answers(&ann);
    let committed = stored(&ann);
    ann.git(&["add", "--force", FOLDER]);
    ann.commit_code();
    ann.ok(&["pull"]);
    assert_eq!(answers(&ann)[1]["hits"][0]["heading"], "## Charging");
    // Nothing would have been written, had the committed files been taken for its own.
    assert!(FILES.iter().all(|name| ann.has(&format!(".contexo/.sync-2/derived/{name}"))));
    assert_eq!(stored(&ann), committed);
}
