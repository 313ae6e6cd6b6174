//! Which section of one version of a page continues which of another.

use std::collections::{HashMap, HashSet};
use std::iter::zip;

use crate::model::diff::{
    Pairing, SectionDiff, alike_in_order, diff_paired, pair_sections, word_set,
};
use crate::model::merge::pair_headings;
use crate::model::page::{Page, Section};

/// Each is compared with each, so more sections of one name than this are paired in order.
const MAX_NAMESAKES: usize = 64;

/// Compares two versions of a page, with their sections paired as their lineage pairs them.
pub fn diff_by_lineage(from: &str, to: &str) -> SectionDiff {
    let [from, to] = &[from, to].map(Page::parse);
    diff_paired([from, to], true, || pair([from, to], &from.sections, &to.sections))
}

/// Pairs `old` and `new`, which are the first sections of the two pages.
///
/// By name alone, a renumbered step or the second of two namesakes would be given another's past.
/// So the merge's pairs come first, and the diff's rules decide only what those leave open.
pub(super) fn pair([old_page, new_page]: [&Page; 2], old: &[Section], new: &[Section]) -> Pairing {
    let is_same =
        |(a, b): &(&Section, &Section)| (a.heading, &a.body.text) == (b.heading, &b.body.text);
    let leading = zip(old, new).take_while(is_same).count();
    let (old_rest, new_rest) = (old[leading..].iter().rev(), new[leading..].iter().rev());
    let trailing = zip(old_rest, new_rest).take_while(is_same).count();
    let (old_end, new_end) = (old.len() - trailing, new.len() - trailing);
    let known = match (&old[leading..old_end], &new[leading..new_end]) {
        ([], _) | (_, []) => None,
        ([before], [after]) if before.heading == after.heading => None,
        _ => Some(pair_headings([old_page, new_page].map(|page| &page.text[page.head_span.end..]))),
    };
    let section_at = |page: &Page, sections: &[Section], offset: usize| {
        sections
            .binary_search_by_key(&(page.head_span.end + offset), |it| it.heading_span.start)
            .ok()
    };
    let sections = |(from, to)| section_at(old_page, old, from).zip(section_at(new_page, new, to));
    let known = match known {
        Some(headings) => Vec::from_iter(headings.into_iter().filter_map(sections)),
        None => zip(0..leading, 0..).chain(zip(old_end..old.len(), new_end..)).collect(),
    };
    pair_by_likeness(old, new, known)
}

/// As the diff pairs sections, but of those with one heading the most alike go together.
pub(super) fn pair_by_likeness(
    old: &[Section],
    new: &[Section],
    mut known: Vec<(usize, usize)>,
) -> Pairing {
    let (old_known, new_known): (HashSet<_>, HashSet<_>) = known.iter().copied().unzip();
    let mut namesakes = HashMap::<_, [Vec<usize>; 2]>::new();
    for (side, (sections, known)) in [(old, old_known), (new, new_known)].iter().enumerate() {
        for at in (0..sections.len()).filter(|at| !known.contains(at)) {
            namesakes.entry(sections[at].heading).or_default()[side].push(at);
        }
    }
    let words = |sections: &[Section], places: &[usize]| {
        Vec::from_iter(places.iter().map(|&at| word_set(&sections[at].body.text)))
    };
    for [from, to] in namesakes.values() {
        if from.len() * to.len() > 1 && from.len().max(to.len()) <= MAX_NAMESAKES {
            let pairs = alike_in_order(&words(old, from), &words(new, to));
            known.extend(pairs.into_iter().map(|(a, b)| (from[a], to[b])));
        }
    }
    pair_sections(old, new, &known)
}
