//! Writes a page's pieces as HTML. Every tag is made here, and none is copied from the author.

use std::mem::take;
use std::ops::Range;
use std::sync::LazyLock;

use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{BlockQuoteKind, CowStr, Event, HeadingLevel, LinkType, Tag, TagEnd, html};
use regex::Regex;

use super::footnotes::Footnotes;
use super::names::Names;
use super::pieces::Piece;
use super::table::Table;
use super::tags::{Element, Token, tokens};
use super::targets::{Target, Targets};
use super::{Removed, code, sanitiser};
use crate::model::link::is_external;
use crate::model::{file_name_of, title_prose};
use crate::server::web::escape::exact;
use crate::server::web::ornaments::Ornaments;

/// A heading's own id, as many site generators take it.
static STATED_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\s*#([^\s}]+)\s*\}\s*$").expect("a valid pattern"));

pub struct Writer<'t, 'p> {
    targets: &'t Targets<'t>,
    removed: &'t Removed,
    focus: Option<usize>,
    footnotes: Footnotes,
    ornaments: Ornaments,
    pub names: Names,
    events: Vec<Event<'p>>,
    has_authors_html: bool,
    /// The closing tag of each open link and image.
    closers: Vec<&'static str>,
    /// Whether each of the author's open `a` elements is a link.
    are_links: Vec<bool>,
    /// Where each open heading starts in `events`.
    headings: Vec<usize>,
    /// The links back from each open footnote.
    ways_back: Vec<String>,
    picture: Option<Picture>,
    table: Table,
}

/// One whose description is still being read.
struct Picture {
    src: String,
    alt: String,
    is_wiki: bool,
    /// How many images are open in the description.
    depth: usize,
}

impl<'t, 'p> Writer<'t, 'p> {
    pub fn new(
        targets: &'t Targets<'t>,
        removed: &'t Removed,
        footnotes: Footnotes,
        ornaments: Ornaments,
    ) -> Self {
        Self {
            targets,
            removed,
            focus: removed.focus,
            footnotes,
            ornaments,
            names: Names::default(),
            events: Vec::new(),
            has_authors_html: false,
            closers: Vec::new(),
            are_links: Vec::new(),
            headings: Vec::new(),
            ways_back: Vec::new(),
            picture: None,
            table: Table::default(),
        }
    }

    pub fn finish(&mut self) -> String {
        let mut out = String::new();
        html::push_html(&mut out, take(&mut self.events).into_iter());
        if take(&mut self.has_authors_html) { sanitiser::clean(&out) } else { out }
    }

    pub fn ids_of_title(&mut self, line: &str) -> String {
        let Some(title) = line.strip_prefix("# ") else { return String::new() };
        let places = self.names.other_places(&title_prose(title));
        self.ours(places);
        for (token, _) in tokens(title) {
            if let Token::Start(element) = token {
                self.named_place(&element);
            }
        }
        self.finish()
    }

    /// A section's heading gets its id from what is around it.
    pub fn write(&mut self, piece: Piece<'p>, span: Range<usize>, ends_section_heading: bool) {
        if self.picture.is_some() {
            return self.describe_picture(piece, span);
        }
        match piece {
            Piece::Markdown(event) => self.markdown(event, span, ends_section_heading),
            Piece::Code(info, text) => self.code_block(&code::language(&info), text, span),
            Piece::Open(element) | Piece::Void(element) => self.start_element(&element, span),
            Piece::Close(name) => self.end_element(name),
        }
    }

    pub fn ours(&mut self, html: impl Into<CowStr<'p>>) {
        let html = html.into();
        if !html.is_empty() {
            self.events.push(Event::InlineHtml(html));
        }
    }

