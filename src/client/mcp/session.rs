use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use super::blocks;
use crate::client::{
    checkout::{PageType, Project},
    error::Result,
    ops::{
        incoming::{Effect, Taken},
        read,
    },
};

/// Each page as this agent last read or wrote it. A whole body is written over that version, so
/// that it cannot undo what a pull or another agent has put in the file since.
pub type Seen = Mutex<HashMap<String, String>>;

pub struct Session {
    pub project: Project,
    pub(super) seen: Arc<Seen>,
}

impl Session {
    /// What the agent read of a page still counts under the page's new name.
    pub fn follow_move(&self, from: &str, to: &str) {
        let mut seen = self.seen.lock();
        match seen.remove(from) {
            Some(text) => seen.insert(to.to_owned(), text),
            None => seen.remove(to),
        };
    }

    pub fn follow_moves(&self, taken: &[Taken]) {
        for Taken { path, effect } in taken {
            if let Effect::Moved { from } = effect {
                self.follow_move(from, path);
            }
        }
    }

    pub fn read_page(&self, slug: &str, kind: Option<PageType>) -> Result<String> {
        let reading = read::read(&self.project, slug, kind)?;
        let text = blocks::page(&reading);
        self.seen.lock().insert(reading.path, reading.text);
        Ok(text)
    }
}
