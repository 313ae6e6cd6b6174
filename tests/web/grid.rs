use crate::{
    browser::{all, first, team, words},
    support::page,
};

/// Each row as its heading's words, a bar, and its cells: `.` where the section merely lives on.
fn rows(html: &str) -> Vec<String> {
    let cell = |cell: &String| match words(cell) {
        sign if !sign.is_empty() => sign,
        _ if cell.contains("out") => ".".into(),
        _ => "_".into(),
    };
    let row = |row: &String| {
        let cells: Vec<_> = all("(?s)(<td.*?</td>)", row).iter().map(cell).collect();
        format!("{} | {}", words(&first("(?s)^(.*?</th>)", row)), cells.join(" "))
    };
    all(r#"(?s)(<th scope="row">.*?)</tr>"#, html).iter().map(row).collect()
}

#[test]
fn a_row_follows_its_section_through_renames_moves_and_being_put_back() {
    let (_server, repo, ann) = team();
    repo.save("a.md", &page("## Idea\nmonthly\n## Kafka\nqueue\n## Notes\nsome\n"));
    repo.save("a.md", &page("## Decision\nmonthly\n## Kafka\nqueue\n"));
    repo.rename("a.md", "b.md");
    repo.save("b.md", &page("## Decision\nyearly\n## Notes\nsome\n"));
    repo.save("b.md", &page("## Decision\nmonthly\n## Notes\nsome\n"));
    let html = ann.read("/r/acme/evolution/b.md");
    assert_eq!(
        rows(&html),
        [
            "Frontmatter | + . . . .",
            "Decision contested was Idea | + → . ~ ↺",
            "Notes contested | + × _ + .",
            "Kafka dropped | + . . × _",
        ]
    );
    assert!(words(&html).contains("Moved from a.md"));
    for link in all(r#"<a class="sign [^"]*" href="([^"]+)"#, &html) {
        let anchor = link.rsplit('#').next().unwrap();
        assert!(ann.read(&link).contains(&format!(r#"class="change" id="{anchor}""#)), "{link}");
    }
    assert_eq!(ann.get("/r/acme/pages/a.md").header("location"), "/r/acme/pages/b.md");
}

#[test]
fn repeated_headings_and_versions_without_frontmatter_keep_their_rows_apart() {
    let (_server, repo, ann) = team();
    repo.save("a.md", &page("## Log\none\n## Log\ntwo\n"));
    repo.save("a.md", "## Log\none\n## Log\ntwo\n");
    repo.save("a.md", &page("## Log\none\n## Log\ntwo\n"));
    repo.save("a.md", &page("## Log\none\n## Log\nthree\n"));
    assert_eq!(
        rows(&ann.read("/r/acme/evolution/a.md"))[1..],
        ["Whole file | _ ~ ~ _", "Log | + . . .", "Log | + . . ~"]
    );
}

#[test]
fn a_section_that_went_with_its_deleted_page_is_dropped_too() {
    let (_server, repo, ann) = team();
    repo.save("a.md", &page("## Kept\none\n## Lost\ntwo\n"));
    repo.remove("a.md");
    repo.save("a.md", &page("## Kept\none\n"));
    assert_eq!(
        rows(&ann.read("/r/acme/evolution/a.md"))[1..],
        ["Kept contested | + +", "Lost dropped | + _"]
    );
}

#[test]
fn a_long_history_shares_columns_but_loses_no_edit_and_opens_up() {
    let (_server, repo, ann) = team();
    for number in 0..80 {
        let trial = if number == 40 { "## Trial\nbrief\n" } else { "" };
        repo.save("a.md", &page(&format!("## Count\n{number}\n{trial}")));
    }
    let html = ann.read("/r/acme/evolution/a.md");
    let grid = rows(&html);
    let counts: Vec<_> = grid[1].strip_prefix("Count | + ").unwrap().split(' ').collect();
    assert!(counts.len() < 36, "{grid:?}");
    assert_eq!(counts.iter().map(|count| count.parse().unwrap_or(1)).sum::<usize>(), 79);
    assert!(grid[2].starts_with("Trial dropped") && grid[2].contains("_ + × _"), "{grid:?}");

    let stretch = ann.read(&first(r#"href="([^"]+\?first=[^"]+)"#, &html));
    assert_eq!(rows(&stretch)[1], "Count | ~ ~ ~");
    let edits = ann.read(&first(r#"<a class="sign edited warm" href="([^"]+)"#, &html));
    assert!(words(&edits).contains("Count ~ edited 0 3"), "{edits}");
}

#[test]
#[ignore = "needs CTX_FIXTURES"]
fn the_longest_real_history_fits_a_screen_and_every_mark_opens() {
    let (server, _, ann) = team();
    let corpus = crate::support::corpus();
    server.import(corpus.path(), "docs");
    server.add_member("docs", "ann", "reader");
    let html = ann.read("/r/docs/evolution/docs/instrumenting/exporters.md");
    assert!(all(r#"(name="from")"#, &html).len() >= 309);
    assert!(all(r#"(<th scope="col")"#, &html).len() <= 36);
    for link in all(r#"<a class="sign [^"]*" href="([^"]+)"#, &html) {
        ann.read(&link);
    }
}
