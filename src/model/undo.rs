//! Taking a change to a page back, and what going back to an old version drops.

use std::collections::{BTreeSet, HashSet};

use super::api::EvolutionEntry;
use super::merge::{Clash, Part, Side, WHOLE_PAGE, merge_with};
use super::outcome::LaterWork;

/// A page on its way back.
#[derive(Default)]
pub struct Undoing {
    /// `None` is no page.
    pub text: Option<String>,
    /// The parts in which the text had moved on from a change that was to be undone.
    pub built_upon: BTreeSet<String>,
}

impl Undoing {
    pub fn of(text: Option<String>) -> Self {
        Self { text, built_upon: BTreeSet::new() }
    }

    /// Merges the way from `after` back to `before` into the text. Where that clashes, the text
    /// stays as it is, unless `force` is on.
    pub fn take_back(&mut self, before: Option<&str>, after: Option<&str>, force: bool) {
        match (before, after, self.text.as_deref()) {
            (Some(before), Some(after), Some(now)) => {
                let choose = |clash: &Clash| {
                    let (Part::Section(name) | Part::Field(name)) = &clash.part;
                    self.built_upon.insert(name.clone());
                    Some(if force { Side::Theirs } else { Side::Mine })
                };
                if let Ok(text) = merge_with(after, before, now, choose) {
                    self.text = Some(text);
                }
            }
            // It has been put back already, or there is nothing left to remove.
            (_, None, Some(_)) | (None, _, None) => {}
            (_, _, now) => {
                let has_moved_on = now != after;
                self.built_upon.extend(has_moved_on.then(|| WHOLE_PAGE.to_owned()));
                if force || !has_moved_on {
                    self.text = before.map(str::to_owned);
                }
            }
        }
    }
}

/// The sections in which `old` has lines that one of `later` wrote, and that `new` lacks.
pub fn dropped_work(later: &[EvolutionEntry], old: &str, new: &str) -> Vec<LaterWork> {
    let lost = &lines(old) - &lines(new);
    let mut dropped = Vec::new();
    for EvolutionEntry { commit, diff } in later {
        for section in diff.preamble.iter().chain(&diff.sections) {
            if !(&lines(&section.to) - &lines(&section.from)).is_disjoint(&lost) {
                dropped
                    .push(LaterWork { heading: section.heading.clone(), commit: commit.clone() });
            }
        }
    }
    dropped
}

fn lines(text: &str) -> HashSet<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOOD: &str = "## A\none\n\n## B\ntwo\n";
    const BAD: &str = "## A\nwrong\n\n## B\nworse\n";
    const BUILT: &str = "## A\nwrong, but mended\n\n## B\nworse\n\n## C\nnew\n";

    fn undone(texts: [Option<&str>; 3], force: bool) -> (Option<String>, Vec<String>) {
        let [before, after, now] = texts;
        let mut page = Undoing::of(now.map(Into::into));
        page.take_back(before, after, force);
        (page.text, page.built_upon.into_iter().collect())
    }

    #[test]
    fn what_was_built_upon_goes_back_only_by_force() {
        for (texts, part, gently, by_force) in [
            (
                [Some(GOOD), Some(BAD), Some(BUILT)],
                "## A",
                Some("## A\nwrong, but mended\n\n## B\ntwo\n\n## C\nnew\n"),
                Some("## A\none\n\n## B\ntwo\n\n## C\nnew\n"),
            ),
            ([None, Some(BAD), Some(BUILT)], WHOLE_PAGE, Some(BUILT), None),
            ([Some(GOOD), Some(BAD), None], WHOLE_PAGE, None, Some(GOOD)),
        ] {
            assert_eq!(undone(texts, false), (gently.map(Into::into), vec![part.into()]));
            assert_eq!(undone(texts, true), (by_force.map(Into::into), vec![part.into()]));
        }
    }

    #[test]
    fn undoing_twice_is_undoing_once() {
        for [before, after] in [[Some(GOOD), Some(BAD)], [None, Some(BAD)], [Some(GOOD), None]] {
            for now in [after, before] {
                assert_eq!(undone([before, after, now], false), (before.map(Into::into), vec![]));
            }
        }
    }
}
