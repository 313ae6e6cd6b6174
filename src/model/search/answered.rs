//! Whether a search found something good. It nearly always finds something, since one word makes a
//! hit. A lead is told of those that did not, so in doubt a search counts as answered.

use super::meaning::closeness;
use super::query::Query;
use super::score::{Evidence, SMALL_REPO, rarity};
use super::shortlist::Shortlist;

/// The share of a query's words, by their rarity, that an answer has.
const COVERED: f32 = 0.6;
/// Or else the [`closeness`] that it has.
const CLOSE: f32 = 0.55;

/// Each passage comes with its nearness, if it has a vector.
pub(super) fn is_answered<'e>(
    query: &Query,
    list: &Shortlist,
    mut passages: impl Iterator<Item = (&'e Evidence, Option<f32>)>,
) -> bool {
    let worth = |&count: &usize| rarity(count, SMALL_REPO.max(list.total));
    let rarities = Vec::from_iter(list.counts.iter().map(worth));
    let needs_its_words = query.needs_its_words();
    passages.any(|(evidence, nearness)| {
        let covered = evidence.covered(query, &rarities);
        let is_close = nearness.is_some_and(|nearness| closeness(nearness, covered) >= CLOSE);
        evidence.cites.is_some()
            || covered >= COVERED
            || is_close && (!needs_its_words || query.is_met_by(evidence.has))
    })
}
