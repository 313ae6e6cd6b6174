//! From passages that may match to the hits of a reply.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::iter::zip;

use super::answered::is_answered;
use super::meaning::{NEAR, closeness, reorder, score_without_words};
use super::passage::{FRONTMATTER_PLACE, Passage};
use super::query::{Query, TermSet};
use super::score::Evidence;
use super::shortlist::Shortlist;
use super::snippet::snippet;
use crate::model::api::{Commit, Hit, SearchReply};
use crate::model::secret::mask_removed;
use crate::model::{PagePath, Sha, prose, text_hash};

/// What each further hit on one page keeps of its score.
const DECAY: f32 = 0.7;
/// What removed text keeps of its score beside current text, and what it keeps if it was only reworded.
const REMOVED_SHARE: f32 = 0.85;
const REWORDED_SHARE: f32 = 0.5;
/// An exact name counts as rare if at most this many of the candidates have it.
pub(super) const RARE_HOLDERS: usize = 2;

pub struct Candidate {
    pub path: PagePath,
    /// Shared by the passages of one part of a page.
    pub part: i64,
    pub passage: Passage,
    /// The terms that the other passages of its part have.
    pub sibling_terms: TermSet,
    /// How near it is to the query in meaning, if both have a vector.
    pub nearness: Option<f32>,
    pub sha: Option<Sha>,
    pub removal: Option<Removal>,
}

pub struct Removal {
    pub commit: Commit,
    /// The page went too, so nothing took the text's place.
    pub with_page: bool,
}

impl Candidate {
    fn is_near(&self) -> bool {
        self.nearness.is_some_and(|nearness| nearness >= NEAR)
    }

    pub(super) fn has_exactly(&self, name: &str) -> bool {
        self.passage.fields().iter().any(|(_, text)| text.contains(name))
    }

    /// A summary is written anew with most edits, which does not mean that what it said was given up.
    pub fn is_former_summary(&self) -> bool {
        self.passage.part.place == FRONTMATTER_PLACE
            && self.removal.as_ref().is_some_and(|removal| !removal.with_page)
    }

    /// The commit that removed it, as a hit or a note may quote that.
    pub fn removed_by(&self) -> Option<Commit> {
        let part = &self.passage.part;
        Some(self.removal.as_ref()?.commit.masked(&[&part.heading, &part.text]))
    }
}

/// The reply for one scope.
pub fn rank(
    query: &Query,
    list: &Shortlist,
    candidates: Vec<Candidate>,
    limit: usize,
) -> SearchReply {
    let weighed = candidates.into_iter().map(|it| (Evidence::of(query, &it.passage), it));
    let weighed = Vec::from_iter(weighed);
    let is_answered = is_answered(query, list, weighed.iter().map(|(its, it)| (its, it.nearness)));
    let reply = reply(query, &list.rarities, &weighed, list.absent(query), limit);
    let is_answered = is_answered && !reply.hits.is_empty();
    SearchReply { is_answered, passages: Some(list.total), ..reply }
}

pub(super) fn reply(
    query: &Query,
    rarities: &[f32],
    candidates: &[(Evidence, Candidate)],
    absent: Vec<String>,
    limit: usize,
) -> SearchReply {
    let only_citing = query.wants_only_citing(candidates.iter().any(|it| it.0.cites.is_some()));
    let met = candidates.iter().filter(|(evidence, it)| {
        evidence.cites.is_some() || !only_citing && (query.is_met_by(evidence.has) || it.is_near())
    });
    let score = |(evidence, it): &(Evidence, Candidate)| {
        evidence.score(query, rarities).max(it.nearness.map_or(0.0, score_without_words))
    };
    let mut scored = Vec::from_iter(met.map(|it| (it, score(it))));
    // Ties go by page and age, never by an id, which a rebuild of the index may assign otherwise.
    let age = |it: &Candidate| Reverse(it.removal.as_ref().map(|removal| removal.commit.time));
    scored.sort_by(|((_, first), a), ((_, second), b)| {
        b.total_cmp(a).then_with(|| (&first.path, age(first)).cmp(&(&second.path, age(second))))
    });
    reorder(&mut scored, 0, |(evidence, it)| {
        Some(closeness(it.nearness?, evidence.covered(query, rarities)))
    });
    put_named_first(query, &mut scored);

    // Each commit's removals from a page count as a page of their own.
    let mut pages = HashMap::<_, HashSet<i64>>::new();
    let mut placed = Vec::new();
    for ((evidence, candidate), score) in scored {
        let commit = candidate.removal.as_ref().map(|removal| removal.commit.sha);
        let parts = pages.entry((&candidate.path, commit)).or_default();
        // Every section that cites a file is wanted, however many its page has.
        let place = if evidence.cites.is_some() { 0 } else { parts.len() };
        // A page's name is the same in all its parts, and is one hit.
        let is_own_hit = place == 0 || query.is_met_by(evidence.has_itself) || candidate.is_near();
        if is_own_hit && parts.insert(candidate.part) {
            placed.push((score * DECAY.powi(place as i32), place, evidence, candidate));
        }
    }
    // No page takes over half of the places, if another has a hit.
    placed.retain(|&(_, place, ..)| pages.len() == 1 || place < limit.div_ceil(2));
    placed.sort_by(|a, b| b.0.total_cmp(&a.0));
    let hits = placed.into_iter().take(limit);
    let stems = query.terms().iter().map(|term| term.stem.clone());
    SearchReply {
        hits: hits.map(|(score, _, evidence, it)| hit(query, score, evidence, it)).collect(),
        commits: Vec::new(),
        absent: if only_citing { Vec::new() } else { absent },
        only_removed: Vec::new(),
        rarities: zip(stems, rarities.iter().copied()).collect(),
        passages: None,
        unembedded: 0,
        is_answered: false,
    }
}

