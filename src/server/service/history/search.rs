//! Finding sections, text that was deleted, and the reasons of commits.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::Sha;
use crate::model::api::{Code, Scope, SearchQuery, SearchReply};
use crate::model::page::Page;
use crate::model::search::{
    Candidate, Nearness, Query, Shortlist, after_successors, by_merit, rank, rank_reasons,
    side_by_side, successors_of,
};
use crate::model::secret::{Cue, MASK, mask_removed};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::index::Search;
use crate::server::service::View;
use crate::server::store::Handle;

/// How many commits a search of everything gives at most.
const COMMITS_AMONG_ALL: usize = 3;
/// The share of the query's words that those need, if there is text to give instead.
const COVERED_AMONG_ALL: f32 = 0.4;

/// How a search of everything orders its hits.
#[derive(Clone, Copy, PartialEq)]
pub enum HitOrder {
    /// As the API promises.
    CurrentFirst,
    ByMerit,
}

impl View {
    pub async fn search(&self, request: &SearchQuery, order: HitOrder) -> Result<SearchReply> {
        let _turn = self.searches.take(None).await?;
        let (limit, is_filtered) = (request.most_hits(), request.labels() != [None, None]);
        let query = Arc::new(Query::parse(&request.q));
        let current = || self.search_current(&query, request);
        let mut reply = match request.scope.unwrap_or_default() {
            Scope::Current => {
                let reply = current().await?;
                SearchReply { only_removed: self.among_removed(&reply.absent).await?, ..reply }
            }
            Scope::Removed => self.search_removed(&query, request, &BTreeMap::new()).await?,
            Scope::Reasons if is_filtered => {
                let problem = "a commit has no type or tag, so the scope 'reasons' takes neither";
                return Err(Code::InvalidQuery.error(problem));
            }
            Scope::Reasons => self.search_reasons(request, limit, 0.0).await?,
            Scope::All => {
                let (current, is_by_merit) = (current().await?, order == HitOrder::ByMerit);
                let rarities = if is_by_merit { current.rarities.clone() } else { BTreeMap::new() };
                let removed = self.search_removed(&query, request, &rarities).await?;
                let merge = if is_by_merit { by_merit } else { side_by_side };
                let mut reply = merge(current, removed, limit);
                if !is_filtered {
                    let least = if reply.hits.is_empty() { 0.0 } else { COVERED_AMONG_ALL };
                    let reasons =
                        self.search_reasons(request, limit.min(COMMITS_AMONG_ALL), least).await?;
                    reply.absent.retain(|word| reasons.absent.contains(word));
                    reply.commits = reasons.commits;
                }
                reply
            }
        };
        self.mark_retired(&mut reply.hits).await?;
        self.mark_contested(&mut reply.hits).await?;
        reply.unembedded = self.unembedded().await?;
        Ok(reply)
    }

    /// The current text, with each retired page after its successor.
    async fn search_current(
        &self,
        query: &Arc<Query>,
        request: &SearchQuery,
    ) -> Result<SearchReply> {
        let mut reply = self.search_in(query, request).await?;
        self.mark_retired(&mut reply.hits).await?;
        let mut absent = successors_of(&reply.hits);
        absent.retain(|(path, _)| reply.hits.iter().all(|hit| hit.path != **path));
        let stand_ins = self.stand_ins(request, absent).await?;
        reply.hits = after_successors(reply.hits, stand_ins);
        reply.hits.truncate(request.most_hits());
        Ok(reply)
    }

