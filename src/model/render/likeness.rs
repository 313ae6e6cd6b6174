//! Which of some removed lines became which of the added ones.

use std::borrow::Cow;
use std::ops::Range;

use crate::model::diff::{alike_in_order, line_edits, word_set};

/// Each piece is compared with all of the other side's, so a side with more is not paired.
const MAX_PIECES: usize = 200;
/// Of one diff's changed lines. Those past it are left as they are.
pub(super) const MAX_COMPARED_BYTES: usize = 256 << 10;

/// Some old lines, and the new ones that took their place.
pub(super) type Group = [Range<usize>; 2];

/// The same diff, with each edited paragraph right above its new text. To a line diff all blank lines
/// are alike, so it may set a paragraph against one that was added beside it.
pub fn realigned<'l>(lines: &[&'l str]) -> Vec<Cow<'l, str>> {
    let is_loose = |line: &str| line.starts_with("- ") || line.starts_with("+ ") || is_blank(line);
    let (mut out, mut room) = (Vec::new(), MAX_COMPARED_BYTES);
    for block in lines.chunk_by(|one, next| is_loose(one) && is_loose(next)) {
        let has = |sign| block.iter().any(|line| line.starts_with(sign));
        let bytes: usize = block.iter().map(|line| line.len()).sum();
        if !has("- ") || !has("+ ") || bytes > room {
            out.extend(block.iter().map(|&line| line.into()));
            continue;
        }
        room -= bytes;
        let [old, new] = ['+', '-'].map(|other| {
            let own = block.iter().filter(|line| !line.starts_with(other));
            Vec::from_iter(own.map(|line| line.get(2..).unwrap_or_default()))
        });
        match groups([&old, &new], paragraphs) {
            Some(groups) => {
                groups.into_iter().for_each(|[from, to]| write(&mut out, &old[from], &new[to]));
            }
            None => out.extend(block.iter().map(|&line| line.into())),
        }
    }
    out
}

fn write(out: &mut Vec<Cow<'_, str>>, old: &[&str], new: &[&str]) {
    let mut mark = |sign: char, lines: &[&str]| {
        out.extend(lines.iter().map(|line| format!("{sign} {line}").into()));
    };
    let mut done = 0;
    for edit in line_edits(old, new) {
        mark(' ', &old[done..edit.old.start]);
        done = edit.old.end;
        mark('-', &old[edit.old]);
        mark('+', &new[edit.new]);
    }
    mark(' ', &old[done..]);
}

/// Cuts both sides into the `pieces` that are alike and what lies between those. `None` if that
/// would part phrases that the sides share, as it does where text was wrapped anew, split or joined.
pub(super) fn groups(
    sides: [&[&str]; 2],
    pieces: fn(&[&str]) -> Vec<Range<usize>>,
) -> Option<Vec<Group>> {
    let [old, new] = sides.map(pieces);
    if !(2..=MAX_PIECES).contains(&old.len().max(new.len())) {
        return None;
    }
    let sets = |lines: &[&str], pieces: &[Range<usize>]| {
        Vec::from_iter(pieces.iter().map(|piece| word_set(&lines[piece.clone()].join("\n"))))
    };
    let pairs = alike_in_order(&sets(sides[0], &old), &sets(sides[1], &new));
    if pairs.is_empty() {
        return None;
    }
    let (mut groups, mut done) = (Vec::new(), [0, 0]);
    for (old, new) in pairs.into_iter().map(|(from, to)| (&old[from], &new[to])) {
        groups.extend([[done[0]..old.start, done[1]..new.start], [old.clone(), new.clone()]]);
        done = [old.end, new.end];
    }
    groups.push([done[0]..sides[0].len(), done[1]..sides[1].len()]);
    let whole = [sides.map(|lines| 0..lines.len())];
    // One phrase, such as "of the", may be shared by chance.
    (shared_phrases(sides, &groups) + 1 >= shared_phrases(sides, &whole)).then_some(groups)
}

pub(super) fn single_lines(lines: &[&str]) -> Vec<Range<usize>> {
    (0..lines.len()).filter(|&at| !is_blank(lines[at])).map(|at| at..at + 1).collect()
}

fn paragraphs(lines: &[&str]) -> Vec<Range<usize>> {
    let mut pieces = single_lines(lines);
    pieces.dedup_by(|next, kept| {
        let goes_on = kept.end == next.start;
        kept.end += usize::from(goes_on);
        goes_on
    });
    pieces
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// How many words stay along with the word before them, if each group is compared by itself.
fn shared_phrases(sides: [&[&str]; 2], groups: &[Group]) -> usize {
    let (mut phrases, mut is_in_phrase) = (0, false);
    for group in groups {
        let [old, new] = [0, 1].map(|side| {
            let lines = sides[side][group[side].clone()].iter();
            Vec::from_iter(lines.flat_map(|line| line.split_whitespace()))
        });
        let mut stay = |words: usize, is_edit_next: bool| {
            phrases += words.saturating_sub(usize::from(!is_in_phrase));
            is_in_phrase = !is_edit_next && (is_in_phrase || words > 0);
        };
        let mut done = 0;
        for edit in line_edits(&old, &new) {
            stay(edit.old.start - done, true);
            done = edit.old.end;
        }
        stay(old.len() - done, false);
    }
    phrases
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::diff::line_diff;

    fn side(lines: &[Cow<'_, str>], other: char) -> String {
        let own = lines.iter().filter(|line| !line.starts_with(other));
        Vec::from_iter(own.map(|line| &line[2..])).join("\n")
    }

    #[test]
    fn an_edited_paragraph_stands_above_its_new_text() {
        let lines = [
            "  Top",
            "  ",
            "- We bill monthly.",
            "+ We had a trial.",
            "  ",
            "+ We bill yearly.",
            "+ ",
            "  End",
        ];
        assert_eq!(
            realigned(&lines),
            [
                "  Top",
                "  ",
                "+ We had a trial.",
                "+ ",
                "- We bill monthly.",
                "+ We bill yearly.",
                "  ",
                "  End"
            ]
        );
    }

    #[test]
    fn both_texts_can_still_be_read_from_it() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut text = || -> String {
            let parts = ["a b ", "c ", "d e f ", "語語", "- ", "\n", "\n\n", "\n \n"];
            (0..random.usize(1..16)).map(|_| random.choice(parts).unwrap()).collect()
        };
        for _ in 0..3000 {
            let (old, new) = (text(), text());
            let diff = line_diff(&old, &new);
            let lines = realigned(&Vec::from_iter(diff.split('\n')));
            assert_eq!((side(&lines, '+'), side(&lines, '-')), (old, new));
        }
    }
}
