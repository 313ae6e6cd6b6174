use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use super::blocks;
use crate::client::{
    checkout::{PageType, Project},
    error::Result,
    ops::read,
};

/// Each page as this agent last read or wrote it. A whole body is written over that version, so
/// that it cannot undo what a pull or another agent has put in the file since.
pub type Seen = Mutex<HashMap<String, String>>;

pub struct Session {
    pub project: Project,
    pub(super) seen: Arc<Seen>,
}

impl Session {
    pub fn read_page(&self, slug: &str, kind: Option<PageType>) -> Result<String> {
        let reading = read::read(&self.project, slug, kind)?;
        let text = blocks::page(&reading);
        self.seen.lock().insert(reading.path, reading.text);
        Ok(text)
    }
}
