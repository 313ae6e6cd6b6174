//! The section differ: what changed between two versions of a page, by field and by section.

mod detail;
mod fields;
mod form;
mod lcs;
mod lines;
mod moves;
mod pairing;
mod renames;
#[cfg(test)]
mod tests;
mod types;
mod words;

use std::sync::Arc;

pub use detail::Detail;
pub use fields::diff_fields;
pub use lines::{line_diff, line_edits, near_changes};
pub use pairing::{Pairing, pair_sections};
pub use renames::alike_texts;
pub use types::{Form, FormChange, FrontmatterDiff, Moved, SectionChange, SectionDiff, Status};
pub use words::{alike_in_order, is_unspaced, set_of as word_set};

use crate::model::page::{Frontmatter, Page};

/// The heading under which the text before the first section is reported.
pub const PREAMBLE_HEADING: &str = "_preamble";

/// Compares two versions of a page as the protocol specifies, pairing sections by heading. An absent
/// version is the empty text, and the shas are left empty. Unless it is `by_section`, pages without
/// sound frontmatter are compared as whole files.
pub fn diff_pages(from: &str, to: &str, by_section: bool) -> SectionDiff {
    let pages = [from, to].map(Page::parse);
    let [from, to] = pages.each_ref().map(Page::for_protocol);
    diff_paired([&from, &to], by_section, || pair_sections(&from.sections, &to.sections, &[]))
}

/// As [`diff_pages`], with `pair` to say which section became which.
pub fn diff_paired(
    pages: [&Page; 2],
    by_section: bool,
    pair: impl FnOnce() -> Pairing,
) -> SectionDiff {
    let diff = diff_parts(pages, by_section, pair);
    if by_section { SectionDiff { form: form::form_changes(pages, &diff), ..diff } } else { diff }
}

fn diff_parts(pages: [&Page; 2], by_section: bool, pair: impl FnOnce() -> Pairing) -> SectionDiff {
    let [from, to] = pages;
    let page_lines = lines::count(from.text).max(lines::count(to.text));
    let differ = Differ { page_lines, tells_moves: by_section };
    if pages.iter().any(|page| if by_section { page.is_unwieldy() } else { page.falls_back() }) {
        let whole = differ.compare(PREAMBLE_HEADING, &from.plain_text(), &to.plain_text());
        return SectionDiff {
            preamble: Some(whole),
            parse_fallback: true,
            ..SectionDiff::default()
        };
    }
    let mut diff =
        SectionDiff { sections: differ.sections(from, to, pair()), ..SectionDiff::default() };
    // Fields that cannot be read are still someone's text.
    if pages.iter().any(|page| matches!(page.frontmatter, Frontmatter::Malformed(_))) {
        diff.preamble = differ.preamble(&from.head_and_preamble(), &to.head_and_preamble());
    } else {
        diff.frontmatter = diff_fields(from.frontmatter.fields(), to.frontmatter.fields());
        diff.preamble = differ.preamble(&from.preamble.text, &to.preamble.text);
    }
    diff
}

struct Differ {
    /// The lines in the longer page. All its sections share one allowance of line-diff work.
    page_lines: usize,
    /// The protocol's own diff does not.
    tells_moves: bool,
}

impl Differ {
    fn preamble(&self, from: &str, to: &str) -> Option<SectionChange> {
        match (from, to) {
            ("", "") => None,
            ("", _) => Some(change(PREAMBLE_HEADING, Status::Added, "", to)),
            (_, "") => Some(change(PREAMBLE_HEADING, Status::Removed, from, "")),
            _ => Some(self.compare(PREAMBLE_HEADING, from, to)),
        }
    }

    fn sections(&self, from: &Page, to: &Page, pairing: Pairing) -> Vec<SectionChange> {
        let Pairing { origins, removed } = pairing;
        let mut moves = moves::moves(&to.sections, &origins);
        if !self.tells_moves {
            moves.fill(None);
        }
        let present = to.sections.iter().zip(origins).map(|(new, origin)| {
            let Some(old) = origin.map(|index| &from.sections[index]) else {
                return change(new.heading, Status::Added, "", &new.body.text);
            };
            let (before, after) = (&old.body.text, &new.body.text);
            if old.heading == new.heading {
                return self.compare(new.heading, before, after);
            }
            SectionChange {
                old_heading: Some(old.heading.to_owned()),
                line_diff: self.line_diff(before, after),
                ..change(new.heading, Status::Renamed, before, after)
            }
        });
        let present = present.zip(moves).map(|(change, moved)| SectionChange { moved, ..change });
        let removed = removed.into_iter().map(|index| {
            let old = &from.sections[index];
            change(old.heading, Status::Removed, &old.body.text, "")
        });
        present.chain(removed).collect()
    }

    fn compare(&self, heading: &str, from: &str, to: &str) -> SectionChange {
        if from == to {
            return change(heading, Status::Unchanged, "", "");
        }
        SectionChange {
            line_diff: self.line_diff(from, to),
            ..change(heading, Status::Modified, from, to)
        }
    }

    fn line_diff(&self, from: &str, to: &str) -> Arc<str> {
        if from == to {
            return Arc::default();
        }
        lines::render(from, to, self.page_lines).into()
    }
}

fn change(heading: &str, status: Status, from: &str, to: &str) -> SectionChange {
    // The default is a static, so the many empty texts cost no allocation.
    let shared = |text: &str| {
        if text.is_empty() { Arc::default() } else { Arc::from(text) }
    };
    SectionChange {
        heading: heading.to_owned(),
        status,
        old_heading: None,
        moved: None,
        from: shared(from),
        to: shared(to),
        line_diff: Arc::default(),
        lines_added: None,
        lines_removed: None,
        introduced_by: None,
    }
}
