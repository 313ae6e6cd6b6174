//! Real consecutive edits, replayed as if both had started from the text before the first.

use std::{collections::BTreeMap, fs, process::Command};

use serde_json::{Value, json};

use super::{chunks, heading, revisions};
use crate::support::{Server, corpus};

struct Case {
    kind: &'static str,
    base: String,
    theirs: String,
    mine: String,
    /// What the page really became, where that is the only right answer.
    real: Option<String>,
}

/// The lines that an edit leaves alone at the start and at the end.
fn common_ends(old: &[&str], new: &[&str]) -> (usize, usize) {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    (
        start,
        old[start..]
            .iter()
            .rev()
            .zip(new[start..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count(),
    )
}

/// `old` with the change from `middle` to `new`, if that is clear of the change before it. The
/// units are sections or lines.
fn replay(old: &[&str], middle: &[&str], new: &[&str]) -> Option<String> {
    let ((first_start, first_end), (start, end)) =
        (common_ends(old, middle), common_ends(middle, new));
    let inserted = &new[start..new.len() - end];
    let both_insert = first_start + first_end == old.len() && start + end == middle.len();
    if start + first_end >= middle.len() {
        Some(
            [&old[..old.len() - (middle.len() - start)], inserted, &old[old.len() - end..]]
                .concat()
                .concat(),
        )
    } else if first_start + end > middle.len()
        || (first_start + end == middle.len() && !both_insert)
    {
        Some([&old[..start], inserted, &old[middle.len() - end..]].concat().concat())
    } else {
        None
    }
}

fn case(texts: &[String]) -> Option<Case> {
    let [base, theirs, real] = texts else { return None };
    let case = |kind, mine, real: Option<&String>| Case {
        kind,
        base: base.clone(),
        theirs: theirs.clone(),
        mine,
        real: real.cloned(),
    };
    let [old, middle, new] = [base, theirs, real].map(|text| chunks(text));
    if let Some(mine) = replay(&old, &middle, &new) {
        return Some(case("different sections", mine, Some(real)));
    }
    // Edits that each touch several sections can interleave without sharing one.
    let same_headings = |a: &[&str], b: &[&str]| {
        a.iter().map(|chunk| heading(chunk)).eq(b.iter().map(|chunk| heading(chunk)))
    };
    if same_headings(&old, &middle)
        && same_headings(&middle, &new)
        && (0..old.len()).all(|at| old[at] == middle[at] || middle[at] == new[at])
    {
        let mine = (0..old.len()).map(|at| if middle[at] == new[at] { old[at] } else { new[at] });
        return Some(case("different sections", mine.collect(), Some(real)));
    }
    let [old, middle, new] =
        [base, theirs, real].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    // A second edit that builds on the lines of the first could not have been made beside it.
    let mine = replay(&old, &middle, &new)?;
    Some(case("one section", mine, None))
}

/// Two real edits that each only add lines, with the second's put where the first put its own.
fn both_append(texts: &[String]) -> Option<Case> {
    let [base, theirs, real] = texts else { return None };
    let [old, middle, new] =
        [base, theirs, real].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let ((place, first_end), (start, end)) =
        (common_ends(&old, &middle), common_ends(&middle, &new));
    (place + first_end == old.len() && start + end == middle.len()).then(|| {
        let mine = [&old[..place], &new[start..new.len() - end], &old[place..]].concat().concat();
        Case { kind: "both append", base: base.clone(), theirs: theirs.clone(), mine, real: None }
    })
}

fn git_merges(case: &Case) -> bool {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("mine", &case.mine), ("base", &case.base), ("theirs", &case.theirs)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    Command::new("git")
        .args(["merge-file", "--quiet", "mine", "base", "theirs"])
        .current_dir(&folder)
        .status()
        .unwrap()
        .success()
}

#[test]
#[ignore = "needs CTX_FIXTURES"]
fn real_edits_to_different_sections_merge_to_the_real_text() {
    let pages = revisions(&corpus());
    let pairs = pages
        .iter()
        .flat_map(|(_, texts)| texts.windows(3))
        .filter(|texts| !texts.iter().any(String::is_empty));
    let mut cases: Vec<_> = pairs.clone().filter_map(case).collect();
    let dependent = pairs.clone().count() - cases.len();
    cases.extend(pairs.filter_map(both_append));
    let server = Server::start();
    let repo = server.repo("r");
    let mut tally = BTreeMap::<&str, [usize; 4]>::new();
    for (batch, cases) in cases.chunks(100).enumerate() {
        let path = |at: usize| format!("{batch}/{at}.md");
        let push = |text: fn(&Case) -> &String, parent: &Value| {
            let file =
                |(at, case)| json!({"path": path(at), "content": text(case), "parent_sha": parent});
            repo.push_with(cases.iter().enumerate().map(file).collect(), json!({"merge": true}))
                .json()
        };
        let base = push(|case| &case.base, &Value::Null)["new_head"].clone();
        push(|case| &case.theirs, &base);
        let reply = push(|case| &case.mine, &base);
        for (at, case) in cases.iter().enumerate() {
            let merged = !reply["conflicts"]
                .as_array()
                .unwrap()
                .iter()
                .any(|conflict| conflict["path"] == path(at));
            if let Some(real) = &case.real {
                assert!(
                    merged && repo.read(&path(at)) == *real,
                    "{}\n=====\n{}\n=====\n{}",
                    case.base,
                    case.theirs,
                    case.mine
                );
            }
            let by_git = git_merges(case);
            let counts = tally.entry(case.kind).or_default();
            for (count, holds) in counts.iter_mut().zip([true, merged, by_git, by_git && !merged]) {
                *count += usize::from(holds);
            }
        }
    }
    println!(
        "[pairs, ctxd merges, git merges, only git merges]: {tally:?}; {dependent} pairs cannot be replayed",
    );
    assert!(tally["different sections"][0] > 400);
}
