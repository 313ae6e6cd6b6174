//! Which agent is writing which page, so that one does not push another's draft.
//!
//! Each agent's conversation has a folder, with a file for each page that it has written since its
//! last push. Those count for as long as the agent runs. In a git project they are among git's
//! files, so that they outlast a stash.

use std::collections::BTreeSet;
use std::fs::File;

use parking_lot::Mutex;

use super::{Checkout, Project, TextId};
use crate::client::error::Result;
use crate::client::files::Place;
use crate::client::files::system::host_process;

const FOLDER: &str = "drafts-1";
/// An agent's `ctx mcp` holds this file open and locked, so a killed one leaves no claim.
const SERVING: &str = ".serving";
/// The process id of the agent's host.
const HOST: &str = ".host";

/// An agent that writes through this process's tools.
#[derive(Default)]
pub struct Writer {
    /// Its present conversation, and once it has written, the lock that shows it to be running.
    run: Mutex<Option<(String, Option<File>)>>,
}

/// An agent that is about to push.
#[derive(Clone)]
pub struct Pusher {
    /// Its conversation. Empty if its shell names none.
    pub run: String,
    /// Whether its hooks know its conversation by the same id. If not, the files that they saw
    /// edited may be its own.
    pub is_known_to_hooks: bool,
    /// Whether it pushes by a tool. If by its shell, any `ctx mcp` may be its own.
    pub uses_tool: bool,
}

impl Writer {
    /// Comes before each call. The drafts of an earlier conversation are then nobody's.
    pub fn begin_call(&self, run: &str) {
        let mut present = self.run.lock();
        if present.as_ref().is_none_or(|(known, _)| known != run) {
            *present = Some((run.to_owned(), None));
        }
    }

    /// Notes a draft. The checkout's lock keeps a push from coming between the write and the note.
    /// A person's command has no conversation, and notes nothing. The page is written by now, so a
    /// sandbox that keeps us from git's files does not fail the write.
    pub fn claim(&self, checkout: &Checkout, path: &str) {
        let mut present = self.run.lock();
        let Some((run, lock)) = present.as_mut() else { return };
        // Opened anew each time, since the checkout may have been made again.
        let file = checkout.project.drafts_of(run).join(SERVING).open_or_create();
        *lock = file.ok().filter(|file| file.lock_shared().is_ok());
        checkout.project.note_draft(run, path).ok();
    }
}

impl Project {
    /// Notes that an agent has written a page, by a tool of ours or of its host's.
    pub fn note_draft(&self, run: &str, path: &str) -> Result<()> {
        let folder = self.drafts_of(run);
        folder.join(HOST).replace_unsynced(host_process().to_string())?;
        note_of(&folder, path).replace_unsynced(path)
    }

    /// The pages that an agent has written here and not pushed.
    pub fn own_drafts(&self, run: &str) -> Result<BTreeSet<String>> {
        noted_in(&self.drafts_of(run))
    }

    /// For a hook: those of its conversation, and those of its host's `ctx mcp` if that knows the
    /// conversation by no id of the host's.
    pub fn drafts_for_hook(
        &self,
        session: &str,
        is_known_to_tools: bool,
    ) -> Result<BTreeSet<String>> {
        let (all, host, mut pages) =
            (self.drafts(), host_process().to_string(), self.own_drafts(session)?);
        for folder in all.names()?.iter().filter(|_| !is_known_to_tools).map(|name| all.join(name))
        {
            if folder.join(HOST).text().as_ref() == Some(&host) {
                pages.extend(noted_in(&folder)?);
            }
        }
        Ok(pages)
    }

    /// A draft whose file has been moved stays a draft.
    pub(super) fn move_draft(&self, from: &str, to: &str) -> Result<()> {
        let all = self.drafts();
        for folder in all.names()?.iter().map(|name| all.join(name)) {
            if note_of(&folder, from).exists() {
                note_of(&folder, to).replace_unsynced(to)?;
                note_of(&folder, from).remove()?;
            }
        }
        Ok(())
    }

    fn drafts(&self) -> Place {
        self.repository()
            .map_or_else(|| self.sync_file(FOLDER), |git| self.folder_in(&git).join(FOLDER))
    }

    fn drafts_of(&self, run: &str) -> Place {
        self.drafts().join(TextId::of(run).hex())
    }
}

impl Checkout {
    /// The pages that other agents, which are still running, have written and not pushed.
    pub fn drafts_of_others(&self, pusher: &Pusher) -> Result<BTreeSet<String>> {
        let (all, mut pages) = (self.project.drafts(), BTreeSet::new());
        let own = TextId::of(&pusher.run).hex();
        for name in all.names()?.into_iter().filter(|name| *name != own) {
            let folder = all.join(&name);
            let is_served = folder.join(SERVING).open()?.is_some_and(|it| it.try_lock().is_err());
            let host = folder.join(HOST).text().and_then(|id| id.parse().ok());
            let session = host.and_then(|host| self.project.conversation_running_in(host));
            let is_hosted = session.is_some_and(|session| TextId::of(session.id).hex() == name);
            if is_served && pusher.uses_tool || is_hosted && pusher.is_known_to_hooks {
                pages.extend(noted_in(&folder)?);
            } else if !is_served && !is_hosted {
                folder.remove_all().ok();
            }
        }
        Ok(pages)
    }

    /// An agent that has asked to push these pages is done with them. One that another agent has
    /// written too then goes with that agent's push.
    pub fn finish_drafts(&self, pusher: &Pusher, paths: &BTreeSet<&str>) -> Result<()> {
        forget(&self.project.drafts_of(&pusher.run), paths)
    }

    /// Pages that have been pushed are nobody's drafts.
    pub fn forget_drafts(&self, pushed: &BTreeSet<&str>) -> Result<()> {
        let all = self.project.drafts();
        all.names()?.iter().try_for_each(|name| forget(&all.join(name), pushed))
    }
}

fn note_of(folder: &Place, path: &str) -> Place {
    folder.join(TextId::of(path).hex())
}

fn noted_in(folder: &Place) -> Result<BTreeSet<String>> {
    Ok(folder.names()?.iter().filter_map(|name| folder.join(name).text()).collect())
}

fn forget(folder: &Place, paths: &BTreeSet<&str>) -> Result<()> {
    let mut noted = noted_in(folder)?.into_iter().filter(|path| paths.contains(path.as_str()));
    noted.try_for_each(|path| note_of(folder, &path).remove())
}
