//! One answer from those of several repos, of which the first is the project's own.
//!
//! Each repo has scored by its own statistics, in which the name of its subject is a common word,
//! and one that it has never heard of makes no hit at all. So the scores are first brought to the
//! statistics of all the repos together. That settles only which repo each place goes to: a repo's
//! hits stay in its own order.

use std::collections::HashSet;

use super::meaning::{closeness, reorder};
use super::query::{Query, Word};
use super::rank::side_by_side;
use super::score::{holders_at, rarity};
use crate::model::RepoId;
use crate::model::api::{CommitHit, Hit, SearchQuery, SearchReply};

/// What another repo's hit keeps of its score and of its closeness, so that in doubt it goes second.
const OTHERS_SHARE: f32 = 0.95;
/// The size that a repo is taken to have if its server does not say, as 0.9.0 does not.
const USUAL_PASSAGES: usize = 2000;

impl Hit {
    /// With `REPO:` before each path, which is how a checkout names another repo's pages.
    pub fn in_repo(mut self, repo: &RepoId) -> Self {
        let is_only_named = self.retired.as_ref().is_some_and(|it| it.to_string() == self.snippet);
        let later =
            self.retired.iter_mut().flat_map(|it| it.through.iter_mut().chain(&mut it.successor));
        for path in later.chain(&mut self.replaces).chain([&mut self.path]) {
            *path = path.in_repo(repo);
        }
        if let Some(retirement) = self.retired.as_ref().filter(|_| is_only_named) {
            self.snippet = retirement.to_string();
        }
        Self { repo: Some(repo.to_string()), ..self }
    }
}

/// The reply to a search of the project's own repo and of others.
pub fn across_repos(
    request: &SearchQuery,
    mut own: SearchReply,
    others: Vec<(RepoId, SearchReply)>,
) -> SearchReply {
    if others.is_empty() {
        return own;
    }
    let (query, limit) = (Query::parse(&request.q), request.most_hits());
    let replies = Vec::from_iter([&own].into_iter().chain(others.iter().map(|(_, it)| it)));
    let scale = Scale::of(&query, &replies);
    let (mut lists, mut commits) = (vec![std::mem::take(&mut own.hits)], Vec::new());
    for (repo, reply) in others {
        own.absent.retain(|word| reply.absent.contains(word));
        own.only_removed.extend(reply.only_removed);
        own.unembedded += reply.unembedded;
        lists.push(reply.hits.into_iter().map(|hit| hit.in_repo(&repo)).collect());
        let label = |hit| CommitHit { repo: Some(repo.to_string()), ..hit };
        commits.push(Vec::from_iter(reply.commits.into_iter().map(label)));
    }
    let is_removed = |word: &&String| own.only_removed.contains(word);
    own.only_removed = own.absent.iter().filter(is_removed).cloned().collect();
    commits.insert(0, std::mem::take(&mut own.commits));
    own.commits = best_commits(commits);

    let (current, removed) = lists
        .into_iter()
        .map(|hits| hits.into_iter().partition::<Vec<_>, _>(|hit| hit.removed_by.is_none()))
        .unzip();
    let (hits, absent) = (scale.best_first(removed), own.absent.clone());
    let removed = SearchReply { hits, absent, ..SearchReply::default() };
    side_by_side(SearchReply { hits: scale.best_first(current), ..own }, removed, limit)
}

/// A briefing's hits, of which each has passed its own repo's test. The project's and the others'
/// take turns, and what two repos say alike is told once.
pub fn briefing_across_repos(own: Vec<Hit>, others: Vec<(RepoId, Vec<Hit>)>) -> Vec<Hit> {
    let wording = |hit: &Hit| (hit.heading.clone(), hit.snippet.clone());
    let mut told: HashSet<_> = own.iter().map(wording).collect();
    let label = |(repo, hits): (RepoId, Vec<Hit>)| {
        Vec::from_iter(hits.into_iter().map(|hit| hit.in_repo(&repo)))
    };
    let mut others = by_turns(others.into_iter().map(label));
    others.retain(|hit| told.insert(wording(hit)));
    by_turns([own, others])
}

