//! Writes the base's lines in a given order, with both sides' changes.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    Side, Three,
    endings::append,
    items,
    revision::{Change, Leaning},
    sides::{Section, Sides},
};

/// The side that has its way in each section that clashed.
pub type Choices = BTreeMap<Section, Side>;

/// Where a line is in each version, or the line that it replaces.
pub type Places = Three<Option<usize>>;

#[derive(Default)]
pub struct Woven {
    pub text: String,
    /// One for each line of the text's layout.
    pub origins: Vec<Origin>,
    /// Where both sides put in text, and it is not known how the two go together.
    pub collisions: Vec<Section>,
}

#[derive(Clone, Copy)]
pub struct Origin {
    pub places: Places,
    /// `None` for a line that both sides have.
    pub author: Option<Side>,
    pub section: Section,
}

struct Weaver<'s, 'l, 'a> {
    sides: &'s Sides<'l, 'a>,
    choices: &'s Choices,
    woven: Woven,
    last: Option<Places>,
}

pub fn weave(sides: &Sides, order: &[usize], choices: &Choices) -> Woven {
    let mut weaver = Weaver { sides, choices, woven: Woven::default(), last: None };
    for &line in order {
        weaver.insertions(line, true);
        weaver.line(line);
        weaver.insertions(line + 1, false);
    }
    weaver.woven
}

impl Weaver<'_, '_, '_> {
    fn applies(&self, side: Side, change: &Change) -> bool {
        if change.is_agreed {
            return side == Side::Theirs;
        }
        self.choices.get(&self.sides.section_of(side, change)) != Some(&side.other())
    }

    fn line(&mut self, line: usize) {
        let sides = self.sides;
        for side in Side::BOTH {
            let change = sides.of(side).change_of(line);
            if let Some(change) = change.filter(|change| self.applies(side, change)) {
                if change.old.start == line {
                    self.write_change(side, change, change.new.clone());
                }
                return;
            }
        }
        let (places, section) = (sides.places(line), sides.section_at(line));
        let lines = sides
            .layouts()
            .zip(places)
            .map(|(layout, at)| at.map_or(&sides.base[line], |at| &layout[at]));
        let (texts, raws) = (lines.map(|line| line.text()), lines.map(|line| line.raw));
        let writer = self.choices.get(&section).copied().or(raws.winner()).or(texts.winner());
        let author = writer.filter(|_| texts.theirs != texts.mine);
        self.write(
            raws.side(writer.unwrap_or(Side::Theirs)),
            Origin { places, author, section },
            places,
        );
    }

    /// What goes in above a line of the base: either right above it, or right below the line that
    /// was before it. Those are two places if one side has parted the lines.
    fn insertions(&mut self, below: usize, lead: bool) {
        let sides = self.sides;
        let mut changes = Vec::new();
        for side in Side::BOTH {
            let all = sides.of(side).insertions_above(below).iter();
            let due =
                all.filter(|change| self.applies(side, change) && self.leads(side, change) == lead);
            changes.extend(due.map(|change| (side, change)));
        }
        // Text, then new sections with the deepest first, then a new heading over old text, and
        // last what was written onto the start of that text.
        changes.sort_by_key(|&(side, change)| {
            let own = sides.of(side);
            let is_last = !own.adds_section(change) && own.leaning(change) == Leaning::Below;
            let level = own.lines(change)[0].level.map(Reverse);
            let joints = (!own.is_joined(change.new.start), own.is_joined(change.new.end));
            (is_last, own.splits(change), level, level.is_none().then_some(joints))
        });
        let texts = changes.iter().filter(|&&(side, change)| !sides.of(side).adds_section(change));
        let mut pruned = None;
        if let [&(first, a), &(second, b)] = Vec::from_iter(texts)[..] {
            let lacking = items::lacking(sides.of(first).lines(a), sides.of(second).lines(b));
            if lacking.is_none() && self.depth_in_gap(first, a) == self.depth_in_gap(second, b) {
                self.woven.collisions.push(sides.section_of(first, a));
            }
            pruned = lacking.map(|lines| (second, b.new.start, lines));
        }
        for (side, change) in changes {
            match pruned.take_if(|(owner, start, _)| (*owner, *start) == (side, change.new.start)) {
                Some((_, start, lines)) => {
                    self.write_change(side, change, lines.into_iter().map(|at| start + at))
                }
                None => self.write_change(side, change, change.new.clone()),
            }
        }
    }

    /// Between two paragraphs there are three places: on the end of one, on its own, and on the
    /// start of the other.
    fn depth_in_gap(&self, side: Side, change: &Change) -> u8 {
        let (own, below) = (self.sides.of(side), change.old.start);
        let is_gap = !own.base[below].gap.is_empty() && !own.base[below - 1].is_heading();
        match (own.is_joined(change.new.start), own.is_joined(change.new.end)) {
            (true, false) if is_gap => 0,
            (false, true) if is_gap => 2,
            _ => 1,
        }
    }

    /// Whether an insertion goes with the line below it.
    fn leads(&self, side: Side, change: &Change) -> bool {
        let (own, other) = (self.sides.of(side), self.sides.of(side.other()));
        let (above, below) = (change.old.start - 1, change.old.start);
        if own.parts_above(below) || !other.parts_above(below) {
            false
        } else if own.adds_section(change) {
            // It stays where it was put, unless its parent moved. It never takes over other text.
            let parent = self.sides.old_ancestor(side, change.new.start).unwrap_or(0);
            let is_left_behind = other.moved[above] && !other.moved[parent];
            own.splits(change) || is_left_behind || !other.base[other.next[above]].is_heading()
        } else {
            own.leaning(change) == Leaning::Below
        }
    }

    fn write_change(&mut self, side: Side, change: &Change, lines: impl Iterator<Item = usize>) {
        let (sides, Change { old, new, .. }) = (self.sides, change);
        let section = sides.section_of(side, change);
        let author = (!change.is_agreed).then_some(side);
        for at in lines {
            let in_place_of = |line: Option<usize>| {
                let places = line.filter(|_| !old.is_empty()).map(|line| sides.places(line));
                let Three { base, theirs, mine } = places.unwrap_or_default();
                match side {
                    Side::Theirs => Three { base, theirs: Some(at), mine },
                    Side::Mine => Three { base, theirs, mine: Some(at) },
                }
            };
            let top = in_place_of((at == new.start).then_some(old.start));
            self.write(
                sides.of(side).text[at].raw,
                Origin { places: top, author, section },
                in_place_of((at + 1 == new.end).then_some(old.end - 1)),
            );
            if let Some(origin) = self.woven.origins.last_mut() {
                origin.places = in_place_of(Some(old.start));
            }
        }
    }

    fn write(&mut self, raw: &str, origin: Origin, bottom: Places) {
        if let Some(above) = self.last.replace(bottom) {
            let gap = gap_between(self.sides, above, origin.places);
            append(&mut self.woven.text, gap);
        }
        append(&mut self.woven.text, raw);
        self.woven.origins.push(origin);
    }
}

