//! Reads of single lines of `state.json`, so that a command about one page costs the same however
//! many the checkout has.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};

use super::Tracked;
use super::stored::{FIRST_LINE_END, LAST_LINE, StateFile, VERSION};

/// A few lines' worth.
const BUFFER_BYTES: usize = 1024;

/// The state without its pages. `None` if the file is not as this version of `ctx` writes it.
pub fn header(file: &File) -> Option<StateFile> {
    let line = BufReader::new(file).lines().next()?.ok()? + "\n";
    let json = line.ends_with(FIRST_LINE_END).then(|| line + LAST_LINE)?;
    let header = serde_json::from_str::<StateFile>(&json).ok()?;
    (header.version() == VERSION && header.id().is_some()).then_some(header)
}

/// Finds a page's line by halving, in a file that has a [`header`].
pub fn entry(file: &File, path: &str) -> io::Result<Option<Tracked>> {
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
    reader.rewind()?;
    // If the line is there, it starts between these two.
    let (mut low, mut high) = (reader.skip_until(b'\n')? as u64, file.metadata()?.len());
    while low < high {
        let middle = low.midpoint(high);
        reader.seek(SeekFrom::Start(middle - 1))?;
        let mut line = String::new();
        let passed = reader.skip_until(b'\n')? + reader.read_line(&mut line)?;
        let fields = if line == LAST_LINE { "" } else { line.trim_end().trim_end_matches(',') };
        let mut page: BTreeMap<String, Tracked> = serde_json::from_str(&format!("{{{fields}}}"))?;
        match page.pop_first().map(|(found, entry)| (found.as_str().cmp(path), entry)) {
            Some((Ordering::Equal, entry)) => return Ok(Some(entry)),
            Some((Ordering::Less, _)) => low = middle - 1 + passed as u64,
            Some((Ordering::Greater, _)) | None => high = middle,
        }
    }
    Ok(None)
}
