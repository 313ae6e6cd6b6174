//! What the server has: the pages, and what earlier imports noted of their originals.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::record::{Record, VERSION};
use crate::client::error::{Error, Result};
use crate::client::ops::Progress;
use crate::client::remote::Remote;
use crate::model::api::{KeptOriginal, PullReply, PulledFile};
use crate::model::citation::digest_of;
use crate::model::{PagePath, fold, text_hash};

/// What the message of an import's commit starts with.
pub const IMPORT_SUBJECT: &str = "ctx import:";

/// The last import of an original.
pub struct Last {
    pub record: Record,
    /// Where its page was then.
    pub path: String,
    /// How often the page has moved since.
    pub moves: usize,
    /// Tells this record from any other, at this path too.
    pub id: String,
}

#[derive(Default)]
pub struct Known {
    /// All three are by folded path.
    live: HashMap<String, PulledFile>,
    /// Where each page went that has left its path; `None` if it was deleted.
    gone: HashMap<String, Option<PagePath>>,
    records: BTreeMap<String, Last>,
    of_deleted_pages: Vec<Last>,
    /// The folded path of each original's page, by the folder that it was imported into and its file.
    by_file: HashMap<(String, String), String>,
}

impl Known {
    pub fn of(remote: &Remote, progress: Progress) -> Result<Self> {
        // The pages first: were the records older than they, an import in between would be undone.
        let PullReply { files, deleted, .. } = match remote.pull(None, progress) {
            // The first push makes the repo.
            Err(error) if error.status() == Some(404) => return Ok(Self::default()),
            pulled => pulled?,
        };
        let mut known = Self {
            live: files.into_iter().map(|file| (fold(&file.path), file)).collect(),
            gone: deleted.into_iter().map(|it| (it.path.folded(), it.moved_to)).collect(),
            ..Self::default()
        };
        let read = |KeptOriginal { path, original }| {
            let id = digest_of(text_hash(&path, &original));
            Some(Last { record: Record::read(&original)?, path, moves: 0, id })
        };
        let all = Vec::from_iter(remote.originals()?.originals.into_iter().filter_map(read));
        let replaced =
            HashSet::<_>::from_iter(all.iter().flat_map(|it| it.record.replaces.clone()));
        for last in all.into_iter().filter(|last| !replaced.contains(&last.id)) {
            let Some((moves, page)) = known.follow(&last.path) else {
                known.of_deleted_pages.push(last);
                continue;
            };
            if last.record.version > VERSION {
                return Err(Error::config(format!("{} was imported by a newer ctx", last.path))
                    .hint("upgrade ctx"));
            }
            let path = fold(&page.path);
            if known.records.get(&path).is_none_or(|other| moves < other.moves) {
                known.records.insert(path, Last { moves, ..last });
            }
        }
        let by_file = known.records.iter().filter_map(|(path, Last { record, .. })| {
            Some(((record.into.clone()?, record.file.clone()), path.clone()))
        });
        known.by_file = by_file.collect();
        Ok(known)
    }

    pub fn pages(&self) -> impl Iterator<Item = &PulledFile> {
        self.live.values()
    }

    /// Each with its page, unless the team has deleted that.
    pub fn imports(&self) -> impl Iterator<Item = (&Last, Option<&PulledFile>)> {
        let live = self.records.iter().map(|(path, last)| (last, self.live.get(path)));
        live.chain(self.of_deleted_pages.iter().map(|last| (last, None)))
    }

    pub fn has(&self, path: &str) -> bool {
        self.live.contains_key(&fold(path))
    }

    pub fn was_deleted(&self, path: &str) -> bool {
        self.gone.contains_key(&fold(path)) && self.follow(path).is_none()
    }

    /// The page that has or had this path, and how often it has moved since.
    pub fn follow(&self, path: &str) -> Option<(usize, &PulledFile)> {
        let next = |path: &String| Some(self.gone.get(path)?.as_ref()?.folded());
        let places = std::iter::successors(Some(fold(path)), next).take(self.gone.len() + 1);
        places.enumerate().find_map(|(moves, path)| Some((moves, self.live.get(&path)?)))
    }

    /// The page that this file was imported as, wherever that is now, or else the one at `path`.
    pub fn page_of(&self, into: &str, file: &str, path: &str) -> Option<&PulledFile> {
        let noted = self.by_file.get(&(into.to_owned(), file.to_owned()));
        noted.and_then(|path| self.live.get(path)).or_else(|| {
            let (moves, page) = self.follow(path)?;
            (moves == 0 || self.last_of(&page.path)?.record.file == file).then_some(page)
        })
    }

    pub fn last_of(&self, page: &str) -> Option<&Last> {
        self.records.get(&fold(page))
    }
}
