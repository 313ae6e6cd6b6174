//! Which pages tell of one time.

use std::sync::LazyLock;

use regex::Regex;

/// Where a page says what kind it is.
const TOP_LINES: usize = 15;

/// Such a page rightly repeats what held then, and cites the code that there was. So nobody is asked
/// to bring it up to date.
pub fn is_record(path: &str) -> bool {
    static RECORD: LazyLock<Regex> = LazyLock::new(|| {
        let releases = "changelogs?|release.?notes";
        let folders = "archived?|adrs?|decisions|decision.records|rfcs?|keps|proposals|plans|releases|\
            versioned.docs|openspec/changes";
        let forms = [
            "(sprint|week|weekly|meeting|minutes|standup|retro|retrospective)s?([^a-z].*)?[0-9]",
            "(19|20)[0-9]{2}-?[01][0-9]-?[0-3][0-9]",
            "adr.?[0-9]",
            "v[0-9]+([.][0-9x]+)+/",
            "specs/[0-9]{3,}-",
            &format!("({folders}|{releases})/"),
            &format!("({releases}|(?-i:CHANGES|HISTORY|NEWS)|v[0-9]+([.][0-9x]+)*)[.]md$"),
        ];
        let copied = "(^|/)(vendor|node_modules|third.party)/";
        Regex::new(&format!("(?i)(^|[^a-z])({})|{copied}", forms.join("|")))
            .expect("a valid pattern")
    });
    // A folder of records may have a living introduction.
    RECORD.is_match(path.strip_suffix("/README.md").unwrap_or(path))
}

/// Whether its path has a word that notes on one piece of work often have. So do some living pages.
pub fn may_be_record(path: &str) -> bool {
    const WORDS: &str = "analysis audit bugs chats checklist findings fix fixes implementation \
        incidents investigation journal migration notes plan postmortems pr prd progress prompt \
        proposal report \
        reports research roadmap summary todo";
    has_any(path.split(|c: char| !c.is_alphabetic()), WORDS)
}

/// Whether it starts with the day that it is of, as a report does.
pub fn is_dated(page: &str) -> bool {
    static DATED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^\W*(date|generated)\W.*(19|20)[0-9]{2}").expect("a valid pattern")
    });
    page.lines().take(TOP_LINES).any(|line| DATED.is_match(line))
}

/// Whether its first lines say that a program wrote it.
pub fn says_it_is_generated(page: &str) -> bool {
    static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
        let forms =
            r"^\W*(this \w+ (is|was) )?auto.?generated|^\W*generated(:|\*| (at|by|from|on))";
        Regex::new(&format!("(?i){forms}")).expect("a valid pattern")
    });
    page.lines().take(TOP_LINES).any(|line| GENERATED.is_match(line))
}

/// Whether it speaks of how things were. Words in code or in a path do not count.
pub fn tells_of_past(text: &str) -> bool {
    const WORDS: &str = "deprecated dropped former formerly historical legacy longer obsolete \
        previously removed renamed replaced replaces retired superseded";
    let prose = text.split('`').step_by(2).flat_map(str::split_whitespace);
    has_any(prose.map(|word| word.trim_matches(|c: char| !c.is_alphabetic() && c != '/')), WORDS)
}

fn has_any<'w>(mut words: impl Iterator<Item = &'w str>, listed: &str) -> bool {
    words.any(|word| listed.split(' ').any(|it| it.eq_ignore_ascii_case(word)))
}

#[test]
fn a_record_is_told_from_a_page_about_records() {
    let records = "CHANGELOG.md,NEWS.md,docs/Release Notes.md,docs/adr/0007-jobs.md,ADR-12-jobs.md,\
        specs/parameters_v1.md,notes/2026-03-01-outage.md,docs/plans/cards.md,sprint-12.md,\
        specs/003-cards/tasks.md,rfc/jobs.md,20260529_jobs.md,docs/v4.2/cards.md,vendor/a/USE.md,hack/vendor/a/USE.md,\
        website/versioned_docs/version-1.0/cards.md";
    let others = "release-notes-howto.md,history.md,writing-an-adr.md,ipv6.md,api/v1/cards.md,plans.md,docs/rfc/README.md,by-vendor/a.md";
    records.split(',').for_each(|path| assert!(is_record(path), "{path}"));
    others.split(',').for_each(|path| assert!(!is_record(path), "{path}"));
}
