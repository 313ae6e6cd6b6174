//! The paths, code names and links in some markdown. Blocks of code are examples, and have none.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;

use pulldown_cmark::{BrokenLink, Event, LinkType, Options, Parser, Tag};
use serde::{Deserialize, Serialize};

use super::in_prose;
use super::path::{Citation, Form};
use crate::model::extension;
use crate::model::lines::lone_cr_as_lf;
use crate::model::link::{self, Link};

const OPTIONS: Options = Options::ENABLE_WIKILINKS.union(Options::ENABLE_FOOTNOTES);
const NAME_BYTES: Range<usize> = 3..100;
const DECLARATIONS: [&str; 11] = [
    "class",
    "const",
    "def",
    "enum",
    "fn",
    "func",
    "function",
    "interface",
    "struct",
    "trait",
    "type",
];

/// These belong to a language, and come and go in any file.
const BUILT_IN: &str = "None Option Result Self Some String async await bool boolean false int nil null \
    number self string this true undefined void";

#[derive(Default, Serialize, Deserialize)]
pub struct Mentions {
    pub citations: Vec<Citation>,
    pub names: BTreeSet<String>,
    pub links: Vec<PageLink>,
    /// The labels of links that may be defined elsewhere in the page.
    #[serde(skip)]
    references: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub struct PageLink {
    pub link: Link,
    pub written: String,
    /// What it may mean if no page has its name.
    pub file: Option<Citation>,
}

impl Mentions {
    /// `markdown` starts at the byte `at` of its page.
    pub fn of(markdown: &str, at: usize) -> Self {
        let mut found = Self::default();
        let mut unmarked = in_prose::paths(markdown);
        if unmarked.is_empty() && !markdown.contains(['`', '[']) && !markdown.contains("<http") {
            return found;
        }
        let markdown = &*lone_cr_as_lf(markdown);
        let mut references = BTreeSet::new();
        let note = |link: BrokenLink| {
            references.insert(link.reference.into_string());
            None
        };
        let parser = Parser::new_with_broken_link_callback(markdown, OPTIONS, Some(note));
        // A definition counts where it stands, since that is where its path is written.
        let mut defined = Vec::from_iter(parser.reference_definitions().iter().map(|it| it.1));
        defined.sort_by_key(|definition| definition.span.start);
        let mut marked = Vec::from_iter(defined.iter().map(|definition| definition.span.clone()));
        for definition in defined {
            let span = definition.span.clone();
            found.add_url(&definition.dest, &markdown[span.clone()], at + span.start);
        }
        for (event, span) in parser.into_offset_iter() {
            let (written, at) = (&markdown[span.clone()], at + span.start);
            if !unmarked.is_empty() && is_no_prose(&event) {
                marked.push(span);
            }
            match event {
                Event::Code(_) => found.add_code(written, at),
                Event::Start(Tag::Link { link_type, dest_url, .. }) => match link_type {
                    LinkType::WikiLink { .. } => found.add_wiki_link(&dest_url),
                    LinkType::Inline | LinkType::Autolink => found.add_url(&dest_url, written, at),
                    _ => {}
                },
                _ => {}
            }
        }
        marked.sort_by_key(|span| span.start);
        let (mut marked, mut marked_to) = (marked.iter().peekable(), 0);
        unmarked.retain(|word| {
            while let Some(span) = marked.next_if(|span| span.start < word.end) {
                marked_to = marked_to.max(span.end);
            }
            marked_to <= word.start
        });
        for word in unmarked {
            found.add_path(Form::Prose, &markdown[word.clone()], at + word.start);
        }
        Self { references, ..found }
    }

    /// Gives each part of a page the links that it uses and another part defines.
    pub(super) fn resolve_references<'m>(parts: impl Iterator<Item = &'m mut Self>, page: &str) {
        let page = &*lone_cr_as_lf(page);
        let parser = LazyCell::new(|| Parser::new_ext(page, OPTIONS));
        for part in parts.filter(|part| !part.references.is_empty() && page.contains("]:")) {
            for label in std::mem::take(&mut part.references) {
                if let Some(defined) = parser.reference_definitions().get(&label) {
                    part.add_url(&defined.dest, &page[defined.span.clone()], defined.span.start);
                }
            }
        }
    }

