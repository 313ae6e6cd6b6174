//! Whether a link leads to a page, and to a heading in it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::model::link::{Departure, Link, Resolver};
use crate::model::page::{Page, headings_in};
use crate::model::{PagePath, fold, title_prose};

/// What links can lead to in one page.
#[derive(Serialize, Deserialize)]
pub struct Targets {
    aliases: Vec<String>,
    /// The page's fragments, sorted and joined. `spans` says where each one is.
    fragments: String,
    spans: Vec<Range<usize>>,
    /// Its lines that have a `^`, since Obsidian writes `^id` for a block.
    with_blocks: String,
}

impl Targets {
    pub fn of(text: &str) -> Self {
        let page = Page::parse(text);
        let (mut all, mut spans) = (String::new(), Vec::new());
        for fragment in fragments(&page) {
            spans.push(all.len()..all.len() + fragment.len());
            all += &fragment;
        }
        let with_blocks = Vec::from_iter(text.lines().filter(|it| it.contains('^'))).join("\n");
        Self { aliases: page.link_aliases(), fragments: all, spans, with_blocks }
    }

    fn has(&self, fragment: &str) -> bool {
        let wanted = letters(fragment);
        let known = |span: &Range<usize>| self.fragments.get(span.clone());
        self.spans.binary_search_by(|span| known(span).cmp(&Some(wanted.as_str()))).is_ok()
    }
}

/// All that the links among some pages can lead to.
pub struct Destinations<'p> {
    pages: HashMap<&'p str, (&'p PagePath, &'p Targets)>,
    departures: &'p [Departure<'p>],
    /// Made once a link needs it.
    resolver: OnceLock<Resolver<'p>>,
}

impl<'p> Destinations<'p> {
    pub fn new(
        pages: impl IntoIterator<Item = (&'p PagePath, &'p Targets)>,
        departures: &'p [Departure<'p>],
    ) -> Self {
        let pages = pages.into_iter().map(|page| (page.0.as_str(), page)).collect();
        Self { pages, departures, resolver: OnceLock::new() }
    }

    /// The page that a link in the page `from` leads to.
    pub fn page(&self, link: &Link, from: &'p str) -> Option<&'p str> {
        if link.page.is_empty() {
            return Some(from);
        }
        self.resolver().find(link, from).map(PagePath::as_str)
    }

    /// Whether a link's [`Link::likeliest_path`] is that of a page which has its heading.
    pub fn has(&self, path: &str, heading: &str, from: &'p str) -> bool {
        let page = if path.is_empty() {
            Some(from)
        } else {
            self.resolver().at(path).map(PagePath::as_str)
        };
        page.is_some_and(|page| self.has_fragment(page, heading))
    }

    fn resolver(&self) -> &Resolver<'p> {
        let with_aliases = self.pages.values().map(|&(path, page)| (path, page.aliases.clone()));
        self.resolver.get_or_init(|| Resolver::new(with_aliases, self.departures))
    }

    /// Each tool spells a heading's fragment in its own way, so only letters and digits count.
    pub fn has_fragment(&self, page: &str, fragment: &str) -> bool {
        let Some((_, targets)) = self.pages.get(page) else { return false };
        // GitHub numbers the later ones of a name, and has fragments of its own.
        let unnumbered = fragment.trim_end_matches(|c: char| c.is_ascii_digit());
        unnumbered.is_empty()
            || targets.has(fragment)
            || unnumbered.strip_suffix(['-', '_']).is_some_and(|it| targets.has(it))
            || ["L", "top", "readme"].contains(&unnumbered)
            || fragment.starts_with('L') && unnumbered.ends_with("-L")
            || fragment.starts_with('^') && targets.with_blocks.contains(fragment)
    }
}

fn fragments(page: &Page) -> BTreeSet<String> {
    static STATED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:\b(?:name|id)\s*=\s*["']?|\{\s*#)([^"'\s>}]+)"#).expect("a valid pattern")
    });
    let headings = headings_in(&page.outline()).into_iter();
    let titles = headings.map(|heading| letters(&title_prose(&heading.title)));
    let stated = STATED.captures_iter(page.text).map(|found| letters(&found[1]));
    titles.chain(stated).chain(page.title().map(|title| letters(&title))).collect()
}

fn letters(text: &str) -> String {
    let mut letters = fold(text);
    letters.retain(char::is_alphanumeric);
    letters
}
