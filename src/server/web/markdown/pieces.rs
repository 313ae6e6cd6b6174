//! Joins the parser's events and the author's tags into one sequence, in which all is well nested.
//!
//! A tag that is never closed, as in `Vec<B>` or `git show <summary>`, stays text.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, CowStr, Event, Tag, TagEnd};

use super::cost;
use super::tags::{Element, Token, tokens};

/// How many open elements an end tag may reach past.
const MAX_REACH: usize = 32;

pub type Spanned<T> = (T, Range<usize>);

pub enum Piece<'p> {
    Markdown(Event<'p>),
    /// A block of code, after the words that follow its fence.
    Code(CowStr<'p>, CowStr<'p>),
    Open(Element<'static>),
    Close(&'static str),
    /// An element that can have no content.
    Void(Element<'static>),
}

/// `is_section` tells whether a section's heading starts at a byte.
pub fn pieces<'p>(
    events: Vec<Spanned<Event<'p>>>,
    text: &str,
    is_section: &dyn Fn(usize) -> bool,
) -> Vec<Spanned<Piece<'p>>> {
    let has_html = events.iter().any(|(event, _)| html_of(event).is_some());
    let allowance = has_html.then(|| cost::allowance_for_html(text, events.len())).flatten();
    let with_html = allowance.and_then(|_| Nesting::run(events.clone(), is_section, allowance));
    with_html.or_else(|| Nesting::run(events, is_section, None)).unwrap_or_default()
}

fn html_of<'e>(event: &'e Event) -> Option<&'e str> {
    if let Event::Html(html) | Event::InlineHtml(html) = event { Some(html) } else { None }
}

/// Something that has started and not yet ended.
struct Frame {
    /// `None` for markdown's own.
    tag: Option<StartTag>,
    /// What each piece within it costs the sanitiser.
    load: usize,
}

struct StartTag {
    element: Element<'static>,
    /// Its place among the pieces, where it is text until it turns out to be HTML.
    at: usize,
    is_html: bool,
    /// Its end tag stood in a paragraph or a list, which must end first.
    has_ended: bool,
}

#[derive(Default)]
struct Nesting<'p> {
    pieces: Vec<Spanned<Piece<'p>>>,
    frames: Vec<Frame>,
    /// Without one, HTML is text, but for comments and places to link to.
    allowance: Option<usize>,
    spent: usize,
    /// Where the last `</details>` is. Before it, an open `details` may go on past a heading.
    last_details_end: usize,
}

