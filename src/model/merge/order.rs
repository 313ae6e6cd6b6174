//! Merges the order of sections, or of fields.

use super::{Side, Three};

/// A part's index in each version that has it.
pub type Places = Three<Option<usize>>;

/// Where each side would put each part.
pub struct Order<'a> {
    parts: &'a [Places],
    theirs: SideOrder,
    mine: SideOrder,
}

struct SideOrder {
    moved: Vec<bool>,
    /// For each part, the base index of the last part at or before it that neither side moved.
    anchor: Vec<Option<usize>>,
}

impl<'a> Order<'a> {
    pub fn new(parts: &'a [Places]) -> Self {
        let sequences = [Side::Theirs, Side::Mine].map(|side| {
            let mut present: Vec<_> =
                (0..parts.len()).filter(|&part| parts[part].side(side).is_some()).collect();
            present.sort_unstable_by_key(|&part| parts[part].side(side));
            present
        });
        let [they_moved, i_moved] = sequences.each_ref().map(|sequence| moved(parts, sequence));
        let [their_anchors, my_anchors] = sequences.map(|sequence| {
            let (mut anchors, mut last) = (vec![None; parts.len()], None);
            for part in sequence {
                if parts[part].all().is_some() && !they_moved[part] && !i_moved[part] {
                    last = parts[part].base;
                }
                anchors[part] = last;
            }
            anchors
        });
        Self {
            parts,
            theirs: SideOrder { moved: they_moved, anchor: their_anchors },
            mine: SideOrder { moved: i_moved, anchor: my_anchors },
        }
    }

    /// Whether the two sides moved this part to different places.
    pub fn is_disputed(&self, part: usize) -> bool {
        self.theirs.moved[part]
            && self.mine.moved[part]
            && self.theirs.anchor[part] != self.mine.anchor[part]
    }

    /// Sorts a part into its merged place. What both sides put at one place has theirs first.
    pub fn key(&self, part: usize, chosen: Option<Side>) -> impl Ord + use<> {
        let places = self.parts[part];
        let i_moved_it =
            self.mine.moved[part] && (!self.theirs.moved[part] || chosen == Some(Side::Mine));
        if i_moved_it || places.theirs.is_none() {
            (self.mine.anchor[part], 1, places.mine)
        } else {
            (self.theirs.anchor[part], 0, places.theirs)
        }
    }
}

/// The fewest parts whose moving explains a side's order: all but a longest increasing run.
fn moved(parts: &[Places], sequence: &[usize]) -> Vec<bool> {
    let mut moved = vec![false; parts.len()];
    let (mut run_ends, mut previous) = (Vec::<usize>::new(), vec![None; parts.len()]);
    for &part in sequence.iter().filter(|&&part| parts[part].all().is_some()) {
        moved[part] = true;
        let length = run_ends.partition_point(|&end| parts[end].base < parts[part].base);
        previous[part] = length.checked_sub(1).map(|shorter| run_ends[shorter]);
        match run_ends.get_mut(length) {
            Some(end) => *end = part,
            None => run_ends.push(part),
        }
    }
    for part in std::iter::successors(run_ends.last().copied(), |&part| previous[part]) {
        moved[part] = false;
    }
    moved
}
