//! How well one passage answers a query: BM25, and more for words that stand together.

use std::iter::zip;

use super::filler::{Importance, importance_of};
use super::passage::{Counts, Field, Passage, strength};
use super::query::{MAX_TERMS, Match, Query, TermSet};
use super::terms::words;
use crate::model::title_prose;

/// What a word counts that only starts as a term does.
pub(super) const START_WEIGHT: f32 = 0.4;
const NEIGHBOURS_WEIGHT: f32 = 0.6;
const SENTENCE_WEIGHT: f32 = 0.4;
const HEADING_WEIGHT: f32 = 0.3;

/// In a repo with fewer passages than this, a word is not common for being in several.
pub(super) const SMALL_REPO: usize = 200;

/// Two words are neighbours with no more than this between them, which leaves room for `of the`.
const NEIGHBOURS_BYTES: usize = 8;
const SENTENCE_BYTES: usize = 300;

/// What a passage has of a query.
pub(super) struct Evidence {
    /// For each term, its strength, and how often it follows the term that it follows in the query.
    strengths: Vec<(f32, f32)>,
    /// The terms of each stretch of a line, with those of the headings above it.
    sentences: Vec<TermSet>,
    /// The terms of its heading, and how much of the heading they are.
    pub heading: (TermSet, f32),
    pub has: TermSet,
    /// Leaving the page's names aside.
    pub has_itself: TermSet,
    /// In a name or a heading, or of removed text, as words that went with it.
    pub has_prominently: TermSet,
    pub has_vanished: bool,
    /// How it cites the file that the query names, and what that is worth.
    pub cites: Option<(String, f32)>,
}

/// What a passage has of one term, without where that stands.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub counts: Counts,
    pub matches: f32,
    /// One of them is a whole word.
    pub is_whole: bool,
    /// So is one in its nearest heading.
    pub is_in_heading: bool,
}

/// BM25's weight for a term that `holders` of `total` passages have.
pub(super) fn rarity(holders: usize, total: usize) -> f32 {
    ((total.max(holders) as f32 + 1.0) / (holders as f32 + 0.5)).ln()
}

/// The inverse: how many of `total` passages have a term of this rarity.
pub(super) fn holders_at(rarity: f32, total: usize) -> usize {
    ((total as f32 + 1.0) / rarity.exp() - 0.5).round() as usize
}

impl Evidence {
    pub fn of(query: &Query, passage: &Passage) -> Self {
        let terms = query.terms();
        let (mut counts, mut pairs) = (vec![Counts::default(); terms.len()], [0.0; MAX_TERMS]);
        let (mut context, mut sentences) = (0, Vec::new());
        for (field, text) in passage.fields() {
            for line in text.lines() {
                let mut ends = [None; MAX_TERMS];
                query.for_each_match(line, |Match { span, term, is_whole }| {
                    counts[term][field as usize] += if is_whole { 1.0 } else { START_WEIGHT };
                    let is_within = |end: Option<usize>, bytes| {
                        end.is_some_and(|end| end + bytes >= span.start)
                    };
                    if terms[term].follows.is_some_and(|it| is_within(ends[it], NEIGHBOURS_BYTES)) {
                        pairs[term] += 1.0;
                    }
                    ends[term] = is_whole.then_some(span.end).or(ends[term]);
                    let near = set_of(
                        ends[..terms.len()].iter().map(|&end| is_within(end, SENTENCE_BYTES)),
                    );
                    match field {
                        Field::Text => sentences.push(near | context),
                        _ => context |= near,
                    }
                });
            }
        }
        for stem in passage.vanished.split_whitespace() {
            for (term, is_whole) in query.terms_matching(stem) {
                counts[term][Field::Vanished as usize] = if is_whole { 1.0 } else { START_WEIGHT };
            }
        }
        sentences.push(context);
        sentences.sort_unstable();
        sentences.dedup();
        let having = |fields: &dyn Fn(&Counts) -> &[f32]| {
            set_of(counts.iter().map(|counts| fields(counts).iter().any(|&count| count > 0.0)))
        };
        let (has, has_itself) =
            (having(&|all| all), having(&|all| &all[Field::Heading as usize..]));
        let vanished = having(&|all| &all[Field::Vanished as usize..]);
        Self {
            has_prominently: having(&|all| &all[..Field::Text as usize]) | vanished,
            has_vanished: vanished != 0,
            strengths: zip(counts.iter().map(|&counts| passage.strength(counts)), pairs).collect(),
            heading: if has == 0 { (0, 0.0) } else { heading_share(query, passage) },
            cites: query.file.as_ref().and_then(|file| file.cited_in(&passage.part)),
            sentences,
            has,
            has_itself,
        }
    }

