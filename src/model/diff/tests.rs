use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::fields::MAX_REPEATED_NAME_BYTES;
use super::lines::MINIMAL_LINES;
use super::*;

fn page(body: &str) -> String {
    format!("---\nslug: a\n---\n{body}")
}

fn diff_bodies(from: &str, to: &str) -> Json {
    json!(diff_pages(&page(from), &page(to), false))
}

fn diff_fields(from: &str, to: &str) -> FrontmatterDiff {
    let page = |yaml| format!("---\n{yaml}\n---\n");
    diff_pages(&page(from), &page(to), false).frontmatter
}

fn origins(from: &str, to: &str) -> Vec<Option<usize>> {
    pair_sections(&Page::parse(from).sections, &Page::parse(to).sections, &[]).origins
}

/// The two texts that a line diff holds, and how many lines they have in common.
fn rebuild(diff: &str) -> (String, String, usize) {
    assert!(
        !diff
            .split('\n')
            .zip(diff.split('\n').skip(1))
            .any(|(line, next)| { line.starts_with('+') && next.starts_with('-') })
    );
    let side = |without: &'static str| {
        let lines = diff.split('\n').filter(|line| !line.is_empty() && !line.starts_with(without));
        lines.map(|line| &line[2..]).collect::<Vec<_>>().join("\n")
    };
    let common = diff.split('\n').filter(|line| line.starts_with("  ")).count();
    (side("+ "), side("- "), common)
}

#[test]
fn each_status_carries_its_own_fields_in_the_newer_order() {
    let diff = diff_bodies(
        "intro\n## Gone\ndoubt\n## Same\n\nkept\n\n## Edit\na\nb\n## Old\nmoved words",
        "intro\n## New\nmoved words\n## Edit\na\nc\n## Fresh\n## Same\nkept",
    );
    let expected = json!({
        "from_sha": "", "to_sha": "local", "frontmatter": {},
        "preamble": {"heading": "_preamble", "status": "unchanged"},
        "sections": [
            {"heading": "## New", "status": "renamed", "old_heading": "## Old",
             "from": "moved words", "to": "moved words"},
            {"heading": "## Edit", "status": "modified", "from": "a\nb", "to": "a\nc",
             "line_diff": "  a\n- b\n+ c"},
            {"heading": "## Fresh", "status": "added"},
            {"heading": "## Same", "status": "unchanged"},
            {"heading": "## Gone", "status": "removed", "from": "doubt"},
        ],
    });
    assert_eq!(diff.to_string(), expected.to_string());
}

#[test]
fn a_preamble_comes_and_goes_like_a_section() {
    let status = |from, to| diff_bodies(from, to)["preamble"]["status"].clone();
    assert_eq!(
        [status("", "a"), status("a", ""), status("a", "b")],
        ["added", "removed", "modified"]
    );
    let nothing = json!({"from_sha": "", "to_sha": "local", "frontmatter": {}, "sections": []});
    assert_eq!(diff_bodies("\n", ""), nothing);
}

#[test]
fn a_first_version_is_all_additions() {
    let diff = json!(diff_pages("", &page("## A\nx"), false));
    assert_eq!(diff["frontmatter"], json!({"added": [{"field": "slug", "to": "a"}]}));
    assert_eq!(diff["sections"], json!([{"heading": "## A", "status": "added", "to": "x"}]));
}

#[test]
fn by_section_a_malformed_head_is_part_of_the_preamble() {
    let diff = diff_pages("---\na: 1\n---\n## A\nx\n", "---\na: [2\n---\n## A\nx\n", true);
    assert_eq!(&*diff.preamble.unwrap().line_diff, "  ---\n- a: 1\n+ a: [2\n  ---");
    assert!(diff.frontmatter == FrontmatterDiff::default() && !diff.parse_fallback);
    assert_eq!(diff.sections[0].status, Status::Unchanged);
}

#[test]
fn a_fallback_holds_the_whole_files() {
    let expected = json!({
        "from_sha": "", "to_sha": "local", "frontmatter": {}, "sections": [], "parse_fallback": true,
        "preamble": {"heading": "_preamble", "status": "modified", "from": "## A\nx\n",
                     "to": "## A\ny\n", "line_diff": "  ## A\n- x\n+ y\n  "},
    });
    assert_eq!(json!(diff_pages("## A\nx\n", "\u{feff}## A\r\ny\r\n", false)), expected);
    assert_eq!(diff_pages("x\n", "x\r\n", false).preamble.unwrap().status, Status::Unchanged);
}

