//! The other histories that lead to a side's very text. No merge can tell them from the true one.
//!
//! In another reading, lines that say the same have traded identities, or a line that came is one
//! of its kind that went, or a line is a new one, since it kept under half of its words or its old
//! text is still there. A reading counts only if it takes no more edits than the true history.

use super::draft::{Id, Row, unnumbered, words};

/// The side's rows under each such reading, the true one included. Identities from `unused` up
/// are free for lines that are read as new.
pub fn of(base: &[Row], side: &[Row], other: &[Row], unused: Id) -> Vec<Vec<Row>> {
    let find = |rows: &[Row], id| rows.iter().position(|row| row.id == id);
    let same = |a: &Row, b: &Row| unnumbered(&a.text) == unnumbered(&b.text);
    let choices = side.iter().zip(1..).map(|(row, number)| {
        let original = find(base, row.id).map(|at| &base[at]);
        let is_twin = |other: &&Row| {
            same(other, row) || original.is_some_and(|original| same(other, original))
        };
        let is_unlike = original.is_some_and(|original| is_unlike(original, row));
        let has_gone = |old: &&Row| {
            kind(old) == kind(row)
                && find(side, old.id).is_none_or(|at| self::is_unlike(old, &side[at]))
        };
        let mut ids = Vec::from_iter(base.iter().chain(side).filter(is_twin).map(|row| row.id));
        if original.is_none() || is_unlike || ids.iter().any(|&id| id != row.id) {
            ids.extend(base.iter().filter(has_gone).map(|old| old.id));
        }
        let was_retyped =
            original.is_some_and(|old| !same(old, row) && side.iter().any(|it| same(it, old)));
        ids.extend((is_unlike || was_retyped).then_some(unused + number));
        let is_new_twin = |twin: &&Row| same(twin, row) && find(base, twin.id).is_none();
        ids.extend(other.iter().filter(is_new_twin).map(|twin| twin.id));
        ids.sort_unstable();
        ids.dedup();
        ids
    });
    // To delete a line and write the same elsewhere is to move it, which takes two more jumps.
    let is_retyped = |row: &&Row| {
        find(base, row.id).is_none()
            && base.iter().any(|old| old.text == row.text && find(side, old.id).is_none())
    };
    let limit = edits(base, side) + 2 * side.iter().filter(is_retyped).count();
    let mut search = Search { base, choices: choices.collect(), limit, found: Vec::new() };
    search.name_from(0, &mut side.to_vec());
    search.found
}

fn is_unlike(old: &Row, new: &Row) -> bool {
    let was = words(&old.text);
    was.intersection(&words(&new.text)).count() * 2 < was.len()
}

/// The mark of a heading, an item or a row, or `None` for prose.
fn kind(row: &Row) -> Option<char> {
    unnumbered(&row.text).chars().next().filter(|mark| !mark.is_alphabetic())
}

struct Search<'r> {
    base: &'r [Row],
    /// By row of the side, the identities that it could have.
    choices: Vec<Vec<Id>>,
    limit: usize,
    found: Vec<Vec<Row>>,
}

impl Search<'_> {
    fn name_from(&mut self, at: usize, rows: &mut [Row]) {
        if edits(self.base, &rows[..at]) > self.limit {
            return;
        }
        let Some(choices) = self.choices.get(at).cloned() else {
            return self.found.push(rows.to_vec());
        };
        for id in choices {
            if rows[..at].iter().all(|row| row.id != id) {
                rows[at].id = id;
                self.name_from(at + 1, rows);
            }
        }
    }
}

/// One for each line that is new or reworded, and for each jump in the base's order. A line that
/// is unlike its old self is known only by its place, so below a new line it counts as a jump too.
fn edits(base: &[Row], rows: &[Row]) -> usize {
    let (mut next, mut follows_new) = (0, false);
    let cost = |row: &Row| {
        let place = base.iter().position(|old| old.id == row.id);
        let follows_new = std::mem::replace(&mut follows_new, place.is_none());
        let Some(at) = place else { return 1 };
        let jumps =
            std::mem::replace(&mut next, at + 1) != at || follows_new && is_unlike(&base[at], row);
        usize::from(jumps) + usize::from(unnumbered(&base[at].text) != unnumbered(&row.text))
    };
    rows.iter().map(cost).sum()
}