/// The first of each list, then the second of each, and so on.
pub fn by_turns<T>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<T> {
    let mut placed = Vec::from_iter(lists.into_iter().flat_map(|it| it.into_iter().enumerate()));
    placed.sort_by_key(|&(place, _)| place);
    placed.into_iter().map(|(_, item)| item).collect()
}

/// As many as the longest list has. Replies have no statistics of messages, so those that lack the
/// fewest words go first.
fn best_commits(lists: Vec<Vec<CommitHit>>) -> Vec<CommitHit> {
    let most = lists.iter().map(Vec::len).max().unwrap_or(0);
    let turns = lists.iter().enumerate().flat_map(|(repo, hits)| {
        hits.iter().enumerate().map(move |(place, hit)| (hit.missing.len(), place, repo))
    });
    let mut turns = Vec::from_iter(turns);
    turns.sort_unstable();
    deal(lists, turns.into_iter().take(most).map(|(.., repo)| repo))
}

/// Takes the next item of the list whose turn it is.
fn deal<T>(lists: Vec<Vec<T>>, turns: impl Iterator<Item = usize>) -> Vec<T> {
    let mut lists = Vec::from_iter(lists.into_iter().map(Vec::into_iter));
    turns.filter_map(|list| lists[list].next()).collect()
}

/// How rare each of a query's terms is in each repo, and in all of them together.
struct Scale<'q> {
    query: &'q Query,
    in_each: Vec<Vec<f32>>,
    in_all: Vec<f32>,
}

impl<'q> Scale<'q> {
    fn of(query: &'q Query, replies: &[&SearchReply]) -> Self {
        let (mut holders, mut total) = (vec![0_usize; query.terms().len()], 0_usize);
        let mut in_each = Vec::new();
        for reply in replies {
            let passages = reply.passages.unwrap_or(USUAL_PASSAGES);
            let given = query.terms().iter().map(|term| reply.rarities.get(&term.stem).copied());
            let rarities = Vec::from_iter(given.map(|it| it.unwrap_or(rarity(0, passages))));
            for (sum, &rarity) in holders.iter_mut().zip(&rarities) {
                *sum = sum.saturating_add(holders_at(rarity, passages));
            }
            total = total.saturating_add(passages);
            in_each.push(rarities);
        }
        Self { query, in_each, in_all: holders.into_iter().map(|it| rarity(it, total)).collect() }
    }

    /// `lists` has one for each repo.
    fn best_first(&self, lists: Vec<Vec<Hit>>) -> Vec<Hit> {
        // Whoever names a file means this project's, so what cites that stays in front.
        let citing = lists[0].iter().rposition(|hit| hit.cites.is_some()).map_or(0, |it| it + 1);
        let turns = lists.iter().enumerate().flat_map(|(repo, hits)| {
            hits.iter().skip(if repo == 0 { citing } else { 0 }).map(move |hit| {
                let (score, closeness) = self.weigh(repo, hit);
                ((repo, closeness), score)
            })
        });
        let mut turns = Vec::from_iter(turns);
        turns.sort_by(|a, b| b.1.total_cmp(&a.1));
        reorder(&mut turns, 0, |(_, closeness)| closeness);
        let turns = turns.into_iter().map(|((repo, _), _)| repo);
        deal(lists, std::iter::repeat_n(0, citing).chain(turns))
    }

    /// A hit's score for words and its closeness in meaning, about as one repo of all the pages would give them.
    fn weigh(&self, repo: usize, hit: &Hit) -> (f32, Option<f32>) {
        let worth = |rarities: &[f32], lacked: &[String]| -> f32 {
            let had = self.query.telling().iter().filter(|word| !lacked.contains(&word.typed));
            had.map(Word::term).map(|it| rarities[it] * self.query.terms()[it].weight).sum()
        };
        let ratio = |part: f32, whole: f32| if whole > 0.0 { part / whole } else { 1.0 };
        let had = worth(&self.in_all, &hit.missing);
        let score = hit.score * ratio(had, worth(&self.in_each[repo], &hit.missing));
        let covered = ratio(had, worth(&self.in_all, &[]));
        let share = if repo == 0 { 1.0 } else { OTHERS_SHARE };
        (share * score, hit.nearness.map(|nearness| share * closeness(nearness, covered)))
    }
}