#[test]
fn frontmatter_compares_by_value_and_lists_as_sets() {
    let diff = diff_fields(
        "at: 2026-07-20T12:00:00+02:00\nn: 1\ntags: [z, a, y, 1]\nold: [x]\nm: {a: 1, b: 2}\ne:",
        "m: {b: 2, a: 1}\nat: 2026-07-20T10:00:00Z\nn: 2\ntags: [c, a, c, '1']\nnew:\ne: [k]",
    );
    let expected = json!({
        "changed": [{"field": "e", "from": null, "to": ["k"]}, {"field": "n", "from": 1, "to": 2}],
        "added": [{"field": "new", "to": null}, {"field": "tags", "to": "1"},
                  {"field": "tags", "to": "c"}],
        "removed": [{"field": "old", "from": ["x"]}, {"field": "tags", "from": 1},
                    {"field": "tags", "from": "y"}, {"field": "tags", "from": "z"}],
    });
    assert_eq!(json!(diff), expected);
}

#[test]
fn a_huge_name_is_not_repeated_for_each_element() {
    let name = "n".repeat(MAX_REPEATED_NAME_BYTES / 1000);
    let list: Vec<_> = (0..2000).collect();
    let diff = diff_fields(&format!("? {name}\n: []"), &format!("? {name}\n: {list:?}"));
    assert_eq!((diff.added.len(), &diff.changed[0].to), (0, &json!(list)));
}

#[test]
fn a_diff_survives_json() {
    let diff = diff_pages("---\nk:\n---\n## A\nx", &page("intro\n## A\ny"), false);
    let diff = SectionDiff { to_sha: "0".repeat(40).parse().ok(), ..diff };
    assert_eq!(serde_json::from_value::<SectionDiff>(json!(diff)).unwrap(), diff);
    let empty = SectionDiff { to_sha: diff.to_sha, ..SectionDiff::default() };
    assert_eq!(serde_json::from_value::<SectionDiff>(json!(empty)).unwrap(), empty);
}

#[test]
fn weight_counts_bodies_and_fields() {
    let long = "x".repeat(10_000);
    let weight =
        diff_pages("", &format!("---\nk: [{long}]\n---\n{long}\n## A\n{long}"), false).weight();
    assert!((30_000..32_000).contains(&weight), "{weight}");
}

#[test]
fn repeated_headings_pair_by_occurrence() {
    assert_eq!(origins("## N\na\n## N\nb", "## N\nb\n## N\nc\n## N\nd"), [Some(0), Some(1), None]);
}

#[test]
fn a_rename_needs_seven_tenths_of_the_words() {
    let is_rename =
        |from, to| origins(&format!("## A\n{from}"), &format!("## B\n{to}")) == [Some(0)];
    assert!(is_rename("a b c d e f g h", "(A), b c d e f g. x y"));
    assert!(!is_rename("a b c d e f g h", "a b c d e f g x y z"));
    assert!(is_rename("", ""));
    assert!(!is_rename("", "...") && !is_rename("a", ""));
    assert!(is_rename(
        "請求書は毎晩作成され、経理が確認します。",
        "請求書は毎晩作成され、経理が確認しました。"
    ));
    assert!(!is_rename("請求書は毎晩作成されます。", "支払いは月末に行われます。"));
}

#[test]
fn renames_are_those_of_comparing_every_pair_best_first() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..300 {
        let mut sets = || -> Vec<Vec<u64>> {
            let count = rng.usize(0..8);
            (0..count).map(|_| (0..12).filter(|_| rng.u8(0..4) > 0).collect()).collect()
        };
        let (old, new) = (sets(), sets());
        let mut scored = Vec::new();
        for (i, j) in (0..old.len()).flat_map(|i| (0..new.len()).map(move |j| (i, j))) {
            let all = old[i].iter().chain(&new[j]).collect::<BTreeSet<_>>().len();
            let shared = old[i].len() + new[j].len() - all;
            if shared * 10 >= all * 7 {
                scored.push((1_000_000 - shared * 1_000_000 / all, i.abs_diff(j), j, i));
            }
        }
        scored.sort_unstable();
        let mut expected: Vec<(usize, usize)> = Vec::new();
        for (_, _, j, i) in scored {
            if expected.iter().all(|&(old, new)| old != i && new != j) {
                expected.push((i, j));
            }
        }
        let old: Vec<_> = old.iter().map(Vec::as_slice).collect();
        let new: Vec<_> = new.iter().map(Vec::as_slice).collect();
        assert_eq!(renames::best_pairs(&old, &new), expected);
    }
}

