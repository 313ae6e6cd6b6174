//! The words that a diff marks, against the fewest that could be.

use crate::browser::{all, team};

/// The textbook table, row by row.
fn most_in_common(old: &[String], new: &[String]) -> usize {
    let mut row = vec![0; new.len() + 1];
    for word in old {
        let above = row.clone();
        for (at, other) in new.iter().enumerate() {
            row[at + 1] = if word == other { above[at] + 1 } else { above[at + 1].max(row[at]) };
        }
    }
    row[new.len()]
}

/// The words of some lines, and how many of them are marked in whole or in part.
fn read(lines: &str) -> (Vec<String>, usize) {
    let (mut words, mut marked, mut is_open) = (Vec::new(), 0, false);
    for word in lines
        .replace("<del>", " ")
        .replace("</del>", " ")
        .replace("<ins>", " ")
        .replace("</ins>", " ")
        .split_whitespace()
    {
        marked += usize::from(is_open || word.contains("<mark>"));
        is_open = word.rfind("mark>").map_or(is_open, |at| word[..at].ends_with('<'));
        words.push(word.replace("<mark>", "").replace("</mark>", ""));
    }
    (words, marked)
}

/// A line that is only added or only removed needs no marks, so only runs with both count.
#[test]
#[ignore = "needs CTX_FIXTURES"]
fn the_marked_words_are_within_a_tenth_of_a_minimal_word_diff() {
    let (server, _, ann) = team();
    let corpus = crate::support::corpus();
    server.import(corpus.path(), "docs");
    server.add_member("docs", "ann", "reader");
    let commits = corpus.git(&["log", "--first-parent", "--format=%H", "--", "*.md"]);
    let pages =
        String::from_iter(commits.lines().map(|sha| ann.read(&format!("/r/docs/commits/{sha}"))));
    let (mut marked, mut fewest) = (0, 0);
    for run in all(r"((?:<del>.*?</del>\s*)+(?:<ins>.*?</ins>\s*)+)", &pages) {
        let (old, new) = run.split_at(run.find("<ins>").unwrap());
        let [(old, in_old), (new, in_new)] = [old, new].map(read);
        marked += in_old + in_new;
        fewest += old.len() + new.len() - 2 * most_in_common(&old, &new);
    }
    println!("{marked} words marked, and a minimal diff has {fewest}");
    assert!(fewest > 10_000 && marked.abs_diff(fewest) * 10 <= fewest);
}
