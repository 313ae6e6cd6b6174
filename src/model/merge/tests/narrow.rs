use super::*;

#[test]
fn only_the_lines_that_clash_are_mine() {
    let moved = format!("{PROSE}\n");
    let page =
        |above: &str, below: &str| format!("## A\nblue\na\n{above}b\nc\n\n## B\nx\n{below}y\n");
    for (base, theirs) in [
        (page(&moved, ""), page("", &moved)),
        (page("", &moved), page(&moved, "")),
        (page("", ""), page("\n## New\n", "")),
        ("blue\na\nc\n".into(), "---\ntags: [a]\n---\n\nblue\na\nc\n".into()),
        ("## A\nx\n\n## A\nblue\na\nc".into(), "## A\ny\n\n## A\nblue\na\nc".into()),
    ] {
        let theirs = theirs.replace("blue", "green").replace("\nc", "\nsee");
        let (text, clashes) = merge_keeping_mine(&base, &theirs, &base.replace("blue", "red"));
        assert_eq!(text, theirs.replace("green", "red"));
        let [Clash { theirs: Some(theirs), mine: Some(mine), .. }] = &clashes[..] else {
            panic!("{clashes:?}")
        };
        assert!(theirs.contains("green") && theirs.replace("green", "red") == *mine);
    }
}

#[test]
fn a_line_that_either_side_wrote_is_merged_or_shown() {
    let mut random = fastrand::Rng::with_seed(1);
    let base = "# T\nintro\n\n## A\none\ntwo\n\n- a\n- b\n\n### S\nthree\n\n## B\nfour\nfive";
    for _ in 0..2000 {
        let [theirs, mine] = ["their", "my"].map(|who| {
            let mut lines = Vec::from_iter(base.lines().map(str::to_owned));
            for number in 0..random.usize(1..5) {
                let at = random.usize(..lines.len());
                match random.usize(..4) {
                    0 => lines.insert(at, format!("{who}{number}")),
                    1 => drop(lines.remove(at)),
                    _ => lines[at] += &format!(" {who}{number}"),
                }
            }
            lines.join("\n")
        });
        let (text, clashes) = merge_keeping_mine(base, &theirs, &mine);
        let shown = String::from_iter(clashes.iter().filter_map(|it| it.theirs.as_deref()));
        let case = format!("{theirs:?} {mine:?} {text:?}");
        for word in mine.split_whitespace().filter(|word| word.starts_with("my")) {
            assert!(text.contains(word), "{word}: {case}");
        }
        for word in theirs.split_whitespace().filter(|word| word.starts_with("their")) {
            assert!(text.contains(word) || shown.contains(word), "{word}: {case}");
        }
    }
}