#[test]
fn a_thousand_sections_renamed_edited_and_reversed_are_all_found() {
    let section = |name, i| format!("## {name}{i}\nthe same few words in all {i}a {i}b {name}\n");
    let from: String = (0..1000).map(|i| section("old", i)).collect();
    let to: String = (0..1000).rev().map(|i| section("new", i)).collect();
    assert_eq!(origins(&from, &to), (0..1000).rev().map(Some).collect::<Vec<_>>());
}

#[test]
fn renames_are_found_past_the_work_limit_though_no_word_is_rare() {
    let mut rng = Rng::with_seed(4);
    let vocabulary: BTreeSet<u64> = (0..400).map(|_| rng.u64(..)).collect();
    let mut half = || vocabulary.iter().copied().filter(|_| rng.bool()).collect::<Vec<_>>();
    let sets: Vec<_> = (0..600).map(|_| half()).collect();
    let old: Vec<_> = sets.iter().map(Vec::as_slice).collect();
    let new: Vec<_> = sets.iter().rev().map(|words| &words[5..]).collect();
    let pairs = renames::best_pairs(&old, &new);
    assert_eq!(pairs.iter().filter(|(old, new)| old + new == 599).count(), 600);
}

fn plain_lcs_length(old: &[&str], new: &[&str]) -> usize {
    let mut row = vec![0; new.len() + 1];
    for line in old {
        let above = row.clone();
        for (j, other) in new.iter().enumerate() {
            row[j + 1] = if line == other { above[j] + 1 } else { row[j].max(above[j + 1]) };
        }
    }
    row[new.len()]
}

/// Two texts over few or many distinct lines, unrelated or a few edits apart.
fn random_texts(rng: &mut Rng) -> (String, String) {
    let distinct = 1 << rng.u32(1..8);
    let longest = [3, 20, 300][rng.usize(..3)];
    let line = |rng: &mut Rng| match rng.u32(..distinct) {
        0 => String::new(),
        id => format!("{}é{id}", ["- ", "+ ", "", "\r"][id as usize % 4]),
    };
    let text = |rng: &mut Rng| (0..rng.usize(..longest)).map(|_| line(rng)).collect::<Vec<_>>();
    let old = text(rng);
    let mut new = if rng.bool() { old.clone() } else { text(rng) };
    for _ in 0..rng.usize(..4) {
        let at = rng.usize(..=new.len());
        new.splice(at..new.len().min(at + rng.usize(..3)), rng.bool().then(|| line(rng)));
    }
    (old.join("\n"), new.join("\n"))
}

fn lines_of(text: &str) -> Vec<&str> {
    text.split('\n').filter(|_| !text.is_empty()).collect()
}

#[test]
fn a_line_diff_rebuilds_both_sides_and_is_minimal() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..600 {
        let (from, to) = random_texts(&mut rng);
        let (old, new) = (lines_of(&from), lines_of(&to));
        let longest = plain_lcs_length(&old, &new);
        assert_eq!(rebuild(&line_diff(&from, &to)), (from.clone(), to.clone(), longest));

        let edits = line_edits(&old, &new);
        let mut edited = old.clone();
        for edit in edits.iter().rev() {
            edited.splice(edit.old.clone(), new[edit.new.clone()].iter().copied());
        }
        let deleted: usize = edits.iter().map(|edit| edit.old.len()).sum();
        assert_eq!((edited, old.len() - deleted), (new, longest));
    }
}

#[test]
fn past_the_size_limit_a_line_diff_still_rebuilds_both_sides() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..200 {
        let (from, to) = random_texts(&mut rng);
        let (old, new, _) = rebuild(&lines::render(&from, &to, MINIMAL_LINES * MINIMAL_LINES));
        assert_eq!((old, new), (from, to));
    }
}

#[test]
fn one_changed_line_in_a_long_section_is_one_changed_line() {
    let from: String = (0..30_000).map(|i| format!("\nline {i}")).collect();
    let to = from.replace("line 15000", "edited");
    assert_eq!(rebuild(&line_diff(&from, &to)), (from, to, 30_000));
}

#[test]
fn as_few_sections_as_possible_count_as_moved() {
    let page = |order: &str| String::from_iter(order.chars().map(|it| format!("## {it}\n{it}\n")));
    let moves = |order: &str| {
        let sections = diff_pages(&page("abcd"), &page(order), true).sections;
        let told = sections.iter().filter_map(|it| {
            let (side, other) = it.moved.as_ref()?.words();
            Some(format!("{} {side} {other}", it.heading).replace("## ", ""))
        });
        Vec::from_iter(told).join(", ")
    };
    assert_eq!(moves("xbyd"), "");
    assert_eq!(moves("bcda"), "a below d");
    assert_eq!(moves("adxbc"), "d above b");
    assert_eq!(moves("dcba"), "d above a, c above a, b above a");
}
