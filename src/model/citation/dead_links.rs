//! Whether a link leads to a page, and to a heading in it.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use foldhash::quality::FixedState;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::model::link::{Departure, Link, Resolver};
use crate::model::page::{Page, headings_in};
use crate::model::{PagePath, fold, title_prose};

/// The part of a link after `#`, or a heading that it may name, as a hash. Only letters and digits
/// count, since each tool spells the rest in its own way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fragment(u64);

impl Fragment {
    pub fn of(text: &str) -> Self {
        let mut letters = fold(text);
        letters.retain(char::is_alphanumeric);
        Self(FixedState::default().hash_one(letters))
    }
}

/// What links can lead to in one page.
#[derive(Serialize, Deserialize)]
pub struct Targets {
    aliases: Vec<String>,
    /// Sorted.
    fragments: Vec<Fragment>,
    /// Its lines that have a `^`, since Obsidian writes `^id` for a block.
    with_blocks: String,
}

impl Targets {
    pub fn of(text: &str) -> Self {
        let page = Page::parse(text);
        let fragments = Vec::from_iter(fragments(&page));
        let with_blocks = Vec::from_iter(text.lines().filter(|it| it.contains('^'))).join("\n");
        Self { aliases: page.link_aliases(), fragments, with_blocks }
    }

    fn has(&self, fragment: Fragment) -> bool {
        self.fragments.binary_search(&fragment).is_ok()
    }
}

/// All that the links among some pages can lead to.
pub struct Destinations<'p> {
    /// In the order given, which is usually by path, so that the resolver has little to sort.
    pages: Vec<(&'p PagePath, &'p Targets)>,
    by_path: HashMap<&'p str, &'p Targets>,
    departures: &'p [Departure<'p>],
    /// Made once a link needs it.
    resolver: OnceLock<Resolver<'p>>,
}

impl<'p> Destinations<'p> {
    pub fn new(
        pages: impl IntoIterator<Item = (&'p PagePath, &'p Targets)>,
        departures: &'p [Departure<'p>],
    ) -> Self {
        let pages = Vec::from_iter(pages);
        let by_path = pages.iter().map(|&(path, targets)| (path.as_str(), targets)).collect();
        Self { pages, by_path, departures, resolver: OnceLock::new() }
    }

    /// The page that a link in the page `from` leads to.
    pub fn page(&self, link: &Link, from: &'p str) -> Option<&'p str> {
        if link.page.is_empty() {
            return Some(from);
        }
        self.resolver().find(link, from).map(PagePath::as_str)
    }

    /// A quick test of a link: a page is at its [`Link::likeliest_path`], and has its fragment, if
    /// any. A link that fails may still pass [`Self::page`] and [`Self::has_fragment`].
    pub fn has(&self, path: &str, fragment: Option<Fragment>, from: &'p str) -> bool {
        let page = if path.is_empty() {
            Some(from)
        } else {
            self.resolver().at(path).map(PagePath::as_str)
        };
        let has = |page, fragment| self.by_path.get(page).is_some_and(|it| it.has(fragment));
        page.is_some_and(|page| fragment.is_none_or(|fragment| has(page, fragment)))
    }

    fn resolver(&self) -> &Resolver<'p> {
        let with_aliases = self.pages.iter().map(|&(path, page)| (path, page.aliases.clone()));
        self.resolver.get_or_init(|| Resolver::new(with_aliases, self.departures))
    }

    pub fn has_fragment(&self, page: &str, fragment: &str) -> bool {
        let Some(targets) = self.by_path.get(page) else { return false };
        // GitHub numbers the later ones of a name, and has fragments of its own.
        let unnumbered = fragment.trim_end_matches(|c: char| c.is_ascii_digit());
        unnumbered.is_empty()
            || targets.has(Fragment::of(fragment))
            || unnumbered.strip_suffix(['-', '_']).is_some_and(|it| targets.has(Fragment::of(it)))
            || ["L", "top", "readme"].contains(&unnumbered)
            || fragment.starts_with('L') && unnumbered.ends_with("-L")
            || fragment.starts_with('^') && targets.with_blocks.contains(fragment)
    }
}

fn fragments(page: &Page) -> BTreeSet<Fragment> {
    static STATED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:\b(?:name|id)\s*=\s*["']?|\{\s*#)([^"'\s>}]+)"#).expect("a valid pattern")
    });
    let headings = headings_in(&page.outline()).into_iter();
    let titles = headings.map(|heading| Fragment::of(&title_prose(&heading.title)));
    let stated = STATED.captures_iter(page.text).map(|found| Fragment::of(&found[1]));
    titles.chain(stated).chain(page.title().map(|title| Fragment::of(&title))).collect()
}
