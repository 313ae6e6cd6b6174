//! Commits' messages as something to search.

use super::passage::{Passage, SearchableText};
use super::query::Query;
use super::score::Evidence;
use super::shortlist::Shortlist;
use super::snippet::snippet;
use crate::model::api::{Commit, CommitHit};

impl Passage {
    /// The subject counts as a heading does.
    pub fn of_message(subject: &str, body: &str) -> Self {
        let (heading, text) = (subject.to_owned(), body.to_owned());
        Self {
            part: SearchableText { heading, text, ..Default::default() },
            vanished: String::new(),
        }
    }
}

/// Best first. Equals keep their order. A hit has `least_covered` of the query's words, by their rarity.
pub fn rank_reasons(
    query: &Query,
    list: &Shortlist,
    commits: Vec<Commit>,
    limit: usize,
    least_covered: f32,
) -> Vec<CommitHit> {
    let hit = |commit: Commit| {
        let body = &commit.provenance.body;
        let evidence = Evidence::of(query, &Passage::of_message(&commit.message, body));
        let (score, missing) =
            (evidence.score(query, &list.rarities), query.absent([evidence.has].into_iter()));
        let snippet = snippet(query, body, &commit.explanation(), evidence.heading.0);
        let fits = query.is_met_by(evidence.has)
            && evidence.covered(query, &list.rarities) >= least_covered;
        fits.then_some(CommitHit { commit, repo: None, snippet, missing, score })
    };
    let mut hits = Vec::from_iter(commits.into_iter().filter_map(hit));
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(limit);
    hits
}