    /// To say only that current text lacks a word would pass for "nobody has tried that".
    async fn among_removed(&self, words: &[String]) -> Result<Vec<String>> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let query = Query::parse(&words.join(" "));
        let search = Search { query: &query, is_of_removed: true, kind: None, tag: None, limit: 0 };
        let lookup = self.index.look_up(&search).await?;
        let absent =
            blocking::read(move || Ok(Shortlist::new(&query, lookup).absent(&query))).await?;
        Ok(words.iter().filter(|word| !absent.contains(word)).cloned().collect())
    }

    /// Of current text. `request` gives the filters and the limit.
    pub(in crate::server::service) async fn search_in(
        &self,
        query: &Arc<Query>,
        request: &SearchQuery,
    ) -> Result<SearchReply> {
        let (list, found) = self.candidates(query, request, false).await?;
        let found = found.into_iter().map(|(candidate, _)| candidate).collect();
        let (query, limit) = (query.clone(), request.most_hits());
        blocking::read(move || Ok(rank(&query, &list, found, limit))).await
    }

    /// A term that is not among `rarities` is as rare as it is in removed text.
    async fn search_removed(
        &self,
        query: &Arc<Query>,
        request: &SearchQuery,
        rarities: &BTreeMap<String, f32>,
    ) -> Result<SearchReply> {
        let (mut list, found) = self.candidates(query, request, true).await?;
        list.weigh_as(query, rarities);
        let found = self.still_gone(found).await?;
        let (query, limit) = (query.clone(), request.most_hits());
        blocking::read(move || Ok(rank(&query, &list, found, limit))).await
    }

    async fn search_reasons(
        &self,
        request: &SearchQuery,
        limit: usize,
        least_covered: f32,
    ) -> Result<SearchReply> {
        let mut query = Query::of_words(&request.q);
        // A message cites no file, so a path is only its words.
        query.file = None;
        let lookup = self.index.look_up_reasons(&query).await?;
        let (list, query) =
            blocking::read(move || Ok((Shortlist::new(&query, lookup), query))).await?;
        let found = self.index.reasons(&list, limit).await?;
        blocking::read(move || {
            let commits = rank_reasons(&query, &list, found, limit, least_covered);
            Ok(SearchReply { commits, absent: list.absent(&query), ..SearchReply::default() })
        })
        .await
    }

    /// The passages that are worth scoring, each with the blob that its page has now.
    pub(super) async fn candidates(
        &self,
        query: &Arc<Query>,
        request: &SearchQuery,
        is_of_removed: bool,
    ) -> Result<(Shortlist, Vec<(Candidate, Option<Sha>)>)> {
        let [kind, tag] = request.labels();
        let (kind, tag, limit) = (kind.as_deref(), tag.as_deref(), request.most_hits());
        let search = Search { query, is_of_removed, kind, tag, limit };
        // Whether something was tried is for the words alone to say.
        let nearness = async {
            if is_of_removed { Ok(Nearness::default()) } else { self.nearness(query).await }
        };
        let (nearness, lookup) = tokio::join!(nearness, self.index.look_up(&search));
        let (nearness, lookup, asked) = (nearness?, lookup?, query.clone());
        let list =
            blocking::read(move || Ok(Shortlist::new(&asked, lookup).with(&asked, nearness)))
                .await?;
        let found = self.index.candidates(&search, &list).await?;
        Ok((list, found))
    }

    pub(super) async fn still_gone(
        &self,
        found: Vec<(Candidate, Option<Sha>)>,
    ) -> Result<Vec<Candidate>> {
        if found.is_empty() {
            return Ok(Vec::new());
        }
        self.git.read(|git| Ok(still_gone(git, found))).await
    }
}

/// Leaves out removed text that its page has again, be it with another secret. A page that cannot
/// be read has none of it.
fn still_gone(git: &Handle, mut found: Vec<(Candidate, Option<Sha>)>) -> Vec<Candidate> {
    let mut gone = Vec::new();
    while let Some(&(_, blob)) = found.first() {
        let text = git.text(blob).unwrap_or_default();
        let page = Page::parse(&text);
        // YAML may quote a summary, or fold its lines.
        let text = Vec::from_iter(page.summaries().chain([&*page.plain_text()])).join("\n");
        let masked = LazyCell::new(|| fully_masked(&text));
        let has = |removed: &str| {
            text.contains(removed)
                || has_mask_among_words(removed) && masked.contains(&*fully_masked(removed))
        };
        let own = found.extract_if(.., |(_, other)| *other == blob).map(|(candidate, _)| candidate);
        gone.extend(own.filter(|candidate| !has(&candidate.passage.part.text)));
    }
    gone
}

/// Removed text was masked by the cues around it then, so both sides get the most that any cue masks.
fn fully_masked(text: &str) -> Cow<'_, str> {
    mask_removed(text, Some(Cue::Password))
}

/// A mask alone would pass for any secret that the page has.
fn has_mask_among_words(text: &str) -> bool {
    text.contains(MASK) && text.split(MASK).any(|rest| rest.contains(char::is_alphanumeric))
}
