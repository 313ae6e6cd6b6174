//! A page as the stretches of text that a search can find.

mod term_counts;

use std::borrow::Cow;
use std::ops::Range;

use self::term_counts::count_terms;
use super::terms::for_each_term;
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::lines::with_lf;
use crate::model::page::{MAX_SECTIONS, OutlineHeading, OutlineLine, Page, headings_in};
use crate::model::secret::mask_removed;
use crate::model::{Anchors, anchor, slug_of, without_comments};

/// The place of a summary that was removed.
pub const FRONTMATTER_PLACE: &str = "frontmatter";

/// How finely the index tells a passage that is about a term from one that only mentions it.
pub(super) const STRENGTHS: u8 = 6;

/// A longer subsection is several passages, so that none is costly to index or to score.
const PASSAGE_BYTES: usize = 4096;
/// What a passage repeats of each heading, and of its page's names.
const NAME_BYTES: usize = 512;

// BM25's constants. Passages have a bounded length, so a fixed one can stand for their average.
const SATURATION: f32 = 2.0;
const LENGTH_PENALTY: f32 = 0.5;
const USUAL_BYTES: f32 = 1000.0;

/// A subsection, or text that a commit removed, with what it is known by.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct SearchableText {
    /// The page's path, title, aliases and tags.
    pub names: String,
    pub title: Option<String>,
    pub heading: String,
    pub subsection: Option<String>,
    /// The first of its page, which stands for the page if only a name matches.
    pub is_first: bool,
    /// The id of its heading in the web view, if it has one. For removed text, its first and last line
    /// in the last version that had it, counted from 0, as in `12-40`; or [`FRONTMATTER_PLACE`].
    pub place: String,
    pub text: String,
}

/// All or some of a part's text.
#[derive(Clone)]
pub struct Passage {
    pub part: SearchableText,
    /// Of removed text, the terms that nothing written in its place has, with spaces between.
    pub vanished: String,
}

/// Where in a passage a term can stand.
#[derive(Clone, Copy)]
pub(super) enum Field {
    Names,
    Heading,
    /// The heading of the section around a subsection.
    Above,
    Text,
    Vanished,
}

/// How often one term stands in each field.
pub(super) type Counts = [f32; 5];

/// A page's subsections in order, without what is commented out. A blank page has none.
pub fn parts(path: &str, page: &Page<'_>) -> Vec<SearchableText> {
    let named = SearchableText::named(path, page);
    let mut parts = subsections(page, &named);
    // The top heading is the page's title, and no subsection.
    let is_title =
        |part: &SearchableText| part.subsection.as_ref().is_some_and(|it| it.starts_with("# "));
    if parts.get(1).is_some_and(|part| part.heading == PREAMBLE_HEADING && is_title(part)) {
        let SearchableText { subsection, text, .. } = parts.remove(1);
        let other_title = subsection.filter(|_| page.frontmatter.text("title").is_some());
        parts[0].text = joined([&parts[0].text, other_title.as_deref().unwrap_or_default(), &text]);
    }
    parts[0].text = joined(page.summaries().chain([parts[0].text.as_str()]));
    // Names that were cut short can still be found here.
    let is_cut = named.names.len() + 4 > NAME_BYTES;
    let names = [page.aliases(), page.tags()].concat().into_iter().filter(|_| is_cut);
    let fields = joined([page.other_fields().trim(), &Vec::from_iter(names).join(", ")]);
    parts.extend((!fields.is_empty()).then(|| named.beside(PREAMBLE_HEADING, &fields)));
    if parts[0].text.is_empty()
        && (parts.len() > 1 || without_comments(page.text).trim().is_empty())
    {
        parts.remove(0);
    }
    parts.iter_mut().take(1).for_each(|first| first.is_first = true);
    parts
}

/// The text before the first heading, and then each heading with the text up to the next.
fn subsections(page: &Page<'_>, named: &SearchableText) -> Vec<SearchableText> {
    let lines = page.outline();
    let start_of = |line: usize| lines.get(line).map_or(page.text.len(), |line| line.span.start);
    let text_of =
        |span: Range<usize>| without_comments(&with_lf(&page.text[span])).trim().to_owned();
    let (mut parts, mut open, mut start) = (Vec::new(), named.beside(PREAMBLE_HEADING, ""), 0);
    let mut end = page.text.len();
    let (mut sections_left, mut subsections_left) = (MAX_SECTIONS, MAX_SECTIONS);
    let headings = headings_in(&lines);
    for (heading, place) in headings.iter().zip(ids(page, &lines, &headings)) {
        let line = &lines[heading.lines.start];
        let next = if line.starts_section() {
            if sections_left == 0 {
                end = line.span.start;
                break;
            }
            sections_left -= 1;
            named.beside(&section_name(line.text), "")
        } else if subsections_left > 0 {
            subsections_left -= 1;
            SearchableText { subsection: Some(section_name(&heading.name())), ..open.clone() }
        } else {
            continue;
        };
        parts.push(SearchableText { text: text_of(start_of(start)..line.span.start), ..open });
        (open, start) = (SearchableText { place, ..next }, heading.lines.end);
    }
    parts.push(SearchableText { text: text_of(start_of(start)..end), ..open });
    parts
}

