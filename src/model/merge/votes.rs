//! What the text under a heading says about which heading it is.

use std::collections::BTreeMap;

use super::layout::Layout;
use super::links::{Pair, unique_pairs};

/// Fewer words than this could well have been written twice, as placeholders are.
pub const TELLING_WORDS: usize = 8;

/// For text that has also kept its place, this many words will do, or two lines.
const TELLING_WORDS_IN_PLACE: usize = 6;

/// The lines that a heading of the base and one of the side have in common, and nothing else has.
#[derive(Clone, Copy, Default)]
pub struct Shared {
    pub words: usize,
    lines: usize,
}

impl Shared {
    pub fn is_telling(&self) -> bool {
        self.lines > 1 || self.words >= TELLING_WORDS_IN_PLACE
    }
}

/// What the telling lines say about the headings over them.
pub struct Votes {
    pub shared: BTreeMap<Pair, Shared>,
    /// By heading of the base, and of the side: the words that vote under it.
    gave: Vec<usize>,
    got: Vec<usize>,
}

impl Votes {
    pub fn count(old: &Layout, new: &Layout, telling: &[Pair]) -> Self {
        let mut votes =
            Self { shared: BTreeMap::new(), gave: vec![0; old.len()], got: vec![0; new.len()] };
        for &(from, to) in telling {
            let vote = Shared {
                words: old[from].words().len(),
                lines: usize::from(!old[from].is_heading()),
            };
            let (olds, news) =
                (Vec::from_iter(old.ancestors(from)), Vec::from_iter(new.ancestors(to)));
            // At one depth, headings go by that depth, since all their levels may have changed.
            let correspond = |a: usize, b: usize| {
                if olds.len() == news.len() {
                    a == b
                } else {
                    old[olds[a]].level == new[news[b]].level || (a, b, vote.lines) == (0, 0, 1)
                }
            };
            for (a, b) in (0..olds.len()).flat_map(|a| (0..news.len()).map(move |b| (a, b))) {
                if correspond(a, b) {
                    let shared = votes.shared.entry((olds[a], news[b])).or_default();
                    shared.words += vote.words;
                    shared.lines += vote.lines;
                }
            }
            olds.iter().for_each(|&heading| votes.gave[heading] += vote.words);
            news.iter().for_each(|&heading| votes.got[heading] += vote.words);
        }
        // Common lines can still make up a section that is the only one of its kind.
        for pair @ (from, to) in unique_pairs(whole_sections(old), whole_sections(new)) {
            if votes.gave[from] + votes.got[to] == 0 {
                votes.shared.insert(pair, Shared { words: 1, lines: 1 });
            }
        }
        votes
    }

    /// The headings that got their text from each other, those of one level and name first.
    pub fn partners(&self, old: &Layout, new: &Layout) -> Vec<Pair> {
        let mut twins = vec![0; old.len()];
        for &(from, to) in self.shared.keys() {
            twins[from] += usize::from(old[from].text() == new[to].text());
        }
        let is_clear = |&(&(from, to), shared): &(&Pair, &Shared)| {
            let (gave, got) = (self.gave[from], self.got[to]);
            // Split or joined, a section still begins with its own heading and first line.
            let starts_alike =
                old.texts(from..from + 2).eq(new.texts(to..to + 2)) && !old[from + 1].is_heading();
            shared.words * 2 > gave.max(got) || starts_alike && shared.words == gave.min(got)
        };
        // Text that went to two headings of its own name does not say which is the old one.
        let clear = self.shared.iter().filter(is_clear).filter(|((from, _), _)| twins[*from] < 2);
        let mut partners: Vec<_> = clear.map(|(&pair, _)| pair).collect();
        partners.sort_by_key(|&(from, to)| {
            (old[from].level != new[to].level, old[from].text() != new[to].text())
        });
        partners
    }
}

/// Each heading that has text, with that text.
fn whole_sections<'a>(layout: &Layout<'a>) -> impl Iterator<Item = (Vec<&'a str>, usize)> {
    let filled = layout.headings().filter(|&at| !layout[at + 1].is_heading());
    filled.map(|at| (layout.texts(at..layout.body(at).end).collect(), at))
}
