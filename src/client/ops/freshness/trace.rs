//! Hashes by which a change to a file can be recognised in another version of it, or in the
//! message of another commit.

use std::collections::{BTreeSet, HashSet};

use crate::model::api::Trace;
use crate::model::secret::holds_secret;
use crate::model::text_hash;

/// A change that brings no new line, such as a removal, still makes lines into new neighbours.
const WIDTHS: [u8; 5] = [1, 2, 3, 5, 8];
/// Of one change.
const MAX_HASHES: usize = 16;

/// Of what `code` has and none of the `earlier` versions had. `None` if that is nothing.
pub fn of(code: &[u8], earlier: &[&[u8]]) -> Option<Trace> {
    WIDTHS.into_iter().find_map(|width| {
        let old = HashSet::<_>::from_iter(earlier.iter().flat_map(|code| runs(code, width)));
        let new = runs(code, width).into_iter().filter(|run| !old.contains(run));
        let new = BTreeSet::from_iter(new.map(|run| (hash(&run), run)));
        // A short secret could be guessed from its hash.
        let safe = new.iter().filter(|(_, run)| !holds_secret(run));
        let hashes = BTreeSet::from_iter(safe.map(|(hash, _)| *hash).take(MAX_HASHES));
        (!hashes.is_empty()).then_some(Trace { width, hashes })
    })
}

/// How many of a trace's hashes the code has.
pub fn found(trace: &Trace, code: &[u8]) -> usize {
    let runs = if WIDTHS.contains(&trace.width) { runs(code, trace.width) } else { Vec::new() };
    let hashes = runs.iter().map(|run| hash(run)).filter(|hash| trace.hashes.contains(hash));
    BTreeSet::from_iter(hashes).len()
}

/// Of a line of a commit's message, without what a host adds when it squashes.
pub fn of_message_line(line: &str) -> u32 {
    let line = line.trim().trim_start_matches(['*', '-', ' ']);
    let numbered = line.rsplit_once(" (#").filter(|(_, number)| number.ends_with(')'));
    hash(numbered.map_or(line, |(title, _)| title))
}

/// Each run of that many lines. A single line counts without its indent, and only if it says
/// something: anyone may add a closing bracket.
fn runs(code: &[u8], width: u8) -> Vec<String> {
    let text = String::from_utf8_lossy(code);
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_end);
    if width == 1 {
        let telling = lines.filter(|line| line.contains(char::is_alphanumeric));
        return telling.map(|line| line.trim_start().to_owned()).collect();
    }
    // The empty ones stand for the file's two ends.
    let lines = [""].into_iter().chain(lines.filter(|line| !line.is_empty())).chain([""]);
    Vec::from_iter(lines).windows(width.into()).map(|run| run.join("\n")).collect()
}

fn hash(text: &str) -> u32 {
    (text_hash("", text) >> 32) as u32
}
