//! Reads a merged text for faults that neither side's text has, and that no two changes show.

use std::collections::HashSet;

use super::choices::Choices;
use super::layout::{Layout, Line};
use super::sides::{Section, Sides};
use super::weave::{Origin, Woven};
use super::{Side, items};
use crate::model::fold_spaced;

struct Review<'r, 'l, 'a> {
    sides: &'r Sides<'l, 'a>,
    text: &'r Layout<'r>,
    origins: &'r [Origin],
    choices: &'r Choices,
}

/// A line, whichever version it is seen in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Old(usize),
    New(Side, usize),
}

/// What no two lines of one table, list or page should share.
type Key = fn(&Line) -> Option<String>;

/// The sections that have a fault. The text lacks the changes that `choices` overrule.
pub fn faults(sides: &Sides, woven: &Woven, text: &Layout, choices: &Choices) -> Vec<Section> {
    let review = Review { sides, text, origins: &woven.origins, choices };
    let lines = [review.strays(), review.repeated_keys(), review.ragged_rows()];
    lines.into_iter().flatten().map(|line| woven.origins[line].section).collect()
}

impl Review<'_, '_, '_> {
    fn lines(&self) -> std::ops::Range<usize> {
        1..self.text.end()
    }

    /// The lines under a heading that neither side put them under.
    fn strays(&self) -> Vec<usize> {
        let parent_in = |side: Side, line: usize| {
            let delta = self.sides.of(side);
            let parent = delta.text[self.origins[line].places.side(side)?].parent;
            Some(delta.links.from[parent].map_or(Identity::New(side, parent), Identity::Old))
        };
        let parent_now = |line: usize| {
            let places = self.origins[self.text[line].parent].places;
            let new = |side| Some(Identity::New(side, places.side(side)?));
            places.base.map(Identity::Old).or(new(Side::Theirs)).or(new(Side::Mine))
        };
        let old_lines = self.lines().filter(|&line| self.origins[line].places.base.is_some());
        let went_along: HashSet<_> = old_lines
            .flat_map(|line| Side::BOTH.map(|side| (side, parent_in(side, line), parent_now(line))))
            .collect();
        let is_at_home = |&line: &usize| {
            let (Origin { places, author, .. }, now) = (self.origins[line], parent_now(line));
            let [theirs, mine] = Side::BOTH.map(|side| parent_in(side, line));
            match (places.base, author) {
                (Some(old), _) => {
                    let was = Some(Identity::Old(self.sides.base[old].parent));
                    let is_given = |own, other: Option<_>| {
                        now == own
                            && (own != was
                                || other == was
                                || other.is_none()
                                || !self.choices.is_empty())
                    };
                    let is_elsewhere = |home| matches!(home, Some(Identity::Old(_))) && home != was;
                    let is_torn = is_elsewhere(theirs) && is_elsewhere(mine) && theirs != mine;
                    (is_given(theirs, mine) || is_given(mine, theirs))
                        && !(is_torn && self.choices.is_empty())
                }
                // A new line may go where the old lines beside it went.
                (None, Some(side)) => {
                    let own = parent_in(side, line);
                    let delta = self.sides.of(side);
                    let is_new = !places.side(side).is_some_and(|at| delta.has_arrived(at));
                    let goes_along = went_along.contains(&(side, own, now))
                        || matches!(now, Some(Identity::New(writer, _)) if writer != side);
                    now == own || is_new && goes_along
                }
                (None, None) => true,
            }
        };
        self.lines().filter(|line| !is_at_home(line)).collect()
    }

    /// One from each side of: rows with one first cell, items with one number, or definitions of
    /// one label.
    fn repeated_keys(&self) -> Vec<usize> {
        let text = self.text;
        let first_cell: Key =
            |row| items::cells(row).into_iter().next().filter(|cell| !cell.is_empty());
        let number: Key = |item| item.number().map(str::to_owned);
        let label: Key = |line| definition_label(line.text()).filter(|_| !line.is_verbatim);
        let tables =
            items::tables(text).into_iter().map(|table| (table.skip(2).collect(), first_cell));
        let lists = items::numbered_lists(text).into_iter().map(|list| (list, number));
        let groups = tables.chain(lists).chain([(self.lines().collect(), label)]);
        groups.flat_map(|(lines, key)| self.repeated_in(lines, key)).collect()
    }

    fn repeated_in(&self, lines: Vec<usize>, key: Key) -> Vec<usize> {
        let mut keyed = Vec::from_iter(
            lines.into_iter().filter_map(|line| Some((key(&self.text[line])?, line))),
        );
        keyed.sort_unstable();
        let repeats = keyed.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1);
        let is_own_repeat = |same: &[(String, usize)], side: Side| {
            let lines = same.iter().filter_map(|&(_, line)| self.origins[line].places.side(side));
            let alike =
                lines.filter(|&at| key(&self.sides.of(side).text[at]).as_ref() == Some(&same[0].0));
            HashSet::<_>::from_iter(alike).len() > 1
        };
        // Where one side has a repeat of its own, as in a list numbered 1, 1, 1, these are no keys.
        if !repeats.clone().any(|same| Side::BOTH.iter().any(|&side| is_own_repeat(same, side))) {
            repeats.map(|same| same[1].1).collect()
        } else {
            Vec::new()
        }
    }

    /// The rows that were written for other columns than their table now has.
    fn ragged_rows(&self) -> Vec<usize> {
        let (tables, mut ragged) = (items::tables(self.text), Vec::new());
        for side in Side::BOTH {
            let own = self.sides.of(side).text;
            let own_tables = items::tables(own);
            for table in &tables {
                let rows_by = |side| {
                    table.clone().skip(2).filter(move |&row| self.origins[row].author == Some(side))
                };
                let Some(row) = rows_by(side).next() else { continue };
                let Some(at) = self.origins[row].places.side(side) else { continue };
                let own_table = own_tables.get(own_tables.partition_point(|table| table.end <= at));
                let Some(own_table) = own_table.filter(|table| table.contains(&at)) else {
                    continue;
                };
                let (then, now) =
                    (items::cells(&own[own_table.start]), items::cells(&self.text[table.start]));
                let names: HashSet<_> = then.iter().collect();
                // With the rows below it left alone, a header was only reworded.
                let is_in_place =
                    |(old, new): (&String, &String)| old == new || !names.contains(new);
                let is_reworded = then.len() == now.len()
                    && rows_by(side.other()).next().is_none()
                    && then.iter().zip(&now).all(is_in_place);
                if then != now && !is_reworded {
                    ragged.push(row);
                }
            }
        }
        ragged
    }
}

/// The label of a line that defines a link or a footnote.
fn definition_label(line: &str) -> Option<String> {
    let (label, _) = line.trim_start_matches(' ').strip_prefix('[')?.split_once("]:")?;
    (!label.trim().is_empty() && !label.contains(['[', ']'])).then(|| fold_spaced(label))
}
