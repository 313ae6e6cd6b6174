//! A query as people type it.

use std::iter::zip;
use std::ops::Range;

use super::citing::CitedFile;
use super::filler::{Importance, asks_after_the_past, importance_of, weighs_a_choice};
use super::terms::{Analyser, all_words, inner_words, words};
use crate::model::PageType;
use crate::model::diff::is_unspaced;

/// Terms past this many are ignored.
pub(super) const MAX_TERMS: usize = 32;
/// So is all that follows this many words, filler included.
const MAX_WORDS: usize = 1000;
/// This much of the text is kept, for the model and for exact names.
const MAX_TEXT_BYTES: usize = 2048;
const MIN_START_CHARS: usize = 3;
/// The weight of a vague word, and of a code name beside the words inside it.
const LESSER_WEIGHT: f32 = 0.35;
/// Common endings that a stem lacks. A word that was cut off inside one is longer than its stem.
const ENDINGS: [&str; 9] =
    ["ation", "ization", "ion", "ment", "ing", "ity", "ence", "ance", "ible"];

/// Some of a query's terms: bit `n` stands for term `n`.
pub(super) type TermSet = u32;

pub struct Query {
    text: String,
    terms: Vec<Term>,
    /// The [`opening`] of each word that may match.
    openings: u64,
    telling: Vec<Word>,
    pub file: Option<CitedFile>,
}

pub struct Term {
    /// Letters and digits only, as are the next two.
    pub stem: String,
    /// The word as it was typed, if it may be the start of longer ones.
    pub start: Option<String>,
    /// The stems of those longer words, where they are shorter than `start`.
    pub completions: Vec<String>,
    /// How every word that matches begins. Stemming is costly, and this spares the others.
    pub(super) lead: Vec<u8>,
    pub(super) weight: f32,
    /// The term that was typed just before it.
    pub(super) follows: Option<usize>,
}

/// A text has a word if it has its term, or all of the terms inside it.
#[derive(Clone)]
pub(super) struct Word {
    pub typed: String,
    /// It has a capital that no sentence needs, or is written as code is.
    pub is_name: bool,
    whole: TermSet,
    inner: TermSet,
}

