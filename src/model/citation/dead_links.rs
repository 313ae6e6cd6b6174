//! Whether a link leads to a page, and to a heading in it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::model::link::{Link, Linkable};
use crate::model::page::{Page, outline, placed_headings};
use crate::model::{PagePath, fold, title_prose};

/// All that the links among some pages can lead to.
pub struct Destinations<'p> {
    pages: Linkable<'p>,
    /// Each page's text, and once a link has asked for them, its fragments.
    texts: BTreeMap<&'p str, (&'p str, OnceCell<HashSet<String>>)>,
    paths: &'p [PagePath],
    /// Made only for a link that no path or file name fits.
    by_other_names: OnceCell<Linkable<'p>>,
}

impl<'p> Destinations<'p> {
    pub fn new(paths: &'p [PagePath], texts: &'p [String]) -> Self {
        let texts = texts.iter().map(|text| (text.as_str(), OnceCell::new()));
        Self {
            pages: Linkable::new(paths),
            texts: paths.iter().map(PagePath::as_str).zip(texts).collect(),
            paths,
            by_other_names: OnceCell::new(),
        }
    }

    /// The page that a link in the page `from` leads to.
    pub fn page(&self, link: &Link, from: &'p str) -> Option<&'p str> {
        if link.page.is_empty() {
            return Some(from);
        }
        let by_other_name =
            || self.by_other_names.get_or_init(|| self.other_names()).find(link, from);
        self.pages.find(link, from).or_else(by_other_name).map(PagePath::as_str)
    }

    fn other_names(&self) -> Linkable<'p> {
        let mut names = Linkable::new(&[]);
        for path in self.paths {
            names.add_other_names(
                path,
                Page::parse(self.texts[path.as_str()].0).aliases().into_iter(),
            );
        }
        names
    }

    /// Each tool spells a heading's fragment in its own way, so only letters and digits count.
    pub fn has_fragment(&self, page: &str, fragment: &str) -> bool {
        // Obsidian writes `A#B` for a heading within another, and `^id` for a block.
        let fragment = fragment.rsplit('#').next().unwrap_or(fragment);
        let Some((text, known)) = self.texts.get(page) else { return false };
        let known = known.get_or_init(|| fragments(text));
        // GitHub numbers the later ones of a name, and has fragments of its own.
        let unnumbered = fragment.trim_end_matches(|c: char| c.is_ascii_digit());
        [fragment, unnumbered.strip_suffix(['-', '_']).unwrap_or(fragment)]
            .iter()
            .any(|it| known.contains(&letters(it)))
            || ["", "L", "top", "readme"].contains(&unnumbered)
            || fragment.starts_with('L') && unnumbered.ends_with("-L")
            || fragment.starts_with('^') && text.contains(fragment)
    }
}

fn fragments(text: &str) -> HashSet<String> {
    static STATED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:\b(?:name|id)\s*=\s*["']?|\{\s*#)([^"'\s>}]+)"#).expect("a valid pattern")
    });
    let page = Page::parse(text);
    let headings = placed_headings(&outline(text, page.head_span.end)).into_iter();
    let titles = headings.map(|heading| letters(&title_prose(&heading.title)));
    let stated = STATED.captures_iter(text).map(|found| letters(&found[1]));
    titles.chain(stated).chain(page.title().map(|title| letters(&title))).collect()
}

fn letters(text: &str) -> String {
    fold(text).replace(|c: char| !c.is_alphanumeric(), "")
}
