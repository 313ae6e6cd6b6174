//! Real consecutive edits, replayed as if both had started from the text before the first.

use std::collections::BTreeMap;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use super::{chunks, heading, revisions};
use crate::support::{Server, WorkTree, corpus};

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

/// What `git merge-file` makes of three texts, unless it conflicts.
fn git_merge(base: &str, theirs: &str, mine: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("mine", mine), ("base", base), ("theirs", theirs)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut git = Command::new("git");
    git.args(["merge-file", "--quiet", "--stdout", "mine", "base", "theirs"]).current_dir(&folder);
    let output = git.output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

/// What a real server makes of each case, unless it conflicts.
fn server_merge(cases: &[Case]) -> Vec<Option<String>> {
    let server = Server::start();
    let (repo, mut results) = (server.repo("r"), Vec::new());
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
        let conflicts = push(|case| &case.mine, &base)["conflicts"].as_array().unwrap().clone();
        let merged = |at| conflicts.iter().all(|conflict| conflict["path"] != path(at));
        results.extend((0..cases.len()).map(|at| merged(at).then(|| repo.read(&path(at)))));
    }
    results
}

/// Each three revisions in a row.
fn triples(pages: &[(String, Vec<String>)]) -> impl Iterator<Item = &[String]> + Clone {
    pages
        .iter()
        .flat_map(|(_, texts)| texts.windows(3))
        .filter(|texts| !texts.iter().any(String::is_empty))
}

#[test]
#[ignore = "needs CTX_FIXTURES"]
fn real_edits_to_different_sections_merge_to_the_real_text() {
    let pages = revisions(&corpus());
    let mut cases: Vec<_> = triples(&pages).filter_map(case).collect();
    let dependent = triples(&pages).count() - cases.len();
    cases.extend(triples(&pages).filter_map(both_append));
    let mut tally = BTreeMap::<&str, [usize; 4]>::new();
    for (case, merged) in cases.iter().zip(server_merge(&cases)) {
        assert!(
            case.real.is_none() || merged == case.real,
            "{}\n=====\n{}\n=====\n{}",
            case.base,
            case.theirs,
            case.mine
        );
        let (by_us, by_git) =
            (merged.is_some(), git_merge(&case.base, &case.theirs, &case.mine).is_some());
        let counts = tally.entry(case.kind).or_default();
        for (count, holds) in counts.iter_mut().zip([true, by_us, by_git, by_git && !by_us]) {
            *count += usize::from(holds);
        }
    }
    println!(
        "[pairs, ctxd merges, git merges, only git merges]: {tally:?}; {dependent} pairs cannot be replayed"
    );
    assert!(tally["different sections"][0] > 400);
}

/// Git takes the first of two edits back out of the text that has both. Where git can then merge
/// the two to that text again, it is the right answer, whichever side comes first.
fn taken_back(texts: &[String]) -> Option<[Case; 2]> {
    let [base, first, real] = texts else { return None };
    let second = git_merge(first, base, real)?;
    let has_headings_of_base = |text: &String| {
        let is_heading = |line: &&str| line.starts_with('#');
        text.lines().filter(is_heading).eq(base.lines().filter(is_heading))
    };
    let kind =
        if [first, &second].into_iter().all(has_headings_of_base) { "text" } else { "headings" };
    let case = |(theirs, mine): (&String, &String)| Case {
        kind,
        base: base.clone(),
        theirs: theirs.clone(),
        mine: mine.clone(),
        real: Some(real.clone()),
    };
    (git_merge(base, first, &second)? == *real)
        .then(|| [(first, &second), (&second, first)].map(case))
}

/// `CTX_HISTORY` names another git repository to try in place of the corpus.
#[test]
#[ignore = "needs CTX_FIXTURES"]
fn real_edits_taken_back_merge_to_the_real_text_nearly_whenever_git_does() {
    let source = env::var_os("CTX_HISTORY")
        .map_or_else(corpus, |path| WorkTree::clone_of(path.as_ref(), &[]));
    let cases: Vec<_> = triples(&revisions(&source)).filter_map(taken_back).flatten().collect();
    let mut tally = BTreeMap::<&str, [usize; 2]>::new();
    for (case, merged) in cases.iter().zip(server_merge(&cases)) {
        assert!(
            merged.is_none() || merged == case.real,
            "{}\n=====\n{}\n=====\n{}",
            case.base,
            case.theirs,
            case.mine
        );
        let [tried, clean] = tally.entry(case.kind).or_default();
        (*tried, *clean) = (*tried + 1, *clean + usize::from(merged.is_some()));
    }
    println!("[git merges rightly, ctxd merges], by what the edits change: {tally:?}");
    assert!(tally.values().all(|[tried, clean]| *tried > 100 && clean * 100 >= tried * 98));
}
