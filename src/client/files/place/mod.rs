//! The one handle through which `ctx` reaches its own folders. It follows no symbolic link inside
//! them, so nothing that a project commits there can lead a read or a write elsewhere.

mod reach;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, DirEntry, Metadata, OpenOptions};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::reach::Missing;
use super::{parse_json, pretty, random_id, system};
use crate::client::error::{Error, IoContext, Result};

/// Stands for its folder, where that cannot be locked itself.
const FOLDER_LOCK: &str = ".lock";
/// Starts the name of a file that is to replace another once it is whole.
const DRAFT_PREFIX: &str = ".ctx";
/// Past this many files, one flush of the file system costs less than one of each.
const MAX_SYNCED_SINGLY: usize = 256;

/// Who may read a new file.
#[derive(Clone, Copy)]
enum Readers<'m> {
    Usual,
    Owner,
    AsOf(&'m Metadata),
}

/// A folder of `ctx`'s own, or a path inside one. It need not exist: a write makes the folders on
/// the way.
#[derive(Clone, Debug)]
pub struct Place {
    top: Arc<Top>,
    within: PathBuf,
}

#[derive(Debug)]
struct Top {
    path: PathBuf,
    /// Whether a project could have committed it.
    is_in_project: bool,
    opened: OnceLock<Arc<Dir>>,
}

impl Place {
    /// A folder in a project, such as `.contexo`. It may be a link only if git does not track it.
    pub fn in_project(folder: PathBuf) -> Self {
        Self::new(folder, true)
    }

    /// A folder that no project can commit, as at home or among git's own files.
    pub fn trusted(folder: PathBuf) -> Self {
        Self::new(folder, false)
    }

    pub(super) fn of_file(path: &Path) -> Self {
        let folder = path.parent().unwrap_or(path);
        Self::trusted(folder.to_owned()).join(path.file_name().unwrap_or_default())
    }

    fn new(path: PathBuf, is_in_project: bool) -> Self {
        let top = Arc::new(Top { path, is_in_project, opened: OnceLock::new() });
        Self { top, within: PathBuf::new() }
    }

    pub fn join(&self, path: impl AsRef<Path>) -> Self {
        Self { top: self.top.clone(), within: self.within.join(path) }
    }

    pub fn parent(&self) -> Self {
        let within = self.within.parent().unwrap_or(&self.within).to_owned();
        Self { top: self.top.clone(), within }
    }

    /// For messages, and for asking git about it.
    pub fn path(&self) -> PathBuf {
        self.top.path.iter().chain(&self.within).collect()
    }

    /// Of a link, its own. `None` if nothing can be found there.
    pub fn metadata(&self) -> Option<Metadata> {
        self.in_folder(Missing::Fail, |folder, name| folder.symlink_metadata(name)).ok()
    }

    pub fn exists(&self) -> bool {
        self.metadata().is_some()
    }

    /// Whether the two lead to one file.
    pub fn is_same_file(&self, other: &Self) -> bool {
        let identity = |place: &Self| place.metadata().map(|it| (it.dev(), it.ino()));
        identity(other).is_some_and(|other| identity(self) == Some(other))
    }

    /// For reading. `None` if there is no such file.
    pub fn open(&self) -> Result<Option<File>> {
        self.unless_missing("read", self.open_with(Missing::Fail, OpenOptions::new().read(true)))
    }

    /// `None` if there is no such file.
    pub fn read(&self) -> Result<Option<Vec<u8>>> {
        let (Some(mut file), mut bytes) = (self.open()?, Vec::new()) else { return Ok(None) };
        self.did("read", file.read_to_end(&mut bytes)).map(|_| Some(bytes))
    }

    /// `None` if it cannot be read, for a file whose loss does no harm.
    pub fn text(&self) -> Option<String> {
        String::from_utf8(self.read().ok()??).ok()
    }

    /// The default if the file is missing or blank.
    pub fn read_json<T: DeserializeOwned + Default>(&self) -> Result<T> {
        parse_json(&self.path(), &self.read()?.unwrap_or_default())
    }

    /// What a folder holds; nothing if it is missing.
    pub fn list(&self) -> Result<Vec<(OsString, Metadata)>> {
        let mut items = Vec::new();
        self.visit(|item| items.extend(item.metadata().map(|it| (item.file_name(), it))))?;
        Ok(items)
    }