    /// One of a page's `sources`.
    pub(super) fn add_source(&mut self, source: &str, at: usize) {
        if source.contains("://") {
            self.citations.extend(Citation::linked(source, source, at));
        } else {
            self.add_path(Form::Source, source, at);
        }
    }

    fn add_code(&mut self, written: &str, at: usize) {
        let code = written.trim_matches('`').trim();
        let offset = |part: &str| at + part.as_ptr().addr() - written.as_ptr().addr();
        // A command has paths among its words, and a path may have spaces in it.
        for word in code.split_whitespace() {
            let word = word.trim_matches(['"', '\'', ',', ';']);
            self.add_path(Form::Plain, word, offset(word));
        }
        if code.contains(' ') && code.contains('/') && extension(code).is_some() {
            self.add_path(Form::Plain, code, offset(code));
        }
        // What follows a path has been read with it.
        if !Citation::plain(code, 0).is_some_and(|(it, _)| has_file_extension(&it.path)) {
            self.add_names(code);
        }
    }

    fn add_path(&mut self, form: Form, word: &str, at: usize) {
        if let Some((citation, rest)) = Citation::plain(word, at) {
            self.citations.push(Citation { form, ..citation });
            self.add_names_after_path(rest);
        }
    }

    /// As in `#retry` or `:40:retry`, but not `#L40`.
    fn add_names_after_path(&mut self, rest: &str) {
        let is_line = |part: &&str| {
            part.trim_start_matches('L').starts_with(|first: char| first.is_ascii_digit())
        };
        rest.split([':', '#']).filter(|part| !is_line(part)).for_each(|it| self.add_names(it));
    }

    /// Takes `name`, `a::name(…)` or `fn name`. Longer code is an example.
    fn add_names(&mut self, code: &str) {
        // A label, such as a commit's `test:`, or a hidden file, such as `.gitignore`.
        let bare = code.strip_suffix(':').or(code.strip_prefix('.'));
        if bare.is_some_and(|word| word.chars().all(char::is_lowercase)) {
            return;
        }
        let declared = code.split_once(' ').filter(|(word, _)| DECLARATIONS.contains(word));
        let code = declared.map_or(code, |(_, rest)| rest);
        let chain = code.split(['(', '<', '!']).next().unwrap_or(code);
        let parts = Vec::from_iter(chain.split(['.', ':', '#']).filter(|part| !part.is_empty()));
        let is_name = |part: &&str| {
            part.chars().all(|c| c.is_alphanumeric() || c == '_')
                && !part.starts_with(|first: char| first.is_ascii_digit())
        };
        if parts.iter().all(is_name) {
            let names = parts.into_iter().filter(|part| NAME_BYTES.contains(&part.len()));
            let own = names.filter(|name| BUILT_IN.split(' ').all(|word| word != *name));
            self.names.extend(own.map(str::to_owned));
        }
    }

    fn add_wiki_link(&mut self, text: &str) {
        self.links.push(PageLink { link: Link::wiki(text), written: text.to_owned(), file: None });
    }

    fn add_url(&mut self, url: &str, written: &str, at: usize) {
        let (link, file) = (Link::url(url), Citation::linked(url, written, at));
        let is_hosted = file.as_ref().is_some_and(|file| file.form != Form::Link);
        if link::is_external(url) && !is_hosted || url.is_empty() {
            return;
        }
        let cited = file.as_ref().map_or(link.page.as_str(), |file| &file.path);
        if !is_hosted && Link::wiki(cited).may_be_page() {
            self.links.push(PageLink { link, written: url.to_owned(), file });
        } else {
            self.citations.extend(file);
            self.add_names_after_path(&link.heading);
        }
    }
}

fn is_no_prose(event: &Event) -> bool {
    use Tag::{CodeBlock, HtmlBlock, Image, Link};
    matches!(
        event,
        Event::Code(_)
            | Event::InlineHtml(_)
            | Event::Start(CodeBlock(_) | HtmlBlock | Link { .. } | Image { .. })
    )
}

/// `retry_worker.py` names a file, and `self.retries` does not.
pub fn has_file_extension(path: &str) -> bool {
    extension(path).is_some_and(|extension| extension.len() <= 5)
}
