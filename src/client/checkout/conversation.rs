//! What a host's hooks tell its `ctx mcp`: the present conversation, and where that works.
//!
//! A host starts `ctx mcp` once, and tells it of no `/clear` and of no worktree that its agent
//! enters. So each hook leaves a note under the host's process id, where all work trees find it.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::Project;
use crate::client::files::Place;
use crate::client::files::system::{host_process, is_running};

const FOLDER: &str = "hosts-1";
/// How long before its `ctx mcp` a host may run its first hook.
const STARTUP: Duration = Duration::from_secs(10);

#[derive(Default, Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    /// Of the project that it works in.
    pub root: PathBuf,
}

impl Project {
    /// For a hook. A failure only leaves `ctx mcp` with what it knew.
    pub fn note_conversation(&self, id: &str) {
        let note = Conversation { id: id.to_owned(), root: self.root.clone() };
        if let Ok(json) = serde_json::to_vec(&note) {
            self.note_of(host_process()).replace_unsynced(json).ok();
        }
    }

    /// The one that this process's host last reported. A note from well before this process
    /// `started` does not count, since another host had the same process id then.
    pub fn conversation_of_host(&self, started: SystemTime) -> Option<Conversation> {
        let note = self.note_of(host_process());
        let noted = note.metadata()?.modified().ok()?.into_std();
        note.read_json()
            .ok()
            .filter(|it: &Conversation| noted + STARTUP > started && !it.id.is_empty())
    }

    /// The one that another host last reported, unless that host has ended.
    pub(super) fn conversation_running_in(&self, host: u32) -> Option<Conversation> {
        is_running(host).then(|| self.note_of(host).read_json().ok())?
    }

    /// Deletes the notes that have not been written for this long.
    pub(super) fn forget_conversations(&self, age: Duration) {
        self.for_all_trees(FOLDER).remove_files_older_than(age);
    }

    fn note_of(&self, host: u32) -> Place {
        self.for_all_trees(FOLDER).join(host.to_string())
    }
}
