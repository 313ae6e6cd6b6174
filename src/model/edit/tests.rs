use super::{SectionEdit::*, *};

const PAGE: &str =
    "---\n# note\ntags: [a]  # kept\nx: 1\n---\nIntro\n\n## A\n\none\n\n\n## B  \ntwo";

#[test]
fn each_edit_touches_only_its_own_bytes_with_either_line_end() {
    let cases = [
        ("A", Replace("new\n"), "one\n", "new\n"),
        ("## A", Append("more"), "one\n", "one\nmore\n"),
        ("B", Append("more"), "two", "two\nmore\n"),
        ("C", Add { body: "three", after: None }, "two", "two\n\n## C\nthree\n"),
        ("C", Add { body: "three", after: Some("A") }, "one\n", "one\n\n## C\nthree\n"),
        ("B", Rename("Bee"), "## B", "## Bee"),
        ("A", Remove, "## A\n\none\n\n\n", ""),
        ("_preamble", Replace("Hello"), "Intro", "Hello"),
    ];
    for (heading, edit, old, new) in cases {
        for end in ["\n", "\r\n"] {
            let edited = edit_section(&PAGE.replace('\n', end), heading, edit).unwrap();
            assert_eq!(edited, PAGE.replace(old, new).replace('\n', end));
        }
    }
}

#[test]
fn an_edit_that_would_reach_other_sections_is_refused() {
    assert_eq!(edit_section(PAGE, "A", Replace("x\n## Sneaky")), Err(EditError::Restructures));
    let fenced = "## A\none\n## B\n```\ncode\n```\n";
    assert_eq!(edit_section(fenced, "A", Append("```")), Err(EditError::Restructures));
    assert_eq!(edit_section(PAGE, "A", Rename("B")), Err(EditError::Exists("## B".into())));
    assert_eq!(edit_section("## A\n## A\n", "A", Remove), Err(EditError::Repeated("## A".into())));
}

#[test]
fn setting_a_field_keeps_the_others_and_their_comments() {
    let set = |name, text| set_field(PAGE, name, FieldValue::Text(text)).unwrap();
    assert_eq!(set("x", "007"), PAGE.replace("x: 1", "x: \"007\""));
    assert_eq!(set("y", "a: b"), PAGE.replace("x: 1", "x: 1\ny: \"a: b\""));
    assert_eq!(set_field(PAGE, "tags", FieldValue::List(&["a".into()])).unwrap(), PAGE);
    assert!(set_field("---\n{a: 1}\n---\n", "b", FieldValue::Text("c")).is_err());
}

#[test]
fn any_text_set_in_a_field_reads_back_the_same() {
    let mut random = fastrand::Rng::with_seed(7);
    let pieces =
        ["a", " ", ":", "#", "\n", "---", "\"", "'", "[", "&", "*", "null", "1", "é", "\\", "\t"];
    for _ in 0..2000 {
        let text: String =
            (0..random.usize(0..6)).map(|_| random.choice(pieces).unwrap()).collect();
        let edited = set_field(PAGE, "note", FieldValue::Text(&text)).unwrap();
        assert_eq!(Page::parse(&edited).frontmatter.text("note"), Some(text.as_str()));
    }
}
