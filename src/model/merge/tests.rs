use std::collections::HashSet;

use fastrand::Rng;

use super::*;

const PROSE: &str = "Invoices are drafted nightly, checked by finance, and sent an hour later.";

#[track_caller]
fn merged(base: &str, theirs: &str, mine: &str) -> String {
    merge(base, theirs, mine).unwrap()
}

#[track_caller]
fn clashing(base: &str, theirs: &str, mine: &str) -> Vec<String> {
    let name = |clash: Clash| match clash.part {
        Part::Section(name) | Part::Field(name) => name,
    };
    merge(base, theirs, mine).unwrap_err().into_iter().map(name).collect()
}

#[track_caller]
fn merged_fields(base: &str, theirs: &str, mine: &str) -> Result<String, Vec<String>> {
    let [base, theirs, mine] = [base, theirs, mine].map(|fields| format!("---\n{fields}\n---\n"));
    match merge(&base, &theirs, &mine) {
        Ok(text) => Ok(text[4..text.len() - 5].to_owned()),
        Err(_) => Err(clashing(&base, &theirs, &mine)),
    }
}

#[test]
fn sections_added_at_one_place_are_both_kept_and_parted_as_their_authors_did() {
    assert_eq!(
        merged("## A\na", "## A\na\n\n## T\nt", "## A\na\n\n## M\nm"),
        "## A\na\n\n## T\nt\n\n## M\nm"
    );
    assert_eq!(
        merged("## A\n1\n", "## T\nt\n## A\n1\n", "## M\nm\n## A\n2\n"),
        "## T\nt\n## M\nm\n## A\n2\n"
    );
}

#[test]
fn an_edit_follows_its_section_through_a_rename_and_a_move() {
    let page = |sections: &str| sections.replace('P', PROSE);
    let result = merged(
        &page("## A\nP\n## B\nb\n"),
        &page("## B\nb\n## Z\nP\n"),
        &page("## A\nP\nMore.\n## B\nb\n"),
    );
    assert_eq!(result, page("## B\nb\n## Z\nP\nMore.\n"));
    assert_eq!(clashing(&page("## A\nP\n"), &page("## Y\nP\n"), &page("## Z\nP\n")), ["## Z"]);
}

#[test]
fn moves_of_different_sections_combine_and_of_the_same_one_clash() {
    let page =
        |order: &str| order.chars().map(|name| format!("## {name}\n{name}\n")).collect::<String>();
    assert_eq!(merged(&page("abcdef"), &page("bacdef"), &page("abcdfe")), page("bacdfe"));
    assert_eq!(clashing(&page("abcdef"), &page("bcadef"), &page("bcdefa")), ["## a"]);
    assert_eq!(
        merge_with(&page("abcdef"), &page("bcadef"), &page("bcdefa"), |_| Some(Side::Mine)),
        Ok(page("bcdefa"))
    );
}

#[test]
fn items_that_both_appended_are_both_kept_once() {
    assert_eq!(
        merged("- a", "- a\n- t\n- both", "- a\n- both\n- m\n  more"),
        "- a\n- t\n- both\n- m\n  more"
    );
    assert_eq!(merged("|h|\n|-|\n", "|h|\n|-|\n|t|\n", "|h|\n|-|\n|m|\n"), "|h|\n|-|\n|t|\n|m|\n");
    assert_eq!(merged("## A\n", "## A\n\n1. t\n", "## A\n\n1. m\n"), "## A\n\n1. t\n1. m\n");
    assert_eq!(merged("- a\n", "- a\n\n- t\n", "- a\n\n- m\n"), "- a\n\n- t\n\n- m\n");
}

