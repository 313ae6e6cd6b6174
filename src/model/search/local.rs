//! Searching pages in hand, with no index.

use super::{HEADING_WEIGHT, PATH_WEIGHT, Query, passages, title};
use crate::model::PagePath;
use crate::model::api::{Hit, Labels, SearchQuery};
use crate::model::page::Page;

// BM25's usual constants, which are also SQLite's.
const SATURATION: f64 = 1.2;
const LENGTH_PENALTY: f64 = 0.75;

struct Candidate {
    hit: Hit,
    /// Of each of the query's terms, weighted by where it stands.
    counts: Vec<f64>,
    length: f64,
}

/// The best sections of these pages, each given with its text. Sections with only some of the words
/// count when none has them all. The hits have no sha.
pub fn search_pages(request: &SearchQuery, pages: &[(PagePath, String)]) -> Vec<Hit> {
    let (query, [kind, tag]) = (Query::parse(&request.q), request.labels());
    let keep = |labels: &Labels| {
        (kind.is_none() || labels.kind == kind)
            && tag.as_ref().is_none_or(|tag| labels.tags.contains(tag))
    };
    let (mut candidates, mut total, mut total_length) = (Vec::new(), 0.0, 0.0);
    for (path, text) in pages {
        let page = Page::parse(text);
        if !keep(&Labels::of(path, &page)) {
            continue;
        }
        for (heading, text) in passages(&page) {
            let mut counts = vec![0.0; query.terms().len()];
            for (part, weight) in
                [(title(heading), HEADING_WEIGHT), (path.as_str(), PATH_WEIGHT), (&text, 1.0)]
            {
                query.for_each_match(part, |_, term| counts[term] += weight);
            }
            let length = (text.len() + 1) as f64;
            (total, total_length) = (total + 1.0, total_length + length);
            if counts.iter().any(|&count| count > 0.0) {
                let (path, heading, snippet) = (path.clone(), heading.into(), query.snippet(&text));
                let hit =
                    Hit { path, heading, snippet, sha: None, removed_by: None, reworded: false };
                candidates.push(Candidate { hit, counts, length });
            }
        }
    }
    let holders = |term: usize| {
        candidates.iter().filter(|candidate| candidate.counts[term] > 0.0).count() as f64
    };
    let rarity: Vec<_> =
        (0..query.terms().len()).map(|term| ((total + 1.0) / (holders(term) + 0.5)).ln()).collect();
    let has_all = |candidate: &Candidate| candidate.counts.iter().all(|&count| count > 0.0);
    if candidates.iter().any(has_all) {
        candidates.retain(has_all);
    }
    let score = |Candidate { counts, length, .. }: &Candidate| -> f64 {
        let damping =
            SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length * total / total_length);
        counts.iter().zip(&rarity).map(|(count, rarity)| rarity * count / (count + damping)).sum()
    };
    candidates.sort_by(|a, b| score(b).total_cmp(&score(a)));
    candidates.into_iter().take(request.most_hits()).map(|candidate| candidate.hit).collect()
}
