//! What it means for a side to win a section that clashed.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::delta::Change;
use super::layout::Line;
use super::sides::{Section, Sides};
use super::{Side, order};

pub struct Choices {
    winners: BTreeMap<Section, Side>,
    /// The loser's changes elsewhere that are the other half of a move, by where they start.
    undone: HashSet<(Side, usize, usize)>,
    /// Lines of the base that stay, though the loser moved them away and wrote others in their place.
    spared: HashSet<(Side, usize)>,
}

impl Choices {
    pub fn new(sides: &Sides, winners: BTreeMap<Section, Side>) -> Self {
        let mut choices = Self { winners, undone: HashSet::new(), spared: HashSet::new() };
        Side::BOTH.into_iter().for_each(|side| choices.undo_other_halves(sides, side));
        choices
    }

    pub fn spares(&self, side: Side, line: usize) -> bool {
        self.spared.contains(&(side, line))
    }

    pub fn is_empty(&self) -> bool {
        self.winners.is_empty()
    }

    pub fn winner(&self, section: Section) -> Option<Side> {
        self.winners.get(&section).copied()
    }

    pub fn overrules(&self, sides: &Sides, side: Side, change: &Change) -> bool {
        self.winner(sides.section_of(side, change)) == Some(side.other())
            || self.undone.contains(&(side, change.old.start, change.new.start))
    }

    /// The winner of a section also has its way with the order inside it, and at `disputed` lines.
    pub fn order(&self, sides: &Sides, disputed: &[usize]) -> Vec<usize> {
        let [theirs, mine] = Side::BOTH.map(|side| {
            order::without_moves(&sides.of(side).next, |line| {
                let section = sides.section_at(line);
                let is_inside =
                    line + 1 < sides.base.end() && sides.section_at(line + 1) == section;
                self.winner(section) == Some(side.other())
                    && (is_inside || disputed.binary_search(&line).is_ok())
            })
        });
        order::merge(&theirs, &mine).unwrap_or_else(|_| {
            let first = self.winners.values().next().copied().unwrap_or(Side::Theirs);
            order::follow(&sides.of(first).next)
        })
    }

    /// A move that was too short to follow is a removal and an addition. To drop one without the
    /// other would lose the line, or say it twice.
    fn undo_other_halves(&mut self, sides: &Sides, side: Side) {
        const FEW_WORDS: usize = 3;
        let own = sides.of(side);
        let changes = own.changes.iter().filter(|change| !change.is_agreed);
        let (dropped, standing): (Vec<_>, Vec<_>) =
            changes.partition(|change| self.overrules(sides, side, change));
        // By text: whether a dropped change added the line, or else removed it.
        let (mut was_added, mut added_words) = (HashMap::new(), HashSet::new());
        for change in dropped {
            let removed = change.old.clone().filter(|&line| !own.is_repeated[line]);
            was_added.extend(removed.map(|line| (own.base[line].text(), false)));
            was_added.extend(own.lines(change).iter().map(|line| (line.text(), true)));
            added_words.extend(own.lines(change).iter().flat_map(Line::words));
        }
        let is_moved = |&line: &usize| {
            !own.is_repeated[line] && was_added.get(own.base[line].text()) == Some(&true)
        };
        let is_reworded = |line: usize| {
            let words = own.base[line].words();
            let found = words.iter().filter(|word| added_words.contains(word)).count();
            words.len() > FEW_WORDS && found * 4 >= words.len() * 3
        };
        let is_kept = |line: usize| was_added.get(own.text[line].text()) == Some(&false);
        for Change { old, new, .. } in standing {
            if new.is_empty() && old.clone().any(|line| is_moved(&line) || is_reworded(line))
                || old.is_empty() && new.clone().all(is_kept)
            {
                self.undone.insert((side, old.start, new.start));
            } else {
                self.spared.extend(old.clone().filter(is_moved).map(|line| (side, line)));
            }
        }
    }
}
