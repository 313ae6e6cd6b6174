use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

use super::system;

/// Tells whether a file has changed without reading it: its size, its inode, and the times of its
/// last write and last change in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp(u64, u64, i64, i64);

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let (seconds, nanos) = system::changed_at(file);
        let changed = seconds.wrapping_mul(1_000_000_000).wrapping_add(nanos);
        Self(file.len(), system::listed_number(file), written_at(file).as_nanos() as i64, changed)
    }

    /// In seconds since 1970.
    pub fn changed_before(self, time: i64) -> bool {
        self.3.div_euclid(1_000_000_000) < time
    }

    /// Of an open file, every system tells the inode.
    pub fn of_open(file: &File) -> Option<Self> {
        let file = Metadata::from_file(file).ok()?;
        Some(Self { 1: file.ino(), ..Self::of(&file) })
    }
}

/// Since 1970.
pub(super) fn written_at(file: &Metadata) -> Duration {
    let time = file.modified().ok().and_then(|it| it.into_std().duration_since(UNIX_EPOCH).ok());
    time.unwrap_or_default()
}
