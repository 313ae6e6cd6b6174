//! Changes to how a page is written, which leave its fields and sections as they were.

use std::sync::Arc;

use super::detail::shortened;
use super::lines::line_diff;
use super::types::{Form, FormChange, FrontmatterDiff, SectionDiff};
use crate::model::lines::{line_ends, with_lf};
use crate::model::page::{Frontmatter, Page};
use crate::model::split_bom;

/// What differs between the pages, though `diff` does not show it.
pub(super) fn form_changes(pages: [&Page; 2], diff: &SectionDiff) -> Vec<FormChange> {
    if pages.iter().any(|page| page.text.is_empty()) {
        return Vec::new();
    }
    let with_lines = |kind, [from, to]: [&str; 2]| {
        (from != to).then(|| FormChange { kind, line_diff: shortened(&line_diff(from, to)).into() })
    };
    let mut changes = Vec::new();
    let has_same_fields = diff.frontmatter == FrontmatterDiff::default();
    let is_read = |page: &&Page| !matches!(page.frontmatter, Frontmatter::Malformed(_));
    if has_same_fields && !diff.parse_fallback && pages.iter().all(is_read) {
        let [from, to] = pages.map(|page| with_lf(split_bom(&page.text[page.head_span.clone()]).1));
        changes.extend(with_lines(Form::Frontmatter, [from.trim(), to.trim()]));
    }
    let mut parts = diff.preamble.iter().chain(&diff.sections);
    let is_all_same = has_same_fields && changes.is_empty() && !parts.any(|it| it.is_changed());
    if is_all_same {
        let [from, to] = pages.map(Page::plain_text);
        changes.extend(with_lines(Form::WhiteSpace, [&from, &to]));
    }
    let [from, to] = pages.map(|page| (split_bom(page.text).0, line_ends(page.text).next()));
    let has_other_ends = from.0 != to.0 || from.1.zip(to.1).is_some_and(|(from, to)| from != to);
    if has_other_ends || is_all_same && changes.is_empty() && pages[0].text != pages[1].text {
        changes.push(FormChange { kind: Form::LineEnds, line_diff: Arc::default() });
    }
    changes
}
