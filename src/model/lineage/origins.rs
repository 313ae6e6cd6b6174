//! Who wrote each part of the text before a page's first section. On a page that has only `#` and
//! `###` headings that is all of its text, so each heading is followed back by itself.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::model::api::{Commit, Origin, SectionLineage, Standing};
use crate::model::diff::{PREAMBLE_HEADING, pair_sections};
use crate::model::page::{Body, Page, Section};
use crate::model::{Anchors, Heading, TextHash, text_hash};

/// Follows the parts of a preamble from the latest version back to where they began.
pub struct Tracer {
    /// The introduction, and then one for each heading.
    traces: Vec<Trace>,
    /// The version that has been reached, and how many of its parts are in its preamble.
    text: String,
    in_preamble: usize,
}

struct Trace {
    heading: String,
    /// Among the parts of the version that has been reached. `None` if that lacks it.
    place: Option<usize>,
    /// Those that wrote its body, newest first.
    writings: Vec<Writing>,
}

struct Writing {
    commit: Rc<Commit>,
    body: TextHash,
    /// Of the section that had it then, as that commit's diff names it.
    anchor: Rc<str>,
}

impl Tracer {
    pub fn new(text: String) -> Self {
        let page = Page::parse(&text);
        let (parts, in_preamble) = parts_of(&page);
        let trace = |at: usize| Trace {
            heading: parts[at].heading.to_owned(),
            place: (at > 0 || !parts[0].body.text.is_empty()).then_some(at),
            writings: Vec::new(),
        };
        let traces = (0..in_preamble).map(trace).collect();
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
        let mut anchors = Anchors::default();
        let headings = pages[1].sections.iter().map(|section| section.heading);
        let anchors = Vec::from_iter(
            [PREAMBLE_HEADING]
                .into_iter()
                .chain(headings)
                .map(|it| Rc::<str>::from(anchors.take(it))),
        );
        let commit = Rc::new(commit.clone());
        for trace in &mut self.traces {
            let Some(at) = trace.place else { continue };
            let is_same = origins[at].is_some_and(|from| old[from].body.text == new[at].body.text);
            trace.place = origins[at].filter(|_| is_same || !was_deleted);
            if !is_same {
                let Body { text, span } = &new[at].body;
                let section =
                    pages[1].sections.partition_point(|it| it.heading_span.start < span.start);
                let (commit, anchor) = (commit.clone(), anchors[section].clone());
                trace.writings.push(Writing { commit, body: text_hash("", text), anchor });
            }
        }
        (self.text, self.in_preamble) = (older, in_preamble);
    }

    /// `reached` is the commit of the version that has been reached. An empty introduction has none.
    pub fn finish(self, reached: &Commit) -> Vec<Option<Origin>> {
        let origin = |Trace { heading, place, writings }| {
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
            Some(Origin { lineage, is_whole, anchors })
        };
        self.traces.into_iter().map(origin).collect()
    }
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
    let origins = pair_sections(old, new, &Vec::from_iter(known)).origins;
    let origins = origins.into_iter().map(|origin| Some(origin? + old_from));
    std::iter::repeat_n(None, new_from).chain(origins).collect()
}
