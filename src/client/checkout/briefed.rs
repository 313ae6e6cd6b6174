//! What agents' sessions have been told. These files are a cache, and hold only hashes, ids and sizes.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::time::Duration;

use super::{Project, TextId};
use crate::client::error::{IoContext, Result};
use crate::model::Sha;

const FOLDER: &str = "briefed-1";
const HEAD: &str = "briefed-1-head";
/// Starts a line with the size of a briefing on files. No hash starts so.
const SPENT: &str = "spent ";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// One session's list. A hook that fires twice at once waits here for the other.
pub struct Briefed {
    file: Option<File>,
    told: String,
}

impl Project {
    /// With no session, nothing is remembered.
    pub fn briefed(&self, session: Option<&str>) -> Result<Briefed> {
        let Some(session) = session else { return Ok(Briefed { file: None, told: String::new() }) };
        let list = self.sync_file(FOLDER).join(TextId::of(session).hex());
        let (mut file, mut told) = (list.lock()?, String::new());
        file.read_to_string(&mut told).cannot("read", &list.path())?;
        Ok(Briefed { file: Some(file), told })
    }

    /// The repo's last commit that a session was told of at its start.
    pub fn briefed_head(&self) -> Option<Sha> {
        self.sync_file(HEAD).text()?.parse().ok()
    }

    /// Also forgets the sessions that have long been silent. A failure only makes a briefing repeat.
    pub fn note_briefed_head(&self, head: Sha) {
        self.sync_file(HEAD).write(head.to_string()).ok();
        self.sync_file(FOLDER).remove_files_older_than(KEPT_FOR);
        self.forget_conversations(KEPT_FOR);
    }
}

impl Briefed {
    pub fn has(&self, topic: &str) -> bool {
        self.last_told(topic).is_some()
    }

    /// Whether this is the version of the topic that the session heard last.
    pub fn knows(&self, topic: &str, version: &str) -> bool {
        self.last_told(topic) == Some(&TextId::of(version).hex())
    }

    fn last_told(&self, topic: &str) -> Option<&str> {
        let topic = TextId::of(topic).hex();
        self.told.lines().rev().find_map(|line| line.strip_prefix(&topic))
    }

    /// For a session that has lost what it was told.
    pub fn clear(&mut self) {
        self.file.as_mut().map(|file| file.set_len(0).and_then(|()| file.rewind()));
        self.told.clear();
    }

    pub fn add(&mut self, topic: &str, version: &str) {
        self.append(TextId::of(topic).hex() + &TextId::of(version).hex() + "\n");
    }

    /// How many bytes its briefings on files have taken.
    pub fn spent(&self) -> usize {
        let sizes = self.told.lines().filter_map(|line| line.strip_prefix(SPENT)?.parse().ok());
        sizes.fold(0, usize::saturating_add)
    }

    pub fn spend(&mut self, bytes: usize) {
        self.append(format!("{SPENT}{bytes}\n"));
    }

    fn append(&mut self, line: String) {
        self.file.as_mut().map(|file| file.write_all(line.as_bytes()));
        self.told += &line;
    }
}