pub struct Match {
    pub span: Range<usize>,
    pub(super) term: usize,
    /// Otherwise the term is only how this word starts.
    pub(super) is_whole: bool,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let (file, start) = (CitedFile::parse(text), text.floor_char_boundary(MAX_TEXT_BYTES));
        let mut query = Self {
            text: text[..start].to_owned(),
            terms: Vec::new(),
            openings: 0,
            telling: Vec::new(),
            file,
        };
        // A page's names leave these folders out, since nearly all pages would have them.
        let folders = PageType::ALL.map(|kind| format!("{}/", kind.folder()));
        let text = folders.iter().fold(text.to_owned(), |text, folder| text.replace(folder, " "));
        let typed = words(&text).take(MAX_WORDS).map(|(_, word)| (word, importance_of(word)));
        let mut typed = Vec::from_iter(typed);
        // In "what happened in May?", only the capital tells the topic.
        if typed.iter().all(|(_, import)| *import < Importance::Telling) {
            let is_name = |word: &str| word.len() > 1 && word.starts_with(char::is_uppercase);
            let names = typed.iter_mut().skip(1).filter(|(word, _)| is_name(word));
            names.for_each(|(_, import)| *import = Importance::Telling);
        }
        let highest = typed.iter().map(|(_, import)| *import).max();
        let mut last = None;
        for (word, import) in typed {
            if Some(import) == highest {
                query.add_telling(word, &mut last);
            } else if import == Importance::Vague {
                query.add_terms(word, LESSER_WEIGHT, &mut last);
            }
        }
        query
    }

    /// For a path that is known to be a file's, whatever it looks like.
    pub fn citing(path: &str) -> Self {
        Self { file: Some(CitedFile::at(path)), ..Self::parse(path) }
    }

    fn add_telling(&mut self, typed: &str, last: &mut Option<usize>) {
        let mut inner = 0;
        for word in inner_words(typed) {
            self.add_terms(word, 1.0, last).into_iter().for_each(|term| inner |= 1 << term);
        }
        let terms = match inner {
            0 => self.add_terms(typed, 1.0, last),
            _ => self.add_terms(typed, LESSER_WEIGHT, &mut None),
        };
        for &term in &terms {
            // In unspaced text, each pair of characters has to pass for a word.
            let typed = if terms.len() == 1 { typed } else { &self.terms[term].stem };
            if self.telling.iter().all(|known| known.whole != 1 << term) {
                let is_capitalised =
                    typed.starts_with(char::is_uppercase) && !self.text.starts_with(typed);
                let is_name = is_capitalised || inner != 0 || is_code(typed);
                self.telling.push(Word {
                    typed: typed.to_owned(),
                    is_name,
                    whole: 1 << term,
                    inner,
                });
            }
        }
    }

    /// Gives their numbers. `last` is the term before them, and becomes the last of them.
    fn add_terms(&mut self, word: &str, weight: f32, last: &mut Option<usize>) -> Vec<usize> {
        let (mut analyser, mut stems) = (Analyser::new(false), Vec::new());
        analyser.terms(word, &mut |stem| stems.push(stem.to_owned()));
        let start = Some(analyser.folded()).filter(|word| {
            let is_plain = word.chars().all(|c| c.is_alphanumeric() && !is_unspaced(c));
            let is_long = word.chars().count() >= MIN_START_CHARS;
            weight == 1.0 && is_plain && is_long && word.starts_with(char::is_alphabetic)
        });
        let mut numbers = Vec::new();
        for stem in stems {
            let known = self.terms.iter().position(|term| term.stem == stem);
            if known.is_none() && self.terms.len() == MAX_TERMS {
                break;
            } else if known.is_none() {
                let completions = start.map(|start| completions(start, &stem)).unwrap_or_default();
                let lead = lead(analyser.folded(), completions.iter().chain([&stem]));
                self.openings |= if lead.len() < 2 { u64::MAX } else { opening(&lead) };
                let start = start.map(str::to_owned);
                self.terms.push(Term { stem, start, completions, lead, weight, follows: *last });
            }
            numbers.push(*last.insert(known.unwrap_or(self.terms.len() - 1)));
        }
        numbers
    }

    /// No two have the same stem.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    pub(super) fn telling(&self) -> &[Word] {
        &self.telling
    }

    /// A query of the words alone. It keeps no text, so neither meaning nor exact names count.
    pub fn of_words(text: &str) -> Self {
        Self { text: String::new(), ..Self::parse(text) }
    }

    /// What a model is to read of it; `None` for a path or a single word, which are meant exactly.
    pub fn embedded_text(&self) -> Option<&str> {
        let is_phrase = self.text.split_whitespace().nth(1).is_some() && !self.telling.is_empty();
        let is_path = self.file.as_ref().is_some_and(|file| file.is_certain);
        Some(self.text.as_str()).filter(|_| is_phrase && !is_path)
    }

    /// Whether a text that has none of its words is no answer, as to "did we try X?". To a model, any
    /// product is near its rivals.
    pub(super) fn needs_its_words(&self) -> bool {
        let names = self.telling.iter().filter(|word| word.is_name).count();
        self.telling.len() < 2 || 3 * names >= self.telling.len() || asks_after_the_past(&self.text)
    }

    pub(super) fn weighs_a_choice(&self) -> bool {
        words(&self.text).any(|(_, word)| weighs_a_choice(word))
    }

    /// Its code names, paths and error codes, as they were typed.
    pub(super) fn exact_names(&self) -> impl Iterator<Item = &str> {
        let typed = self.text.split_whitespace();
        let typed = typed.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        typed.filter(|word| is_code(word)).take(MAX_TERMS)
    }

    /// Whoever asks after a cited file does not want the text that only has the words of its path.
    pub fn wants_only_citing(&self, is_cited: bool) -> bool {
        self.file.as_ref().is_some_and(|it| it.is_certain || is_cited && it.looks_like_code())
    }

    /// The telling words that none of some texts has.
    pub(super) fn absent(&self, texts: impl Iterator<Item = TermSet> + Clone) -> Vec<String> {
        let absent =
            self.telling.iter().filter(|word| !texts.clone().any(|has| word.is_among(has)));
        absent.map(|word| word.typed.clone()).collect()
    }

    /// Whether a text with these terms has any of the telling words.
    pub(super) fn is_met_by(&self, has: TermSet) -> bool {
        self.telling.iter().any(|word| word.is_among(has))
    }

    /// In the order of the text.
    pub fn for_each_match(&self, text: &str, mut found: impl FnMut(Match)) {
        let mut analyser = Analyser::new(true);
        let may_match = |word: &str| {
            let begins = |term: &Term| {
                let start = word.as_bytes().get(..term.lead.len());
                start.is_some_and(|start| start.eq_ignore_ascii_case(&term.lead))
            };
            self.openings & opening(word.as_bytes()) != 0 && self.terms.iter().any(begins)
                || !word.is_ascii()
        };
        for (offset, word) in all_words(text).filter(|(_, word)| may_match(word)) {
            let mut check = |stem: &str| {
                for (term, is_whole) in self.terms_matching(stem) {
                    // Unspaced text is one long word, so look for the place within it.
                    let within = word.contains(is_unspaced).then(|| word.find(stem)).flatten();
                    let (at, length) = within.map_or((0, word.len()), |at| (at, stem.len()));
                    found(Match { span: offset + at..offset + at + length, term, is_whole });
                }
            };
            self.for_each_stem(word, &mut analyser, &mut check);
        }
    }

    pub(super) fn for_each_stem(
        &self,
        word: &str,
        analyser: &mut Analyser,
        found: &mut impl FnMut(&str),
    ) {
        // Most matches are spelt as they were typed, and their stem is known.
        let is_as_typed =
            |term: &&Term| term.start.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(word));
        match self.terms.iter().find(is_as_typed) {
            Some(term) => found(&term.stem),
            None => analyser.terms(word, found),
        }
    }

    /// The number of each term that a text's stem matches, and whether it does so as a whole.
    pub(super) fn terms_matching(&self, stem: &str) -> impl Iterator<Item = (usize, bool)> {
        self.terms.iter().enumerate().filter_map(move |(number, term)| {
            let is_longer = || {
                term.start.as_ref().is_some_and(|start| stem.starts_with(start))
                    || term.completions.iter().any(|completion| completion == stem)
            };
            (term.stem == stem || is_longer()).then(|| (number, term.stem == stem))
        })
    }
}