#[test]
fn neighbouring_lines_merge_but_overlaps_clash() {
    assert_eq!(merged("a\nb\n", "A\nb\n", "a\nB\n"), "A\nB\n");
    assert_eq!(merged("a\n", "A\n", "a\nb\n"), "A\nb\n");
    for (base, theirs, mine) in [
        ("a\n", "b\n", "c\n"),
        ("a\n", "a\nprose\n", "a\nother prose\n"),
        ("a\n", "A\nprose\n", "a\nother prose\n"),
        ("a\n", "a\n- item\n", "a\n|row|\n"),
        ("- a\n- b\n", "- a\n", "- a\n- b\n  - about b\n"),
    ] {
        assert_eq!(clashing(base, theirs, mine), ["_preamble"], "{theirs:?} {mine:?}");
    }
}

#[test]
fn an_edit_clashes_with_a_removal_but_respacing_does_not() {
    assert_eq!(clashing("## A\na\n## B\nb\n", "## B\nb\n", "## A\na2\n## B\nb\n"), ["## A"]);
    assert_eq!(merged("## A\na\n## B\nb\n", "## B\nb\n", "## A\n\na\n\n## B\nb\n"), "## B\nb\n");
}

#[test]
fn two_sections_under_one_new_heading_clash_unless_they_are_equal() {
    assert_eq!(clashing("x\n", "x\n## N\nt\n", "x\n## N\nm\n"), ["## N"]);
    assert_eq!(merged("x\n", "y\n## N\nn\n", "x\n## N\nn\n"), "y\n## N\nn\n");
    let (base, renamed, added) = ("## A\na\n", "## N\na\n", "## A\na\n## N\nm\n");
    assert_eq!(clashing(base, renamed, added), ["## N"]);
    assert_eq!(merge_with(base, renamed, added, |_| Some(Side::Mine)).unwrap(), added);
}

#[test]
fn a_line_that_one_side_moved_and_the_other_deleted_is_not_revived() {
    assert_eq!(
        clashing("## A\na\nwrong\n## B\nb\n", "## A\na\n## B\nb\nwrong\n", "## A\na\n## B\nb\n"),
        ["## B"]
    );
}

#[test]
fn settling_a_clash_keeps_all_that_merged_cleanly() {
    let (base, theirs, mine) = (
        "## A\n5\n## B\nb\n## C\nc\n",
        "## A\n6\n## B\nB\n## C\nc\n",
        "## A\n7\n## B\nb\n## C\nC\n",
    );
    let texts = ["## A\n5", "## A\n6", "## A\n7"].map(|text| Some(text.to_owned()));
    let clash = merge(base, theirs, mine).unwrap_err().remove(0);
    assert_eq!([clash.base, clash.theirs, clash.mine], texts);
    assert_eq!(
        merge_with(base, theirs, mine, |_| Some(Side::Theirs)).unwrap(),
        "## A\n6\n## B\nB\n## C\nC\n"
    );
}

#[test]
fn one_sides_new_line_ends_and_bom_apply_to_the_whole_page() {
    let result = merged(
        "---\nk: 1\n---\n- a\n",
        "\u{feff}---\r\nk: 1\r\n---\r\n- a\r\n- t\r\n",
        "---\nk: 2\n---\n- a\n- m\n",
    );
    assert_eq!(result, "\u{feff}---\r\nk: 2\r\n---\r\n- a\r\n- t\r\n- m\r\n");
}

#[test]
fn lists_merge_as_sets_in_the_style_they_were_written_in() {
    for (base, theirs, mine, result) in [
        ("t: [a, b]", "t: [a, b, c] # why", "t: [b, 'd']", "t: [b, c, 'd'] # why"),
        ("t: [ a,b ]", "t: [ a,b,c ]", "t: [a, b, d]", "t: [ a,b,c,d ]"),
        (
            "t:\n  - a # one",
            "t:\n  - a # one\n  - b",
            "t: [a, \"c, d\"]",
            "t:\n  - a # one\n  - b\n  - \"c, d\"",
        ),
        ("t: [a]", "t: [a, b]", "t:\n- a\n- c, d", "t: [a, b, \"c, d\"]"),
        ("t:\n- a\n- b", "t:\n- a", "t:\n- b", "t: []"),
        ("k: 1", "k: 1\nt: [a]", "k: 1\nt: [b]", "k: 1\nt: [a, b]"),
        ("k: 1\nt: [a]", "k: 1", "k: 1\nt: [a, b]", "k: 1\nt: [b]"),
        ("t: []", "t:\n- x: 1\n  y: 2", "t:\n- x: 3\n  y: 4", "t:\n- x: 1\n  y: 2\n- x: 3\n  y: 4"),
    ] {
        assert_eq!(merged_fields(base, theirs, mine).as_deref(), Ok(result));
    }
}

