//! Which pages tell of one time.

use std::sync::LazyLock;

use regex::Regex;

/// Such a page rightly repeats what held then, and cites the code that there was. So nobody is asked
/// to bring it up to date.
pub fn is_record(path: &str) -> bool {
    static RECORD: LazyLock<Regex> = LazyLock::new(|| {
        let releases = "changelogs?|release.?notes";
        let folders = "archived?|adrs?|decisions|decision.records|rfcs?|proposals|plans|releases|\
            incidents|post.?mortems|versioned.docs|openspec/changes";
        let forms = [
            "(sprint|week|weekly|meeting|minutes|standup|retro|retrospective)s?([^a-z].*)?[0-9]",
            "(19|20)[0-9]{2}-?[01][0-9]-?[0-3][0-9]",
            "(adr|pr).?[0-9]",
            "specs/[0-9]{3,}-",
            &format!("({folders}|{releases})/"),
            &format!("({releases}|(?-i:CHANGES|HISTORY|NEWS)|v[0-9]+([.][0-9x]+)*)[.]md$"),
        ];
        Regex::new(&format!("(?i)(^|[^a-z])({})", forms.join("|"))).expect("a valid pattern")
    });
    RECORD.is_match(path)
}

/// Whether its path has a word that notes on one piece of work often have. So do some living pages.
pub fn may_be_record(path: &str) -> bool {
    const WORDS: &str = "analysis audit bugs chats findings fix fixes implementation investigation \
        migration notes plan progress proposal report reports research review roadmap summary todo";
    has_any(path.split(|c: char| !c.is_alphabetic()), WORDS)
}

/// Whether a line speaks of how things were. Words in code or in a path do not count.
pub fn tells_of_past(line: &str) -> bool {
    const WORDS: &str = "deleted deprecated dropped former formerly legacy longer obsolete old \
        previously removed renamed replaced replaces retired superseded";
    let prose = line.split('`').step_by(2).flat_map(str::split_whitespace);
    has_any(prose.map(|word| word.trim_matches(|c: char| !c.is_alphabetic() && c != '/')), WORDS)
}

fn has_any<'w>(mut words: impl Iterator<Item = &'w str>, listed: &str) -> bool {
    words.any(|word| listed.split(' ').any(|it| it.eq_ignore_ascii_case(word)))
}

#[test]
fn a_record_is_told_from_a_page_about_records() {
    let records = "CHANGELOG.md,NEWS.md,docs/Release Notes.md,docs/adr/0007-jobs.md,ADR-12-jobs.md,\
        specs/parameters_v1.md,notes/2026-03-01-outage.md,docs/plans/cards.md,sprint-12.md,\
        specs/003-cards/tasks.md,rfc/jobs.md,20260529_jobs.md,pr-752-review.md,\
        website/versioned_docs/version-1.0/cards.md";
    let others = "release-notes-howto.md,history.md,writing-an-adr.md,ipv6.md,api/v1/cards.md,plans.md,gdpr-2.md";
    records.split(',').for_each(|path| assert!(is_record(path), "{path}"));
    others.split(',').for_each(|path| assert!(!is_record(path), "{path}"));
}
