//! Finds the changes that collide with what the other side did, or whose place is now a guess.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::delta::{Delta, Leaning};
use super::hunk::Hunk;
use super::layout::Line;
use super::moves::{self, Move};
use super::sides::{Section, Sides};
use super::{Side, items};

/// The sections that have such a change.
pub fn collisions(sides: &Sides) -> BTreeSet<Section> {
    let mut sections = BTreeSet::new();
    for side in Side::BOTH {
        let (own, other) = (sides.of(side), sides.of(side.other()));
        for change in &own.changes {
            let fits = if change.is_agreed {
                change.old.clone().all(|line| agreement_fits(own, other, line))
            } else if own.adds_section(change) {
                section_fits(own, other, change)
            } else if change.old.is_empty() {
                insertion_fits(own, other, change)
            } else {
                replacement_fits(own, other, change)
            };
            if !fits {
                sections.insert(sides.section_of(side, change));
            }
        }
        let misfits = (0..sides.base.len())
            .filter(|&line| !rename_fits(sides, side, line) || !move_fits(own, other, line));
        sections.extend(misfits.map(|line| sides.section_at(line)));
    }
    let contested = Side::BOTH.map(|side| contested_moves(sides, side, &sections));
    sections.extend(contested.into_iter().flatten());
    sections
}

/// What seems gone from both sides may live on in one. Where it is known to, `contested_moves` judges.
fn agreement_fits(own: &Delta, other: &Delta, line: usize) -> bool {
    !other.doubtful[line] || own.doubtful[line] || other.unfollowed_move_of(line).is_some()
}

/// Also judges an item's new number.
fn rename_fits(sides: &Sides, side: Side, line: usize) -> bool {
    let (own, other) = (sides.of(side), sides.of(side.other()));
    let versions = sides.layouts().zip(sides.places(line));
    let line_above = versions.map(|(layout, at)| Some(layout[at?.checked_sub(1)?].text()));
    let is_unsure = || {
        own.base[line].is_heading()
            && (other.doubtful[line] || other.is_closed[line] || other.regroups(line))
    };
    !own.renames(line)
        || versions.map(|(layout, at)| Some(layout[at?].text())).winner().is_some()
            && (!is_unsure() || other.renames(line) && line_above.theirs == line_above.mine)
}

/// Text is not moved under a heading that the other side may no longer have.
fn move_fits(own: &Delta, other: &Delta, line: usize) -> bool {
    let heading = own.links.to[line].and_then(|to| own.links.from[own.text[to].parent]);
    own.base[line].is_heading()
        || heading.is_none_or(|heading| {
            !other.doubtful[heading] || !own.rehomed(line) && !own.parts_above(line)
        })
}

/// The sections to which a side moved a line, unfollowed, that the other side did not leave alone.
/// There the line would be revived or said twice, unless a clash where it came from settles that.
fn contested_moves(sides: &Sides, side: Side, clashing: &BTreeSet<Section>) -> Vec<Section> {
    let (own, other) = (sides.of(side), sides.of(side.other()));
    let (writers, other_writers) = (own.writers(), other.writers());
    // Of lines that say the same, it is chance which one seems to have moved. So a move is also
    // contested if both sides took such a line away, or the other side wrote one at that place.
    let taken = other.changes.iter().flat_map(|change| change.old.clone());
    let taken = taken.filter(|&line| own.links.to[line].is_none());
    let taken: HashSet<_> = taken.map(|line| moves::words(&own.base[line])).collect();
    let written =
        other_writers.iter().map(|(&at, change)| (change.old.start, moves::words(&other.text[at])));
    let written: HashSet<_> = written.collect();
    let is_contested = |&&Move { from, to, .. }: &&Move| {
        let is_shared = other.unfollowed_move_of(from).is_some_and(|twin| {
            let (change, others) = (writers[&to], other_writers[&twin.to]);
            other.text[twin.to].text() == own.text[to].text()
                && change.old == others.old
                && (change.is_agreed || items::are_siblings(own.lines(change), other.lines(others)))
        });
        let source = own.change_of(from).map_or(from, |change| change.old.start);
        let is_displaced =
            other.rehomed(from) || other.parts_above(from) || other.parts_above(source);
        let words = moves::words(&own.base[from]);
        (other.links.to[from].is_none()
            || taken.contains(&words)
            || written.contains(&(writers[&to].old.start, words))
            || is_displaced && !own.base[from].is_heading())
            && !is_shared
            && !clashing.contains(&sides.section_at(from))
    };
    let contested = own.unfollowed.iter().filter(is_contested);
    contested.map(|found| sides.section_of(side, writers[&found.to])).collect()
}

