//! The kept log's file: the length of a [`Head`], that head, and then each path's changes. Each of
//! those parts has a checksum of its own, since a reader takes only the paths that it needs.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::client::code::log::Log;
use crate::client::files::checksum;

const LENGTH_BYTES: u64 = 8;

#[derive(Serialize, Deserialize)]
struct Head<'h> {
    commit: &'h str,
    cut_at: Option<i64>,
    /// In order of path, each with where its changes are after the head.
    #[serde(borrow)]
    paths: Vec<(&'h str, Range<u64>)>,
}

pub fn encode(commit: &str, log: &Log) -> postcard::Result<Vec<u8>> {
    let mut files = Vec::from_iter(&log.files);
    files.sort_unstable_by_key(|(path, _)| *path);
    let (mut paths, mut body) = (Vec::new(), Vec::new());
    for (path, changes) in files {
        let start = body.len() as u64;
        body.extend(part(changes)?);
        paths.push((path.as_str(), start..body.len() as u64));
    }
    let head = part(&Head { commit, cut_at: log.cut_at, paths })?;
    Ok([&(head.len() as u64).to_le_bytes()[..], &head, &body].concat())
}

/// The commit, and what it and its ancestors did to these files and folders. `None` if any of that
/// is damaged.
pub fn decode(file: &mut File, paths: &BTreeSet<&str>) -> Option<(String, Log)> {
    let length = u64::from_le_bytes(read(file, 0..LENGTH_BYTES)?.try_into().ok()?);
    let body = length.checked_add(LENGTH_BYTES)?;
    let head = read(file, LENGTH_BYTES..body)?;
    let head: Head = postcard::from_bytes(checksum::strip(&head)?).ok()?;
    let mut log = Log { cut_at: head.cut_at, ..Log::default() };
    for named in paths {
        let first = head.paths.partition_point(|(path, _)| path < named);
        let alike = head.paths[first..].iter().take_while(|(path, _)| path.starts_with(named));
        for (path, span) in alike.filter(|(path, _)| Path::new(path).starts_with(named)) {
            let bytes = read(file, body.checked_add(span.start)?..body.checked_add(span.end)?)?;
            let changes = postcard::from_bytes(checksum::strip(&bytes)?).ok()?;
            log.files.insert((*path).to_owned(), changes);
        }
    }
    hex::check(head.commit).ok().map(|()| (head.commit.to_owned(), log))
}

fn part(value: &impl Serialize) -> postcard::Result<Vec<u8>> {
    postcard::to_allocvec(value).map(checksum::append)
}

/// `None` if the file ends before the span does.
fn read(file: &mut File, span: Range<u64>) -> Option<Vec<u8>> {
    let length = span.end.checked_sub(span.start)?;
    let mut bytes = (span.end <= file.metadata().ok()?.len()).then(|| vec![0; length as usize])?;
    file.seek(SeekFrom::Start(span.start)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
    Some(bytes)
}
