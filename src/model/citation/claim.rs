//! A section as what can go stale.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::mentions::Mentions;
use crate::model::api::{Dispute, Finding, FindingKind, PageRecord, SectionRecord, Sighting};
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::page::{MAX_SECTIONS, Page};
use crate::model::{PagePath, TextHash, text_hash};

/// In one section.
const MAX_CITATIONS: usize = 2000;

/// A `##` section, or the preamble with the page's `sources`.
#[derive(Serialize, Deserialize)]
pub struct Claim {
    pub heading: String,
    /// How many sections above it have the same heading.
    pub namesakes: u32,
    pub span: Range<usize>,
    pub digest: String,
    pub mentions: Mentions,
}

/// A section with the text that it has now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SectionRef {
    pub path: PagePath,
    /// The `##` heading, or `_preamble`.
    pub heading: String,
    /// That of its [`Claim`].
    pub digest: String,
}

impl Claim {
    pub fn all_in(text: &str) -> Vec<Self> {
        Self::read(text, true)
    }

    /// Without their mentions, which cost the most to find.
    pub fn outlines_in(text: &str) -> Vec<Self> {
        Self::read(text, false)
    }

    fn read(text: &str, with_mentions: bool) -> Vec<Self> {
        let page = Page::parse(text);
        let mentions = |span: Range<usize>| match with_mentions {
            true => Mentions::of(&text[span.clone()], span.start),
            false => Mentions::default(),
        };
        let listed = page.frontmatter.strings("sources").join("\n");
        let mut claims = vec![Self {
            heading: PREAMBLE_HEADING.to_owned(),
            namesakes: 0,
            span: 0..page.preamble.span.end,
            digest: digest_of(text_hash(&listed, &page.preamble.text)),
            mentions: mentions(page.preamble.span.clone()),
        }];
        let Mentions { citations, names, .. } = sources(&page);
        claims[0].mentions.citations.extend(citations);
        claims[0].mentions.names.extend(names);

        let mut counts = HashMap::new();
        for section in page.sections.iter().take(MAX_SECTIONS) {
            let span = section.heading_span.start..section.body.span.end;
            claims.push(Self {
                heading: section.heading.to_owned(),
                namesakes: *counts.entry(section.heading).and_modify(|it| *it += 1).or_insert(0),
                digest: digest_of(text_hash("", &section.body.text)),
                mentions: mentions(span.clone()),
                span,
            });
        }
        Mentions::resolve_references(claims.iter_mut().map(|claim| &mut claim.mentions), text);
        claims.iter_mut().for_each(|claim| claim.mentions.citations.truncate(MAX_CITATIONS));
        claims
    }

    pub fn cites(&self) -> bool {
        !self.mentions.citations.is_empty()
    }

    pub fn finding(&self, kind: FindingKind, page: &str, target: &str) -> Finding {
        let (path, heading) = (page.to_owned(), self.heading.clone());
        let target = target.to_owned();
        Finding { kind, path, heading, target, to: None, file: None, branch: None }
    }
}

/// What a page's `sources` cite.
pub fn sources(page: &Page<'_>) -> Mentions {
    let field = page.frontmatter.field("sources").and_then(|field| field.span.clone());
    let (mut rest, mut found) = (field.unwrap_or_default(), Mentions::default());
    for source in page.frontmatter.strings("sources") {
        let place = page.text[rest.clone()].find(source).map(|at| rest.start + at);
        let known = found.citations.len();
        found.add_source(source, place.unwrap_or(0));
        match place {
            Some(at) => rest.start = at + source.len(),
            None => found.citations[known..].iter_mut().for_each(|it| it.span = 0..0),
        }
    }
    found
}

/// A text's hash as it is sent. Not every reader of JSON keeps 64 bits of a number.
pub fn digest_of(hash: TextHash) -> String {
    format!("{hash:016x}")
}

pub fn name_hash(name: &str) -> String {
    digest_of(text_hash("", name))[..8].to_owned()
}

impl PageRecord {
    /// `None` if the server does not have the section with this very text.
    pub fn section(&self, claim: &Claim) -> Option<&SectionRecord> {
        self.namesake(claim).filter(|it| it.digest.as_ref().is_none_or(|it| *it == claim.digest))
    }

    pub fn dispute(&self, claim: &Claim) -> Option<&Dispute> {
        self.namesake(claim)?.contested.as_ref()
    }

    /// That of this very text, or else the last of the section in its place, or else that of the
    /// same text under the heading that it had before.
    pub fn sighting(&self, claim: &Claim) -> Option<&Sighting> {
        let mut named = self.sightings.iter().filter(|it| it.heading == claim.heading);
        let of_text = named.clone().filter(|it| it.digest == claim.digest);
        // Another section by its name may have come or gone above it.
        let nearest = of_text.min_by_key(|it| it.namesakes.abs_diff(claim.namesakes));
        nearest
            .or_else(|| named.find(|it| it.namesakes == claim.namesakes))
            .or_else(|| self.sightings.iter().find(|it| it.digest == claim.digest))
    }

    fn namesake(&self, claim: &Claim) -> Option<&SectionRecord> {
        self.sections.iter().filter(|it| it.heading == claim.heading).nth(claim.namesakes as usize)
    }
}