#[test]
fn fields_merge_one_by_one_and_keep_their_comments() {
    let result = merged_fields(
        "# top\na: 1\nb: 'x'\nc: 1",
        "# top!\na: 1\nb: 'x'\nt: 1",
        "# top\na: 2\nb: 'x'\nc: 1\nm: 1",
    );
    assert_eq!(result.unwrap(), "# top!\na: 2\nb: 'x'\nt: 1\nm: 1");
    let later = merged_fields(
        "updated: 2026-01-01",
        "updated: 2026-01-02T11:00:00+02:00",
        "updated: 2026-01-02T10:00:00Z",
    );
    assert_eq!(later.unwrap(), "updated: 2026-01-02T10:00:00Z");
    assert_eq!(merged_fields("a: x", "a: 'x'", "a: y").unwrap(), "a: y");
    assert_eq!(merged_fields("a: 1\nb: 1", "a: 2\nb: 1", "a: 3\nb: 2").unwrap_err(), ["a"]);
    assert_eq!(merged_fields("a: 1\nb: 1", "b: 1", "a: 3\nb: 1").unwrap_err(), ["a"]);
    assert_eq!(merged_fields("a: 1", "a: 1 # keep it so", "a: 2").unwrap_err(), ["a"]);
    assert_eq!(
        merged_fields("a: &x 1\nb: 1", "b: 1", "a: &x 1\nb: *x").unwrap_err(),
        [WHOLE_FRONTMATTER]
    );
}

#[test]
fn sections_merge_whatever_state_the_frontmatter_is_in() {
    for head in ["", "---\na: b: c\n---\n", "---\n{a: 1}\n---\n"] {
        let page = |a, b| format!("{head}## A\n{a}\n## B\n{b}\n");
        assert_eq!(merged(&page(0, 0), &page(1, 0), &page(0, 2)), page(1, 2));
    }
}

/// A made-up page in which every line is unique.
#[derive(Clone)]
struct Draft(Vec<(String, Vec<String>)>);

impl Draft {
    fn line(random: &mut Rng) -> String {
        format!("{}w{}", ["", "- ", "| "][random.usize(..3)], random.u64(..))
    }

    fn section(random: &mut Rng) -> (String, Vec<String>) {
        (
            format!("## h{}", random.u64(..)),
            (0..random.usize(1..6)).map(|_| Self::line(random)).collect(),
        )
    }

    fn new(random: &mut Rng) -> Self {
        Self((0..random.usize(2..6)).map(|_| Self::section(random)).collect())
    }

    fn edit_lines(&mut self, section: usize, random: &mut Rng) {
        let lines = &mut self.0[section].1;
        match random.u8(..3) {
            0 if lines.len() > 1 => drop(lines.remove(random.usize(..lines.len()))),
            1 if !lines.is_empty() => {
                *random.choice(lines.iter_mut()).unwrap() = Self::line(random)
            }
            _ => lines.insert(random.usize(..=lines.len()), Self::line(random)),
        }
    }

    fn edited(&self, random: &mut Rng) -> Self {
        let mut draft = self.clone();
        for _ in 0..random.usize(1..4) {
            let (at, to) = (random.usize(..draft.0.len()), random.usize(..draft.0.len()));
            match random.u8(..9) {
                0 => draft.0.insert(at, Self::section(random)),
                1 if draft.0.len() > 1 => drop(draft.0.remove(at)),
                2 => draft.0[at].0 = Self::section(random).0,
                3 => draft.0.swap(at, to),
                4 => {
                    let line = draft.0[at].1.pop();
                    draft.0[to].1.splice(..0, line);
                }
                _ => draft.edit_lines(at, random),
            }
        }
        draft
    }

