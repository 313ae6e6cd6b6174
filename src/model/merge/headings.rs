//! Decides which heading of the base became which heading of a side.
//!
//! There are three witnesses: a heading's name, its place, and the text under it. The diff trusts
//! the name alone, as its specification says. Here a wrong pair would misplace an edit, where a
//! missed one only makes it conflict, so a heading with no clear partner is left without one.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{
    layout::{Layout, Line},
    links::{Links, Pair, balanced_pairs, linked_above, unique_pairs},
};

/// Fewer words than this could well have been written twice, as placeholders are.
pub const TELLING_WORDS: usize = 8;

/// For text that has also kept its place, this many words will do, or two lines.
const TELLING_WORDS_IN_PLACE: usize = 6;

pub struct Pairing {
    pub links: Links,
    /// Headings of the base whose pair is a guess.
    pub doubtful: HashSet<usize>,
}

/// The lines that a heading of the base and one of the side have in common, and nothing else has.
#[derive(Clone, Copy, Default)]
struct Shared {
    words: usize,
    lines: usize,
}

impl Shared {
    fn is_telling(&self) -> bool {
        self.lines > 1 || self.words >= TELLING_WORDS_IN_PLACE
    }
}

struct Pairer<'l, 'a> {
    old: &'l Layout<'a>,
    new: &'l Layout<'a>,
    shared: BTreeMap<Pair, Shared>,
    /// The headings that each got most of their text from the other.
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
    let weak_renames = pairer.by_text();
    pairer.by_name_under_one_parent();
    pairer.by_place();
    Pairing { doubtful: pairer.doubtful(weak_renames), links: pairer.links }
}

impl Pairer<'_, '_> {
    /// When `Step 2` has become `Step 3`, the name is the one witness that lies.
    fn by_renumbering(&mut self) {
        let (old, new) = (self.old, self.new);
        let mut series = BTreeMap::<_, Vec<Pair>>::new();
        for &(from, to) in &self.partners {
            let stem = stem(&old[from]).filter(|&stem| Some(stem) == self::stem(&new[to]));
            if let Some(stem) = stem.filter(|_| title(&old[from]) != title(&new[to])) {
                series.entry((old[from].parent, stem)).or_default().push((from, to));
            }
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
            let is_telling = pairs.len() > 1 || self.is_substantial(pairs[0]);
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

    /// Adds the headings whose text has all gone to another, as that of `Unreleased` goes to a
    /// release, and those that are known by nothing but a parent in such a state.
    fn doubtful(&self, mut doubtful: HashSet<usize>) -> HashSet<usize> {
        let (old, to) = (self.old, &self.links.to);
        let elsewhere = self.partners.iter().filter(|&&(from, partner)| {
            old[from].level == self.new[partner].level && to[from] != Some(partner)
        });
        let contested: HashSet<_> = elsewhere.map(|&(from, _)| from).collect();
        for pair @ (from, _) in old.headings().filter_map(|from| Some((from, to[from]?))) {
            let parent = old[from].parent;
            let is_contested = contested.contains(&from) || contested.contains(&parent);
            if is_contested && !self.shared.contains_key(&pair)
                || doubtful.contains(&parent)
                    && !self.shared.get(&pair).is_some_and(Shared::is_telling)
            {
                doubtful.insert(from);
            }
        }
        doubtful
    }

    fn is_substantial(&self, pair: Pair) -> bool {
        let shared = self.shared[&pair];
        let may_lose = if shared.words < TELLING_WORDS { 0 } else { shared.words };
        shared.is_telling() && self.lost[pair.0] <= may_lose
    }
}

/// What the telling lines say about the headings over them.
struct Votes {
    shared: BTreeMap<Pair, Shared>,
    /// By heading of the base, and of the side: the words that vote under it.
    gave: Vec<usize>,
    got: Vec<usize>,
}

impl Votes {
    fn count(old: &Layout, new: &Layout, telling: &[Pair]) -> Self {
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

    /// Pairs of one level come first.
    fn partners(&self, old: &Layout, new: &Layout) -> Vec<Pair> {
        let mut twins = vec![0; old.len()];
        for &(from, to) in self.shared.keys() {
            twins[from] += usize::from(old[from].text() == new[to].text());
        }
        // Text that went to two headings of its own name does not say which is the old one.
        let clear = self.shared.iter().filter(|&(&(from, to), shared)| {
            shared.words * 2 > self.gave[from].max(self.got[to]) && twins[from] < 2
        });
        let mut partners: Vec<_> = clear.map(|(&pair, _)| pair).collect();
        partners.sort_by_key(|&(from, to)| old[from].level != new[to].level);
        partners
    }
}

/// Each heading that has text, with that text.
fn whole_sections<'a>(layout: &Layout<'a>) -> impl Iterator<Item = (Vec<&'a str>, usize)> {
    let filled = layout.headings().filter(|&at| !layout[at + 1].is_heading());
    filled.map(|at| (layout.texts(at..layout.body(at).end).collect(), at))
}

fn lost_words(old: &Layout, new: &Layout) -> Vec<usize> {
    let kept: HashSet<_> = new.texts(0..new.len()).collect();
    let mut lost = vec![0; old.len()];
    for at in (0..old.len()).filter(|&at| !old[at].is_heading() && !kept.contains(old[at].text())) {
        let words = old[at].words().len();
        old.ancestors(at).for_each(|heading| lost[heading] += words);
    }
    lost
}

fn body_words(layout: &Layout, heading: usize) -> HashSet<u64> {
    layout[layout.body(heading)].iter().flat_map(Line::words).collect()
}

fn titled<'a>(layout: &Layout<'a>) -> impl Iterator<Item = (&'a str, usize)> {
    layout.headings().map(|at| (title(&layout[at]), at))
}

fn title<'a>(heading: &Line<'a>) -> &'a str {
    heading.text().trim_matches(['#', ' ', '\t'])
}

/// What stands before and after the one small number in a title. A date or a version has several.
fn stem<'a>(heading: &Line<'a>) -> Option<(&'a str, &'a str)> {
    let (title, is_digit) = (title(heading), |c: char| c.is_ascii_digit());
    let (before, rest) = title.split_at(title.find(is_digit)?);
    let after = rest.trim_start_matches(is_digit);
    (rest.len() - after.len() <= 2 && !after.contains(is_digit)).then_some((before, after))
}

/// Whether one title is the other with words added, or with another number in front of its words.
fn are_alike(old: &Line, new: &Line) -> bool {
    let (before, after) = (old.words(), new.words());
    let holds = |all: &[u64], some: &[u64]| some.iter().all(|word| all.binary_search(word).is_ok());
    let is_renumbered = stem(old).is_some_and(|(_, words)| words.contains(char::is_alphabetic))
        && stem(old) == stem(new);
    holds(&before, &after) || holds(&after, &before) || is_renumbered
}