/// The blank lines between two lines: as the versions have them in which the two are neighbours.
fn gap_between<'a>(sides: &Sides<'_, 'a>, above: Places, below: Places) -> &'a str {
    let layouts = sides.layouts();
    let between = layouts.zip(above.zip(below)).map(|(layout, (above, below))| {
        below.filter(|&below| above == Some(below - 1)).map(|below| layout[below].gap)
    });
    // A side that has another line above the lower one may still have respaced that line.
    let own = layouts.zip(below).map(|(layout, below)| Some(layout[below?].gap));
    let respaced = |side: Side| {
        let (old, new) = (below.base?, below.side(side)?);
        let follows_same_line = sides.of(side).links.to[old - 1] == Some(new - 1);
        own.side(side).filter(|_| {
            follows_same_line && above.base != Some(0) && between.side(side.other()) == own.base
        })
    };
    let known =
        between.all().map(Three::either).or_else(|| Side::BOTH.into_iter().find_map(respaced));
    if let Some(gap) = known.or(between.theirs).or(between.mine).or(between.base) {
        return gap;
    }
    // Of a line that both sides have, the version counts that gave it a new neighbour.
    let writer = |places: Places, step: isize| {
        let versions = Side::BOTH.map(|side| Some((sides.of(side), places.side(side)?)));
        versions.into_iter().flatten().min_by_key(|(revision, at)| {
            let neighbour = revision.links.from[at.saturating_add_signed(step)];
            neighbour == places.base.map(|old| old.saturating_add_signed(step))
        })
    };
    let Some(((first, above), (second, below))) = writer(above, 1).zip(writer(below, -1)) else {
        return "";
    };
    let (upper, lower) = (first.text, second.text);
    let (after, before) = (upper[above + 1].gap, lower[below].gap);
    if above == 0 || upper[above].is_heading() && !lower[below].is_heading() {
        after
    } else if below == lower.end() {
        before
    } else if items::is_listed(&upper[above]) && items::shape(&lower[below]).is_some() {
        // Below an item a blank line parts two items. Below prose it opens the list, just once.
        if items::is_listed(&lower[below - 1]) { before } else { "" }
    } else {
        let was = first.links.from[above + 1].map_or("", |next| sides.base[next].gap);
        both_respaced(was, after, before)
    }
}

/// With the blank lines that each side added or took away, but within what the two have.
fn both_respaced<'a>(was: &str, one: &'a str, other: &'a str) -> &'a str {
    let [was, a, b] = [was, one, other].map(|gap| gap.lines().count());
    let count = (a + b).saturating_sub(was).clamp(a.min(b), a.max(b)).max(1);
    let longer = if a > b { one } else { other };
    &longer[..longer.split_inclusive('\n').take(count).map(str::len).sum()]
}
