//! Which pages tell of one time.

use std::sync::LazyLock;

use regex::Regex;

/// Such a page rightly repeats what held then, and cites the code that there was. So nobody is asked
/// to bring it up to date.
pub fn is_record(path: &str) -> bool {
    static RECORD: LazyLock<Regex> = LazyLock::new(|| {
        let releases = "changelogs?|release.?notes";
        let folders = "archived?|adrs?|decisions|decision.records|rfcs|proposals|plans|releases";
        let forms = [
            "(sprint|week|weekly|meeting|minutes|standup|retro|retrospective)s?([^a-z].*)?[0-9]",
            "(19|20)[0-9]{2}-[01][0-9]-[0-3][0-9]",
            "adr.?[0-9]",
            "specs/[0-9]{3,}-",
            &format!("({folders}|{releases})/"),
            &format!("({releases}|(?-i:CHANGES|HISTORY|NEWS)|v[0-9]+([.][0-9x]+)*)[.]md$"),
        ];
        Regex::new(&format!("(?i)(^|[^a-z])({})", forms.join("|"))).expect("a valid pattern")
    });
    RECORD.is_match(path)
}

#[test]
fn a_record_is_told_from_a_page_about_records() {
    let records = "CHANGELOG.md,NEWS.md,docs/Release Notes.md,docs/adr/0007-jobs.md,ADR-12-jobs.md,\
        specs/parameters_v1.md,notes/2026-03-01-outage.md,docs/plans/cards.md,sprint-12.md,\
        specs/003-cards/tasks.md";
    let others =
        "release-notes-howto.md,history.md,writing-an-adr.md,ipv6.md,api/v1/cards.md,plans.md";
    records.split(',').for_each(|path| assert!(is_record(path), "{path}"));
    others.split(',').for_each(|path| assert!(!is_record(path), "{path}"));
}