    /// What a passage would score by, if its terms stood as close together as can be. `None` if it
    /// has no term.
    pub fn at_best(query: &Query, shape: (usize, bool), tallies: &[Tally]) -> Option<Self> {
        let has = Some(set_of(tallies.iter().map(|it| it.matches > 0.0))).filter(|&it| it != 0)?;
        let strengths = zip(query.terms(), tallies).map(|(term, tally)| {
            let may_follow = term.follows.is_some_and(|before| tallies[before].is_whole);
            (strength(shape, tally.counts), if may_follow { tally.matches } else { 0.0 })
        });
        Some(Self {
            strengths: strengths.collect(),
            sentences: vec![set_of(tallies.iter().map(|it| it.is_whole))],
            heading: (set_of(tallies.iter().map(|it| it.is_in_heading)), 1.0),
            has,
            has_itself: has,
            has_prominently: has,
            has_vanished: false,
            cites: None,
        })
    }

    /// The share of the query's terms that the passage has, by their rarity.
    pub fn covered(&self, query: &Query, rarities: &[f32]) -> f32 {
        let worths = || zip(query.terms(), rarities).map(|(term, rarity)| term.weight * rarity);
        let had = worths().enumerate().filter(|(term, _)| self.has & 1 << term != 0);
        had.map(|(_, worth)| worth).sum::<f32>() / worths().sum::<f32>()
    }

    /// `rarities` has one for each term.
    pub fn score(&self, query: &Query, rarities: &[f32]) -> f32 {
        let terms = query.terms();
        let worth = |term: usize| rarities[term] * terms[term].weight;
        let worth_of = |set: TermSet| -> f32 {
            (0..terms.len()).filter(|term| set & 1 << term != 0).map(worth).sum()
        };
        let mut score = self.cites.as_ref().map_or(0.0, |(_, worth)| *worth);
        for (term, &(strength, pairs)) in self.strengths.iter().enumerate() {
            let pair =
                terms[term].follows.map_or(0.0, |before| (worth(before) + worth(term)) / 2.0);
            score += worth(term) * strength + NEIGHBOURS_WEIGHT * pair * pairs / (pairs + 1.0);
        }
        let sentence = self.sentences.iter().map(|&set| worth_of(set)).fold(0.0, f32::max);
        score
            + SENTENCE_WEIGHT * sentence
            + HEADING_WEIGHT * worth_of(self.heading.0) * self.heading.1
    }
}

/// A heading that says little but the query is likely to stand over its answer.
fn heading_share(query: &Query, passage: &Passage) -> (TermSet, f32) {
    let heading = passage.nearest_heading();
    let mut found: TermSet = 0;
    query.for_each_match(heading, |it| found |= TermSet::from(it.is_whole) << it.term);
    if found == 0 {
        return (0, 0.0);
    }
    let heading = title_prose(heading);
    let length =
        words(&heading).filter(|(_, word)| importance_of(word) != Importance::Filler).count();
    (found, (found.count_ones() as f32 / length as f32).min(1.0))
}

fn set_of(members: impl Iterator<Item = bool>) -> TermSet {
    members.enumerate().fold(0, |set, (term, is_in)| set | TermSet::from(is_in) << term)
}
