//! Which sections changed places.

use super::types::Moved;
use crate::model::page::Section;

/// Many sections may pass the same one, and each repeats its heading.
const MAX_NAME_BYTES: usize = 200;

/// For each of the new version's sections, one that it has passed. As few as possible count as moved.
pub(super) fn moves(sections: &[Section], origins: &[Option<usize>]) -> Vec<Option<Moved>> {
    let stayed = longest_in_order(origins);
    let name = |at: usize| {
        let heading = sections[at].heading;
        heading[..heading.floor_char_boundary(MAX_NAME_BYTES)].to_owned()
    };
    let moved = |at: usize| {
        let next = origins[at].and(stayed.binary_search(&at).err())?;
        Some(match stayed.get(next) {
            Some(&below) if origins[below] < origins[at] => Moved::Above(name(below)),
            _ => Moved::Below(name(stayed[next.checked_sub(1)?])),
        })
    };
    (0..origins.len()).map(moved).collect()
}

/// The places of the most sections whose origins rise.
fn longest_in_order(origins: &[Option<usize>]) -> Vec<usize> {
    // For each length, the run of that length that ends lowest.
    let (mut ends, mut before) = (Vec::<usize>::new(), vec![None; origins.len()]);
    for at in (0..origins.len()).filter(|&at| origins[at].is_some()) {
        let length = ends.partition_point(|&end| origins[end] < origins[at]);
        before[at] = ends[..length].last().copied();
        match ends.get_mut(length) {
            Some(end) => *end = at,
            None => ends.push(at),
        }
    }
    let mut run = Vec::from_iter(std::iter::successors(ends.last().copied(), |&at| before[at]));
    run.reverse();
    run
}
