//! Turns text into terms: words with case, accents and endings taken off.

use std::cell::RefCell;
use std::iter;

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::model::diff::is_unspaced;

/// Longer runs of letters are hashes and encoded data, which their start identifies.
const MAX_WORD_CHARS: usize = 64;
const MAX_REMEMBERED_STEMS: usize = 7000;

thread_local! {
    /// Most words recur, and stemming each anew was a third of all indexing.
    static STEMS: RefCell<HashMap<Box<str>, Box<str>>> = RefCell::default();
}

/// Each run of letters and digits, with its offset. All else only parts words, so no text can be
/// taken for query syntax.
pub(super) fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    iter::from_fn(move || {
        let start = end_of_run::<false>(text, end);
        end = end_of_run::<true>(text, start);
        (start < end).then(|| (start, &text[start..end]))
    })
}

/// Where the word at `at` ends, or else the gap. It goes by bytes as far as it can, since searching
/// and indexing spend much of their time here.
#[inline]
fn end_of_run<const IS_WORD: bool>(text: &str, mut at: usize) -> usize {
    while let Some(byte) = text.as_bytes().get(at) {
        let (is_of_word, length) = if byte.is_ascii() {
            (byte.is_ascii_alphanumeric(), 1)
        } else {
            let c = text[at..].chars().next().unwrap_or_default();
            (c.is_alphanumeric() || is_combining_mark(c), c.len_utf8())
        };
        if is_of_word != IS_WORD {
            break;
        }
        at += length;
    }
    at
}

/// Where each word inside a name such as `OrderRetryWorker` or `parseHTTPReply` starts, and where
/// the last ends. Any other word has none.
fn inner_edges(word: &str) -> Vec<usize> {
    if is_plain(word) || word.len() > MAX_WORD_CHARS || !word.contains(char::is_lowercase) {
        return Vec::new();
    }
    let mut starts = vec![0];
    for ((at, letter), before) in word.char_indices().skip(1).zip(word.chars()) {
        // Two small letters, since the `s` of `URLs` starts no word.
        let leads_a_word =
            word[at..].chars().skip(1).take(2).filter(|c| c.is_lowercase()).count() == 2;
        if letter.is_uppercase() && (!before.is_uppercase() || leads_a_word) {
            starts.push(at);
        }
    }
    starts.push(word.len());
    // `IoT` and `iOS` are no names made of words.
    let long = starts.windows(2).filter(|edges| is_long(&word[edges[0]..edges[1]]));
    if long.count() > 1 { starts } else { Vec::new() }
}

#[inline]
fn is_plain(word: &str) -> bool {
    word.as_bytes().iter().skip(1).all(u8::is_ascii_lowercase)
}

fn is_long(word: &str) -> bool {
    word.chars().nth(1).is_some()
}

pub(super) fn inner_words(word: &str) -> Vec<&str> {
    let edges = inner_edges(word);
    edges.windows(2).map(|edges| &word[edges[0]..edges[1]]).filter(|inner| is_long(inner)).collect()
}

/// Each word, and after a code name the words inside it. Each two of those may be one word too, as in
/// `useGraphQLClient`.
pub(super) fn all_words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut words, mut inner) = (words(text), Vec::new());
    iter::from_fn(move || {
        if let Some(next) = inner.pop() {
            return Some(next);
        }
        let (start, word) = words.next()?;
        if !is_plain(word) {
            let edges = inner_edges(word);
            for (at, &from) in edges.iter().enumerate() {
                let spans = edges[at + 1..].iter().take(2).map(|&to| &word[from..to]);
                let spans = spans.filter(|it| is_long(it) && *it != word);
                inner.extend(spans.map(|it| (start + from, it)));
            }
            inner.reverse();
        }
        Some((start, word))
    })
}

/// Calls `found` with each term of a text that is to be searched.
pub fn for_each_term(text: &str, mut found: impl FnMut(&str)) {
    let mut analyser = Analyser::new(true);
    all_words(text).for_each(|(_, word)| analyser.terms(word, &mut found));
}

pub(super) struct Analyser {
    english: Stemmer,
    russian: Stemmer,
    /// Whether unspaced text gives its single characters besides its pairs. Indexed text does, so
    /// that a query of one character finds it.
    with_singles: bool,
    folded: String,
}

impl Analyser {
    pub fn new(with_singles: bool) -> Self {
        let (english, russian) =
            (Stemmer::create(Algorithm::English), Stemmer::create(Algorithm::Russian));
        Self { english, russian, with_singles, folded: String::new() }
    }

    pub fn terms(&mut self, word: &str, found: &mut impl FnMut(&str)) {
        self.folded.clear();
        if word.is_ascii() {
            self.folded.push_str(word);
            self.folded.make_ascii_lowercase();
            return self.stem(&self.folded, found);
        }
        fold(word, &mut self.folded);
        let chars: Vec<char> = self.folded.chars().collect();
        for run in chars.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
            if !is_unspaced(run[0]) {
                // A compatibility form such as ½ unfolds to more than one word.
                words(&String::from_iter(run)).for_each(|(_, word)| self.stem(word, found));
                continue;
            }
            let singles = run.windows(1).filter(|_| self.with_singles || run.len() == 1);
            singles.chain(run.windows(2)).for_each(|gram| found(&String::from_iter(gram)));
        }
    }

    /// The last word that was analysed, with its ending still on.
    pub fn folded(&self) -> &str {
        &self.folded
    }

    fn stem(&self, word: &str, found: &mut impl FnMut(&str)) {
        if let Some((end, _)) = word.char_indices().nth(MAX_WORD_CHARS) {
            found(&word[..end]);
        } else if word.bytes().all(|b| b.is_ascii_lowercase()) {
            STEMS.with_borrow_mut(|stems| {
                if stems.len() == MAX_REMEMBERED_STEMS {
                    stems.clear();
                }
                match stems.get(word) {
                    Some(stem) => found(stem),
                    None => {
                        found(stems.entry(word.into()).or_insert(self.english.stem(word).into()))
                    }
                }
            });
        } else if word.starts_with(|c| ('а'..='я').contains(&c)) {
            found(&self.russian.stem(word));
        } else {
            found(word);
        }
    }
}

fn fold(word: &str, folded: &mut String) {
    // Only the accents of Latin and Greek go: elsewhere a mark makes another letter or a vowel.
    let mut on_cyrillic = false;
    let unaccented = word.nfkd().flat_map(char::to_lowercase).filter(|&c| {
        let is_accent = ('\u{300}'..='\u{36f}').contains(&c);
        on_cyrillic = if is_accent { on_cyrillic } else { ('\u{400}'..='\u{4ff}').contains(&c) };
        !is_accent || on_cyrillic
    });
    for c in unaccented.nfc() {
        match c {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            'ё' => folded.push('е'),
            _ => folded.push(c),
        }
    }
}
