//! One list of what needs work in a repo. Nothing waits on it.

mod stale;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use chrono::{NaiveDate, NaiveTime, TimeDelta, Utc};

use super::usage::Usage;
use super::{RepoAccess, View};
use crate::model::api::{
    Code, DEFAULT_REVIEW_ITEMS, Dismissal, Review, ReviewItem, ReviewKind, ReviewQuery, Role,
    SectionName,
};
use crate::model::citation::SectionRef;
use crate::model::is_record;
use crate::model::review::ReviewCandidates;
use crate::server::error::Result;

/// A page that was changed within this time is not called unused.
const UNUSED_AFTER: TimeDelta = TimeDelta::days(90);

impl RepoAccess {
    pub async fn review(&self, query: &ReviewQuery) -> Result<Review> {
        let (usage, dismissed) =
            tokio::try_join!(self.usage(), self.accounts().dismissals(self.id()))?;
        let (candidates, searches) = (self.candidates(&usage).await?, unanswered(&usage));
        let is_wanted = |item: &&ReviewItem| {
            let is_protected = || item.places().any(|(path, _)| self.is_protected(path));
            query.kind.is_none_or(|kind| kind == item.kind)
                && !dismissed.get(&item.id).is_some_and(|&by_owner| by_owner || !is_protected())
        };
        let wanted = candidates.items().chain(&searches).filter(is_wanted);
        let mut listed = Vec::from_iter(wanted.map(|item| {
            let uses = item.places().map(|(path, heading)| usage.of(path, heading));
            (uses.fold(item.uses, u32::saturating_add), item)
        }));
        listed.retain(|(uses, item)| item.kind != ReviewKind::Unused || *uses == 0);
        listed.sort_by_key(|(uses, item)| (Reverse(*uses), item.is_doubtful, item.kind));
        let shown = listed.iter().take(query.limit.unwrap_or(DEFAULT_REVIEW_ITEMS));
        let items = shown.map(|&(uses, item)| ReviewItem { uses, ..item.clone() }).collect();
        Ok(Review { total: listed.len(), is_checked: candidates.stale.is_checked, items })
    }

    /// Dismisses all of them, or none.
    pub async fn dismiss(&self, Dismissal { ids, by_agent }: &Dismissal) -> Result<()> {
        self.require(Role::Member)?;
        let (usage, wanted) = (self.usage().await?, HashSet::<_>::from_iter(ids));
        let (candidates, searches) = (self.candidates(&usage).await?, unanswered(&usage));
        let items = candidates.items().chain(&searches);
        let items = Vec::from_iter(items.filter(|item| wanted.contains(&item.id)));
        let found = HashSet::<_>::from_iter(items.iter().map(|item| &item.id));
        if let Some(id) = ids.iter().find(|id| !found.contains(id)) {
            let cause = format!("no item {id:.20} is on the list; it may have been mended");
            return Err(Code::ItemNotFound.error(cause));
        }
        let mut paths = items.iter().flat_map(|item| item.places()).map(|(path, _)| path);
        if let Some(path) = paths.find(|path| !self.may_review(path, *by_agent)) {
            let cause = format!("{path} is protected, so only an owner may dismiss it, in person");
            return Err(Code::Protected.error(cause).about(path));
        }
        self.accounts().dismiss(self.id(), ids, self.is_owner() && !by_agent).await
    }

    fn may_review(&self, path: &str, by_agent: bool) -> bool {
        self.may_edit(path) && !(by_agent && self.is_protected(path))
    }

    /// They are worked out anew only after a push or a report, or on another day.
    async fn candidates(&self, usage: &Usage) -> Result<Arc<ReviewCandidates>> {
        let stale = self.stale().await?;
        let unused_before = usage.covers_90_days().then(|| Utc::now().date_naive() - UNUSED_AFTER);
        let mut known = self.require(Role::Reader)?.review.lock().await;
        // `stale` is another whenever the repo has changed.
        let is_current = |it: &&Arc<ReviewCandidates>| {
            Arc::ptr_eq(&it.stale, &stale) && it.unused_before == unused_before
        };
        if let Some(known) = known.as_ref().filter(is_current) {
            return Ok(known.clone());
        }
        let mut items = self.read(async |view| view.review_items(unused_before).await).await?;
        items.extend(stale.items().map(Arc::new));
        // Nothing on a retired page needs work.
        let retired = self.read(async |view| view.retirements().await).await?;
        items.retain(|item| item.places().all(|(path, _)| !retired.contains_key(path)));
        Ok(known.insert(Arc::new(ReviewCandidates { stale, unused_before, items })).clone())
    }
}

fn unanswered(usage: &Usage) -> Vec<ReviewItem> {
    usage.unanswered().iter().map(|(query, times)| ReviewItem::unanswered(query, *times)).collect()
}

impl View {
    /// Those that the pages and their history show.
    async fn review_items(&self, unused_before: Option<NaiveDate>) -> Result<Vec<Arc<ReviewItem>>> {
        let name =
            |it: &SectionRef| SectionName { path: it.path.clone(), heading: it.heading.clone() };
        let (contested, duplicates) = tokio::try_join!(self.contested(), self.duplicates())?;
        let working = contested.iter().filter(|(it, _)| !is_record(&it.path));
        let contested = working.map(|(it, why)| ReviewItem::contested(name(it), &it.digest, why));
        let items = contested.chain(ReviewItem::duplicates(&duplicates));
        let mut items = Vec::from_iter(items.map(Arc::new));
        if let Some(day) = unused_before {
            items.extend(self.unchanged_since(day.and_time(NaiveTime::MIN).and_utc()).await?);
        }
        Ok(items)
    }
}
