//! What one revision did to a page's sections.

use std::iter::zip;

use super::Mark;
use super::pairing::pair;
use crate::model::diff::{FrontmatterDiff, PREAMBLE_HEADING, Pairing, diff_fields, line_edits};
use crate::model::page::{Body, Frontmatter, MAX_SECTIONS, Page, Section};
use crate::model::{Anchors, TextHash, text_hash};

/// A section that lost more separate stretches than this at once reports them as one.
const MAX_STRETCHES: usize = 20;

/// Two versions of a page, with their sections paired.
pub struct Step<'p> {
    /// The old and the new.
    pub(super) pages: [&'p Page<'p>; 2],
    old: &'p [Section<'p>],
    new: &'p [Section<'p>],
    pairing: Pairing,
    /// For each of `new`, whether it lost or changed a line, rather than only gained some.
    rewritten: Vec<bool>,
    pub(super) lost: Vec<Lost<'p>>,
    /// Stretches of lines that `new` has and `old` did not.
    pub(super) gained: Vec<Vec<&'p str>>,
}

pub(super) struct Lost<'p> {
    pub heading: &'p str,
    /// The heading went too.
    pub whole: bool,
    pub body: &'p Body<'p>,
    /// Each has the numbers of some lines of `body`, counted from 0.
    pub stretches: Vec<Vec<usize>>,
}

/// What is kept of a [`Step`] once its texts are gone. An origin is a place in the older version.
pub struct Fates {
    pub frontmatter: Option<Mark>,
    pub preamble: Option<Mark>,
    /// In page order.
    pub present: Vec<Fate>,
    pub removed: Vec<Removal>,
}

pub enum Fate {
    New { name: Name, body: TextHash },
    Same { origin: usize },
    Changed { origin: usize, name: Name, new_body: Option<TextHash>, is_rewrite: bool },
}

pub struct Removal {
    pub origin: usize,
    pub name: Name,
    pub text: String,
}

/// How a revision's diff lists a section.
pub struct Name {
    pub heading: String,
    pub anchor: String,
}

impl<'p> Step<'p> {
    pub fn between(old_page: &'p Page<'p>, new_page: &'p Page<'p>) -> Self {
        let [old, new] = [old_page, new_page]
            .map(|page| &page.sections[..page.sections.len().min(MAX_SECTIONS)]);
        let pages = [old_page, new_page];
        let mut step = Self {
            pages,
            old,
            new,
            pairing: pair(pages, old, new),
            rewritten: Vec::new(),
            lost: Vec::new(),
            gained: Vec::new(),
        };
        step.compare(PREAMBLE_HEADING, Some(&old_page.preamble), &new_page.preamble.text);
        for (section, origin) in new.iter().zip(step.pairing.origins.clone()) {
            let before = origin.map(|at| &old[at]);
            if before.is_none_or(|before| before.heading != section.heading) {
                step.gained.push(vec![section.heading]);
            }
            let rewritten = step.compare(
                section.heading,
                before.map(|before| &before.body),
                &section.body.text,
            );
            step.rewritten.push(rewritten);
        }
        let removed = step.pairing.removed.iter().map(|&at| &old[at]);
        let whole = |section: &'p Section<'p>| Lost {
            heading: section.heading,
            whole: true,
            body: &section.body,
            stretches: vec![(0..section.body.text.lines().count()).collect()],
        };
        step.lost.extend(removed.map(whole));
        step
    }

    pub fn fates(&self) -> Fates {
        let mut anchors = Anchors::default();
        let preambles = self.pages.map(|page| &page.preamble.text);
        if preambles.iter().any(|text| !text.is_empty()) {
            anchors.take(PREAMBLE_HEADING);
        }
        let mut name_of = |&Section { heading, .. }: &Section<'p>| Name {
            heading: heading.to_owned(),
            anchor: anchors.take(heading),
        };
        let mut present = Vec::new();
        for ((section, origin), &is_rewrite) in
            zip(self.new, &self.pairing.origins).zip(&self.rewritten)
        {
            let (name, body) = (name_of(section), || text_hash("", &section.body.text));
            present.push(match origin.map(|origin| (origin, &self.old[origin])) {
                None => Fate::New { name, body: body() },
                Some((origin, old)) if old.body.text != section.body.text => {
                    Fate::Changed { origin, name, new_body: Some(body()), is_rewrite }
                }
                Some((origin, old)) if old.heading != section.heading => {
                    Fate::Changed { origin, name, new_body: None, is_rewrite }
                }
                Some((origin, _)) => Fate::Same { origin },
            });
        }
        let removal = |&origin: &usize| {
            let section = &self.old[origin];
            Removal { origin, name: name_of(section), text: section.body.text.to_string() }
        };
        let fields = self.pages.map(|page| page.frontmatter.fields());
        let unread = self.pages.map(|page| match page.frontmatter {
            Frontmatter::Malformed(_) => page.yaml_span.clone().map(|span| &page.text[span]),
            _ => None,
        });
        let is_same = diff_fields(fields[0], fields[1]) == FrontmatterDiff::default()
            && unread[0] == unread[1];
        let is_empty = [0, 1].map(|side| fields[side].is_empty() && unread[side].is_none());
        Fates {
            frontmatter: (!is_same).then(|| Mark::between(is_empty)),
            preamble: (preambles[0] != preambles[1])
                .then(|| Mark::between(preambles.map(|it| it.is_empty()))),
            present,
            removed: self.pairing.removed.iter().map(removal).collect(),
        }
    }

    /// Says whether any line was lost.
    fn compare(&mut self, heading: &'p str, body: Option<&'p Body<'p>>, new: &'p str) -> bool {
        let old = body.map_or("", |body| &body.text);
        if old == new {
            return false;
        }
        let [old_lines, new] = [old, new].map(|text| Vec::from_iter(text.lines()));
        let mut stretches = Vec::new();
        for edit in line_edits(&old_lines, &new) {
            stretches.extend((!edit.old.is_empty()).then(|| Vec::from_iter(edit.old)));
            self.gained.extend((!edit.new.is_empty()).then(|| new[edit.new].to_vec()));
        }
        if stretches.len() > MAX_STRETCHES {
            stretches = vec![stretches.concat()];
        }
        let any = !stretches.is_empty();
        self.lost.extend(body.filter(|_| any).map(|body| Lost {
            heading,
            whole: false,
            body,
            stretches,
        }));
        any
    }
}
