//! Reads of single lines of `state.json`, so that a command about one page costs the same however
//! many the checkout has.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};

use super::Tracked;
use super::stored::{FIRST_LINE_END, LAST_LINE, StateFile, VERSION};
use crate::client::checkout::sorted_lines;

/// The state without its pages. `None` if the file is not as this version of `ctx` writes it.
pub fn header(file: &File) -> Option<StateFile> {
    let line = BufReader::new(file).lines().next()?.ok()? + "\n";
    let json = line.ends_with(FIRST_LINE_END).then(|| line + LAST_LINE)?;
    let header = serde_json::from_str::<StateFile>(&json).ok()?;
    (header.version() == VERSION && header.id().is_some()).then_some(header)
}

/// A page's entry, in a file that has a [`header`].
pub fn entry(file: &File, path: &str) -> io::Result<Option<Tracked>> {
    let order = |line: &str| match line {
        // A state with no pages has an empty line in their place.
        LAST_LINE | "\n" => Ok(Ordering::Greater),
        _ if line.ends_with(FIRST_LINE_END) => Ok(Ordering::Less),
        _ => Ok(page_in(line)?.0.as_str().cmp(path)),
    };
    sorted_lines::find(file, order)?.map(|line| Ok(page_in(&line)?.1)).transpose()
}

fn page_in(line: &str) -> io::Result<(String, Tracked)> {
    let fields = line.trim_end().trim_end_matches(',');
    let mut page: BTreeMap<_, _> = serde_json::from_str(&format!("{{{fields}}}"))?;
    page.pop_first().ok_or(io::ErrorKind::InvalidData.into())
}
