//! The ids that a link can name: a heading's own, and those that other tools would give it.

use std::collections::HashMap;

use crate::model::{Anchors, anchor};

#[derive(Default)]
pub struct Names {
    pub anchors: Anchors,
    /// How many headings have had each of GitHub's fragments.
    fragments: HashMap<String, usize>,
}

impl Names {
    /// GitHub drops punctuation where we take it for a space, and numbers a repeated heading from 1.
    pub fn other_places(&mut self, words: &str) -> String {
        let kept = words.trim().replace(|c: char| !c.is_alphanumeric() && !" _-".contains(c), "");
        let earlier =
            *self.fragments.entry(kept.to_lowercase()).and_modify(|count| *count += 1).or_default();
        self.place(words)
            + &self.place(&if earlier == 0 { kept } else { format!("{kept}-{earlier}") })
    }

    /// An empty element with this fragment's id, unless that is taken.
    pub fn place(&mut self, fragment: &str) -> String {
        let id = anchor(fragment);
        if self.anchors.claim(&id) { format!("<span id=\"{id}\"></span>") } else { String::new() }
    }
}
