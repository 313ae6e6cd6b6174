//! Counts the terms of a passage. Most words recur, so each is analysed once and then looked up.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use super::{Counts, Field};
use crate::model::search::terms::{for_each_term, words};

/// Past this many words and terms, a thread forgets them all. They take about 3 MB.
const MAX_REMEMBERED: usize = 40_000;
/// A longer word is encoded data or a sentence without spaces, and seldom recurs.
const MAX_WORD_BYTES: usize = 64;

thread_local! {
    static VOCABULARY: RefCell<Vocabulary> = RefCell::default();
}

#[derive(Default)]
struct Vocabulary {
    /// Each word as it was written, with its stretch of `spellings`.
    words: HashMap<Box<str>, Range<u32>>,
    /// The numbers of the words' terms.
    spellings: Vec<u32>,
    numbers: HashMap<Rc<str>, u32>,
    /// By number, each with its place in `counted` if it is there.
    terms: Vec<(Rc<str>, u32)>,
    /// The terms of the passage in hand.
    counted: Vec<(u32, Counts)>,
}

/// Calls `found` once with each term of some fields. `vanished` has terms, with spaces between.
pub(super) fn count_terms(
    fields: [(Field, &str); 4],
    vanished: &str,
    mut found: impl FnMut(&str, Counts),
) {
    VOCABULARY.with_borrow_mut(|known| {
        known.counted.clear();
        for (field, text) in fields {
            words(text).for_each(|(_, word)| known.count_word(field, word));
        }
        for term in vanished.split_whitespace() {
            let number = known.number_of(term);
            known.count(Field::Vanished, number);
        }
        for &(number, counts) in &known.counted {
            found(&known.terms[number as usize].0, counts);
        }
        if known.words.len() + known.terms.len() + known.spellings.len() / 8 > MAX_REMEMBERED {
            *known = Vocabulary::default();
        }
    });
}

impl Vocabulary {
    fn count_word(&mut self, field: Field, word: &str) {
        let spelling = self.words.get(word).cloned().unwrap_or_else(|| self.learn(word));
        spelling.for_each(|at| self.count(field, self.spellings[at as usize]));
    }

    fn learn(&mut self, word: &str) -> Range<u32> {
        let start = self.spellings.len() as u32;
        for_each_term(word, |term| {
            let number = self.number_of(term);
            self.spellings.push(number);
        });
        let spelling = start..self.spellings.len() as u32;
        if word.len() <= MAX_WORD_BYTES {
            self.words.insert(word.into(), spelling.clone());
        }
        spelling
    }

    fn number_of(&mut self, term: &str) -> u32 {
        self.numbers.get(term).copied().unwrap_or_else(|| {
            let (term, number) = (Rc::<str>::from(term), self.terms.len() as u32);
            self.terms.push((term.clone(), 0));
            self.numbers.insert(term, number);
            number
        })
    }

    fn count(&mut self, field: Field, number: u32) {
        let place = &mut self.terms[number as usize].1;
        // A place that is left from an earlier passage has another term, or none.
        if self.counted.get(*place as usize).is_none_or(|&(other, _)| other != number) {
            *place = self.counted.len() as u32;
            self.counted.push((number, Counts::default()));
        }
        self.counted[*place as usize].1[field as usize] += 1.0;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    const FIELDS: [Field; 4] = [Field::Names, Field::Heading, Field::Above, Field::Text];

    fn assert_counts_as_the_analyser_does(texts: [&str; 4], vanished: &str) {
        let fields = std::array::from_fn(|at| (FIELDS[at], texts[at]));
        let (mut plain, mut found) = (BTreeMap::<String, Counts>::new(), BTreeMap::new());
        let mut count = |field: Field, term: &str| {
            plain.entry(term.to_owned()).or_default()[field as usize] += 1.0;
        };
        for (field, text) in fields {
            for_each_term(text, |term| count(field, term));
        }
        vanished.split_whitespace().for_each(|term| count(Field::Vanished, term));
        count_terms(fields, vanished, |term, counts| {
            assert!(found.insert(term.to_owned(), counts).is_none());
        });
        assert_eq!(found, plain);
    }

    proptest! {
        #[test]
        fn remembered_words_count_as_new_ones(
            texts in proptest::array::uniform4("(retry|Retries|Worker|ing|É|е\u{301}|日本語|½|[ ._]|\\PC){0,40}"),
            vanished in "(retri |worker |other ){0,3}",
        ) {
            assert_counts_as_the_analyser_does(texts.each_ref().map(String::as_str), &vanished);
        }
    }

    #[test]
    fn a_full_vocabulary_starts_anew() {
        let many = String::from_iter((0..MAX_REMEMBERED).map(|n| format!("w{n} ")));
        assert_counts_as_the_analyser_does(["w7", "", "", &many], "");
        assert!(VOCABULARY.with_borrow(|known| known.terms.is_empty()));
        assert_counts_as_the_analyser_does(["w7", "", "", "w9 w7"], "w9");
    }
}