    fn markdown(&mut self, event: Event<'p>, span: Range<usize>, ends_section_heading: bool) {
        match event {
            Event::Text(text) if text.trim_ascii().is_empty() => {
                self.events.push(Event::Text(text))
            }
            Event::Text(text) => self.marking(span, |writer| writer.text(text)),
            Event::Code(code) => self.marking(span, |writer| writer.code(code)),
            Event::Html(raw) | Event::InlineHtml(raw) => self.events.push(Event::Text(raw)),
            Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                self.open(link_type, &dest_url, "link");
            }
            Event::Start(Tag::Image { link_type, dest_url, .. }) => {
                let (alt, is_wiki) =
                    (String::new(), matches!(link_type, LinkType::WikiLink { .. }));
                match self.targets.picture(&dest_url, is_wiki) {
                    Some(src) => self.picture = Some(Picture { src, alt, is_wiki, depth: 0 }),
                    None => self.open(link_type, &dest_url, "image"),
                }
            }
            Event::End(TagEnd::Link | TagEnd::Image) => self.close(),
            Event::Start(Tag::Heading { level, .. }) => self.start_heading(level, None),
            Event::End(TagEnd::Heading(level)) => {
                self.end_heading(level, Some(span.start), !ends_section_heading)
            }
            Event::Start(Tag::BlockQuote(Some(kind))) => self.ours(alert(kind)),
            Event::TaskListMarker(is_done) => self.ours(match is_done {
                true => "<input type=\"checkbox\" aria-label=\"Done\" disabled checked> ",
                false => "<input type=\"checkbox\" aria-label=\"To do\" disabled> ",
            }),
            Event::FootnoteReference(label) => {
                let mark = self.footnotes.reference(&label, span.start, !self.closers.is_empty());
                self.ours(mark);
            }
            Event::Start(Tag::FootnoteDefinition(label)) => {
                let [start, way_back] = self.footnotes.definition(&label, span.start);
                self.ours(start);
                self.ways_back.push(way_back);
            }
            Event::End(TagEnd::FootnoteDefinition) => {
                let last = self.events.pop_if(|last| *last == Event::End(TagEnd::Paragraph));
                let way_back = self.ways_back.pop().unwrap_or_default();
                self.ours(way_back);
                self.events.extend(last);
                self.ours("</li></ol>\n");
            }
            event => match self.table.tag(&event) {
                Some(tag) => self.ours(tag),
                None => self.events.push(event),
            },
        }
    }

    fn is_removed(&self, span: &Range<usize>) -> bool {
        let spans = &self.removed.spans;
        let next = spans.get(spans.partition_point(|removed| removed.end <= span.start));
        next.is_some_and(|removed| removed.start < span.end)
    }

    fn marking(&mut self, span: Range<usize>, write: impl FnOnce(&mut Self)) {
        if !self.is_removed(&span) {
            return write(self);
        }
        let is_focus = self.focus.take_if(|focus| *focus < span.end).is_some();
        self.ours(if is_focus {
            "<del class=\"gone\" id=\"removed\">"
        } else {
            "<del class=\"gone\">"
        });
        write(self);
        self.ours("</del>");
    }

    /// A bare URL becomes a link.
    fn text(&mut self, text: CowStr<'p>) {
        if !self.closers.is_empty() || !text.contains("://") {
            return self.events.push(Event::Text(text));
        }
        for piece in LinkFinder::new().kinds(&[LinkKind::Url]).spans(&text) {
            let words = Event::Text(piece.as_str().to_owned().into());
            self.linked(piece.kind().map(|_| piece.as_str()), words);
        }
    }

    fn code(&mut self, code: CowStr<'p>) {
        let run = Some(&*code).filter(|code| code.starts_with("ctx://") && self.closers.is_empty());
        self.linked(run, Event::Code(code.clone()));
    }

    /// A diagram that has lost lines is shown as code, where they can be marked.
    fn code_block(&mut self, language: &str, text: CowStr<'p>, span: Range<usize>) {
        if language == "mermaid" && !self.is_removed(&span) {
            let diagram = code::diagram(&text, &mut self.ornaments);
            return self.ours(diagram);
        }
        let coloured = self.ornaments.coloured(language, &text);
        self.ours(code::START);
        self.marking(span, |writer| match coloured {
            Some(html) => writer.ours(html.to_string()),
            None => writer.events.push(Event::Text(text)),
        });
        self.ours(code::END);
    }

    fn linked(&mut self, url: Option<&str>, event: Event<'p>) {
        let url =
            url.filter(|url| !matches!(self.targets.of(LinkType::Autolink, url), Target::Nowhere));
        url.inspect(|url| self.open(LinkType::Autolink, url, "link"));
        self.events.push(event);
        url.inspect(|_| self.close());
    }

    /// An image that is not the repo's becomes a link to itself: loading it would tell its host who
    /// reads the page.
    fn open(&mut self, kind: LinkType, url: &str, class: &str) {
        let target =
            if self.closers.is_empty() { self.targets.of(kind, url) } else { Target::Nowhere };
        // What looks like a link by name may be `[[ -f a ]]` or a matrix, so it keeps its brackets.
        let is_bare_name = kind == LinkType::WikiLink { has_pothole: false } && class == "link";
        let (before, after) = if is_bare_name { ("[[", "]]</span>") } else { ("", "</span>") };
        self.closers.push(if matches!(target, Target::Nowhere) { after } else { "</a>" });
        self.ours(match target {
            Target::Here(url) => format!("<a class=\"{class}\" href=\"{}\">", exact(&url)),
            Target::External(url) => format!(
                "<a class=\"{class}\" href=\"{}\" rel=\"noreferrer nofollow\">",
                exact(&url)
            ),
            Target::Nowhere => {
                let why = if is_external(url) { "Not followed" } else { "Not in this repo" };
                format!("<span class=\"{class} dead\" title=\"{why}: {}\">{before}", exact(url))
            }
        });
    }

    fn close(&mut self) {
        let closer = self.closers.pop().unwrap_or_default();
        self.ours(closer);
    }

    fn describe_picture(&mut self, piece: Piece<'p>, span: Range<usize>) {
        let (Piece::Markdown(event), Some(picture)) = (piece, &mut self.picture) else { return };
        match event {
            Event::Text(words) | Event::Code(words) => picture.alt += &words,
            Event::SoftBreak | Event::HardBreak => picture.alt.push(' '),
            Event::Start(Tag::Image { .. }) => picture.depth += 1,
            Event::End(TagEnd::Image) if picture.depth > 0 => picture.depth -= 1,
            Event::End(TagEnd::Image) => {
                let Some(Picture { src, alt, is_wiki, .. }) = self.picture.take() else { return };
                // Obsidian writes `![[a.png|300]]` or `|300x200` for a size.
                let width = alt.split('x').next().and_then(|width| width.parse::<u16>().ok());
                match width.filter(|_| is_wiki) {
                    Some(width) => self.image(&src, "", &format!(" width=\"{width}\""), span),
                    None => self.image(&src, &alt, "", span),
                }
            }
            _ => {}
        }
    }

    fn image(&mut self, src: &str, alt: &str, size: &str, span: Range<usize>) {
        let name = file_name_of(src.split('?').next().unwrap_or(src));
        let [src, alt] = [src, if alt.trim().is_empty() { name } else { alt }].map(exact);
        let tag =
            format!("<img class=\"picture\" src=\"{src}\" alt=\"{alt}\"{size} loading=\"lazy\">");
        self.marking(span, |writer| writer.ours(tag));
    }

    fn start_element(&mut self, element: &Element, span: Range<usize>) {
        self.has_authors_html |= !element.is_place();
        self.named_place(element);
        if let Some(level) = heading_level(element.name) {
            return self.start_heading(level, element.alignment());
        }
        match Element::written_name(element.name) {
            Some("a") => {
                let url = element.get("href");
                self.are_links.push(url.is_some());
                url.inspect(|url| self.open(LinkType::Inline, url, "link"));
            }
            Some("img") => {
                let [url, alt] = ["src", "alt"].map(|name| element.get(name).unwrap_or_default());
                if let Some(src) = self.targets.picture(&url, false) {
                    return self.image(&src, &alt, &element.numbers(&["width", "height"]), span);
                }
                self.open(LinkType::Inline, &url, "image");
                let alt = Event::Text(alt.into_owned().into());
                self.marking(span, |writer| writer.events.push(alt));
                self.close();
            }
            Some(name) => self.ours(format!("<{name}{}>", element.attributes())),
            None => {}
        }
    }

    fn end_element(&mut self, name: &'static str) {
        match (heading_level(name), Element::written_name(name)) {
            (Some(level), _) => self.end_heading(level, None, true),
            (_, Some("a")) if self.are_links.pop() == Some(true) => self.close(),
            (_, Some("a") | None) => {}
            (_, Some(name)) => self.ours(format!("</{name}>")),
        }
    }

    fn named_place(&mut self, element: &Element) {
        let name = || element.get("name").filter(|_| element.name == "a");
        if let Some(fragment) = element.get("id").or_else(name) {
            let place = self.names.place(&fragment);
            self.ours(place);
        }
    }

    fn start_heading(&mut self, level: HeadingLevel, class: Option<&'static str>) {
        self.headings.push(self.events.len());
        let (level, classes) = (below_title(level), class.map(Into::into).into_iter().collect());
        self.events.push(Event::Start(Tag::Heading {
            level,
            id: None,
            classes,
            attrs: Vec::new(),
        }));
    }

    fn end_heading(&mut self, level: HeadingLevel, at: Option<usize>, needs_id: bool) {
        let Some(start) = self.headings.pop() else { return };
        if let Some(Event::Text(last)) = self.events.last_mut()
            && let Some(stated) = STATED_ID.captures(&last.clone())
        {
            *last = last[..stated.get_match().start()].to_owned().into();
            let place = self.names.place(&stated[1]);
            self.ours(place);
        }
        let words = self.events[start..].iter().filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(&**text),
            _ => None,
        });
        let words = words.collect::<String>();
        if needs_id && let Event::Start(Tag::Heading { id, .. }) = &mut self.events[start] {
            *id = Some(self.names.of_heading(&words, at).into());
        }
        let places = self.names.other_places(&words);
        self.ours(places);
        self.events.push(Event::End(TagEnd::Heading(below_title(level))));
    }
}

fn alert(kind: BlockQuoteKind) -> String {
    let title = match kind {
        BlockQuoteKind::Note => "Note",
        BlockQuoteKind::Tip => "Tip",
        BlockQuoteKind::Important => "Important",
        BlockQuoteKind::Warning => "Warning",
        BlockQuoteKind::Caution => "Caution",
    };
    let class = title.to_lowercase();
    format!("<blockquote class=\"alert alert-{class}\"><p class=\"alert-title\">{title}</p>")
}

fn heading_level(name: &str) -> Option<HeadingLevel> {
    name.strip_prefix('h')?.parse::<usize>().ok()?.try_into().ok()
}

/// The view's own title is its only `h1`.
fn below_title(level: HeadingLevel) -> HeadingLevel {
    level.max(HeadingLevel::H2)
}
