//! The line diff, as edits and as text.

use std::collections::HashMap;
use std::ops::Range;

use super::lcs;

/// A line diff is minimal when neither page has more lines than this. In a longer page, a stretch
/// of changes over `MINIMAL_LINES² / lines` long is cut into parts that are each diffed minimally,
/// so no page costs more work than one of this length.
pub(super) const MINIMAL_LINES: usize = 40_000;

/// Replaces the `old` lines with the `new` ones. One of the two may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LineEdit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The edits that turn `old` into `new`, in order, with at least one common line between any two.
pub fn line_edits(old: &[&str], new: &[&str]) -> Vec<LineEdit> {
    let longest = old.len().max(new.len());
    edits(old.iter().copied(), new.iter().copied(), longest)
}

/// Every line of both texts, marked `- `, `+ ` or with two spaces. An empty text has no lines.
pub fn line_diff(from: &str, to: &str) -> String {
    render(from, to, count(from).max(count(to)))
}

pub(super) fn count(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() + usize::from(!text.is_empty())
}

/// [`line_diff`] for two bodies out of pages of up to `page_lines` lines.
pub(super) fn render(from: &str, to: &str, page_lines: usize) -> String {
    let (from, to) = (terminated(from), terminated(to));
    let (head, tail) = common_ends(from.as_bytes(), to.as_bytes());
    let old_middle = &from[head..from.len() - tail];
    let new_middle = &to[head..to.len() - tail];

    let mut out = String::with_capacity((from.len() + new_middle.len()) * 9 / 8);
    mark(&mut out, "  ", split(&from[..head]));
    let (mut old, mut new) = (split(old_middle), split(new_middle));
    let mut done = 0;
    for edit in edits(split(old_middle), split(new_middle), page_lines) {
        let kept = edit.old.start - done;
        mark(&mut out, "  ", old.by_ref().take(kept));
        mark(&mut out, "- ", old.by_ref().take(edit.old.len()));
        new.by_ref().take(kept).for_each(drop);
        mark(&mut out, "+ ", new.by_ref().take(edit.new.len()));
        done = edit.old.end;
    }
    mark(&mut out, "  ", old.chain(split(&from[from.len() - tail..])));
    out.pop();
    out
}

/// With a newline after each line, the last line is like any other.
fn terminated(text: &str) -> String {
    [text, if text.is_empty() { "" } else { "\n" }].concat()
}

/// The lines of a terminated text, each with its newline.
fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes())
        .map(move |newline| &text[std::mem::replace(&mut start, newline + 1)..=newline])
}

fn mark<'a>(out: &mut String, marker: &str, lines: impl Iterator<Item = &'a str>) {
    for line in lines {
        out.push_str(marker);
        out.push_str(line);
    }
}

/// The bytes of whole lines that two terminated texts share at the start and at the end, found a
/// block at a time. Most edits are small, and this spares hashing the rest. It may stop short.
fn common_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    const BLOCK: usize = 32;
    let same = |(old, new): &(&[u8; BLOCK], &[u8; BLOCK])| old == new;
    let blocks = old.as_chunks().0.iter().zip(new.as_chunks().0);
    let shared = &old[..blocks.take_while(same).count() * BLOCK];
    let head = memchr::memrchr(b'\n', shared).map_or(0, |newline| newline + 1);

    let (old, new) = (&old[head..], &new[head..]);
    let blocks = (old.as_rchunks().1.iter().rev()).zip(new.as_rchunks().1.iter().rev());
    let shared = &old[old.len() - blocks.take_while(same).count() * BLOCK..];
    let tail = memchr::memchr(b'\n', shared).map_or(0, |newline| shared.len() - newline - 1);
    (head, tail)
}

fn edits<'a>(
    old: impl Iterator<Item = &'a str>,
    new: impl Iterator<Item = &'a str>,
    page_lines: usize,
) -> Vec<LineEdit> {
    const ONLY_NEW: u32 = u32::MAX;
    let mut ids: HashMap<&str, u32> = HashMap::new();
    let mut intern = |line| {
        let next = ids.len() as u32;
        *ids.entry(line).or_insert(next)
    };
    let mut old: Vec<u32> = old.map(&mut intern).collect();
    let mut new: Vec<u32> = new.map(|l| *ids.get(l).unwrap_or(&ONLY_NEW)).collect();
    let (old_count, new_count, distinct) = (old.len(), new.len(), ids.len());
    drop(ids);

    // A line that one side lacks is in no common subsequence, so the search can go without it.
    let new_positions = keep(&mut new, |id| id != ONLY_NEW);
    let mut in_new = vec![false; distinct];
    new.iter().for_each(|&id| in_new[id as usize] = true);
    let old_positions = keep(&mut old, |id| in_new[id as usize]);

    let mut edits = Vec::new();
    let mut next = (0, 0);
    let mut common = |old: usize, new: usize| {
        if (old, new) != next {
            edits.push(LineEdit { old: next.0..old, new: next.1..new });
        }
        next = (old + 1, new + 1);
    };
    let exact_length = MINIMAL_LINES * MINIMAL_LINES / page_lines.max(1);
    lcs::find(&old, &new, distinct, exact_length, |old, new| {
        common(old_positions[old] as usize, new_positions[new] as usize);
    });
    common(old_count, new_count);
    edits
}

/// Keeps the wanted ids and tells where they stood.
fn keep(ids: &mut Vec<u32>, wanted: impl Fn(u32) -> bool) -> Vec<u32> {
    let kept = (0..).zip(ids.iter()).filter(|(_, id)| wanted(**id));
    let positions = kept.map(|(position, _)| position).collect();
    ids.retain(|&id| wanted(id));
    positions
}

/// The places of the lines of a diff that have a change within `reach`, and a `None` for each run of
/// the others.
pub fn near_changes(lines: &[&str], reach: usize) -> Vec<Option<usize>> {
    let is_near = |&at: &usize| {
        let around = &lines[at.saturating_sub(reach)..lines.len().min(at + reach + 1)];
        around.iter().any(|line| line.starts_with(['+', '-']))
    };
    let mut shown = Vec::from_iter((0..lines.len()).map(|at| Some(at).filter(is_near)));
    shown.dedup();
    shown
}
