//! The state's two files. `state.json` has every page. `changes.json` has what has changed since
//! that was written, so most saves are small. Each save replaces one of them, in one rename.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{Read, Seek};
use std::sync::Arc;

use parking_lot::Mutex;

use super::stored::{StateFile, VERSION, to_json, version_in};
use super::{State, lookup};
use crate::client::checkout::Project;
use crate::client::error::{Error, IoContext, Result};
use crate::client::files::{self, Place, Stamp, system};
use crate::model::{Sha, decode};

const WHOLE: &str = "state.json";
const CHANGES: &str = "changes.json";
/// With more changed pages than this, the whole state is written again.
const MAX_CHANGED: usize = 64;

/// The state as it was read, and what a save needs to know of its files.
#[derive(Clone)]
pub struct Saved {
    pub state: Arc<State>,
    /// The id of `state.json`. Changes count only for the one that they name. `None` if it has none.
    id: Option<String>,
    /// The pages that `changes.json` has.
    changed: BTreeSet<String>,
    /// Whether the files still say just what `state` does.
    is_current: bool,
}

struct Opened {
    place: Place,
    file: File,
}

/// The changes are opened first. A whole state that is saved in between then includes them.
struct Files {
    changes: Option<Opened>,
    whole: Option<Opened>,
}

impl Project {
    /// The state as last saved. To change it, open a `Checkout`.
    pub fn state(&self) -> Result<Arc<State>> {
        Ok(self.saved()?.state)
    }

    /// The same, but it may have only the entries of the page, or of the file, that has this path.
    pub fn state_about(&self, path: &str) -> Result<Arc<State>> {
        let files = self.state_files()?;
        self.check_state_is_own()?;
        let Some(mut about) = files.whole.as_ref().and_then(|it| lookup::header(&it.file)) else {
            return self.state();
        };
        let changes = files.changes_to(&about)?;
        let origin = changes.as_ref().unwrap_or(&about).origin_of(path).map(str::to_owned);
        for path in [path].into_iter().chain(origin.as_deref()) {
            match files.whole.as_ref().map(|whole| lookup::entry(&whole.file, path)) {
                Some(Ok(entry)) => about.pages.extend(entry.map(|entry| (path.to_owned(), entry))),
                // Reading all of it says what is wrong.
                _ => return self.state(),
            }
        }
        Ok(Arc::new(about.into_state(changes)))
    }

    pub fn last_pull(&self) -> Result<Option<Sha>> {
        Ok(self.state_about("")?.last_pull)
    }

    /// A process that asks often parses the files again only once one of them is another.
    pub(in crate::client::checkout) fn saved(&self) -> Result<Saved> {
        // They stay open, so that no later ones can have their inodes. NTFS gives none out twice.
        type Known = ([Option<Stamp>; 2], Saved, Option<Files>);
        static LAST: Mutex<Option<Known>> = Mutex::new(None);
        let (files, mut last) = (self.state_files()?, LAST.lock());
        self.check_state_is_own()?;
        let stamps = [&files.changes, &files.whole].map(|it| Stamp::of_open(&it.as_ref()?.file));
        match &*last {
            Some((known, saved, _)) if *known == stamps && stamps[1].is_some() => Ok(saved.clone()),
            _ => {
                let saved = files.read()?;
                let held = (!system::OPEN_FILES_ARE_IN_THE_WAY).then_some(files);
                Ok(last.insert((stamps, saved, held)).1.clone())
            }
        }
    }

    fn state_files(&self) -> Result<Files> {
        let open = |name| {
            let place = self.sync_file(name);
            Ok::<_, Error>(place.open()?.map(|file| Opened { place, file }))
        };
        Ok(Files { changes: open(CHANGES)?, whole: open(WHOLE)? })
    }

    /// Comes after the files are opened, so that what git has written by then is known to be its.
    fn check_state_is_own(&self) -> Result<()> {
        if files::is_tracked(&self.sync_folder().path())? {
            return Err(Error::conflict("git has just written over the checkout's sync state")
                .hint("run the command again"));
        }
        Ok(())
    }
}

impl Saved {
    /// Only for the holder of the checkout's lock.
    pub(in crate::client::checkout) fn save(
        &mut self,
        project: &Project,
        state: &State,
    ) -> Result<()> {
        let Some(id) = &self.id else { return self.save_whole(project, state) };
        if self.is_current && *self.state == *state {
            return Ok(());
        }
        let mut changed = BTreeSet::from_iter(self.changed.iter().map(String::as_str));
        changed.extend(state.paths_unlike(&self.state).take(MAX_CHANGED + 1));
        if changed.len() > MAX_CHANGED {
            return self.save_whole(project, state);
        }
        let json = to_json(state, id, Some(&changed)).map_err(Error::internal)?;
        self.is_current = false;
        project.sync_file(CHANGES).replace(json)
    }

    /// Leaves no trace of an earlier state in either file.
    pub(in crate::client::checkout) fn save_whole(
        &mut self,
        project: &Project,
        state: &State,
    ) -> Result<()> {
        // After a failure it is not known which state the file has.
        self.id = None;
        let id = files::random_id()?;
        project.sync_file(WHOLE).replace(to_json(state, &id, None).map_err(Error::internal)?)?;
        let state = Arc::new(state.clone());
        *self = Self { state, id: Some(id), changed: BTreeSet::new(), is_current: true };
        project.sync_file(CHANGES).remove()
    }
}

impl Files {
    fn read(&self) -> Result<Saved> {
        let whole = self.whole.as_ref().map(Opened::parse).transpose()?.unwrap_or_default();
        let changes = self.changes_to(&whole)?;
        let changed = changes.iter().flat_map(StateFile::paths).cloned().collect();
        let id = whole.id().map(str::to_owned);
        Ok(Saved { state: Arc::new(whole.into_state(changes)), id, changed, is_current: true })
    }

    fn changes_to(&self, whole: &StateFile) -> Result<Option<StateFile>> {
        let changes = self.changes.as_ref().filter(|_| whole.id().is_some()).map(Opened::parse);
        Ok(changes.transpose()?.filter(|changes| changes.id() == whole.id()))
    }
}

impl Opened {
    fn parse(&self) -> Result<StateFile> {
        let (path, mut file, mut bytes) = (self.place.path(), &self.file, Vec::new());
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).cannot("read", &path)?;
        let damaged = |cause: &dyn Display| {
            let advice = "run 'ctx pull', which overwrites no page that differs";
            files::unreadable(&path, cause).hint(format!("delete {WHOLE} there and {advice}"))
        };
        let text = decode(&bytes).map_err(|cause| damaged(&cause))?;
        let json = if text.trim().is_empty() { "{}" } else { &text };
        let stored = serde_json::from_str::<StateFile>(json);
        let version = stored.as_ref().map_or_else(|_| version_in(json), StateFile::version);
        files::check_version(&path, version, VERSION)?;
        stored.map_err(|cause| damaged(&cause))
    }
}
