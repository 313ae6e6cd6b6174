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
    /// Whether `state` lacks entries, so that only changes can be saved.
    is_narrow: bool,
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
        // If single lines cannot be read, reading the whole state works or says what is wrong.
        files.read_about(&[path.to_owned()]).map_or_else(|| self.state(), |(it, _)| Ok(it.state))
    }

    /// The state of a narrow checkout for these pages. `None` unless all pages are at rest, and
    /// `changes.json` has room for these.
    pub(in crate::client::checkout) fn saved_narrow(&self, paths: &[String]) -> Option<Saved> {
        let files = self.state_files().ok().filter(|_| paths.len() <= MAX_CHANGED)?;
        self.check_state_is_own().ok()?;
        let (saved, is_at_rest) = files.read_about(paths)?;
        // The same limit keeps spare texts from piling up.
        let counts = [saved.changed.len(), saved.state.spare_texts.len()];
        let has_room = counts.iter().all(|count| count + paths.len() <= MAX_CHANGED);
        (is_at_rest && has_room).then_some(saved)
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
    fn of(whole: StateFile, changes: Option<StateFile>) -> Self {
        let changed = changes.iter().flat_map(StateFile::paths).cloned().collect();
        let id = whole.id().map(str::to_owned);
        let state = Arc::new(whole.into_state(changes));
        Self { state, id, changed, is_current: true, is_narrow: false }
    }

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
        if self.is_narrow {
            return Err(Error::internal("only a part of the sync state was read"));
        }
        // After a failure it is not known which state the file has.
        self.id = None;
        let id = files::random_id()?;
        project.sync_file(WHOLE).replace(to_json(state, &id, None).map_err(Error::internal)?)?;
        let state = Arc::new(state.clone());
        *self = Self {
            state,
            id: Some(id),
            changed: BTreeSet::new(),
            is_current: true,
            is_narrow: false,
        };
        project.sync_file(CHANGES).remove()
    }
}

impl Files {
    fn read(&self) -> Result<Saved> {
        let whole = self.whole.as_ref().map(Opened::parse).transpose()?.unwrap_or_default();
        let changes = self.changes_to(&whole)?;
        Ok(Saved::of(whole, changes))
    }

    /// Reads only the lines of the pages, or the files, that have these paths. Also says whether all
    /// pages are at rest. `None` if the files do not allow that.
    fn read_about(&self, paths: &[String]) -> Option<(Saved, bool)> {
        let whole = &self.whole.as_ref()?.file;
        let mut about = lookup::header(whole)?;
        let changes = self.changes_to(&about).ok()?;
        let newest = changes.as_ref().unwrap_or(&about);
        let is_at_rest = newest.is_at_rest();
        let origins = paths.iter().filter_map(|path| newest.origin_of(path));
        for path in Vec::from_iter(origins.chain(paths).cloned()) {
            about.pages.extend(lookup::entry(whole, &path).ok()?.map(|entry| (path, entry)));
        }
        Some((Saved { is_narrow: true, ..Saved::of(about, changes) }, is_at_rest))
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
