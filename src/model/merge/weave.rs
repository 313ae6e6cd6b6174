//! Writes the base's lines in a given order, with both sides' changes.

use std::cmp::Reverse;

use super::choices::Choices;
use super::delta::Leaning;
use super::endings::append;
use super::hunk::Hunk;
use super::sides::{Places, Section, Sides};
use super::{Side, Three, gaps, items};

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
    /// Of the line itself, or of the one that it replaces.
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
    fn applies(&self, side: Side, change: &Hunk) -> bool {
        if change.is_agreed {
            return side == Side::Theirs;
        }
        !self.choices.overrules(self.sides, side, change)
    }

    fn line(&mut self, line: usize) {
        let sides = self.sides;
        for side in Side::BOTH {
            let change = sides.of(side).change_of(line);
            if let Some(change) = change.filter(|change| self.applies(side, change)) {
                let mut change = change.clone();
                let is_first = change.old.start == line;
                if self.choices.spares(side, line) {
                    self.kept_line(line);
                    // What was written in its place goes below it.
                    change.old = line + 1..line + 1;
                }
                if is_first {
                    self.write_change(side, &change, change.new.clone());
                }
                return;
            }
        }
        self.kept_line(line);
    }

    fn kept_line(&mut self, line: usize) {
        let sides = self.sides;
        let (places, section) = (sides.places(line), sides.section_at(line));
        let lines = sides
            .layouts()
            .zip(places)
            .map(|(layout, at)| at.map_or(&sides.base[line], |at| &layout[at]));
        let (texts, raws) = (lines.map(|line| line.text()), lines.map(|line| line.raw));
        let writer = self.choices.winner(section).or(raws.winner()).or(texts.winner());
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
            (
                is_last,
                own.splits(change),
                level,
                level.is_none().then(|| (Reverse(self.nesting(side, change)), joints)),
            )
        });
        let texts = changes.iter().filter(|&&(side, change)| !sides.of(side).adds_section(change));
        let mut pruned = match Vec::from_iter(texts)[..] {
            [&upper, &lower] => self.without_twins(upper, lower),
            _ => None,
        };
        for (side, change) in changes {
            match pruned.take_if(|(owner, start, _)| (*owner, *start) == (side, change.new.start)) {
                Some((_, start, lines)) => {
                    self.write_change(side, change, lines.into_iter().map(|at| start + at))
                }
                None => self.write_change(side, change, change.new.clone()),
            }
        }
    }

    /// An item that both sides put in at one place is written once. Returns whose change loses such
    /// items, where it starts, and the lines that it keeps. Notes a collision unless both changes
    /// are items, and can keep their order.
    fn without_twins(
        &mut self,
        (first, a): (Side, &Hunk),
        (second, b): (Side, &Hunk),
    ) -> Option<(Side, usize, Vec<usize>)> {
        let [upper, lower] = [self.sides.of(first).lines(a), self.sides.of(second).lines(b)];
        let (Some(of_upper), Some(of_lower)) =
            (items::lacking(lower, upper), items::lacking(upper, lower))
        else {
            let place =
                |side, change| (self.nesting(side, change), self.depth_in_gap(side, change));
            if place(first, a) == place(second, b) {
                self.woven.collisions.push(self.sides.section_of(first, a));
            }
            return None;
        };
        let twins_start_lower =
            of_lower.first().is_none_or(|at| at + of_lower.len() == lower.len());
        let twins_end_upper = of_upper.last().is_none_or(|at| at + 1 == of_upper.len());
        if !twins_start_lower && !twins_end_upper {
            self.woven.collisions.push(self.sides.section_of(first, a));
        }
        // An item is not left out for its twin's sake if that one is left out too.
        let has_twins = |side, change: &Hunk, own: &[usize]| {
            let is_twin = |at: &usize| own.binary_search(&(at - change.new.start)).is_err();
            !change.new.clone().filter(is_twin).any(|at| self.choices.withholds(side, at))
        };
        if twins_end_upper && !twins_start_lower && has_twins(second, b, &of_lower) {
            Some((first, a.new.start, of_upper))
        } else {
            has_twins(first, a, &of_upper).then_some((second, b.new.start, of_lower))
        }
    }

    /// What is indented under an item goes before the next item.
    fn nesting(&self, side: Side, change: &Hunk) -> usize {
        let own = self.sides.of(side);
        let above = &own.base[change.old.start - 1];
        let is_in_list = items::shape(above).is_some();
        if is_in_list { items::indent(&own.lines(change)[0]) } else { 0 }
    }

    /// Between two paragraphs there are three places: on the end of one, on its own, and on the
    /// start of the other.
    fn depth_in_gap(&self, side: Side, change: &Hunk) -> u8 {
        let (own, below) = (self.sides.of(side), change.old.start);
        let is_gap = !own.base[below].gap.is_empty() && !own.base[below - 1].is_heading();
        match (own.is_joined(change.new.start), own.is_joined(change.new.end)) {
            (true, false) if is_gap => 0,
            (false, true) if is_gap => 2,
            _ => 1,
        }
    }

    /// Whether an insertion goes with the line below it.
    fn leads(&self, side: Side, change: &Hunk) -> bool {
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

    fn write_change(&mut self, side: Side, change: &Hunk, lines: impl Iterator<Item = usize>) {
        let (sides, Hunk { old, new, .. }) = (self.sides, change);
        let section = sides.section_of(side, change);
        let author = (!change.is_agreed).then_some(side);
        let choices = self.choices;
        for at in lines.filter(|&at| !choices.withholds(side, at)) {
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
            let gap = gaps::between(self.sides, above, origin.places);
            append(&mut self.woven.text, gap);
        }
        append(&mut self.woven.text, raw);
        self.woven.origins.push(origin);
    }
}