    fn text(&self, line_end: &str) -> String {
        let sections =
            self.0.iter().map(|(heading, lines)| format!("{heading}\n{}\n", lines.join("\n")));
        format!("---\nk: v # kept\n---\n{}", sections.collect::<Vec<_>>().join("\n"))
            .replace('\n', line_end)
    }
}

fn seeds(count: u64) -> impl Iterator<Item = Rng> {
    (0..count).map(Rng::with_seed)
}

#[test]
fn edits_to_different_sections_always_merge_to_the_text_with_both() {
    for mut random in seeds(500) {
        let base = Draft::new(&mut random);
        let (mut sides, mut both) = ([base.clone(), base.clone()], base.clone());
        for section in 0..base.0.len() {
            let side = &mut sides[random.usize(..2)];
            match random.u8(..4) {
                0 => side.0[section].0 = Draft::section(&mut random).0,
                edits => (0..edits).for_each(|_| side.edit_lines(section, &mut random)),
            }
            both.0[section] = side.0[section].clone();
        }
        let end = ["\n", "\r\n"][random.usize(..2)];
        assert_eq!(
            merged(&base.text(end), &sides[0].text(end), &sides[1].text(end)),
            both.text(end)
        );
    }
}

#[test]
fn a_clean_merge_neither_drops_an_added_line_nor_revives_a_removed_one() {
    let mut clean = 0;
    for mut random in seeds(3000) {
        let base = Draft::new(&mut random);
        let [theirs, mine, base] = [base.edited(&mut random), base.edited(&mut random), base]
            .map(|draft| draft.text("\n"));
        let Ok(result) = merge(&base, &theirs, &mine) else { continue };
        let body = |text: &str| {
            text.lines().filter(|line| line.contains('w')).map(str::to_owned).collect::<Vec<_>>()
        };
        let [b, t, m] =
            [&base, &theirs, &mine].map(|text| HashSet::<String>::from_iter(body(text)));
        let mut expected: Vec<_> = t
            .union(&m)
            .filter(|&line| !b.contains(line) || (t.contains(line) && m.contains(line)))
            .cloned()
            .collect();
        let mut found = body(&result);
        expected.sort();
        found.sort();
        assert_eq!(found, expected, "{base}\n{theirs}\n{mine}\n{result}");
        clean += 1;
    }
    assert!(clean > 1500, "{clean}");
}

#[test]
fn any_three_texts_merge_or_clash_and_an_unchanged_side_changes_nothing() {
    const BITS: &[&str] = &[
        "---\n",
        "---\r\n",
        "## A\n",
        "## B",
        "\n",
        "\r\n",
        "\r",
        " ",
        "- x\n",
        "- y\n",
        "  - z\n",
        "t:\n",
        "t: [a, b]\n",
        "t: [\n",
        "]\n",
        "'",
        "k: 1\n",
        "k: 2 # c\n",
        "```\n",
        "é",
        "\u{feff}",
        "|r|\n",
        "\u{a0}",
    ];
    for mut random in seeds(4000) {
        let mut base = vec!["---\n", "t:\n", "- x\n", "k: 1\n", "---\n"];
        base.extend((0..random.usize(..8)).map(|_| BITS[random.usize(..BITS.len())]));
        let [theirs, mine] = [(); 2].map(|()| {
            let mut bits = base.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bits.len());
                bits.splice(
                    at..at + random.usize(..2),
                    random.bool().then(|| BITS[random.usize(..BITS.len())]),
                );
            }
            bits.concat()
        });
        let base = base.concat();
        assert_eq!(
            (merged(&base, &base, &mine), merged(&base, &theirs, &base)),
            (mine.clone(), theirs.clone())
        );
        for side in [Side::Theirs, Side::Mine] {
            let settled = merge_with(&base, &theirs, &mine, |_| Some(side)).unwrap();
            assert!(merge(&base, &theirs, &mine).ok().is_none_or(|clean| clean == settled));
        }
    }
}
