//! Finding the sections that cite a file, and telling those that are about it from those that list it.

use std::collections::BTreeSet;

use super::passage::SearchableText;
use crate::model::citation::{
    self, Citation, MAX_PATH_BYTES, Mentions, PageLink, digest_of, has_file_extension, tails,
};
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::link::Link;
use crate::model::page::Page;
use crate::model::{file_name_of, text_hash};

/// What it adds to a score to cite the very path, a longer one that ends in it, or only its end.
/// Each is beyond any score that words can reach.
const SAME: f32 = 3000.0;
const LONGER: f32 = 2000.0;
const SHORTER: f32 = 1000.0;
/// The same for the file's own folder. One further up is worth less.
const FOLDER: f32 = 800.0;
/// What it adds to be about the file or the folder, which outweighs all of those.
pub(super) const ABOUT: f32 = 10_000.0;
/// A text is about the paths that it cites if it has this much else, times their number squared:
/// a sentence for one path, and a page for a dozen.
const ABOUT_BYTES: usize = 20;

/// The file that a query names, if it is nothing but a path.
pub struct CitedFile {
    path: String,
    /// It is a file's for certain, so its words are of no interest even if nothing cites it.
    pub(super) is_certain: bool,
}

impl CitedFile {
    pub(super) fn parse(query: &str) -> Option<Self> {
        let (citation, _) = Citation::plain(query.trim().trim_matches('`'), 0)?;
        Some(Self { path: citation.tail().to_owned(), is_certain: false })
    }

    pub(super) fn at(path: &str) -> Self {
        Self { path: path[..path.floor_char_boundary(MAX_PATH_BYTES)].to_owned(), is_certain: true }
    }

    /// What every citation of it ends in, unless folders stand for it.
    pub(super) fn name(&self) -> &str {
        file_name_of(&self.path)
    }

    /// `Node.js` may be a word, and `adr/1.md` a page.
    pub(super) fn looks_like_code(&self) -> bool {
        self.path.contains('/') && !self.path.ends_with(".md")
    }

    /// The folders that stand for it, each with its worth. A folder at the top, such as `src`, says
    /// too little of what lies deeper in it.
    fn folders(&self) -> impl Iterator<Item = (&str, f32)> {
        let ends = self.path.rmatch_indices('/').filter(|_| self.is_certain);
        let folders = ends.map(|(end, _)| &self.path[..end]).zip(1_u8..=8);
        let telling = folders.filter(|&(folder, distance)| distance == 1 || folder.contains('/'));
        telling.map(|(folder, distance)| (folder, FOLDER / f32::from(distance)))
    }

    /// Each way to cite it: a path, whether that is all of the citation or its end, and the worth.
    fn forms(&self) -> impl Iterator<Item = (&str, bool, f32)> {
        let own = [(&*self.path, true, SAME), (&*self.path, false, LONGER)];
        let shorter = tails(&self.path).skip(1).map(|tail| (tail, true, SHORTER));
        let folders =
            self.folders().flat_map(|(it, worth)| [(it, true, worth), (it, false, worth)]);
        own.into_iter().chain(shorter).chain(folders)
    }

    /// The index's terms for the citations of it, with their worth. The closest come last.
    pub fn terms(&self) -> Vec<(Vec<String>, f32)> {
        let mut terms = Vec::new();
        for (path, is_whole, worth) in self.forms() {
            terms.push((term(path, is_whole, false), worth));
            terms.push((term(path, is_whole, true), worth + ABOUT));
        }
        terms.sort_by(|a, b| a.1.total_cmp(&b.1));
        let alike = terms.chunk_by(|a, b| a.1 == b.1);
        alike.map(|alike| (alike.iter().map(|it| it.0.clone()).collect(), alike[0].1)).collect()
    }

    /// The closest of a part's citations of it, and its worth.
    pub(super) fn cited_in(&self, part: &SearchableText) -> Option<(String, f32)> {
        let worth = |(cited, is_about): (String, bool)| {
            let fitting = self.forms().filter(|&(path, is_whole, _)| {
                tails(&cited).position(|tail| tail == path).is_some_and(|at| is_whole == (at == 0))
            });
            let worth = fitting.map(|(.., worth)| worth).reduce(f32::max)?;
            Some((cited, if is_about { worth + ABOUT } else { worth }))
        };
        part.cited().into_iter().filter_map(worth).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

impl SearchableText {
    /// What its text and headings cite, and their links.
    fn mentions(&self) -> (Vec<Citation>, Vec<Link>) {
        let (mut citations, mut links) = (Vec::new(), Vec::new());
        for text in [&self.text, &self.heading].into_iter().chain(&self.subsection) {
            let mentions = Mentions::of(text, 0);
            citations.extend(mentions.citations);
            for PageLink { link, file, .. } in mentions.links {
                citations.extend(file);
                links.push(link);
            }
        }
        (citations, links)
    }

    /// Each path that it cites, with whether it is about that.
    pub(super) fn cited(&self) -> Vec<(String, bool)> {
        self.cited_among(self.mentions().0)
    }

    fn cited_among(&self, mut citations: Vec<Citation>) -> Vec<(String, bool)> {
        // One part of a page has the fields of its frontmatter for text.
        if self.heading == PREAMBLE_HEADING && self.text.contains("sources") {
            let head = format!("---\n{}\n---\n", self.text);
            citations.extend(citation::sources(&Page::parse(&head)).citations);
        }
        let paths = BTreeSet::from_iter(citations.iter().map(Citation::tail));
        // `self.retries` may be a file's name, but is more likely code.
        let count = paths.iter().filter(|it| it.contains('/') || has_file_extension(it)).count();
        let rest = self.text.len().saturating_sub(paths.iter().map(|path| path.len()).sum());
        let says_enough = rest >= ABOUT_BYTES * count * count;
        let headings = || [&self.heading].into_iter().chain(&self.subsection).chain(&self.title);
        let is_named = |path: &str| headings().any(|heading| heading.contains(file_name_of(path)));
        paths.into_iter().map(|path| (path.to_owned(), says_enough || is_named(path))).collect()
    }

    /// The paths that it cites and does more than list.
    pub fn paths_it_is_about(&self) -> impl Iterator<Item = String> {
        self.cited().into_iter().filter_map(|(path, is_about)| is_about.then_some(path))
    }

    /// The index's terms for each path that it cites, for the shorter ones that this ends in, and
    /// for each page that it links to.
    pub fn citing_terms(&self) -> Vec<String> {
        let terms = |(cited, is_about): &(String, bool)| {
            Vec::from_iter(
                tails(cited).enumerate().map(|(at, tail)| term(tail, at == 0, *is_about)),
            )
        };
        let (citations, links) = self.mentions();
        let linked = links
            .iter()
            .filter(|link| !link.page.is_empty())
            .map(|link| link_term(&link.last_name()));
        self.cited_among(citations).iter().flat_map(terms).chain(linked).collect()
    }
}

/// It starts with a digit, as no word does whose longer forms a search looks for.
fn term(path: &str, is_whole: bool, is_about: bool) -> String {
    let kind = u8::from(is_whole) + if is_about { 3 } else { 0 };
    format!("{kind}{}", digest_of(text_hash("", path)))
}

/// For a link that ends in this name.
pub fn link_term(last_name: &str) -> String {
    format!("2{}", digest_of(text_hash("", last_name)))
}
