//! Which of the text that a commit deleted is really gone.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use super::step::{Lost, Step};
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::lines::{self, lines_of};
use crate::model::search::{FRONTMATTER_PLACE, for_each_term};
use crate::model::secret::{Cue, mask_removed};
use crate::model::without_comments;

/// Text that a commit deleted, and that it did not put anywhere else. Its secrets are masked, so
/// that no search finds them, and no hit quotes them.
pub struct Dropped {
    pub heading: String,
    /// As search gives it for removed text.
    pub place: String,
    pub text: String,
    /// Those of its terms that nothing written by the same commit has.
    pub vanished: HashSet<String>,
}

/// What each of one commit's steps dropped. Text that only moved, to another page too, or that was
/// only wrapped anew, is not dropped. `in_message` is the cue that the commit's message has.
pub fn dropped(steps: &[Step<'_>], in_message: Option<Cue>) -> Vec<Vec<Dropped>> {
    let mut written = Written::default();
    if steps.iter().any(|step| !step.lost.is_empty() || !lost_summaries(step).is_empty()) {
        steps.iter().flat_map(|step| &step.gained).for_each(|stretch| written.add(stretch));
    }
    let of_step = |step: &Step<'_>| {
        let still_there: HashSet<_> = if step.lost.is_empty() {
            HashSet::new()
        } else {
            lines_of(step.pages[1].text).map(str::trim).collect()
        };
        let is_gone = |line: &str| !still_there.contains(line.trim()) && !written.has_phrase(line);
        let around = LazyCell::new(|| in_message.max(step.pages[0].cue()));
        let mut found = Vec::new();
        for summary in lost_summaries(step).into_iter().filter(|it| !written.has_phrase(it)) {
            let mut successors = Written::default();
            successors.add(&Vec::from_iter(step.pages[1].summaries()));
            if !successors.has_phrase(summary) {
                let text = mask_removed(summary, *around).into_owned();
                let vanished = &written.lacks(&[&text]) & &successors.lacks(&[&text]);
                let (heading, place) = (PREAMBLE_HEADING.into(), FRONTMATTER_PLACE.into());
                found.push(Dropped { heading, place, text, vanished });
            }
        }
        let old = step.pages[0].text;
        let line_ends = LazyCell::new(|| {
            Vec::from_iter(lines::within(old, 0..old.len()).map(|it| it.span.end))
        });
        for Lost { heading, whole, body, stretches } in &step.lost {
            let start =
                body.span.end - old[body.span.clone()].trim_start_matches(['\r', '\n']).len();
            let (first_line, body) = (line_ends.partition_point(|&end| end <= start), &*body.text);
            let lines = Vec::from_iter(body.lines());
            let uncommented = without_comments(body);
            let shown = Vec::from_iter(uncommented.lines());
            let is_comment = |line: usize| {
                shown.get(line).is_none_or(|it| it.trim().is_empty())
                    && !lines[line].trim().is_empty()
            };
            // What gives a secret away may be on a line that stays, or in the heading.
            let masked = LazyCell::new(|| masked_lines(heading, &uncommented, *around));
            for stretch in stretches {
                let gone: Vec<_> =
                    stretch.iter().map(|&line| is_gone(lines[line]) && !is_comment(line)).collect();
                let Some((first, last)) =
                    gone.iter().position(|&gone| gone).zip(gone.iter().rposition(|&gone| gone))
                else {
                    continue;
                };
                // Blank lines, fences and the like stay, so that the text reads as it did.
                let kept = (first..=last)
                    .filter(|&at| gone[at] || !lines[stretch[at]].contains(char::is_alphanumeric));
                let (heading, masked) = &*masked;
                let text = Vec::from_iter(kept.map(|at| masked[stretch[at]].as_str())).join("\n");
                if text.trim().is_empty() {
                    continue;
                }
                let vanished = written.lacks(&[if *whole { heading } else { "" }, &text]);
                let place =
                    format!("{}-{}", first_line + stretch[first], first_line + stretch[last]);
                found.push(Dropped { heading: heading.clone(), place, text, vanished });
            }
        }
        found
    };
    steps.iter().map(of_step).collect()
}

fn lost_summaries<'p>(step: &Step<'p>) -> Vec<&'p str> {
    let [old, new] = step.pages;
    let kept = HashSet::<_>::from_iter(new.summaries());
    old.summaries().filter(|summary| !kept.contains(summary)).collect()
}

/// A section's heading, and each line of its body, with no secret.
fn masked_lines(heading: &str, body: &str, around: Option<Cue>) -> (String, Vec<String>) {
    let section = format!("{heading}\n{body}");
    let section = mask_removed(&section, around);
    let mut lines = section.split('\n').map(|line| line.trim_end_matches('\r').to_owned());
    (lines.next().unwrap_or_default(), lines.collect())
}

/// The terms that a commit wrote, and each pair of neighbours among them, as hashes.
#[derive(Default)]
struct Written {
    hasher: RandomState,
    seen: HashSet<u64>,
}

impl Written {
    /// The hash of each term, and of each term with the one before it.
    fn for_each_hash(hasher: &RandomState, lines: &[&str], mut found: impl FnMut(u64)) {
        let mut previous = None;
        for line in lines {
            for_each_term(line, |term| {
                let hash = hasher.hash_one(term);
                found(hash);
                if let Some(previous) = previous.replace(hash) {
                    found(hasher.hash_one((previous, hash)));
                }
            });
        }
    }

    fn add(&mut self, stretch: &[&str]) {
        Self::for_each_hash(&self.hasher, stretch, |hash| {
            self.seen.insert(hash);
        });
    }

    fn has_phrase(&self, line: &str) -> bool {
        let mut has = true;
        Self::for_each_hash(&self.hasher, &[line], |hash| has &= self.seen.contains(&hash));
        has
    }

    fn lacks(&self, texts: &[&str]) -> HashSet<String> {
        let mut terms = HashSet::new();
        for text in texts {
            for_each_term(text, |term| {
                if !self.seen.contains(&self.hasher.hash_one(term)) && !terms.contains(term) {
                    terms.insert(term.to_owned());
                }
            });
        }
        terms
    }
}
