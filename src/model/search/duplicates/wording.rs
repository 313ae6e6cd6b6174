//! A section's text, sorted into its prose and the facts that it states.

use std::hash::{DefaultHasher, Hasher};

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use crate::model::link::Link;
use crate::model::search::filler::{Importance, importance_of};
use crate::model::search::terms::{Analyser, words};

/// The hash of a word's stem.
pub type Term = u32;

#[derive(Default)]
pub struct Wording {
    /// In order, without filler, blocks of code and the page's title.
    pub prose: Vec<Term>,
    /// Numbers, code, and words that have a capital although they start no sentence.
    pub facts: Vec<Term>,
    /// The other words that have one.
    pub capitalised: Vec<Term>,
    /// How much of the prose is neither code nor a link.
    pub plain: usize,
    /// How much is links, or stands in list items and table rows that start with a link or a path.
    linked: usize,
    /// The pages that its links name, as they are written.
    pub links: Vec<String>,
}

/// Where in the markdown a text stands.
#[derive(Default)]
struct Place {
    in_title: bool,
    in_block: bool,
    in_link: bool,
    in_entry: bool,
    starts_item: bool,
    in_sentence: bool,
}

impl Place {
    fn follow(&mut self, event: &Event<'_>) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => self.in_block = true,
            Event::Start(Tag::Heading { level: HeadingLevel::H1, .. }) => self.in_title = true,
            Event::Start(Tag::Item | Tag::TableRow) => {
                *self = Self { starts_item: true, ..Self::default() };
            }
            Event::Start(Tag::Link { .. }) => {
                (self.in_link, self.in_entry) = (true, self.in_entry || self.starts_item);
            }
            Event::Code(code) => self.in_entry |= self.starts_item && code.contains('/'),
            Event::End(TagEnd::Link) => self.in_link = false,
            Event::End(TagEnd::Paragraph | TagEnd::TableCell) => self.in_sentence = false,
            Event::End(
                TagEnd::CodeBlock | TagEnd::Heading(_) | TagEnd::Item | TagEnd::TableRow,
            ) => {
                *self = Self::default();
            }
            _ => {}
        }
    }
}

impl Wording {
    pub fn of(markdown: &str) -> Self {
        let (mut wording, mut place) = (Self::default(), Place::default());
        let mut analyser = Analyser::new(false);
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_WIKILINKS) {
            place.follow(&event);
            let (text, is_code) = match event {
                Event::Text(text) if !place.in_title => (text, place.in_block),
                Event::Code(text) if !place.in_title => (text, true),
                Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                    let is_wiki = matches!(link_type, LinkType::WikiLink { .. });
                    let link = if is_wiki { Link::wiki(&dest_url) } else { Link::url(&dest_url) };
                    wording.links.push(link.page);
                    continue;
                }
                _ => continue,
            };
            for stretch in text.split_whitespace() {
                wording.add(stretch, is_code, &place, &mut analyser);
                (place.starts_item, place.in_sentence) =
                    (false, !stretch.ends_with(['.', ':', '?', '!']));
            }
        }
        wording
    }

    fn add(&mut self, stretch: &str, is_code: bool, place: &Place, analyser: &mut Analyser) {
        let is_link = place.in_link || stretch.contains("://");
        for (_, word) in words(stretch).filter(|(_, it)| importance_of(it) != Importance::Filler) {
            let has_capital = word.contains(char::is_uppercase);
            let is_fact =
                is_code || word.contains(char::is_numeric) || has_capital && place.in_sentence;
            analyser.terms(word, &mut |term| {
                let term = hash(term);
                self.facts.extend(is_fact.then_some(term));
                self.capitalised.extend((has_capital && !is_fact).then_some(term));
                if !place.in_block {
                    self.prose.push(term);
                    self.plain += usize::from(!is_code && !is_link);
                    self.linked += usize::from(is_link || place.in_entry);
                }
            });
        }
    }

    pub fn is_list_of_links(&self) -> bool {
        2 * self.linked > self.prose.len()
    }
}

pub fn terms_of(text: &str) -> Vec<Term> {
    let (mut terms, mut analyser) = (Vec::new(), Analyser::new(false));
    words(text).for_each(|(_, word)| analyser.terms(word, &mut |term| terms.push(hash(term))));
    terms
}

pub fn hash(term: &str) -> Term {
    let mut hasher = DefaultHasher::new();
    hasher.write(term.as_bytes());
    hasher.finish() as Term
}
