//! Who wrote the text under a heading of any level. That is needed before a page's first section,
//! and for a section's text from before it had a `##` heading.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::pairing::pair_by_likeness;
use crate::model::api::{Commit, Origin, SectionLineage, Standing};
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::lines::lines_of;
use crate::model::page::{Body, Page, Section};
use crate::model::{Anchors, Heading, TextHash, text_hash};

/// Follows some parts of one version of a page back to where they began.
pub struct Tracer {
    traces: Vec<Trace>,
    /// The version that has been reached, and how many of its parts are in its preamble.
    text: String,
    in_preamble: usize,
}

#[derive(Default)]
struct Trace {
    heading: String,
    /// Among the parts of the version that has been reached. `None` if that lacks it.
    place: Option<usize>,
    /// Those that wrote its body, newest first.
    writings: Vec<Writing>,
    /// It is a section with headings inside, which no one earlier part can stand for.
    is_divided: bool,
    is_over_earlier_text: bool,
}

struct Writing {
    commit: Rc<Commit>,
    body: TextHash,
    /// Of the section that had it then, as that commit's diff names it.
    anchor: Rc<str>,
}

impl Tracer {
    /// For the introduction, and then for each heading before the first section.
    pub fn of_preamble(text: String) -> Self {
        let page = Page::parse(&text);
        let (parts, in_preamble) = parts_of(&page);
        let trace = |at: usize| Trace {
            heading: parts[at].heading.to_owned(),
            place: (at > 0 || !parts[0].body.text.is_empty()).then_some(at),
            ..Trace::default()
        };
        let traces = (0..in_preamble).map(trace).collect();
        Self { traces, text, in_preamble }
    }

    /// For the sections that have these anchors in the diff that led to `text`.
    pub fn of_sections(text: String, anchors: &[String]) -> Self {
        let page = Page::parse(&text);
        let (parts, in_preamble) = parts_of(&page);
        let sections =
            HashMap::<_, _>::from_iter(anchors_of(&page).into_iter().skip(1).zip(&page.sections));
        let trace = |anchor: &String| {
            let section = sections.get(anchor.as_str())?;
            let at = parts.partition_point(|it| it.heading_span.end <= section.heading_span.start);
            let is_divided = parts.get(at)?.body.text != section.body.text;
            Some(Trace { place: Some(at), is_divided, ..Trace::default() })
        };
        let traces = anchors.iter().map(|anchor| trace(anchor).unwrap_or_default()).collect();
        Self { traces, text, in_preamble }
    }

    pub fn is_done(&self) -> bool {
        self.traces.iter().all(|trace| trace.place.is_none())
    }

    /// Whether a commit that left the preamble alone can be passed over. A part may once have been
    /// a section, or within one.
    pub fn needs_only_preambles(&self) -> bool {
        self.traces.iter().filter_map(|trace| trace.place).all(|at| at < self.in_preamble)
    }

    /// Goes back over `commit` to the `older` text, which is empty if there was none. If the page
    /// was deleted in between, only what came back just as it was goes on.
    pub fn step_back(&mut self, commit: &Commit, older: String, was_deleted: bool) {
        let pages = [&older, &self.text].map(|text| Page::parse(text));
        let [(old, in_preamble), (new, _)] = pages.each_ref().map(parts_of);
        let origins = pair(&old, &new);
        let anchors = anchors_of(&pages[1]);
        let kept = LazyCell::new(|| kept_lines(&older, &self.text));
        let commit = Rc::new(commit.clone());
        for trace in &mut self.traces {
            let Some(at) = trace.place else { continue };
            let Body { text, span } = &new[at].body;
            let origin = origins[at].filter(|_| !trace.is_divided);
            let is_same = origin.is_some_and(|from| old[from].body.text == *text);
            trace.place = origin.filter(|_| is_same || !was_deleted);
            let section =
                pages[1].sections.partition_point(|it| it.heading_span.start < span.start);
            if !is_same {
                let (commit, anchor) = (commit.clone(), anchors[section].clone());
                trace.writings.push(Writing { commit, body: text_hash("", text), anchor });
            }
            if trace.place.is_none() && at > 0 {
                let whole = pages[1].sections[..section].last().filter(|_| trace.is_divided);
                let text = whole.map_or(text, |section| &section.body.text);
                let earlier = text.lines().map(str::trim).filter(|line| kept.contains(line));
                trace.is_over_earlier_text = earlier.map(str::len).sum::<usize>() * 5 > text.len();
            }
        }
        (self.text, self.in_preamble) = (older, in_preamble);
    }