/// Whoever types an exact name wants the text that has it, unless it is all over the pages. The
/// scores stay in their places.
fn put_named_first(query: &Query, scored: &mut [(&(Evidence, Candidate), f32)]) {
    let holders = |name| scored.iter().filter(|((_, it), _)| it.has_exactly(name)).count();
    let rare = Vec::from_iter(
        query.exact_names().filter(|name| (1..=RARE_HOLDERS).contains(&holders(name))),
    );
    let mut order = Vec::from_iter(scored.iter().map(|(it, _)| *it));
    order.sort_by_cached_key(|(evidence, it)| {
        evidence.cites.is_none() && !rare.iter().any(|name| it.has_exactly(name))
    });
    zip(scored, order).for_each(|((place, _), it)| *place = it);
}

pub(super) fn hit(query: &Query, score: f32, evidence: &Evidence, candidate: &Candidate) -> Hit {
    let Candidate { path, passage: Passage { part, .. }, sibling_terms, sha, removal, .. } =
        candidate;
    let has = if evidence.cites.is_some() { TermSet::MAX } else { evidence.has | sibling_terms };
    // The index has removed text masked as it was written. Without its marks it may read as a secret.
    let read = prose(&part.text);
    let read = if removal.is_some() { mask_removed(&read, None) } else { read.as_str().into() };
    Hit {
        path: path.clone(),
        repo: None,
        title: part.title.clone(),
        heading: part.heading.clone(),
        subsection: part.subsection.clone(),
        place: part.place.clone(),
        missing: query.absent([has].into_iter()),
        score,
        nearness: candidate.nearness,
        snippet: snippet(query, &part.text, &read, evidence.heading.0),
        text_hash: format!("{:016x}", text_hash("", &part.text)),
        sha: *sha,
        removed_by: candidate.removed_by(),
        reworded: removal.as_ref().is_some_and(|it| !it.with_page && !evidence.has_vanished),
        unpushed: false,
        cites: evidence.cites.as_ref().map(|(path, _)| path.clone()),
        only_lists: evidence.cites.as_ref().is_some_and(|&(_, worth)| worth < super::citing::ABOUT),
        retired: None,
        replaces: None,
        contested: None,
        stale: Vec::new(),
    }
}

/// Current text and then removed text, each with half of the places if it can fill them.
pub fn side_by_side(mut current: SearchReply, removed: SearchReply, limit: usize) -> SearchReply {
    current.hits.truncate(limit - removed.hits.len().min(limit / 2));
    current.hits.extend(removed.hits.into_iter().take(limit - current.hits.len()));
    with_verdicts(current, removed.is_answered, &removed.absent)
}

/// Current and removed text in one order. Both must have been scored with the same rarities.
pub fn by_merit(mut current: SearchReply, removed: SearchReply, limit: usize) -> SearchReply {
    // A page has as many removals as it had edits, and they say much the same.
    let (mut gone, mut places) = (removed.hits, HashMap::<PagePath, i32>::new());
    let best_first = |a: &Hit, b: &Hit| b.score.total_cmp(&a.score);
    for hit in &mut gone {
        hit.score *= if hit.reworded { REWORDED_SHARE } else { REMOVED_SHARE };
    }
    gone.sort_by(best_first);
    for hit in &mut gone {
        let place = places.entry(hit.path.clone()).and_modify(|place| *place += 1).or_default();
        hit.score *= DECAY.powi(*place);
    }
    gone.sort_by(best_first);
    let (mut gone, mut hits) = (gone.into_iter().peekable(), Vec::new());
    for hit in current.hits {
        hits.extend(std::iter::from_fn(|| gone.next_if(|it| it.score > hit.score)));
        hits.push(hit);
    }
    current.hits = hits.into_iter().chain(gone).take(limit).collect();
    with_verdicts(current, removed.is_answered, &removed.absent)
}

/// Adds what the search of removed text says of the query as a whole.
fn with_verdicts(mut current: SearchReply, is_answered: bool, absent: &[String]) -> SearchReply {
    current.is_answered |= is_answered;
    current.absent.retain(|word| absent.contains(word));
    current
}
