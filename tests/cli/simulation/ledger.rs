//! Every line that is written has a word of its own, and this keeps account of them.

use std::collections::{BTreeMap, BTreeSet};

/// Texts by slug.
pub type Pages = BTreeMap<String, String>;
pub type Words = BTreeSet<String>;

#[derive(Default)]
pub struct Ledger {
    written: Words,
    /// Removed with their page, or by a strike that no longer counts. They may stay or go.
    excused: Words,
    /// Each with who struck it.
    struck: BTreeMap<String, usize>,
    /// Struck, and since seen to be gone from the server.
    buried: Words,
    on_server: Words,
    /// A restored server and a checkout may each have these under a different name.
    older_than_restore: Words,
    /// Two people may each choose to keep a deleted page, under different names.
    removed: Words,
}

pub fn words(text: &str) -> Words {
    let all = text.split(|c: char| !c.is_alphanumeric());
    all.filter(|word| word.starts_with('w') && word.ends_with('x')).map(str::to_owned).collect()
}

impl Ledger {
    pub fn new_word(&mut self) -> String {
        let word = format!("w{}x", self.written.len());
        self.written.insert(word.clone());
        word
    }

    pub fn strike(&mut self, word: &str, member: usize) {
        self.struck.insert(word.to_owned(), member);
    }

    pub fn is_struck(&self, word: &str) -> bool {
        self.struck.contains_key(word)
    }

    /// A removal can be undone by a teammate's edit, and takes its author's unpushed strikes along.
    pub fn note_removal(&mut self, text: &str, member: usize) {
        let unpushed =
            self.struck.extract_if(.., |word, by| *by == member && !self.buried.contains(word));
        self.excused.extend(unpushed.map(|(word, _)| word).chain(words(text)));
        self.removed.extend(words(text));
    }

    /// The server forgets strikes and moves.
    pub fn note_restore(&mut self) {
        self.excused.extend(std::mem::take(&mut self.struck).into_keys());
        self.buried.clear();
        self.on_server.clear();
        self.older_than_restore.clone_from(&self.written);
    }

    pub fn check(&mut self, server: &Pages) {
        let mut now = Words::new();
        for word in server.values().flat_map(|text| words(text)) {
            assert!(!self.buried.contains(&word), "{word} has returned: {server:#?}");
            let is_first = now.insert(word.clone());
            assert!(
                is_first || self.older_than_restore.contains(&word) || self.removed.contains(&word),
                "{word} is on two pages: {server:#?}"
            );
        }
        let gone =
            self.on_server.difference(&now).filter(|word| !self.older_than_restore.contains(*word));
        self.buried.extend(gone.filter(|word| self.struck.contains_key(*word)).cloned());
        self.on_server = now;
    }

    /// Once everyone has pushed.
    pub fn close(&self, server: &Pages) {
        let is_missed = |word: &&String| !self.is_struck(word) && !self.excused.contains(*word);
        let lost = Vec::from_iter(self.written.difference(&self.on_server).filter(is_missed));
        assert!(lost.is_empty(), "{lost:?} are lost: {server:#?}");
        let stands =
            |word: &&String| self.is_struck(word) && !self.older_than_restore.contains(*word);
        let standing = Vec::from_iter(self.on_server.iter().filter(stands));
        assert!(standing.is_empty(), "{standing:?} were struck: {server:#?}");
        println!(
            "{} of {} words are live, and {} struck",
            self.on_server.len(),
            self.written.len(),
            self.struck.len()
        );
    }
}
