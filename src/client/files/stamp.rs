use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use cap_fs_ext::MetadataExt;
use cap_std::fs::{DirEntry, Metadata};
use serde::{Deserialize, Serialize};

use super::system;

/// Tells whether a file has changed without reading it: its size, its inode, and the times of its
/// last write and last change in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64, u64, i64, i64);

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let (seconds, nanos) = system::changed_at(file);
        let changed = seconds.wrapping_mul(1_000_000_000).wrapping_add(nanos);
        Self(file.len(), system::listed_number(file), written_at(file).as_nanos() as i64, changed)
    }

    /// As [`Self::of_open`], but the file is opened only where its listing tells too little.
    pub fn of_listed(item: &DirEntry, file: &Metadata) -> Self {
        let opened = system::open_for_stamp(item).and_then(|it| Self::of_open(&it));
        opened.unwrap_or_else(|| Self::of(file))
    }

    /// In seconds since 1970.
    pub fn changed_before(self, time: i64) -> bool {
        self.3.div_euclid(1_000_000_000) < time
    }

    /// Of an open file, every system tells the inode, and a change that kept the time of writing.
    pub fn of_open(open: &File) -> Option<Self> {
        let file = Metadata::from_file(open).ok()?;
        let Self(size, _, written, changed) = Self::of(&file);
        Some(Self(size, file.ino(), written, system::change_of_open(open).unwrap_or(changed)))
    }
}

/// Since 1970.
pub(super) fn written_at(file: &Metadata) -> Duration {
    let time = file.modified().ok().and_then(|it| it.into_std().duration_since(UNIX_EPOCH).ok());
    time.unwrap_or_default()
}
