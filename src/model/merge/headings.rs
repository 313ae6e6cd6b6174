//! Decides which heading of the base became which heading of a side.
//!
//! There are three witnesses: a heading's name, its place, and the text under it. The diff trusts
//! the name alone, as its specification says. Here a wrong pair would misplace an edit, where a
//! missed one only makes it conflict, so a heading with no clear partner is left without one.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::layout::{Layout, Line};
use super::links::{Links, Pair, balanced_pairs, linked_above, unique_pairs};
use super::titles::{self, are_alike, stem, title, titled, unnumbered};
use super::votes::{Shared, TELLING_WORDS, Votes};
use crate::model::diff::word_set;

pub struct Pairing {
    pub links: Links,
    /// Headings of the base whose pair is a guess.
    pub doubtful: HashSet<usize>,
    /// Those whose text has all gone to another, as that of `Unreleased` goes to a release.
    pub emptied: HashSet<usize>,
}

struct Pairer<'l, 'a> {
    old: &'l Layout<'a>,
    new: &'l Layout<'a>,
    shared: BTreeMap<Pair, Shared>,
    partners: Vec<Pair>,
    /// By heading of the base, the words under it in lines that the side has nowhere.
    lost: Vec<usize>,
    links: Links,
}

/// `telling` are the lines that each text has just once.
pub fn pair(old: &Layout, new: &Layout, telling: &[Pair]) -> Pairing {
    let votes = Votes::count(old, new, telling);
    let mut pairer = Pairer {
        old,
        new,
        partners: votes.partners(old, new),
        shared: votes.shared,
        lost: lost_words(old, new),
        links: Links::between(old.end(), new.end()),
    };
    pairer.by_renumbering();
    pairer.by_unique_name();
    pairer.by_name_under_one_parent();
    let mut guesses = pairer.by_text();
    pairer.by_name_under_one_parent();
    pairer.by_place();
    guesses.extend(pairer.by_first_line());
    pairer.finish(guesses, telling)
}

impl Pairer<'_, '_> {
    /// When `Step 2` has become `Step 3`, the name is the one witness that lies.
    fn by_renumbering(&mut self) {
        let (old, new) = (self.old, self.new);
        let mut series = BTreeMap::<_, Vec<Pair>>::new();
        for &(from, to) in &self.partners {
            let stem = stem(&old[from]).filter(|&stem| Some(stem) == titles::stem(&new[to]));
            if let Some(stem) = stem.filter(|_| title(&old[from]) != title(&new[to])) {
                series.entry((old[from].parent, stem)).or_default().push((from, to));
            }
        }
        if series.is_empty() {
            return;
        }
        // `Week 1` may instead have been edited, and its old text used again for `Week 2`.
        let (givers, takers): (HashSet<_>, HashSet<_>) = self.partners.iter().copied().unzip();
        let mut kept_name = unique_pairs(titled(old), titled(new));
        kept_name.retain(|&(from, to)| {
            let (before, after) = (body_words(old, from), body_words(new, to));
            !(givers.contains(&from) && takers.contains(&to))
                && before.intersection(&after).count() * 2 >= before.len().max(1)
        });
        let (old_kept, new_kept): (HashSet<_>, HashSet<_>) = kept_name.into_iter().unzip();
        for pairs in series.into_values() {
            let is_telling =
                pairs.len() > 1 || self.is_substantial(pairs[0]) || self.says_something(pairs[0].0);
            if is_telling
                && !pairs.iter().any(|(from, to)| old_kept.contains(from) || new_kept.contains(to))
            {
                self.links.extend(pairs);
            }
        }
    }

    fn by_unique_name(&mut self) {
        let (old, new) = (self.old, self.new);
        let mut pairs = unique_pairs(titled(old), titled(new));
        // The `Fixed` of one release is not the `Fixed` of another.
        let mut namesakes = HashMap::new();
        pairs.retain(|&(from, to)| {
            let (a, b) = (old[from].parent, new[to].parent);
            *namesakes.entry((a, b)).or_insert_with(|| title(&old[a]) == title(&new[b]))
                || self.shared.contains_key(&(from, to))
        });
        self.links.extend(pairs);
    }

