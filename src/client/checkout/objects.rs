//! Texts that the sync state refers to, stored by their hash.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::{Checkout, Project, TextId, Tracked};
use crate::client::error::Result;
use crate::client::files::Place;

const FOLDER: &str = "objects";

impl Project {
    /// `None` if the text is gone or damaged.
    pub fn object(&self, digest: TextId) -> Option<String> {
        let text = self.object_file(digest).text()?;
        (TextId::of(&text) == digest).then_some(text)
    }

    /// The text that a page's file descends from, if the checkout has it.
    pub fn base_of(&self, entry: &Tracked) -> Option<String> {
        self.object(entry.base_text()?)
    }

    pub(super) fn drop_object(&self, digest: TextId) {
        // One left behind only takes room.
        self.object_file(digest).remove().ok();
    }

    fn object_file(&self, digest: TextId) -> Place {
        self.sync_file(FOLDER).join(digest.hex())
    }
}

impl Checkout {
    /// The texts to delete once the state has been saved.
    pub(super) fn release_texts(&mut self) -> BTreeSet<TextId> {
        // If nothing else has changed, the spare texts stay, so that the state need not be written.
        if self.objects.is_empty() && self.state == *self.saved.state {
            return BTreeSet::new();
        }
        let needed = HashSet::from_iter(self.state.texts());
        let others = self.state.spare_texts.iter().chain(&self.objects).copied();
        let held = self.saved.state.texts().chain(others);
        let unneeded = BTreeSet::from_iter(held.filter(|text| !needed.contains(text)));
        self.objects = needed;
        // A narrow checkout cannot tell whether another page has the same text.
        if self.narrowed_to.is_some() {
            self.state.spare_texts = unneeded;
            return BTreeSet::new();
        }
        self.state.spare_texts.clear();
        unneeded
    }

    /// Deletes the spare texts, and those that a crash has left. Only for a whole checkout.
    pub(super) fn drop_stray_objects(&self) {
        let needed = HashSet::from_iter(self.state.texts().map(TextId::hex));
        let folder = self.project.sync_file(FOLDER);
        for stray in folder.names().unwrap_or_default().iter().filter(|it| !needed.contains(*it)) {
            folder.join(stray).remove().ok();
        }
    }

    /// Keeps a text for as long as the state refers to it.
    pub fn store(&mut self, text: &str) -> Result<TextId> {
        let digest = TextId::of(text);
        if self.project.object(digest).is_none() {
            let file = self.project.object_file(digest);
            file.write(text)?;
            self.unsynced.push(file);
        }
        self.objects.insert(digest);
        Ok(digest)
    }
}