/// The id that the web view gives to each heading. Namesakes are numbered, and those that have a
/// margin of their own are counted first.
fn ids(page: &Page<'_>, lines: &[OutlineLine], headings: &[OutlineHeading]) -> Vec<String> {
    let (mut anchors, mut ids) = (Anchors::default(), vec![String::new(); headings.len()]);
    let line_of = |heading: &OutlineHeading| &lines[heading.lines.start];
    let with_margin = page.title_end()..page.preamble.span.end;
    for (id, line) in ids.iter_mut().zip(headings.iter().map(line_of)) {
        if line.starts_section() || with_margin.contains(&line.span.start) {
            *id = anchors.take(line.text.trim_ascii_end());
        }
    }
    for (id, heading) in ids.iter_mut().zip(headings).filter(|(id, _)| id.is_empty()) {
        let words = &heading.words();
        if line_of(heading).span.start < with_margin.start {
            anchors.claim(&anchor(words));
        } else {
            *id = anchors.take(words);
        }
    }
    ids
}

fn joined<'t>(texts: impl IntoIterator<Item = &'t str>) -> String {
    Vec::from_iter(texts.into_iter().filter(|text| !text.is_empty())).join("\n\n")
}

/// A heading as a hit gives it.
pub fn section_name(heading: &str) -> String {
    short(without_comments(heading).trim_ascii_end()).to_owned()
}

fn short(name: &str) -> &str {
    &name[..name.floor_char_boundary(NAME_BYTES)]
}

impl SearchableText {
    /// With only what all parts of this page have in common.
    fn named(path: &str, page: &Page<'_>) -> Self {
        Self::named_as(path, page, |name| name.into())
    }

    /// The same for text that was removed from the page, whose names may have lost a secret too.
    pub fn named_masked(path: &str, page: &Page<'_>) -> Self {
        Self::named_as(path, page, |name| mask_removed(name, None))
    }

    fn named_as(path: &str, page: &Page<'_>, shown: fn(&str) -> Cow<'_, str>) -> Self {
        let title = page.title().map(|title| short(&shown(&title)).to_owned());
        let names = [slug_of(path)].into_iter().chain(title.as_deref());
        let names = Vec::from_iter(names.chain(page.aliases()).chain(page.tags())).join("\n");
        Self { names: short(&shown(&names)).to_owned(), title, ..Self::default() }
    }

    /// Another part of the same page.
    pub fn beside(&self, heading: &str, text: &str) -> Self {
        Self { heading: short(heading).to_owned(), text: text.to_owned(), ..self.clone() }
    }

    /// Cuts it into one or more passages. Of their terms, those that `has_vanished` count for more.
    pub fn passages(mut self, has_vanished: Option<&dyn Fn(&str) -> bool>) -> Vec<Passage> {
        let text = std::mem::take(&mut self.text);
        let passage = |span: Range<usize>| {
            let part = SearchableText { text: text[span].trim_end().to_owned(), ..self.clone() };
            let mut vanished = Vec::new();
            if let Some(has_vanished) = has_vanished {
                for words in [&part.heading, &part.text] {
                    for_each_term(words, |it| {
                        vanished.extend(has_vanished(it).then(|| it.to_owned()))
                    });
                }
            }
            vanished.sort_unstable();
            vanished.dedup();
            Passage { part, vanished: vanished.join(" ") }
        };
        stretches(&text).into_iter().map(passage).collect()
    }
}

/// Spans of about equal length, cut at a line's end if there is one near, or else between words.
fn stretches(text: &str) -> Vec<Range<usize>> {
    let (mut stretches, mut start) = (Vec::new(), 0);
    while text.len() - start > PASSAGE_BYTES {
        let rest = &text[start..];
        let even = rest.len().div_ceil(rest.len().div_ceil(PASSAGE_BYTES));
        let (least, most) = (rest.floor_char_boundary(even / 2), rest.floor_char_boundary(even));
        let near = &rest[least..most];
        let cut = near.rfind('\n').or_else(|| near.rfind(|c: char| !c.is_alphanumeric()));
        let end = start + cut.map_or(most, |cut| rest.ceil_char_boundary(least + cut + 1));
        stretches.push(start..end);
        start = end;
    }
    stretches.push(start..text.len());
    stretches
}

/// For a passage with this many bytes of text, which may be its page's first.
pub(super) fn strength((bytes, is_first): (usize, bool), counts: Counts) -> f32 {
    let ([names, heading, above, text, vanished], length) = (counts, bytes as f32 / USUAL_BYTES);
    let count = names.min(2.0) * if is_first { 1.75 } else { 1.5 }
        + heading.min(1.0) * 2.0
        + above.min(1.0)
        + (text + vanished * 2.0) / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length);
    count / (count + SATURATION)
}

impl Passage {
    /// All but [`Field::Vanished`], whose terms are stems already.
    pub(super) fn fields(&self) -> [(Field, &str); 4] {
        let SearchableText { names, heading, subsection, text, .. } = &self.part;
        let section = if heading == PREAMBLE_HEADING { "" } else { heading.as_str() };
        let (own, above) = subsection.as_deref().map_or((section, ""), |own| (own, section));
        [(Field::Names, names), (Field::Heading, own), (Field::Above, above), (Field::Text, text)]
    }

    /// How much the passage is about a term, from 0 to below 1.
    pub(super) fn strength(&self, counts: Counts) -> f32 {
        strength((self.part.text.len(), self.part.is_first), counts)
    }

    /// Its own, or else the page's title.
    pub(super) fn nearest_heading(&self) -> &str {
        let [_, (_, own), ..] = self.fields();
        if own.is_empty() { self.part.title.as_deref().unwrap_or_default() } else { own }
    }

    /// Each of its terms once, with a strength of one digit.
    pub fn for_each_strength(&self, mut found: impl FnMut(&str, u8)) {
        count_terms(self.fields(), &self.vanished, |term, counts| {
            found(term, (self.strength(counts) * f32::from(STRENGTHS)).ceil() as u8);
        });
    }
}