/// Also judges a removal, which replaces lines with none.
fn replacement_fits(own: &Delta, other: &Delta, change: &Hunk) -> bool {
    let old = &change.old;
    if !other.changes_in(old).is_empty() || old.clone().any(|line| other.doubtful[line]) {
        return false;
    }
    let is_torn = (old.start + 1..old.end).any(|line| other.parts_above(line));
    let cuts = [old.start, old.end].map(|line| other.parts_above(line));
    if change.new.is_empty() {
        let joins = own.base[old.start].is_heading() && !own.base[old.end].is_heading();
        if joins && (other.doubtful[old.start - 1] || cuts[0]) {
            return false;
        }
        // Whoever moved these very lines wanted them kept.
        let is_taken = |line: usize| other.rehomed(line) && !other.base[line].is_heading();
        return !((is_torn || cuts == [true; 2]) && old.clone().any(is_taken));
    }
    if old.clone().any(|line| other.rehomed(line) || other.moved[line]) && !own.is_edit(change) {
        return false;
    }
    // Lines added at the edge of text that was taken away may be meant for the place that it left.
    let is_unsettled =
        other.took_away(old.start) && cuts.contains(&true) || other.is_closed[old.start];
    let below = other.change_of(old.end).filter(|_| other.base[old.end].gap.is_empty());
    !(is_torn || change.grows() && is_unsettled)
        && is_recognisable(other, old)
        && below.is_none_or(|below| can_meet(own, change, other, below))
}

/// Lines that the page has several times are known only by their neighbours.
fn is_recognisable(delta: &Delta, lines: &Range<usize>) -> bool {
    let is_lost = |neighbour: usize, lower: usize| {
        delta.base[lower].gap.is_empty()
            && !delta.base[neighbour].is_heading()
            && delta.change_of(neighbour).is_some_and(|taken| !delta.rewords(neighbour, taken))
    };
    !lines.clone().all(|line| delta.is_repeated[line])
        || !is_lost(lines.start - 1, lines.start) && !is_lost(lines.end, lines.end)
}

fn insertion_fits(own: &Delta, other: &Delta, change: &Hunk) -> bool {
    let (above, below) = (change.old.start - 1, change.old.start);
    let leaning = own.leaning(change);
    !other.is_closed[above]
        && !is_amid_change(other, below)
        && (leaning == Leaning::Below || is_held_by(above, own, other, change))
        && (leaning == Leaning::Above || is_held_by(below, own, other, change))
        && is_clear_of(above, own, other, change)
        && (other.base[below].is_heading() || is_clear_of(below, own, other, change))
        && has_a_place(own, other, change)
}

