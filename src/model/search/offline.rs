//! Searching all of a checkout's pages, of which few have to be read.
//!
//! Their vocabularies tell how rare each term is, and the most that each page could score. Pages are
//! read and scored in that order, until none that is left could change the hits.

use std::collections::HashSet;

use super::local::weigh;
use super::query::Query;
use super::rank::{Candidate, RARE_HOLDERS, reply};
use super::score::{Evidence, rarity};
use super::vocabulary::{Probe, Vocabulary};
use crate::model::api::{SearchQuery, SearchReply};
use crate::model::{PagePath, in_parallel};

/// Allows for sums that are rounded otherwise.
const MARGIN: f32 = 1.001;
const FIRST_READS: usize = 16;

struct Unread<'p> {
    path: &'p PagePath,
    vocabulary: Vocabulary<'p>,
    /// No passage scores more for its words. `None` if none has a telling word.
    best: Option<f32>,
    may_cite: bool,
}

/// The best parts of these pages, each given with its vocabulary. The hits have no sha.
pub fn search_pages<E: Send>(
    request: &SearchQuery,
    pages: &[(&PagePath, &[u8])],
    read: impl Fn(&PagePath) -> Result<String, E> + Sync,
) -> Result<SearchReply, E> {
    let (query, limit) = (&Query::parse(&request.q), request.most_hits());
    let probe = Probe::new(query);
    let looked_up = in_parallel(pages, |&(path, bytes)| {
        let vocabulary = Vocabulary::open(bytes, request)?;
        Some((path, vocabulary.evidence(&probe), vocabulary))
    });
    let looked_up = Vec::from_iter(looked_up.into_iter().flatten());
    let total = looked_up.iter().map(|(.., vocabulary)| vocabulary.passages()).sum();
    let held = Vec::from_iter(looked_up.iter().flat_map(|(_, all, _)| all).map(|it| it.has));
    let holders = |term: usize| held.iter().filter(|&has| has & 1 << term != 0).count();
    let rarities = Vec::from_iter((0..query.terms().len()).map(|it| rarity(holders(it), total)));
    let mut absent = query.absent(held.iter().copied());
    // Nothing is known of the pages that a filter left out.
    absent.retain(|_| request.labels() == [None, None]);

    let mut unread = Vec::from_iter(looked_up.into_iter().map(|(path, evidence, vocabulary)| {
        let met = evidence.iter().filter(|it| query.is_met_by(it.has));
        let best = met.map(|it| it.score(query, &rarities) * MARGIN).reduce(f32::max);
        Unread { path, best, may_cite: vocabulary.may_cite(&probe), vocabulary }
    }));
    unread.sort_by(|a, b| b.best.unwrap_or(0.0).total_cmp(&a.best.unwrap_or(0.0)));
    let mut batch = Vec::from_iter(unread.extract_if(.., |page| page.may_cite));
    let (mut found, mut batch_size) = (Vec::new(), FIRST_READS);
    loop {
        let weigh_page = |Unread { path, .. }: &Unread| {
            let mut weighed = weigh(request, query, path, &read(path)?, &HashSet::new());
            weighed.retain(|(evidence, _)| evidence.has != 0);
            Ok(weighed)
        };
        for weighed in in_parallel(&batch, weigh_page) {
            found.extend(weighed?);
        }
        let reply = reply(query, &rarities, &found, absent.clone(), limit);
        let could_matter = could_matter(query, &found, &reply, limit);
        batch = unread.extract_if(.., |page| could_matter(page)).take(batch_size).collect();
        batch_size *= 2;
        if batch.is_empty() {
            drop(could_matter);
            return Ok(SearchReply { passages: Some(total), ..reply });
        }
    }
}

/// Tells whether a page that cites nothing of the query could change the reply to what was `found`.
fn could_matter(
    query: &Query,
    found: &[(Evidence, Candidate)],
    SearchReply { hits, .. }: &SearchReply,
    limit: usize,
) -> impl Fn(&Unread) -> bool {
    let only_citing = query.wants_only_citing(found.iter().any(|(it, _)| it.cites.is_some()));
    // A lone page has more places than it would keep beside any other.
    let is_full =
        hits.len() == limit && (limit == 1 || hits.iter().any(|it| it.path != hits[0].path));
    let least = hits.last().filter(|_| is_full).map_or(0.0, |hit| hit.score);
    let met = found.iter().filter(|(it, _)| it.cites.is_some() || query.is_met_by(it.has));
    let holders = |name: &str| met.clone().filter(|(_, it)| it.has_exactly(name)).count();
    let rare = Vec::from_iter(query.exact_names().filter(|name| holders(name) <= RARE_HOLDERS));
    move |page| {
        let has_rare_name = || rare.iter().any(|name| page.vocabulary.may_have(name));
        !only_citing && page.best.is_some_and(|best| best >= least || has_rare_name())
    }
}
