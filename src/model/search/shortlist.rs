//! Which passages are worth reading, judged by what an index says of each term.

use std::collections::BTreeMap;

use super::meaning::{Nearness, reorder, score_without_words};
use super::passage::STRENGTHS;
use super::query::{Query, TermSet};
use super::score::{START_WEIGHT, rarity};

/// However far they are in meaning, this many of the best by words are read.
const READ_FOR_WORDS: usize = 10;

/// The passages that have a term with one strength.
pub struct Holders {
    /// Its place among the query's.
    pub term: usize,
    pub strength: u8,
    /// Otherwise they have words that start with it.
    pub is_whole: bool,
    pub passages: Vec<i64>,
}

/// What an index has to say of a query.
pub struct Lookup {
    pub holders: Vec<Holders>,
    /// The terms that were too common to be worth listing, each with its number of holders.
    pub unlisted: Vec<(usize, usize)>,
    /// How many passages there are to search.
    pub total: usize,
    /// The passages that cite the query's file, each with what its closest citation is worth.
    pub citing: BTreeMap<i64, f32>,
}

pub struct Shortlist {
    /// Each passage that has a telling word or is near in meaning, with a rough score. Best first.
    pub ranked: Vec<(i64, f32)>,
    pub nearness: Nearness,
    pub(super) rarities: Vec<f32>,
    /// How many passages have each term, and how many there are.
    pub(super) counts: Vec<usize>,
    pub(super) total: usize,
    /// In order of id.
    terms: Vec<(i64, TermSet)>,
    /// Any passage may have these.
    unlisted: TermSet,
}

impl Shortlist {
    pub fn new(query: &Query, Lookup { holders, unlisted, total, citing }: Lookup) -> Self {
        let mut held = Vec::new();
        for Holders { term, strength, is_whole, passages } in &holders {
            let share = if *is_whole { 1.0 } else { START_WEIGHT };
            let strength = share * (f32::from(*strength) - 0.5) / f32::from(STRENGTHS);
            held.extend(passages.iter().map(|&id| (id, *term as u8, strength)));
        }
        // Each list is in order already, which this kind of sort makes use of.
        held.sort_by_key(|&(id, term, _)| (id, term));
        held.dedup_by(|next, kept| {
            let is_same = (next.0, next.1) == (kept.0, kept.1);
            kept.2 = if is_same { kept.2.max(next.2) } else { kept.2 };
            is_same
        });
        let mut counts = vec![0; query.terms().len()];
        held.iter().for_each(|&(_, term, _)| counts[usize::from(term)] += 1);
        unlisted.iter().for_each(|&(term, count)| counts[term] = count);
        let unlisted = unlisted.iter().fold(0, |set, (term, _)| set | 1 << term);
        let rarities = Vec::from_iter(counts.iter().map(|&count| rarity(count, total)));

        let (mut ranked, mut terms) = (Vec::new(), Vec::new());
        for own in held.chunk_by(|a, b| a.0 == b.0) {
            let (id, mut has, mut score) = (own[0].0, unlisted, 0.0);
            for &(_, term, strength) in own {
                let term = usize::from(term);
                has |= 1 << term;
                // Having a word at all counts for something, as it does in the real score.
                score += rarities[term] * query.terms()[term].weight * (strength + 0.25);
            }
            terms.push((id, has));
            let is_citing = citing.contains_key(&id);
            ranked.extend((!is_citing && query.is_met_by(has)).then_some((id, score)));
        }
        ranked.extend(citing);
        ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        Self { ranked, nearness: Nearness::default(), rarities, counts, total, terms, unlisted }
    }

    /// Adds the passages that are near in meaning, and lets nearness bear on the order.
    pub fn with(mut self, query: &Query, nearness: Nearness) -> Self {
        let fixed = READ_FOR_WORDS.min(self.ranked.len());
        let nearest = if query.needs_its_words() { Vec::new() } else { nearness.nearest() };
        for (id, near) in nearest {
            let place = self.terms.binary_search_by_key(&id, |it| it.0);
            if !place.is_ok_and(|at| query.is_met_by(self.terms[at].1)) {
                self.ranked.push((id, score_without_words(near)));
            }
        }
        reorder(&mut self.ranked, fixed, |id| nearness.of(id));
        Self { nearness, ..self }
    }

    /// Gives each term the rarity that it had in another search, so that the scores can be compared.
    pub fn weigh_as(&mut self, query: &Query, rarities: &BTreeMap<String, f32>) {
        for (own, term) in self.rarities.iter_mut().zip(query.terms()) {
            *own = rarities.get(&term.stem).copied().unwrap_or(*own);
        }
    }

    /// The terms that these passages may have between them.
    pub fn terms_of(&self, passages: impl Iterator<Item = i64>) -> TermSet {
        let place = |id| self.terms.binary_search_by_key(&id, |it| it.0);
        passages.fold(0, |set, id| set | place(id).map_or(self.unlisted, |at| self.terms[at].1))
    }

    /// The telling words that no passage has.
    pub fn absent(&self, query: &Query) -> Vec<String> {
        query.absent(self.terms.iter().map(|&(_, has)| has))
    }
}
