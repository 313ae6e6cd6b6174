mod generated;
mod narrow;
mod places;
mod restructured;
mod trial;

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
    assert_eq!(merged("## A\n", "## A\n\n- t\n", "## A\n\n- m\n"), "## A\n\n- t\n- m\n");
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
fn a_page_with_cr_alone_merges_as_one_with_lf_does() {
    let page = |tags: &str, list: &str, item: &str| {
        format!(
            "---\nt:\n  - a{tags}\nl: [\n  a{list}\n]\n---\n## A\n\n```\n## code\n```\n\n- a{item}"
        )
    };
    let texts =
        [page("", "", ""), page("\n  - t", ",\n  t", "\n- t"), page("\n  - m", ",\n  m", "\n- m")];
    let with_cr = |text: &String| text.replace('\n', "\r");
    let [base, theirs, mine] = texts.each_ref().map(with_cr);
    let expected = with_cr(&merged(&texts[0], &texts[1], &texts[2]));
    assert_eq!(merged(&base, &theirs, &mine), expected);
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

#[test]
fn the_later_time_wins_in_any_usual_spelling() {
    for (earlier, later) in [
        ("2026-01-01T09:00", "2026-01-01T10:00"),
        ("2026-01-01 09:59:59", "2026-01-01 10:00"),
        ("2026-01-01T11:00+02:00", "2026-01-01T10:00Z"),
        ("2026/01/01 11:00 AM", "2026/01/01 1:00 PM"),
        ("2026.01.01", "'2026-01-01 00:01 UTC'"),
    ] {
        let [earlier, later] = [earlier, later].map(|time| format!("updated: {time}"));
        for (theirs, mine) in [(&earlier, &later), (&later, &earlier)] {
            assert_eq!(merged_fields("updated: 2025-01-01", theirs, mine).as_ref(), Ok(&later));
        }
    }
}

#[test]
fn fields_keep_the_order_of_the_side_that_changed_it() {
    let result = merged_fields("a: 1\nb: 1", "a: 1\nt: 1\nb: 1", "b: 1\na: 1\nm: 1");
    assert_eq!(result.unwrap(), "b: 1\na: 1\nt: 1\nm: 1");
}

#[test]
fn a_page_of_too_many_lines_clashes_as_a_whole() {
    let long = "x\n".repeat(200_000);
    assert_eq!(clashing(&long, &format!("t\n{long}"), &format!("{long}m\n")), ["_body"]);
}