    /// The names in a folder, less the hidden ones.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        self.visit(|item| {
            names.extend(item.file_name().into_string().ok().filter(|it| !it.starts_with('.')))
        })?;
        Ok(names)
    }

    /// Hands over each item of a folder. It may be gone by the time that it is looked at, since
    /// other programs make and remove their temporary files at any time.
    pub fn visit(&self, mut see: impl FnMut(&DirEntry)) -> Result<()> {
        let visited = self.folder(&self.within, Missing::Fail).and_then(|folder| {
            for item in folder.entries()? {
                see(&item?);
            }
            Ok(())
        });
        self.unless_missing("list", visited).map(drop)
    }

    /// For reading, appending and locking. The file is made if need be.
    pub fn open_or_create(&self) -> Result<File> {
        let mut options = OpenOptions::new();
        self.did(
            "open",
            self.open_with(Missing::Create, options.create(true).read(true).append(true)),
        )
    }

    /// Waits until no other process holds this file or folder, and holds it until dropped.
    pub fn lock(&self) -> Result<File> {
        let file = if !self.is_folder() {
            // Not for appending, since Windows lets no such file be emptied.
            let mut options = OpenOptions::new();
            self.open_with(Missing::Create, options.create(true).read(true).write(true))
        } else if system::FOLDERS_ARE_FILES {
            self.open_folder()
        } else {
            return self.join(FOLDER_LOCK).lock();
        };
        let file = self.did("open", file)?;
        self.did("lock", file.lock()).map(|()| file)
    }

    pub fn create_folder(&self) -> Result<()> {
        self.did("create", self.folder(&self.within, Missing::Create).map(drop))
    }

    /// The same, for its owner's eyes only. One that exists is left as it is.
    pub fn create_private_folder(&self) -> Result<()> {
        if self.within.as_os_str().is_empty() && !self.top.path.is_symlink() {
            self.did("create", system::create_private_folder(&self.top.path))?;
        }
        self.create_folder()
    }

    /// Keeps other users out of a folder that exists.
    pub fn make_private(&self) -> Result<()> {
        let folder = self.folder(&self.within, Missing::Fail);
        self.did("write", folder.and_then(|folder| system::make_private(&folder, &self.path())))
    }

    /// Writes in place, and does not wait for the disk.
    pub fn write(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let mut options = OpenOptions::new();
        let file = self.open_with(Missing::Create, options.write(true).create(true).truncate(true));
        self.did("write", file.and_then(|mut file| file.write_all(bytes.as_ref())))
    }

    /// The same for a new file that is to take the place of `model`, and gets its mode.
    pub fn write_like(&self, model: &Self, bytes: &[u8]) -> Result<()> {
        let Some(model) = model.metadata().filter(Metadata::is_file) else {
            return self.write(bytes);
        };
        self.replace_with(Readers::AsOf(&model), |file| file.write_all(bytes))
    }

    /// Replaces whatever is there, a link included, so that a crash leaves the old or the new.
    /// A file keeps its mode.
    pub fn replace(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let old = self.metadata().filter(Metadata::is_file);
        self.replace_durably(bytes.as_ref(), old.as_ref().map_or(Readers::Usual, Readers::AsOf))
    }

    pub fn replace_json(&self, value: &impl Serialize) -> Result<()> {
        self.replace(pretty(value)?)
    }

    /// For its owner's eyes only.
    pub fn replace_secret_json(&self, value: &impl Serialize) -> Result<()> {
        self.replace_durably(pretty(value)?.as_bytes(), Readers::Owner)
    }

    /// As [`Self::replace`], but it does not wait for the disk.
    pub fn replace_unsynced(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.replace_with(Readers::Usual, |file| file.write_all(bytes.as_ref()))
    }

    /// Waits until a file's bytes, or the names in a folder, are on the disk.
    pub fn sync(&self) -> Result<()> {
        self.sync_by(File::sync_all)
    }

    /// The same for many places in this folder, with one flush of the drive where the system allows.
    pub fn sync_together(&self, places: &[Self]) -> Result<()> {
        let Some((last, others)) = places.split_last() else { return Ok(()) };
        if places.len() > MAX_SYNCED_SINGLY {
            let folder = self.did("sync", self.folder(&self.within, Missing::Fail))?;
            if let Some(synced) = system::sync_file_system(&folder) {
                return self.did("sync", synced);
            }
        }
        others.iter().try_for_each(|place| place.sync_by(system::hand_to_drive))?;
        last.sync()
    }

    /// Of a file or a link. Succeeds if it is gone already.
    pub fn remove(&self) -> Result<()> {
        let removed = self.in_folder(Missing::Fail, |folder, name| folder.remove_file(name));
        self.unless_missing("remove", removed).map(drop)
    }

    /// The same, but it may also be a folder, which goes with all that it holds.
    pub fn remove_all(&self) -> Result<()> {
        if !self.is_folder() {
            return self.remove();
        }
        let removed = self.in_folder(Missing::Fail, |folder, name| folder.remove_dir_all(name));
        self.unless_missing("remove", removed).map(drop)
    }

    /// For a folder of working files, so a failure does no harm.
    pub fn remove_files_older_than(&self, age: Duration) {
        for (name, file) in self.list().unwrap_or_default() {
            if file.modified().is_ok_and(|time| time.into_std().elapsed().is_ok_and(|it| it > age))
            {
                self.join(name).remove().ok();
            }
        }
    }

    /// Removes from a folder what a killed process had not finished writing.
    pub fn remove_unfinished_files(&self) -> Result<()> {
        let is_id = |id: &str| id.len() == 32 && id.bytes().all(|it| it.is_ascii_hexdigit());
        let is_draft = |name: &str| name.strip_prefix(DRAFT_PREFIX).is_some_and(is_id);
        let mut drafts =
            self.list()?.into_iter().filter(|(name, _)| name.to_str().is_some_and(is_draft));
        drafts.try_for_each(|(name, _)| self.join(name).remove())
    }

    /// Removes each folder at or under this one that holds no file.
    pub fn remove_empty_folders(&self) {
        for (name, _) in self.list().into_iter().flatten().filter(|(_, it)| it.is_dir()) {
            self.join(name).remove_empty_folders();
        }
        // These fail, as they should, if anything is left inside.
        if self.within.as_os_str().is_empty() {
            fs::remove_dir(&self.top.path).ok();
        } else {
            self.in_folder(Missing::Fail, |folder, name| folder.remove_dir(name)).ok();
        }
    }

    /// Replaces any file at `to`.
    pub fn rename(&self, to: &Self) -> Result<()> {
        to.did("write", self.rename_with(to, system::rename))
    }

    /// Moves a file unless the new name is taken, and says whether it did.
    pub fn rename_new(&self, to: &Self) -> Result<bool> {
        let renamed = match self.rename_with(to, system::rename_new) {
            Err(error) if is_unsupported(&error) && to.exists() => return Ok(false),
            Err(error) if is_unsupported(&error) => self.rename_with(to, system::rename),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
            renamed => renamed,
        };
        to.did("write", renamed).map(|()| true)
    }

    /// Swaps two files, so that what was replaced can still be looked at. On a file system that
    /// cannot, this one replaces the other.
    pub fn exchange(&self, other: &Self) -> Result<()> {
        match self.rename_with(other, system::exchange) {
            Err(error) if is_unsupported(&error) => self.rename(other),
            swapped => other.did("write", swapped),
        }
    }

    fn is_folder(&self) -> bool {
        self.metadata().is_some_and(|it| it.is_dir())
    }

    fn sync_by(&self, sync: fn(&File) -> io::Result<()>) -> Result<()> {
        let file = if !self.is_folder() {
            let mut options = OpenOptions::new();
            self.open_with(Missing::Fail, options.read(true).write(system::SYNC_IS_A_WRITE))
        } else if system::FOLDERS_ARE_FILES {
            self.open_folder()
        } else {
            // NTFS logs the changes to names in order, and a later file's sync writes that log.
            return Ok(());
        };
        self.did("sync", file.and_then(|file| sync(&file)))
    }

    fn rename_with(
        &self,
        to: &Self,
        rename: fn(&Dir, &OsStr, &Dir, &OsStr) -> io::Result<()>,
    ) -> io::Result<()> {
        self.in_folder(Missing::Fail, |source, old| {
            to.in_folder(Missing::Create, |target, new| rename(source, old, target, new))
        })
    }

    fn replace_durably(&self, bytes: &[u8], readers: Readers) -> Result<()> {
        self.replace_with(readers, |file| file.write_all(bytes).and_then(|()| file.sync_data()))?;
        self.parent().sync()
    }

    /// Fills a hidden file beside this place, and then gives it this name.
    fn replace_with(
        &self,
        readers: Readers,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        let draft = format!("{DRAFT_PREFIX}{}", random_id()?);
        let replaced = self.in_folder(Missing::Create, |folder, name| {
            let file = match readers {
                Readers::Usual => folder
                    .open_with(&draft, OpenOptions::new().write(true).create_new(true))
                    .map(cap_std::fs::File::into_std),
                Readers::Owner => {
                    system::create_private_file(folder, &draft, &self.path().with_file_name(&draft))
                }
                Readers::AsOf(model) => system::create_file_like(folder, &draft, model),
            };
            file.and_then(|mut file| fill(&mut file))
                .and_then(|()| system::rename(folder, draft.as_ref(), folder, name))
                .inspect_err(|_| drop(folder.remove_file(&draft)))
        });
        self.did("write", replaced)
    }

    /// Words a failure. A refusal has its own words already.
    fn did<T>(&self, verb: &str, result: io::Result<T>) -> Result<T> {
        result.or_else(|error| match error.downcast::<Error>() {
            Ok(refusal) => Err(refusal),
            Err(error) => Err(error).cannot(verb, &self.path()),
        })
    }

    fn unless_missing<T>(&self, verb: &str, result: io::Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            result => self.did(verb, result).map(Some),
        }
    }
}

fn is_unsupported(error: &io::Error) -> bool {
    error.kind() == ErrorKind::Unsupported
}
