//! A stretch of text as the rows that make it searchable.

use std::collections::HashMap;

use crate::model::lineage::{TextHash, text_hash};
use crate::model::{PagePath, search};

/// FTS5 cannot be interrupted within a row, and it pays for each different term. So those past
/// this many go on in further rows, which only a text of hundreds of kilobytes needs.
const TERMS_PER_ROW: usize = 20_000;
/// What a further row keeps of the text, to be shown.
const SAMPLE_BYTES: usize = 1024;

pub(super) struct Passage {
    /// `None` for removed text.
    pub digest: Option<TextHash>,
    pub heading: String,
    pub text: String,
    /// Of its heading, its page's path, its text, and what vanished with it.
    pub terms: [String; 4],
}

impl Passage {
    pub fn bytes(&self) -> usize {
        self.terms.iter().map(String::len).sum::<usize>().max(self.text.len())
    }
}

/// `vanished` is given for removed text only.
pub(super) fn rows(
    prefix: &str,
    path: &PagePath,
    heading: &str,
    text: &str,
    vanished: Option<&[String]>,
) -> Vec<Passage> {
    let (mut rows, mut places) = (vec![<[String; 4]>::default()], Places::for_text(heading, text));
    let mut add = |row: usize, column: usize, term: &str| {
        rows.resize_with(rows.len().max(row + 1), Default::default);
        rows[row][column].extend([prefix, term, " "]);
    };
    search::for_each_term(path.as_str().trim_end_matches(".md"), |term| add(0, 1, term));
    for (column, words) in [(0, search::title(heading)), (2, text)] {
        search::for_each_term(words, |term| {
            places.take(term).into_iter().for_each(|row| add(row, column, term));
        });
    }
    vanished.into_iter().flatten().for_each(|term| add(places.row_of(term), 3, term));

    let first = text_hash(heading, text);
    let start = |text: &str, row| match row {
        0 => text.to_owned(),
        _ => text[..text.floor_char_boundary(SAMPLE_BYTES)].to_owned(),
    };
    let passage = |(row, terms)| Passage {
        digest: vanished.is_none().then(|| first.wrapping_add(row)),
        heading: start(heading, row),
        text: start(text, row),
        terms,
    };
    (0..).zip(rows).map(passage).collect()
}

/// The hash of each row that a current passage has, and a bound on that row's length.
pub(super) fn hashes(heading: &str, text: &str) -> impl Iterator<Item = (TextHash, usize)> + use<> {
    let mut places = Places::for_text(heading, text);
    if places.0.is_some() {
        for words in [search::title(heading), text] {
            search::for_each_term(words, |term| _ = places.take(term));
        }
    }
    let rows = places.0.map_or(1, |seen| seen.len().div_ceil(TERMS_PER_ROW).max(1));
    let (first, bytes) = (text_hash(heading, text), heading.len() + text.len());
    (0..rows as TextHash).map(move |row| (first.wrapping_add(row), bytes))
}

/// The row of each term so far; `None` for a text that is too short to need a second.
struct Places(Option<HashMap<String, usize>>);

impl Places {
    fn for_text(heading: &str, text: &str) -> Self {
        Self((heading.len() + text.len() > TERMS_PER_ROW).then(HashMap::new))
    }

    /// The row for this occurrence. A further row has each of its terms once.
    fn take(&mut self, term: &str) -> Option<usize> {
        let Some(seen) = &mut self.0 else { return Some(0) };
        if let Some(&row) = seen.get(term) {
            return (row == 0).then_some(row);
        }
        let row = seen.len() / TERMS_PER_ROW;
        seen.insert(term.to_owned(), row);
        Some(row)
    }

    fn row_of(&self, term: &str) -> usize {
        self.0.as_ref().and_then(|seen| seen.get(term).copied()).unwrap_or(0)
    }
}
