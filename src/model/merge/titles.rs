//! What a heading's own words say about which heading it is.

use super::layout::{Layout, Line};

pub fn titled<'a>(layout: &Layout<'a>) -> impl Iterator<Item = (&'a str, usize)> {
    layout.headings().map(|at| (title(&layout[at]), at))
}

pub fn title<'a>(heading: &Line<'a>) -> &'a str {
    heading.text().trim_matches(['#', ' ', '\t'])
}

/// What stands before and after the one small number in a title. A date or a version has several.
pub fn stem<'a>(heading: &Line<'a>) -> Option<(&'a str, &'a str)> {
    let (title, is_digit) = (title(heading), |c: char| c.is_ascii_digit());
    let (before, rest) = title.split_at(title.find(is_digit)?);
    let after = rest.trim_start_matches(is_digit);
    (rest.len() - after.len() <= 2 && !after.contains(is_digit)).then_some((before, after))
}

/// A title, less any such number.
pub fn unnumbered<'a>(heading: &Line<'a>) -> (&'a str, &'a str) {
    stem(heading).unwrap_or((title(heading), ""))
}

/// Whether one title is the other with words added, or with another number in front of its words.
pub fn are_alike(old: &Line, new: &Line) -> bool {
    let (before, after) = (old.words(), new.words());
    let holds = |all: &[u64], some: &[u64]| some.iter().all(|word| all.binary_search(word).is_ok());
    let is_renumbered = stem(old).is_some_and(|(_, words)| words.contains(char::is_alphabetic))
        && stem(old) == stem(new);
    holds(&before, &after) || holds(&after, &before) || is_renumbered
}

/// What no two headings under one parent should share: `Step 3` of `Step 3: Verify`, or else all.
pub fn claim<'a>(heading: &Line<'a>) -> (Option<u8>, &'a str) {
    let title = title(heading);
    let words =
        stem(heading).map(|(_, after)| after).filter(|after| after.starts_with([':', '.', ')']));
    (heading.level, &title[..title.len() - words.map_or(0, str::len)])
}
