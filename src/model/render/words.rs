//! The words that differ within a run of changed lines.

use std::ops::Range;

use dissimilar::Chunk;

use super::likeness::{MAX_COMPARED_BYTES, groups, single_lines};
use crate::model::diff::line_edits;

/// The character differ has no deadline, so it gets only short words, and only so many.
const MAX_WORD_BYTES: usize = 2048;

struct Word<'l> {
    line: usize,
    start: usize,
    text: &'l str,
}

/// For each of a diff's lines, the spans to mark. A removed line is compared with the added one that
/// is most like it. Where a rewrapping leaves no line its counterpart, a run is compared as a whole.
pub fn highlights(lines: &[&str]) -> Vec<Vec<Range<usize>>> {
    let mut marks = vec![Vec::<Range<usize>>::new(); lines.len()];
    let end = |from: usize, sign| {
        from + lines[from..].iter().take_while(|line| line.starts_with(sign)).count()
    };
    let (mut at, mut room) = (0, MAX_COMPARED_BYTES);
    while at < lines.len() {
        let removed = at..end(at, "- ");
        let added = removed.end..end(removed.end, "+ ");
        let bytes: usize = lines[at..added.end].iter().map(|line| line.len()).sum();
        at = added.end.max(at + 1);
        if removed.is_empty() || added.is_empty() || bytes > room {
            continue;
        }
        room -= bytes;
        let [old, new] = [&removed, &added]
            .map(|side| Vec::from_iter(lines[side.clone()].iter().map(|line| &line[2..])));
        let groups = groups([&old, &new], single_lines);
        let of = |side: &Range<usize>, own: Range<usize>| {
            words(lines, side.start + own.start..side.start + own.end)
        };
        let groups = groups.unwrap_or_else(|| vec![[0..old.len(), 0..new.len()]]).into_iter();
        for (line, span) in
            groups.flat_map(|[old, new]| changed(&of(&removed, old), &of(&added, new)))
        {
            match marks[line].last_mut() {
                Some(last)
                    if lines[line]
                        .get(last.end..span.start)
                        .is_none_or(|gap| gap.trim().is_empty()) =>
                {
                    last.end = last.end.max(span.end)
                }
                _ => marks[line].push(span),
            }
        }
    }
    marks
}

fn words<'l>(lines: &[&'l str], among: Range<usize>) -> Vec<Word<'l>> {
    let of = |line: usize| {
        let whole = lines[line];
        whole[2..].split_whitespace().map(move |text| Word {
            line,
            start: text.as_ptr().addr() - whole.as_ptr().addr(),
            text,
        })
    };
    among.flat_map(of).collect()
}

/// Each span with its line, and those of one line in order.
fn changed(old: &[Word], new: &[Word]) -> Vec<(usize, Range<usize>)> {
    let [old_texts, new_texts] =
        [old, new].map(|words| Vec::from_iter(words.iter().map(|word| word.text)));
    let mut spans = Vec::new();
    let mut add = |word: &Word, part: Range<usize>| {
        spans.push((word.line, word.start + part.start..word.start + part.end))
    };
    for edit in line_edits(&old_texts, &new_texts) {
        let (old, new) = (&old[edit.old], &new[edit.new]);
        if old.len() != new.len() {
            old.iter().chain(new).for_each(|word| add(word, 0..word.text.len()));
            continue;
        }
        for (old, new) in old.iter().zip(new) {
            for (word, parts) in [old, new].into_iter().zip(changed_parts(old.text, new.text)) {
                let whole = parts.is_empty().then_some(0..word.text.len());
                parts.into_iter().chain(whole).for_each(|part| add(word, part));
            }
        }
    }
    spans
}

/// What has no space in it may be a URL, or a whole sentence of Chinese.
fn changed_parts(old: &str, new: &str) -> [Vec<Range<usize>>; 2] {
    let (mut in_old, mut in_new, mut old_at, mut new_at) = (Vec::new(), Vec::new(), 0, 0);
    let is_short = old.len().max(new.len()) <= MAX_WORD_BYTES;
    for chunk in if is_short { dissimilar::diff(old, new) } else { Vec::new() } {
        let (removed, added) = match chunk {
            Chunk::Equal(text) => {
                (old_at, new_at) = (old_at + text.len(), new_at + text.len());
                continue;
            }
            Chunk::Delete(text) => (text.len(), 0),
            Chunk::Insert(text) => (0, text.len()),
        };
        mark(&mut in_old, old, old_at..old_at + removed);
        mark(&mut in_new, new, new_at..new_at + added);
        (old_at, new_at) = (old_at + removed, new_at + added);
    }
    [in_old, in_new]
}

/// Adds a span, widened to whole words in the scripts that space them.
fn mark(marks: &mut Vec<Range<usize>>, line: &str, span: Range<usize>) {
    let in_word = |c: char| c.is_alphanumeric() && c < '\u{2e80}';
    let changed = &line[span.clone()];
    let start = if changed.starts_with(in_word) {
        line[..span.start].trim_end_matches(in_word).len()
    } else {
        span.start
    };
    let end = if changed.ends_with(in_word) {
        line.len() - line[span.end..].trim_start_matches(in_word).len()
    } else {
        span.end
    };
    match marks.last_mut() {
        Some(last) if start <= last.end => last.end = last.end.max(end),
        _ if start < end => marks.push(start..end),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked<'l>(lines: &[&'l str]) -> Vec<&'l str> {
        let spans = lines.iter().zip(highlights(lines));
        spans.flat_map(|(line, spans)| spans.into_iter().map(|span| &line[span])).collect()
    }

    #[test]
    fn only_the_changed_words_of_a_run_are_marked() {
        assert_eq!(
            marked(&["- Bill them monthly, in März", "+ Bill them yearly, in März"]),
            ["monthly", "yearly"]
        );
        assert_eq!(
            marked(&[
                "- Try 3 times.",
                "- Wait 10 days.",
                "+ Skip these.",
                "+ Try 5 times.",
                "+ Wait 30 days."
            ]),
            ["3", "10", "Skip these.", "5", "30"]
        );
        assert_eq!(marked(&["- one two", "- three", "+ one", "+ two three four"]), ["four"]);
        assert_eq!(
            marked(&["- The job runs at noon.", "+ The queue is new.", "+ The job runs at night."]),
            ["noon", "The queue is new.", "night"]
        );
        assert_eq!(marked(&["- 每月向客户收费一次", "+ 每年向客户收费一次"]), ["月", "年"]);
    }
}
