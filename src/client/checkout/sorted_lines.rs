//! Finds one line of a sorted file by halving, at a cost that hardly grows with the file.

use std::cmp::Ordering;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};

/// A few lines' worth.
const BUFFER_BYTES: usize = 1024;

/// `order` says how a line, which comes with its end, compares with the wanted one.
pub fn find(
    file: &File,
    order: impl Fn(&str) -> io::Result<Ordering>,
) -> io::Result<Option<String>> {
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
    // If the line is there, it starts between these two.
    let (mut low, mut high) = (0, file.metadata()?.len());
    while low < high {
        let middle = low.midpoint(high);
        let mut start = reader.seek(SeekFrom::Start(middle.saturating_sub(1)))?;
        if middle > 0 {
            start += reader.skip_until(b'\n')? as u64;
        }
        let mut line = String::new();
        let end = start + reader.read_line(&mut line)? as u64;
        match if line.is_empty() { Ordering::Greater } else { order(&line)? } {
            Ordering::Equal => return Ok(Some(line)),
            Ordering::Less => low = end,
            Ordering::Greater => high = middle,
        }
    }
    Ok(None)
}