    fn by_name_under_one_parent(&mut self) {
        let (old, new) = (self.old, self.new);
        // A level at a time, since each pair may be the parents of the next.
        for level in 1..=6 {
            let is_due = |line: &Line| line.level == Some(level);
            let olds = old.headings().filter(|&at| is_due(&old[at]));
            let news = new.headings().filter(|&at| is_due(&new[at]));
            let pairs = unique_pairs(
                olds.map(|at| ((self.links.to[old[at].parent], title(&old[at])), at)),
                news.map(|at| ((Some(new[at].parent), title(&new[at])), at)),
            );
            self.links.extend(pairs);
        }
    }

    /// Returns the renames that could as well be a removal and an unrelated addition.
    fn by_text(&mut self) -> HashSet<usize> {
        let known = self.links.pairs();
        self.links.extend(self.partners.iter().copied());
        let pairs = self.links.pairs();
        let neighbours = linked_above(&self.links.from);
        let mut doubtful = HashSet::new();
        for three in pairs.windows(3).filter(|three| known.binary_search(&three[1]).is_err()) {
            let (above, pair @ (from, to), below) = (three[0].1, three[1], three[2].1);
            let is_in_place = neighbours[to] == above || neighbours[below] == to;
            let is_named_alike = are_alike(&self.old[from], &self.new[to]);
            if is_in_place {
                if !is_named_alike && !self.is_substantial(pair) {
                    doubtful.insert(from);
                }
            } else if self.lost[from] > 0
                || !is_named_alike && self.shared[&pair].words < TELLING_WORDS
            {
                self.links.cut(pair);
            }
        }
        doubtful
    }

    /// Headings that nothing else tells apart pair in order, if none came or went among them.
    fn by_place(&mut self) {
        let (old, new, links) = (self.old, self.new, &self.links);
        let (old_above, new_above) = (linked_above(&links.to), linked_above(&links.from));
        let olds = old.headings().filter(|&at| links.to[at].is_none());
        let news = new.headings().filter(|&at| links.from[at].is_none());
        // One whose text went to another heading has been told apart.
        let spoken_for: HashSet<_> = self.partners.iter().map(|&(from, _)| from).collect();
        let mut pairs = balanced_pairs(
            olds.map(|at| ((links.to[old_above[at]], old[at].text()), at)),
            news.map(|at| ((Some(new_above[at]), new[at].text()), at)),
        );
        pairs.retain(|(from, _)| !spoken_for.contains(from));
        for (from, to) in pairs {
            if self.links.to[old[from].parent] == Some(new[to].parent) {
                self.links.extend([(from, to)]);
            }
        }
    }

    /// Of two sections that were joined, the first keeps its heading, though the second gave it
    /// more text. Returns the headings that could be either of two such.
    fn by_first_line(&mut self) -> Vec<usize> {
        let (old, new, mut guesses) = (self.old, self.new, Vec::new());
        let headings = Vec::from_iter(old.headings());
        for (&first, &second) in headings.iter().zip(headings.iter().skip(1)).rev() {
            let (None, Some(mate)) = (self.links.to[first], self.links.to[second]) else {
                continue;
            };
            let opens_alike = |at: usize| old[at + 1].content() == new[mate + 1].content();
            if is_told_by_name(&old[second], &new[mate], &old[first]) || opens_alike(second) {
                continue;
            }
            if opens_alike(first) {
                self.links.cut((second, mate));
                self.links.extend([(first, mate)]);
                guesses.push(first);
            } else {
                guesses.push(second);
            }
        }
        guesses
    }