    /// `reached` is the commit of the version that has been reached. An empty introduction has none.
    pub fn finish(self, reached: &Commit) -> Vec<Option<Origin>> {
        let origin = |Trace { heading, place, writings, is_over_earlier_text, .. }| {
            let is_whole = place.is_none();
            let commits = Vec::from_iter(writings.iter().map(|it| &*it.commit));
            let first = if is_whole { *commits.last()? } else { reached };
            let mut bodies = Vec::from_iter(writings.iter().map(|it| it.body));
            bodies.sort_unstable();
            bodies.dedup();
            let mut seen = HashSet::new();
            let authors = commits.iter().rev().map(|it| &it.author).filter(|it| seen.insert(*it));
            let lineage = SectionLineage {
                heading,
                former_headings: Vec::new(),
                introduced_by: first.clone(),
                last_changed_by: commits.first().copied().unwrap_or(reached).clone(),
                edits: (commits.len() - usize::from(is_whole)) as u32,
                reverts: (commits.len() - bodies.len()) as u32,
                authors: authors.cloned().collect(),
                standing: Standing::Settled,
                stale: Vec::new(),
            };
            let ends = [writings.last().filter(|_| is_whole), writings.first()];
            let anchors = ends.map(|end| end.map(|it| it.anchor.to_string()).unwrap_or_default());
            Some(Origin { lineage, is_whole, is_over_earlier_text, anchors })
        };
        self.traces.into_iter().map(origin).collect()
    }
}

/// Those of the preamble and of each section in a diff.
fn anchors_of(page: &Page) -> Vec<Rc<str>> {
    let mut anchors = Anchors::default();
    let headings = page.sections.iter().map(|section| section.heading);
    [PREAMBLE_HEADING].into_iter().chain(headings).map(|it| anchors.take(it).into()).collect()
}

/// The lines with words that `old` had, and that `new` has no more often. A copy is new text.
fn kept_lines<'t>(old: &'t str, new: &'t str) -> HashSet<&'t str> {
    let mut gained = HashMap::<_, isize>::new();
    for (text, change) in [(old, -1), (new, 1)] {
        for line in lines_of(text).filter(|line| line.contains(char::is_alphanumeric)) {
            *gained.entry(line.trim()).or_default() += change;
        }
    }
    gained.into_iter().filter_map(|(line, times)| (times <= 0).then_some(line)).collect()
}

/// The introduction, less the page's title, and then each heading's text, under its title alone: a
/// heading may change its level. Also says how many of them are in the preamble.
fn parts_of<'p>(page: &Page<'p>) -> (Vec<Section<'p>>, usize) {
    let divided = page.divided(page.text.len());
    let body = Body::at(page.text, page.title_end()..divided.preamble.span.end);
    let introduction = Section { heading: PREAMBLE_HEADING, heading_span: 0..0, body };
    let titled = |it: Section<'p>| Section { heading: Heading::parse(it.heading).title, ..it };
    let parts = [introduction].into_iter().chain(divided.sections.into_iter().map(titled));
    let parts = Vec::from_iter(parts);
    let end = page.preamble.span.end;
    let in_preamble = 1 + parts[1..].partition_point(|part| part.heading_span.start < end);
    (parts, in_preamble)
}

/// For each new part, the old one that it continues. Namesakes are told apart by their texts.
fn pair(old: &[Section], new: &[Section]) -> Vec<Option<usize>> {
    // An empty introduction is none: its text may stand under a heading instead.
    let [old_from, new_from] = [old, new].map(|parts| usize::from(parts[0].body.text.is_empty()));
    let (old, new) = (&old[old_from..], &new[new_from..]);
    let mut same = HashMap::<_, Vec<usize>>::new();
    for (at, part) in old.iter().enumerate().rev() {
        same.entry((part.heading, &*part.body.text)).or_default().push(at);
    }
    let known = new.iter().enumerate().filter_map(|(at, part)| {
        Some((same.get_mut(&(part.heading, &*part.body.text))?.pop()?, at))
    });
    let origins = pair_by_likeness(old, new, Vec::from_iter(known)).origins;
    let origins = origins.into_iter().map(|origin| Some(origin? + old_from));
    std::iter::repeat_n(None, new_from).chain(origins).collect()
}