/// Whether a word is written as code: `E4012`, `RetryWorker` and `db/a.sh` are, `1.5` and `SQL` are not.
fn is_code(word: &str) -> bool {
    let is_odd = |c: char| c.is_ascii_digit() || "_./".contains(c);
    let has_hump =
        zip(word.chars(), word.chars().skip(1)).any(|(a, b)| a.is_lowercase() && b.is_uppercase());
    word.len() > 3
        && word.contains(|c: char| c.is_ascii_alphabetic())
        && (has_hump || word.contains(is_odd))
}

impl Word {
    pub fn term(&self) -> usize {
        self.whole.trailing_zeros() as usize
    }

    pub fn is_whole_among(&self, has: TermSet) -> bool {
        has & self.whole != 0
    }

    pub fn is_among(&self, has: TermSet) -> bool {
        self.is_whole_among(has) || self.inner != 0 && has & self.inner == self.inner
    }
}

/// `configura` is no start of the stem `configur`, but with the rest of `ation` it has that stem.
fn completions(start: &str, own_stem: &str) -> Vec<String> {
    let (mut analyser, mut stems) = (Analyser::new(false), Vec::new());
    let splits = ENDINGS.iter().flat_map(|ending| (1..ending.len()).map(|at| ending.split_at(at)));
    for (_, rest) in splits.filter(|(begun, _)| start.ends_with(begun)) {
        analyser.terms(&format!("{start}{rest}"), &mut |stem| stems.push(stem.to_owned()));
    }
    stems.retain(|stem| stem != own_stem && stem.len() > 4 && start.starts_with(stem.as_str()));
    stems
}

/// What a word has in common with its stems, less the last letter, which other endings may change.
fn lead<'s>(word: &str, stems: impl Iterator<Item = &'s String>) -> Vec<u8> {
    let common =
        |stem: &String| zip(word.bytes(), stem.bytes()).take_while(|(a, b)| a == b).count();
    let length = stems.map(common).min().unwrap_or(0);
    word.as_bytes()[..length - usize::from(length > 2)].to_vec()
}

/// A bit for how a word starts, in either case. It rules most words out at one look.
#[inline]
fn opening(word: &[u8]) -> u64 {
    let letter = |at: usize| word.get(at).map_or(0, |byte| u32::from(byte & 31));
    1 << ((letter(0) * 7 + letter(1)) % u64::BITS)
}