    /// A heading that is known by nothing but its parent is no surer than that parent.
    fn finish(self, mut doubtful: HashSet<usize>, telling: &[Pair]) -> Pairing {
        let (old, to) = (self.old, &self.links.to);
        let elsewhere = self.partners.iter().filter(|&&(from, partner)| {
            old[from].level == self.new[partner].level && to[from] != Some(partner)
        });
        let (contested, refilled): (HashSet<_>, HashSet<_>) = elsewhere.copied().unzip();
        let (mut emptied, page_title) =
            (HashSet::new(), old.title().filter(|&at| old.descendants(at).end == old.end()));
        doubtful.extend(self.with_rivals());
        doubtful.extend(self.with_namesakes());
        doubtful.extend(self.with_borrowed_text(telling));
        for three in self.links.pairs().windows(3) {
            let [(_, above), (from, mate), (_, below)] = [three[0], three[1], three[2]];
            let (parent, shared) = (old[from].parent, self.shared.get(&(from, mate)));
            let has_only_name = shared.is_none() && page_title != Some(from);
            // `This week` may now stand over what was `Next week`.
            let has_other_text = has_only_name && refilled.contains(&mate);
            let kept_little =
                has_only_name || shared.is_some_and(|shared| shared.words < self.lost[from]);
            let is_another_level = has_only_name && old[from].level != self.new[mate].level;
            let has_moved = !(above..below).contains(&mate);
            if has_other_text || is_another_level || kept_little && has_moved {
                doubtful.insert(from);
            }
            if has_only_name && contested.contains(&from) {
                emptied.insert(from);
            } else if page_title != Some(parent)
                && (contested.contains(&parent) && shared.is_none()
                    || doubtful.contains(&parent) && !shared.is_some_and(Shared::is_telling))
            {
                doubtful.insert(from);
            }
        }
        Pairing { links: self.links, doubtful, emptied }
    }

    /// The headings that may as well have become another than their pair. A section that is split
    /// keeps its heading over its first line, though most of its text goes to the new one. One
    /// that now opens as another did may be that other, joined or renamed.
    fn with_rivals(&self) -> Vec<usize> {
        let (old, new, links) = (self.old, self.new, &self.links);
        let is_changed =
            |&at: &usize| links.from[at].is_none_or(|from| opening(old, from) != opening(new, at));
        let new_openings: HashSet<_> =
            new.headings().filter(is_changed).map(|at| opening(new, at)).collect();
        let first_lines = old.headings().map(|at| &old[at + 1]).filter(|line| !line.is_heading());
        let first_lines: HashSet<_> = first_lines.map(Line::content).collect();
        let new_lines: HashMap<_, _> = new.iter().map(Line::content).zip(0..).collect();
        let headings = Vec::from_iter(std::iter::once(0).chain(new.headings()).chain([new.end()]));
        let with_rival = |three: &[usize]| {
            let [above, mate, below] = [three[0], three[1], three[2]];
            let from = links.from[mate]?;
            let may_be_split = links.from[above].is_none()
                && (!is_told_by_name(&old[from], &new[mate], &new[above])
                    || are_alike(&old[from], &new[above])
                    || old[from + 1].content() == new[above + 1].content())
                && (old[from + 1].content() != new[mate + 1].content() || above + 1 == mate);
            let is_renumbered = stem(&old[from]).is_some() && stem(&old[from]) == stem(&new[mate]);
            let is_named_better = |at: usize| {
                links.from[at].is_none()
                    && are_alike(&old[from], &new[at])
                    && !are_alike(&old[from], &new[mate])
                    && !is_renumbered
            };
            let opens_elsewhere = is_changed(&mate) && new_openings.contains(&opening(old, from));
            let has_other_opening = old[from + 1].content() != new[mate + 1].content()
                && first_lines.contains(new[mate + 1].content());
            let first_line = old[from + 1].content();
            let has_lost_opening = title(&old[from]) != title(&new[mate])
                && new_lines
                    .get(first_line)
                    .is_some_and(|&at| !new.descendants(mate).contains(&at));
            (may_be_split
                || has_lost_opening
                || opens_elsewhere
                || has_other_opening
                || is_named_better(above)
                || is_named_better(below))
            .then_some(from)
        };
        let may_live_on =
            |&at: &usize| links.to[at].is_none() && new_openings.contains(&opening(old, at));
        headings
            .windows(3)
            .filter_map(with_rival)
            .chain(old.headings().filter(may_live_on))
            .collect()
    }

