//! Whether new text largely says what other text did.

use std::cell::LazyCell;

use foldhash::{HashSet, HashSetExt};

use super::filler::{Importance, importance_of};
use super::passage::Passage;
use super::terms::{Analyser, words};
use crate::model::api::Addition;
use crate::model::diff::line_edits;
use crate::model::page::Page;

/// Of a write, only this much is looked at.
const MOST_BYTES: usize = 12 << 10;
const MOST_QUERIES: usize = 12;
const MOST_ADDITIONS: usize = 40;
/// The share of all their terms that is in both, for two lines or paragraphs.
const PIECES_ALIKE: f32 = 0.5;
const LEAST_SHARED: usize = 4;

/// The distinct terms of a text, less its filler words.
pub(super) struct Vocabulary(HashSet<String>);

impl Vocabulary {
    pub fn of(text: &str) -> Self {
        let (mut analyser, mut terms) = (Analyser::new(false), HashSet::new());
        let distinct = HashSet::from_iter(words(text).map(|(_, word)| word));
        for word in distinct.into_iter().filter(|word| importance_of(word) != Importance::Filler) {
            analyser.terms(word, &mut |term| {
                terms.insert(term.to_owned());
            });
        }
        Self(terms)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The share of all their terms that is in both.
    pub fn share_in_common(&self, other: &Self) -> f32 {
        let (shared, all) = (self.0.intersection(&other.0).count(), self.count() + other.count());
        2.0 * shared as f32 / all.max(1) as f32
    }

    fn is_like(&self, other: &Self) -> bool {
        self.0.intersection(&other.0).count() >= LEAST_SHARED
            && self.share_in_common(other) >= PIECES_ALIKE
    }
}

impl Addition {
    /// The lines that a page's body gains, cut before each heading.
    pub fn between(old: &str, new: &str) -> Vec<Self> {
        let [old, new] = [old, new].map(|text| &text[Page::parse(text).head_span.end..]);
        let [old, new] = [old, new].map(|body| Vec::from_iter(body.lines()));
        let had = HashSet::<&str>::from_iter(old.iter().copied());
        let mut additions = Vec::new();
        for edit in line_edits(&old, &new) {
            let replaced = old[edit.old].join("\n");
            let replaced = &replaced[..replaced.floor_char_boundary(MOST_BYTES / 8)];
            let sections = new[edit.new].chunk_by(|_, next| !next.starts_with("## "));
            // Lines that have only moved are not new.
            for lines in sections.filter(|lines| lines.iter().any(|line| !had.contains(line))) {
                additions.push(Self { text: lines.join("\n"), replaced: replaced.to_owned() });
            }
        }
        Self::bounded(additions)
    }

    pub fn bounded(mut additions: Vec<Self>) -> Vec<Self> {
        let mut room = MOST_BYTES;
        additions.truncate(MOST_ADDITIONS);
        additions.retain_mut(|Self { text, replaced }| {
            replaced.truncate(replaced.floor_char_boundary(room));
            room -= replaced.len();
            text.truncate(text.floor_char_boundary(room));
            room -= text.len();
            !text.trim().is_empty()
        });
        additions
    }

    /// What to search for, since a query has room for only a paragraph or so.
    pub fn queries(additions: &[Self]) -> Vec<String> {
        let paragraphs = additions.iter().flat_map(|addition| addition.text.split("\n\n"));
        let mut paragraphs = Vec::from_iter(paragraphs.map(str::to_owned));
        paragraphs.sort_by_key(|paragraph| std::cmp::Reverse(paragraph.len()));
        paragraphs.truncate(MOST_QUERIES);
        paragraphs
    }
}

/// An addition, ready to be compared with many passages.
pub struct NewText {
    pieces: Vec<Vocabulary>,
    /// The terms that the lines which it replaces did not have.
    gained: HashSet<String>,
}

impl NewText {
    pub fn of(Addition { text, replaced }: &Addition) -> Self {
        let pieces = pieces(text);
        Self { gained: &pieces[0].0 - &Vocabulary::of(replaced).0, pieces }
    }

    /// Whether any of `all` largely says again what was removed.
    pub fn any_revives(all: &[Self], removed: &Passage) -> bool {
        let theirs = LazyCell::new(|| pieces(&removed.part.text));
        all.iter().any(|new| {
            let back = removed.vanished.split(' ').filter(|term| new.gained.contains(*term));
            let back = Vec::from_iter(back);
            !back.is_empty() && new.revives(&theirs, &back)
        })
    }

    /// A line or a paragraph of one is like one of the other, and is a good part of either. It also
    /// brings `back` a word that went with the removed text, so it is no mere rewording.
    fn revives(&self, theirs: &[Vocabulary], back: &[&str]) -> bool {
        let is_much = |piece: &Vocabulary, all: &[Vocabulary]| 3 * piece.0.len() >= all[0].0.len();
        let has_news = |piece: &&Vocabulary| back.iter().any(|term| piece.0.contains(*term));
        self.pieces.iter().filter(has_news).any(|own| {
            theirs.iter().any(|other| {
                (is_much(own, &self.pieces) || is_much(other, theirs))
                    && own.is_like(other)
                    && has_news(&other)
            })
        })
    }
}

/// Of the whole text, and then of each paragraph and line.
fn pieces(text: &str) -> Vec<Vocabulary> {
    let parts = text.split("\n\n").chain(text.lines()).map(Vocabulary::of);
    [Vocabulary::of(text)]
        .into_iter()
        .chain(parts.filter(|it| it.0.len() >= LEAST_SHARED))
        .collect()
}
