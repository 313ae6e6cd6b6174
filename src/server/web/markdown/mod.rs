//! A page's markdown as HTML in which nothing that its author wrote can run, or load from another host.

mod code;
mod cost;
mod footnotes;
mod names;
mod pieces;
mod sanitiser;
mod table;
mod tags;
mod targets;
#[cfg(test)]
mod tests;
mod writer;

use std::ops::Range;

use footnotes::Footnotes;
use pieces::{Piece, Spanned};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeWithOffset};
pub use targets::{Targets, pictures};
use writer::Writer;

use super::escape::exact;
use super::ornaments::Ornaments;
use crate::model::lines::lone_cr_as_lf;
use crate::model::link::Link;
use crate::model::page::{MAX_SECTIONS, Page};

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_GFM)
    .union(Options::ENABLE_WIKILINKS);
const PREAMBLE_ANCHOR: &str = "s-preamble";

/// The preamble or a section, as HTML.
#[derive(Default)]
pub struct RenderedSection {
    /// Its place among the page's sections.
    pub section: Option<usize>,
    /// How many of the next sections are part of it, since they start within its `details`.
    pub folded: usize,
    pub anchor: String,
    pub heading_html: String,
    pub html: String,
}

/// The bytes of a page that a later commit removed.
#[derive(Default)]
pub struct Removed {
    /// In order.
    pub spans: Vec<Range<usize>>,
    /// Where the reader wants to start, which gets the id `removed`.
    pub focus: Option<usize>,
}

/// The page's links that may lead to a page.
pub fn links(page: &Page<'_>) -> Vec<Link> {
    let start = page.head_span.end;
    if cost::is_too_high(&page.text[start..]) {
        return Vec::new();
    }
    let text = lone_cr_as_lf(page.text);
    let links = pieces(page, &text, start).into_iter().filter_map(|(piece, _)| match piece {
        Piece::Markdown(Event::Start(
            Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
        )) => targets::within_repo(link_type, &dest_url),
        Piece::Open(element) => targets::within_repo(LinkType::Inline, &element.get("href")?),
        _ => None,
    });
    links.collect()
}

/// Renders the text from `start` on.
pub fn render(
    page: &Page<'_>,
    start: usize,
    targets: &Targets<'_>,
    removed: &Removed,
) -> Vec<RenderedSection> {
    let mut part = RenderedSection { anchor: PREAMBLE_ANCHOR.into(), ..RenderedSection::default() };
    if cost::is_too_high(&page.text[start..]) {
        let note = "This page has too much markup to format, so it is shown as plain text.";
        let html = format!(
            "<p class=\"notice edited\">{note}</p><pre tabindex=\"0\">{}</pre>",
            exact(&page.text[start..])
        );
        return vec![RenderedSection { html, ..part }];
    }
    let (text, ornaments) = (lone_cr_as_lf(page.text), Ornaments::for_one_view());
    let pieces = pieces(page, &text, start);
    let mut writer = Writer::new(targets, removed, Footnotes::of(&pieces), ornaments);
    let sections = &page.sections[..page.sections.len().min(MAX_SECTIONS)];
    let anchors: Vec<_> =
        sections.iter().map(|one| writer.names.anchors.take(one.heading)).collect();
    // A title that is left out can still be linked to.
    part.heading_html =
        writer.ids_of_title(page.text[page.preamble.span.start.min(start)..start].trim());
    writer.names.reserve(page, start);

    let (mut parts, mut depth) = (Vec::new(), 0_usize);
    for (piece, span) in pieces {
        let section =
            || sections.binary_search_by_key(&span.start, |it| it.heading_span.start).ok();
        let (begins, ends) = match piece {
            Piece::Markdown(Event::Start(Tag::Heading { .. })) => (section(), None),
            Piece::Markdown(Event::End(TagEnd::Heading(_))) => (None, section()),
            _ => (None, None),
        };
        match piece {
            Piece::Markdown(Event::Start(_)) | Piece::Open(_) => depth += 1,
            Piece::Markdown(Event::End(_)) | Piece::Close(_) => depth -= 1,
            _ => {}
        }
        let opens = begins.filter(|_| depth == 1);
        if let Some(section) = opens {
            let next = RenderedSection {
                section: opens,
                anchor: anchors[section].clone(),
                ..RenderedSection::default()
            };
            parts.push(RenderedSection {
                html: writer.finish(),
                ..std::mem::replace(&mut part, next)
            });
        } else if let Some(section) = begins {
            part.folded = section + 1 - part.section.map_or(0, |own| own + 1);
            writer.ours(format!("<span id=\"{}\"></span>", anchors[section]));
        }
        writer.write(piece, span, ends.is_some());
        if ends.is_some() && depth == 0 {
            part.heading_html = writer.finish();
        }
    }
    parts.push(RenderedSection { html: writer.finish(), ..part });
    parts.retain(|part| !part.html.is_empty() || !part.heading_html.is_empty());
    parts
}

/// The text is parsed as a whole, since a link may be defined anywhere. But a fence that never
/// closes hides no section, so those after it are parsed one by one.
fn pieces<'p>(page: &Page, text: &'p str, start: usize) -> Vec<Spanned<Piece<'p>>> {
    let parse = move |from: usize, to: usize| {
        let events = Parser::new_ext(&text[from..to], OPTIONS).into_offset_iter();
        TextMergeWithOffset::new(events)
            .map(move |(event, span)| (event, from + span.start..from + span.end))
    };
    let headings = Vec::from_iter(page.sections.iter().map(|section| section.heading_span.start));
    let mut events = Vec::from_iter(parse(start, text.len()));
    let open_fence = events.iter().find_map(|(event, span)| {
        let hides_last = span.contains(headings.last()?);
        (hides_last && matches!(event, Event::Start(Tag::CodeBlock(_)))).then_some(span.start)
    });
    if let Some(fence) = open_fence {
        let later = headings.iter().copied().filter(|at| fence < *at);
        let cuts = Vec::from_iter([start].into_iter().chain(later).chain([text.len()]));
        events = cuts.windows(2).flat_map(|cut| parse(cut[0], cut[1])).collect();
    }
    pieces::pieces(events, &text[start..], &|at| headings.binary_search(&at).is_ok())
}
