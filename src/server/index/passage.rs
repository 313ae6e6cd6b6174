//! A part of a page as the rows that make it searchable.

use super::packed::Spot;
use crate::model::search::{Passage, SearchableText};
use crate::model::{TextHash, text_hash};

/// The rows of one part, which come and go together.
pub(super) struct Rows {
    pub digest: TextHash,
    pub is_removed: bool,
    pub is_first: bool,
    /// Each with its terms.
    pub passages: Vec<(Stored, String)>,
}

/// A passage's text and names.
pub(super) enum Stored {
    Packed(Vec<u8>),
    InBlock(Spot),
}

impl Stored {
    pub fn packed(&self) -> Option<&[u8]> {
        if let Self::Packed(packed) = self { Some(packed) } else { None }
    }

    pub fn spot(&self) -> Option<Spot> {
        if let Self::InBlock(spot) = self { Some(*spot) } else { None }
    }
}

impl Rows {
    /// `prefix` starts each term. `has_vanished` is given for removed text only.
    pub fn of(
        prefix: &str,
        digest: TextHash,
        part: SearchableText,
        has_vanished: Option<&dyn Fn(&str) -> bool>,
        mut store: impl FnMut(&Passage) -> Stored,
    ) -> Self {
        let with_terms = |it: Passage| (store(&it), terms(prefix, &it, it.part.citing_terms()));
        let (is_first, is_removed) = (part.is_first, has_vanished.is_some());
        let passages = part.passages(has_vanished).into_iter().map(with_terms).collect();
        Self { digest, is_removed, is_first, passages }
    }
}

/// As the table `search` takes them. Those that are `cited` have no strength.
pub(super) fn terms(prefix: &str, passage: &Passage, cited: Vec<String>) -> String {
    let mut terms = String::with_capacity(passage.part.text.len());
    let mut add = |term: &str, strength: u8| {
        terms.push_str(prefix);
        terms.push_str(term);
        terms.push('.');
        terms.push(char::from(b'0' + strength));
        terms.push(' ');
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
pub(super) fn bytes((stored, terms): &(Stored, String)) -> usize {
    terms.len().max(stored.packed().map_or(0, <[u8]>::len))
}
