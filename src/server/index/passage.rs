//! A part of a page as the rows that make it searchable.

use crate::model::search::{Passage, SearchableText};
use crate::model::{TextHash, text_hash};

/// The rows of one part, which come and go together.
pub(super) struct Rows {
    pub digest: TextHash,
    pub is_removed: bool,
    /// Each with its terms.
    pub passages: Vec<(Passage, String)>,
}

impl Rows {
    /// `prefix` starts each term. `has_vanished` is given for removed text only.
    pub fn of(
        prefix: &str,
        part: SearchableText,
        has_vanished: Option<&dyn Fn(&str) -> bool>,
    ) -> Self {
        let with_terms = |passage: Passage| {
            let terms = terms(prefix, &passage, passage.part.citing_terms());
            (passage, terms)
        };
        let (digest, is_removed) = (digest(&part), has_vanished.is_some());
        let passages = part.passages(has_vanished).into_iter().map(with_terms).collect();
        Self { digest, is_removed, passages }
    }
}

/// As the table `search` takes them. Those that are `cited` have no strength.
pub(super) fn terms(prefix: &str, passage: &Passage, cited: Vec<String>) -> String {
    let mut terms = String::new();
    let mut add = |term: &str, strength: u8| {
        terms.extend([prefix, term]);
        terms.extend(['.', char::from(b'0' + strength), ' ']);
    };
    passage.for_each_strength(&mut add);
    cited.iter().for_each(|term| add(term, 0));
    terms
}

pub(super) fn digest(
    SearchableText { names, title, heading, subsection, is_first, place, text }: &SearchableText,
) -> TextHash {
    // An id follows from its heading, but for the number that a namesake has after an underscore.
    let number = place.split_once('_').unwrap_or_default().1;
    text_hash(&format!("{:?}{number}", (names, title, heading, subsection, is_first)), text)
}

/// What it costs to write.
pub(super) fn bytes((passage, terms): &(Passage, String)) -> usize {
    terms.len().max(passage.part.text.len())
}