/// Whether a line that inserted text belongs with is still there to hold it.
fn is_held_by(line: usize, own: &Delta, other: &Delta, change: &Hunk) -> bool {
    let Some(taken) = other.change_of(line) else { return !other.doubtful[line] };
    let (base, added, written) = (other.base, own.lines(change), other.lines(taken));
    let shape = items::shape(&added[0]);
    let is_child = line < change.old.start
        && items::shape(&base[line]).is_some()
        && items::indent(&added[0]) > items::indent(&base[line]);
    // A line that is gone goes along with the one above it, though it may live on where it was.
    let is_carried_off = other.moved[line] && other.unfollowed_move_of(line).is_some();
    if is_carried_off || other.may_have_moved(line, taken) || other.doubtful[base[line].parent] {
        false
    } else if is_child {
        other.ends_like(line, taken)
    } else if written.is_empty()
        && shape.is_none()
        && !own.is_joined(change.new.start)
        && line < change.old.start
    {
        // A paragraph of its own follows the one above it, not that one's last line.
        let is_mere_line = |line: &Line| {
            line.gap.is_empty()
                && !line.is_heading()
                && items::indent(line) >= items::indent(&added[0])
        };
        base[taken.old.clone()].iter().all(is_mere_line) && !base[taken.old.start - 1].is_heading()
    } else if shape.is_some() && shape == items::shape(&base[line]) {
        // An item belongs to its list, for as long as there is one.
        let is_of_list = |line: &Line| items::shape(line) == shape || items::indent(line) > 0;
        match written {
            [] => {
                items::are_siblings(added, &base[taken.old.clone()])
                    && (is_of_list(&base[taken.old.start - 1]) || is_of_list(&base[taken.old.end]))
            }
            [first, ..] if line == change.old.start => is_of_list(first),
            [.., last] => {
                is_of_list(last)
                    || written.iter().any(|new| items::shape(new) == shape)
                        && other.rewords(line, taken)
            }
        }
    } else {
        other.rewords(line, taken) && other.unfollowed_move_of(line).is_none()
    }
}

/// Beside a line that was rewritten and added to, it is not known which addition comes first.
fn is_clear_of(line: usize, own: &Delta, other: &Delta, change: &Hunk) -> bool {
    let Some(rewrite) = other.change_of(line) else { return true };
    if own.is_joined(if line < change.old.start { change.new.start } else { change.new.end }) {
        return can_meet(own, change, other, rewrite);
    }
    let (heading, next) = (other.base[line].parent, &other.text[rewrite.new.end]);
    let gains_subsection = heading != 0
        && other.links.from[rewrite.new.end].is_none()
        && next.is_heading()
        && other.links.from[next.parent] == Some(heading);
    let gains_paragraph = other.text.paragraphs(rewrite.new.clone()).len()
        > other.base.paragraphs(rewrite.old.clone()).len();
    !gains_subsection && (!gains_paragraph || can_meet(own, change, other, rewrite))
}

/// Where the other side has parted the lines around inserted text, it must belong with one of them.
fn has_a_place(own: &Delta, other: &Delta, change: &Hunk) -> bool {
    let (above, below) = (change.old.start - 1, change.old.start);
    let is_parted = other.parts_above(below) && !own.parts_above(below);
    match own.leaning(change) {
        Leaning::Both => !is_parted && !other.splits_above(below),
        Leaning::Below => !is_parted || !other.took_away(below),
        Leaning::Above if is_parted => {
            let still_ends_section = other.base[other.next[above]].is_heading();
            let stayed = other.base[above].is_heading() || !other.took_away(above);
            stayed && (own.is_joined(change.new.start) || still_ends_section)
        }
        Leaning::Above => true,
    }
}

fn section_fits(own: &Delta, other: &Delta, change: &Hunk) -> bool {
    let below = change.old.start;
    let is_split_unsure = own.splits(change)
        && (other.splits_above(below) || other.took_away(below) || other.doubtful[below]);
    let parent = own.links.from[own.text[change.new.start].parent];
    !is_split_unsure
        && !parent.is_some_and(|parent| other.is_closed[parent])
        && !is_amid_change(other, below)
}

/// Whether the lines on both sides of a place within a section were changed.
fn is_amid_change(delta: &Delta, below: usize) -> bool {
    let is_changed = |line| delta.change_of(line).is_some();
    !delta.base[below].is_heading() && is_changed(below - 1) && is_changed(below)
}

/// Changes of neighbouring lines both apply, unless both add there and not just items.
fn can_meet(own: &Delta, change: &Hunk, other: &Delta, neighbour: &Hunk) -> bool {
    !(change.grows() && neighbour.grows())
        || items::are_distinct(own.lines(change), other.lines(neighbour))
}
