//! The ids by which a link names a part of a page or of a diff.

use std::collections::HashMap;

use super::secret::mask_removed;

const MAX_CHARS: usize = 80;

/// The id of the first place on a page that has this heading or these words.
pub fn anchor(heading: &str) -> String {
    let mut id = String::from("s");
    let words = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let letters = words.flat_map(|word| ['-'].into_iter().chain(word.chars()));
    id.extend(letters.flat_map(char::to_lowercase).take(MAX_CHARS));
    id
}

/// Hands out the ids of one page's headings. An id that is taken gets a number.
#[derive(Default)]
pub struct Anchors(HashMap<String, u32>);

impl Anchors {
    /// Says whether the id was free.
    pub fn claim(&mut self, id: &str) -> bool {
        !self.0.contains_key(id) && self.0.insert(id.to_owned(), 1).is_none()
    }

    /// Links to old diffs keep the id after the heading is gone, so it has no secret.
    pub fn take(&mut self, heading: &str) -> String {
        let id = anchor(&mask_removed(heading, None));
        match *self.0.entry(id.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => id,
            uses => format!("{id}_{uses}"),
        }
    }
}
