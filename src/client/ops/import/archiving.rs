//! Sets `status: archived` in a page, and takes it out again.
//!
//! This goes by lines, since the frontmatter of a rule file is often no YAML.

use std::ops::Range;

use crate::model::lines::{self, line_ends};
use crate::model::page::{Frontmatter, Page};

const STATUS: &str = "status";
/// Put before the name of the field that the page had.
const FORMER: &str = "former_";
const ARCHIVED: &str = "archived";

/// `None` if its frontmatter cannot take another line, as `{a: 1}` cannot.
pub fn archived(text: &str) -> Option<String> {
    if archived_line(text).is_some() {
        return Some(text.to_owned());
    }
    let (page, end) = (Page::parse(text), line_ends(text).next().unwrap_or("\n"));
    let line = format!("{STATUS}: {ARCHIVED}{end}");
    let (at, new) = match (field_line(text, STATUS), &page.yaml_span) {
        (Some(old), _) => (old.start, line + FORMER),
        (None, Some(yaml)) => (yaml.end, line),
        (None, None) => (page.head_span.end, format!("---{end}{line}---{end}")),
    };
    let new = [&text[..at], &new, &text[at..]].concat();
    let is_yaml = |page: &Page| matches!(page.frontmatter, Frontmatter::Parsed(_));
    (!is_yaml(&page) || is_yaml(&Page::parse(&new))).then_some(new)
}

/// The page with the status that it had before it was archived, or else with its original's.
pub fn unarchived(page: &str, original: &str) -> String {
    let mut text = page.to_owned();
    let former = |text: &str| field_line(text, &format!("{FORMER}{STATUS}"));
    let has_former = former(page).is_some() && former(original).is_none();
    match archived_line(page).filter(|_| archived_line(original).is_none()) {
        Some(line) => {
            let own = field_line(original, STATUS).filter(|_| !has_former);
            text.replace_range(line, own.map_or("", |own| &original[own]));
        }
        // Unless the team has only taken that line out, the status is its own.
        None if field_line(page, STATUS).is_some() => return text,
        None => {}
    }
    if let Some(Range { start, .. }) = former(&text).filter(|_| has_former) {
        text.replace_range(start..start + FORMER.len(), "");
    }
    let Page { yaml_span, head_span, .. } = Page::parse(&text);
    if let Some(yaml) = yaml_span.filter(Range::is_empty)
        && Page::parse(original).yaml_span.is_none()
    {
        text.replace_range(text[..yaml.start].rfind("---").unwrap_or(0)..head_span.end, "");
    }
    text
}

fn archived_line(text: &str) -> Option<Range<usize>> {
    field_line(text, STATUS).filter(|line| {
        let value = text[line.clone()].split([':', '#']).nth(1).unwrap_or_default();
        value.trim().trim_matches(['"', '\'']).eq_ignore_ascii_case(ARCHIVED)
    })
}

/// The first line of a field, with its line end.
fn field_line(text: &str, name: &str) -> Option<Range<usize>> {
    let is_named = |line: &lines::Line| {
        line.text.split_once(':').is_some_and(|(key, _)| key.trim_end().eq_ignore_ascii_case(name))
    };
    Some(lines::within(text, Page::parse(text).yaml_span?).find(is_named)?.span)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn archiving_keeps_every_byte_and_can_be_taken_back() {
        for text in [
            "",
            "no line end",
            "\u{feff}# Title\r\n",
            "---\n---\n",
            "---\nnever closed\n",
            "---\rglobs: *.rs\r---\rtext\r",
            "---\nStatus: accepted # by all\ntags: [a]\n---\n",
            "---\nstatus:\n  - draft\n---\n",
        ] {
            let page = archived(text).unwrap();
            assert!(archived_line(&page).is_some(), "{page:?}");
            assert_eq!(archived(&page).unwrap(), page);
            assert_eq!(unarchived(&page, text), text);
        }
        assert_eq!(archived("---\n{a: 1}\n---\n"), None);
    }

    #[test]
    fn a_page_that_was_archived_by_hand_gets_its_originals_status() {
        let [page, original] =
            ["'Archived'", "draft"].map(|it| format!("---\nstatus: {it}\n---\n"));
        assert_eq!(unarchived(&page, &original), original);
        assert_eq!(unarchived(&page, &page), page);
        assert_eq!(unarchived("---\nformer_status: draft\n---\n", &original), original);
    }
}