    /// The headings that went, moved or were renamed, while another has newly got their name.
    fn with_namesakes(&self) -> Vec<usize> {
        let (old, new, links) = (self.old, self.new, &self.links);
        let pairs = links.pairs();
        let is_settled = |three: &&[Pair]| {
            let [(_, above), (from, to), (_, below)] = [three[0], three[1], three[2]];
            (above..below).contains(&to) && unnumbered(&old[from]) == unnumbered(&new[to])
        };
        let settled: HashSet<_> = pairs.windows(3).filter(is_settled).map(|it| it[1].0).collect();
        let is_new_name = |&at: &usize| {
            links.from[at].is_none_or(|from| unnumbered(&old[from]) != unnumbered(&new[at]))
        };
        let names = new.headings().filter(is_new_name).map(|at| unnumbered(&new[at]));
        let names: HashSet<_> = names.collect();
        let is_in_doubt =
            |at: &usize| !settled.contains(at) && names.contains(&unnumbered(&old[*at]));
        old.headings().filter(is_in_doubt).collect()
    }

    /// The renamed headings whose first old line was under another heading.
    fn with_borrowed_text(&self, telling: &[Pair]) -> Vec<usize> {
        let (old, new) = (self.old, self.new);
        let mut first_lines = HashMap::new();
        for &(from, to) in telling.iter().filter(|&&(from, _)| !old[from].is_heading()) {
            let first = first_lines.entry(new[to].parent).or_insert((to, from));
            *first = (to, from).min(*first);
        }
        let is_borrowed = |&(from, to): &Pair| {
            old[from].text() != new[to].text()
                && first_lines.get(&to).is_some_and(|&(_, line)| old[line].parent != from)
        };
        self.links.pairs().into_iter().filter(is_borrowed).map(|(from, _)| from).collect()
    }

    /// Whether there is more under a heading than a note that something is to come.
    fn says_something(&self, heading: usize) -> bool {
        const FEW_WORDS: usize = 2;
        const TO_COME: &str =
            "tbd tbc todo wip none nothing yet later soon decided determined written filled";
        let words = body_words(self.old, heading);
        words.len() > FEW_WORDS && !word_set(TO_COME).iter().any(|word| words.contains(word))
    }

    fn is_substantial(&self, pair: Pair) -> bool {
        let shared = self.shared[&pair];
        let may_lose = if shared.words < TELLING_WORDS { 0 } else { shared.words };
        shared.is_telling() && self.lost[pair.0] <= may_lose
    }
}

/// Whether two headings have one title, which a third has not.
fn is_told_by_name(old: &Line, new: &Line, rival: &Line) -> bool {
    title(old) == title(new) && title(old) != title(rival)
}

/// A heading's title, less any number, and the line below it.
fn opening<'a>(layout: &Layout<'a>, at: usize) -> ((&'a str, &'a str), &'a str) {
    (unnumbered(&layout[at]), layout[at + 1].content())
}

fn lost_words(old: &Layout, new: &Layout) -> Vec<usize> {
    let kept: HashSet<_> = new.iter().map(Line::content).collect();
    let mut lost = vec![0; old.len()];
    for at in
        (0..old.len()).filter(|&at| !old[at].is_heading() && !kept.contains(old[at].content()))
    {
        let words = old[at].words().len();
        old.ancestors(at).for_each(|heading| lost[heading] += words);
    }
    lost
}

fn body_words(layout: &Layout, heading: usize) -> HashSet<u64> {
    layout[layout.body(heading)].iter().flat_map(Line::words).collect()
}
