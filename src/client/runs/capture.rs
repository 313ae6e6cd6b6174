//! After each turn of an agent, its transcript becomes that conversation's one pack.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::subagents::Beside;
use crate::client::error::{Error, IoContext, Result};
use crate::client::packs::{Retention, Store};
use crate::model::run::{Digest, Pack};

const FOLDER: &str = "captures";
const LOG_PATIENCE: Duration = Duration::from_secs(30);

/// `captures/<hash of the session's id>`: where a conversation stands.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    pub session: String,
    pub agent: String,
    pub transcript: PathBuf,
    pub time: DateTime<Utc>,
    pub pack: Option<Digest>,
    /// Why the last turn could not be packed. The pack is then an earlier turn's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A turn that a host's hook has reported.
pub struct Turn<'t> {
    pub store: &'t Store,
    pub agent: &'t str,
    /// With none, the transcript's path stands for the conversation.
    pub session: Option<String>,
    /// The path also stands for an id that is only the host's, if another host has reported it.
    pub is_hosts_id: bool,
    pub transcript: &'t Path,
}

impl Turn<'_> {
    pub fn pack(&self) -> Result<Pack> {
        let (store, transcript) = (self.store, self.transcript);
        store.create_private()?;
        let name = transcript.display().to_string();
        let staged =
            open(transcript).and_then(|file| store.stage_log(file, &Beside(transcript), &name));
        let (incoming, _) =
            staged.or_else(|error| self.note_unpacked(&error.message).and(Err(error)))?;
        let hash = incoming.pack.hash;
        let pack = incoming.commit(Retention::UntilNextTurn, || {
            let known = self.conversation()?;
            let earlier = known.pack;
            self.record(Conversation { pack: Some(hash), error: None, ..known })?;
            match earlier {
                Some(earlier) if conversations(store)?.iter().all(|c| c.pack != Some(earlier)) => {
                    store.drop_captured(earlier)
                }
                _ => Ok(()),
            }
        })?;
        store.sweep().map(|()| pack)
    }

    /// The conversation's pack from an earlier turn.
    pub fn earlier_pack(&self) -> Result<Option<Pack>> {
        self.conversation()?.pack.map(|hash| self.store.pack(hash)).transpose()
    }

    /// Says that the conversation's pack, if it has one, lacks this turn.
    pub fn note_unpacked(&self, reason: &str) -> Result<()> {
        self.store.create_private()?;
        let _lock = self.store.lock()?;
        self.record(Conversation { error: Some(reason.into()), ..self.conversation()? })
    }

    /// Waits for Copilot to log that its turn has stopped, after the `known` bytes.
    pub fn wait_for_log(&self, known: u64) -> bool {
        let has_stopped = || {
            let (mut log, mut added) = (open(self.transcript).ok()?, Vec::new());
            log.seek(SeekFrom::Start(known)).and_then(|_| log.read_to_end(&mut added)).ok()?;
            memchr::memmem::find(&added, br#""hookType":"agentStop""#)
        };
        let deadline = Instant::now() + LOG_PATIENCE;
        while has_stopped().is_none() {
            if Instant::now() > deadline {
                return false;
            }
            thread::sleep(Duration::from_millis(20));
        }
        true
    }

    /// Call it under the store's lock, since an editor may run its own hook and Claude Code's at once.
    fn conversation(&self) -> Result<Conversation> {
        let session = self.session.clone().unwrap_or_else(|| self.transcript.display().to_string());
        let is_same_turn = |it: &Conversation| {
            self.is_hosts_id && it.agent != self.agent && it.transcript == self.transcript
        };
        let mut all = conversations(self.store)?.into_iter();
        let known = all.find(|it| it.session == session || is_same_turn(it));
        Ok(known.unwrap_or(Conversation {
            session,
            agent: self.agent.into(),
            ..Default::default()
        }))
    }

    fn record(&self, conversation: Conversation) -> Result<()> {
        let file = self.store.file(FOLDER).join(Digest::of(&conversation.session).hex());
        let (transcript, time) = (self.transcript.into(), Utc::now());
        file.replace_json(&Conversation { transcript, time, ..conversation })
    }
}

/// The latest first.
pub fn conversations(store: &Store) -> Result<Vec<Conversation>> {
    let mut all: Vec<_> =
        store.file(FOLDER).names()?.iter().map(|name| read(store, name)).collect();
    all.sort_by_key(|conversation| Reverse(conversation.time));
    Ok(all)
}

/// A record that cannot be read names no pack, so nothing is dropped on its word.
fn read(store: &Store, name: &str) -> Conversation {
    store.file(FOLDER).join(name).read_json().unwrap_or_default()
}

fn open(transcript: &Path) -> Result<File> {
    // Opening a pipe could keep the agent waiting for ever.
    if !transcript.metadata().cannot("read", transcript)?.is_file() {
        return Err(Error::usage(format!("{} is not a file", transcript.display())));
    }
    File::open(transcript).cannot("read", transcript)
}