impl<'p> Nesting<'p> {
    /// `None` if the allowance is too small.
    fn run(
        events: Vec<Spanned<Event<'p>>>,
        is_section: &dyn Fn(usize) -> bool,
        allowance: Option<usize>,
    ) -> Option<Vec<Spanned<Piece<'p>>>> {
        let ends_details = |(event, _): &&Spanned<Event>| {
            html_of(event).is_some_and(|html| html.to_ascii_lowercase().contains("</details"))
        };
        let last_details_end = events.iter().rfind(ends_details).map_or(0, |(_, span)| span.start);
        let pieces = Vec::with_capacity(events.len());
        let mut nesting = Self { pieces, allowance, last_details_end, ..Self::default() };
        let mut events = events.into_iter().peekable();
        while let Some((event, span)) = events.next() {
            match event {
                Event::Start(Tag::HtmlBlock) => {
                    let lines = events.by_ref().map_while(|(event, span)| match event {
                        Event::Html(line) | Event::Text(line) => Some((line, span)),
                        _ => None,
                    });
                    nesting.html_block(lines, span)?;
                }
                Event::InlineHtml(html) => nesting.html(&html, false, |_| span.clone())?,
                Event::Start(Tag::CodeBlock(kind)) => {
                    let (code, span) = match events.next() {
                        Some((Event::Text(code), span)) => {
                            events.next_if(|(event, _)| *event == Event::End(TagEnd::CodeBlock));
                            (code, span)
                        }
                        _ => ("".into(), span),
                    };
                    let info =
                        if let CodeBlockKind::Fenced(info) = kind { info } else { "".into() };
                    nesting.push(Piece::Code(info, code), span);
                }
                Event::Start(tag) => {
                    if matches!(tag, Tag::Heading { .. }) && is_section(span.start) {
                        nesting.end_section(&span);
                    }
                    let url = match &tag {
                        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => dest_url.len(),
                        _ => 0,
                    };
                    nesting.push(Piece::Markdown(Event::Start(tag)), span);
                    nesting.enter(None, url);
                }
                Event::End(_) => {
                    nesting.close_while(&span, |_| true);
                    nesting.frames.pop();
                    nesting.push(Piece::Markdown(event), span.clone());
                    nesting.close_while(&span, |tag| tag.has_ended);
                }
                _ => nesting.push(Piece::Markdown(event), span),
            }
            nesting.check()?;
        }
        nesting.close_while(&(0..0), |_| true);
        Some(nesting.pieces)
    }

    fn check(&self) -> Option<()> {
        self.allowance.is_none_or(|allowance| self.spent <= allowance).then_some(())
    }

    fn load(&self) -> usize {
        self.frames.last().map_or(1, |frame| frame.load)
    }

    fn push(&mut self, piece: Piece<'p>, span: Range<usize>) {
        if self.allowance.is_some() {
            self.spent += match &piece {
                Piece::Markdown(Event::End(_)) | Piece::Close(_) => 0,
                Piece::Markdown(Event::Text(text)) => self.load() * cost::nodes_in(text),
                _ => self.load(),
            };
        }
        self.pieces.push((piece, span));
    }

    fn enter(&mut self, tag: Option<StartTag>, bytes: usize) {
        self.frames.push(Frame { tag, load: self.load() + cost::load_of(bytes) });
    }

    fn is_allowed(&self, token: &Token) -> bool {
        match token {
            Token::Start(element) => self.allowance.is_some() || element.is_place(),
            Token::End(name) => self.allowance.is_some() || *name == "a",
            Token::Text | Token::Comment => false,
        }
    }

    /// A block that has no tag of the harmless kind is shown as code, which keeps its lines.
    fn html_block(
        &mut self,
        lines: impl Iterator<Item = Spanned<CowStr<'p>>>,
        span: Range<usize>,
    ) -> Option<()> {
        let (mut html, mut starts) = (String::new(), Vec::new());
        for (line, span) in lines {
            starts.push((html.len(), span.start));
            html += &line;
        }
        let mut shown = String::new();
        for (token, part) in tokens(&html) {
            if self.is_allowed(&token) {
                let in_page = |at: usize| {
                    let (start, in_page) = starts[starts.partition_point(|it| it.0 <= at) - 1];
                    in_page + at - start
                };
                return self
                    .html(&html, true, |part| in_page(part.start)..in_page(part.end - 1) + 1);
            } else if !matches!(token, Token::Comment) {
                shown += &html[part];
            }
        }
        let shown = shown.trim();
        if shown.starts_with('<') {
            self.push(Piece::Code("".into(), shown.to_owned().into()), span);
        } else if !shown.is_empty() {
            // These are words after a comment.
            self.push(Piece::Markdown(Event::Start(Tag::Paragraph)), span.clone());
            self.text(&htmlize::unescape(shown), span.clone());
            self.push(Piece::Markdown(Event::End(TagEnd::Paragraph)), span);
        }
        Some(())
    }

    fn html(
        &mut self,
        html: &str,
        is_block: bool,
        in_page: impl Fn(&Range<usize>) -> Range<usize>,
    ) -> Option<()> {
        for (token, part) in tokens(html) {
            let (span, written, is_allowed) =
                (in_page(&part), &html[part], self.is_allowed(&token));
            match token {
                Token::Comment => {}
                Token::Start(element) if is_allowed => self.start(element, written, is_block, span),
                Token::End(name) if is_allowed && self.end(name, &span) => {}
                Token::End(_) if is_block && self.allowance.is_some() => {}
                Token::Text if is_block => self.text(&htmlize::unescape(written), span),
                _ => self.text(written, span),
            }
            self.check()?;
        }
        Some(())
    }

    fn text(&mut self, text: &str, span: Range<usize>) {
        self.push(Piece::Markdown(Event::Text(text.to_owned().into())), span);
    }

    fn start(&mut self, element: Element, written: &str, is_block: bool, span: Range<usize>) {
        let element = element.into_owned();
        self.spent += cost::load_of(written.len());
        if element.is_void() {
            return self.push(Piece::Void(element), span);
        }
        self.close_while(&span, |tag| tag.is_html && element.ends(tag.element.name));
        let has_ended = element.closes_itself();
        let is_html = has_ended
            || element.is_place()
            || is_block && element.may_stay_open()
            || element.name == "li" && self.continues_list();
        let tag = StartTag { element, at: self.pieces.len(), is_html, has_ended };
        self.text(written, span.clone());
        self.enter(Some(tag), written.len());
        self.close_while(&span, |tag| tag.has_ended);
    }

    /// Whether an item here belongs to a list. One right after `<ul>` shows that to be HTML.
    fn continues_list(&mut self) -> bool {
        let open = self.frames.last_mut().and_then(|frame| frame.tag.as_mut());
        let Some(list) = open.filter(|tag| matches!(tag.element.name, "ul" | "ol")) else {
            return false;
        };
        list.is_html |= list.at + 1 == self.pieces.len();
        list.is_html
    }

    /// Says whether there was such an element to end.
    fn end(&mut self, name: &str, span: &Range<usize>) -> bool {
        let open = self.frames.iter_mut().rev().take(MAX_REACH).filter_map(|it| it.tag.as_mut());
        let mut open = open.filter(|tag| tag.element.name == name && !tag.has_ended);
        let Some(tag) = open.next() else { return false };
        (tag.is_html, tag.has_ended) = (true, true);
        let at = tag.at;
        let mut within = self.frames.iter().rev().map(|frame| frame.tag.as_ref());
        if within.find(|tag| tag.is_none_or(|tag| tag.at == at)).flatten().is_some() {
            self.close_while(span, |tag| tag.at >= at || tag.has_ended);
        }
        true
    }

    /// Each section is laid out by itself, so nothing stays open across a heading but a `details`.
    fn end_section(&mut self, span: &Range<usize>) {
        let is_details =
            |frame: &Frame| frame.tag.as_ref().is_some_and(|it| it.element.name == "details");
        if span.start > self.last_details_end || !self.frames.iter().any(is_details) {
            self.close_while(span, |_| true);
        }
    }

    /// Ends the innermost of the author's elements, but none that is around markdown's own.
    fn close_while(&mut self, span: &Range<usize>, ends: impl Fn(&StartTag) -> bool) {
        while let Some(Frame { tag: Some(tag), .. }) =
            self.frames.pop_if(|frame| frame.tag.as_ref().is_some_and(&ends))
        {
            if tag.is_html {
                self.push(Piece::Close(tag.element.name), span.clone());
                self.pieces[tag.at].0 = Piece::Open(tag.element);
            }
        }
    }
}
