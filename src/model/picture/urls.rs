//! The URLs of the pictures that a page shows or links to.

use std::collections::BTreeSet;
use std::ops::Range;

use html5gum::{Token, Tokenizer};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::reference::Reference;
use crate::model::lines::lone_cr_as_lf;
use crate::model::link::Link;
use crate::model::page::Page;

const OPTIONS: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_FOOTNOTES).union(Options::ENABLE_WIKILINKS);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PictureUrl {
    pub text: String,
    is_wiki: bool,
}

impl PictureUrl {
    pub fn reference(&self) -> Option<Reference> {
        Reference::to(&self.text, self.is_wiki)
    }
}

/// That of each image, wherever it leads, and that of each link to a picture of the repo.
pub fn picture_urls(page: &Page<'_>) -> BTreeSet<PictureUrl> {
    let (text, mut found) = (lone_cr_as_lf(page.text), Urls::default());
    let start = page.head_span.end;
    let last_code = found.read(&text[start..]);
    // A fence that never closes hides no section.
    for section in &page.sections {
        if last_code.contains(&section.heading_span.start.saturating_sub(start)) {
            found.read(&text[section.body.span.clone()]);
        }
    }
    found.0
}

#[derive(Default)]
struct Urls(BTreeSet<PictureUrl>);

impl Urls {
    /// Gives the span of the last block of code.
    fn read(&mut self, markdown: &str) -> Range<usize> {
        let (mut block, mut last_code) = (String::new(), 0..0);
        for (event, span) in Parser::new_ext(markdown, OPTIONS).into_offset_iter() {
            match event {
                // Obsidian embeds a note in the same way.
                Event::Start(Tag::Image {
                    link_type: LinkType::WikiLink { .. }, dest_url, ..
                }) if Link::wiki(&dest_url).may_be_page() => {}
                Event::Start(Tag::Image { link_type, dest_url, .. }) => {
                    self.add(link_type, &dest_url, true)
                }
                Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                    self.add(link_type, &dest_url, false)
                }
                Event::Start(Tag::CodeBlock(_)) => last_code = span,
                Event::InlineHtml(html) => self.read_html(&html),
                Event::Html(line) => block += &line,
                Event::End(TagEnd::HtmlBlock) => self.read_html(&std::mem::take(&mut block)),
                _ => {}
            }
        }
        last_code
    }

    fn read_html(&mut self, html: &str) {
        if !html.contains('=') {
            return;
        }
        for Ok(token) in Tokenizer::new(html) {
            let Token::StartTag(tag) = token else { continue };
            let (attribute, is_shown): (&[u8], _) = match &tag.name[..] {
                b"img" => (b"src", true),
                b"a" => (b"href", false),
                _ => continue,
            };
            if let Some(url) = tag.attributes.get(attribute) {
                self.add(LinkType::Inline, &String::from_utf8_lossy(&url.value), is_shown);
            }
        }
    }

    fn add(&mut self, kind: LinkType, url: &str, is_shown: bool) {
        let is_wiki = matches!(kind, LinkType::WikiLink { .. });
        if is_shown && !url.trim().is_empty() || Reference::to(url, is_wiki).is_some() {
            self.0.insert(PictureUrl { text: url.to_owned(), is_wiki });
        }
    }
}
