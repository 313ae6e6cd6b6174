//! One list of what needs work in a repo. Nothing waits on it.

mod stale;

use std::cmp::Reverse;

use chrono::{TimeDelta, Utc};

use super::usage::Usage;
use super::{RepoAccess, View};
use crate::model::api::{
    Code, DEFAULT_REVIEW_ITEMS, Dismissal, Review, ReviewItem, ReviewQuery, Role, SectionName,
};
use crate::model::citation::SectionRef;
use crate::server::error::Result;

/// A page that was changed within this time is not called unused.
const UNUSED_AFTER: TimeDelta = TimeDelta::days(90);

impl RepoAccess {
    pub async fn review(&self, query: &ReviewQuery) -> Result<Review> {
        let (mut items, dismissed) =
            tokio::try_join!(self.review_items(), self.accounts().dismissals(self.id()))?;
        items.retain(|item| {
            let is_protected = || item.places().any(|(path, _)| self.is_protected(path));
            query.kind.is_none_or(|kind| kind == item.kind)
                && !dismissed.get(&item.id).is_some_and(|&by_owner| by_owner || !is_protected())
        });
        items.sort_by_key(|item| (Reverse(item.uses), item.kind));
        let total = items.len();
        items.truncate(query.limit.unwrap_or(DEFAULT_REVIEW_ITEMS));
        Ok(Review { total, is_checked: self.stale().await?.is_checked, items })
    }

    /// Dismisses all of them, or none.
    pub async fn dismiss(&self, Dismissal { ids, by_agent }: &Dismissal) -> Result<()> {
        self.require(Role::Member)?;
        let mut items = self.review_items().await?;
        items.retain(|item| ids.contains(&item.id));
        if let Some(id) = ids.iter().find(|id| items.iter().all(|item| item.id != **id)) {
            let cause = format!("no item {id:.20} is on the list; it may have been mended");
            return Err(Code::ItemNotFound.error(cause));
        }
        let mut paths = items.iter().flat_map(ReviewItem::places).map(|(path, _)| path);
        if let Some(path) = paths.find(|path| !self.may_review(path, *by_agent)) {
            let cause = format!("{path} is protected, so only an owner may dismiss it, in person");
            return Err(Code::Protected.error(cause).about(path));
        }
        self.accounts().dismiss(self.id(), ids, self.is_owner() && !by_agent).await
    }

    fn may_review(&self, path: &str, by_agent: bool) -> bool {
        self.may_edit(path) && !(by_agent && self.is_protected(path))
    }

    /// Dismissed or not. Nothing on a retired page needs work.
    async fn review_items(&self) -> Result<Vec<ReviewItem>> {
        let (stale, usage) = tokio::try_join!(self.stale(), self.usage())?;
        let mut items = self.read(async |view| view.review_items(&usage).await).await?;
        items.extend(stale.pages.values().flatten().cloned().map(ReviewItem::stale));
        let retired = self.read(async |view| view.retirements().await).await?;
        items.retain(|item| item.places().all(|(path, _)| !retired.contains_key(path)));
        for item in &mut items {
            let uses = item.places().map(|(path, heading)| usage.of(path, heading));
            item.uses = uses.fold(0, u32::saturating_add);
        }
        let unanswered = usage.unanswered().iter();
        items.extend(unanswered.map(|(query, times)| ReviewItem::unanswered(query, *times)));
        Ok(items)
    }
}

impl View {
    /// Those that the pages and their history show.
    async fn review_items(&self, usage: &Usage) -> Result<Vec<ReviewItem>> {
        let name =
            |it: &SectionRef| SectionName { path: it.path.clone(), heading: it.heading.clone() };
        let (contested, duplicates) = tokio::try_join!(self.contested(), self.duplicates())?;
        let contested =
            contested.iter().map(|(it, why)| ReviewItem::contested(name(it), &it.digest, why));
        let duplicates = duplicates.iter().filter_map(|group| {
            let mut digests = Vec::from_iter(group.iter().map(|it| it.digest.as_str()));
            let (first, others) = group.split_first()?;
            Some(ReviewItem::duplicate(
                name(first),
                others.iter().map(name).collect(),
                &mut digests,
            ))
        });
        let mut items = Vec::from_iter(contested.chain(duplicates));
        if usage.covers_90_days() {
            let pages = self.index.pages_unchanged_since(Utc::now() - UNUSED_AFTER).await?;
            let unused = pages.into_iter().filter(|(path, _)| usage.of(path, None) == 0);
            items.extend(unused.map(|(path, blob)| ReviewItem::unused(path, &blob.to_string())));
        }
        Ok(items)
    }
}
