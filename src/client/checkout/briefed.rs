//! What agents' sessions have been told. These files are a cache, and hold only hashes and ids.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::{Project, TextId};
use crate::client::error::{IoContext, Result};
use crate::model::Sha;

const FOLDER: &str = "briefed-1";
const HEAD: &str = "briefed-1-head";
const HOST_STARTUP: Duration = Duration::from_secs(10);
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
        let folder = self.sync_file(FOLDER);
        let (path, mut told) = (folder.join(TextId::of(session).hex()), String::new());
        let mut open = || {
            fs::create_dir_all(&folder)?;
            let mut file = File::options().create(true).read(true).append(true).open(&path)?;
            file.lock()?;
            file.read_to_string(&mut told).map(|_| file)
        };
        Ok(Briefed { file: Some(open().cannot("open", &path)?), told })
    }

    /// For a hook, whose host may also have started `ctx mcp`.
    pub fn note_session_of_host(&self, session: &str) {
        fs::create_dir_all(self.sync_file(FOLDER))
            .and_then(|()| fs::write(self.host_file(), session))
            .ok();
    }

    /// A note from well before this process `started` is of another host by the same process id.
    pub fn session_of_host(&self, started: SystemTime) -> Option<String> {
        let noted = self.host_file().metadata().ok()?.modified().ok()?;
        let session = fs::read_to_string(self.host_file()).ok()?;
        (noted + HOST_STARTUP > started && !session.is_empty()).then_some(session)
    }

    fn host_file(&self) -> PathBuf {
        self.sync_file(FOLDER).join(format!("host-{}", std::os::unix::process::parent_id()))
    }

    /// The repo's last commit that a session was told of at its start.
    pub fn briefed_head(&self) -> Option<Sha> {
        fs::read_to_string(self.sync_file(HEAD)).ok()?.parse().ok()
    }

    /// Also forgets the sessions that have long been silent. A failure only makes a briefing repeat.
    pub fn note_briefed_head(&self, head: Sha) {
        fs::write(self.sync_file(HEAD), head.to_string()).ok();
        for session in fs::read_dir(self.sync_file(FOLDER)).into_iter().flatten().flatten() {
            let age = session.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
            if age.is_some_and(|age| age > KEPT_FOR) {
                fs::remove_file(session.path()).ok();
            }
        }
    }
}

impl Briefed {
    pub fn has(&self, topic: &str) -> bool {
        self.told.contains(&TextId::of(topic).hex())
    }

    pub fn add(&mut self, topic: &str) {
        let line = TextId::of(topic).hex() + "\n";
        self.file.as_mut().map(|file| file.write_all(line.as_bytes()));
        self.told += &line;
    }
}
