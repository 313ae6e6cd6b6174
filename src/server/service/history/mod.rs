//! Who changed a repo or a page, and when.

mod brief;
mod browse;
mod changes;
mod echoes;
mod freshness;
mod lineage;
mod links;
mod origins;
mod retired;
mod search;
mod signs;
mod story;

use std::future::ready;

use futures_util::{StreamExt, TryStreamExt};

pub use self::search::HitOrder;
use super::batches::row_batches;
use super::trail::LATEST;
use super::{Batches, View};
use crate::model::api::{Commit, CommitFilter, HistoryQuery};
use crate::model::{CommitName, PagePath};
use crate::server::error::Result;
use crate::server::index::Seq;

pub use links::LinkTargets;

const DEFAULT_LIMIT: usize = 50;

impl View {
    pub async fn timeline(
        &self,
        query: &HistoryQuery,
        filter: &CommitFilter,
    ) -> Result<Batches<Commit>> {
        let up_to = self.last_before(query.before.as_ref()).await?;
        let mut left = query.limit.unwrap_or(DEFAULT_LIMIT);
        let rows = if filter.is_empty() { left } else { usize::MAX };
        let commits = self.sifted_timeline([0, up_to], rows, filter, |_, commit| commit);
        let filter = filter.clone();
        let admitted = commits.try_filter_map(move |mut batch| {
            let is_wanted = left > 0;
            batch.retain(|commit| filter.admits(commit));
            batch.truncate(left);
            left -= batch.len();
            ready(Ok((!is_wanted || !batch.is_empty()).then_some(batch)))
        });
        Ok(admitted.try_take_while(|batch| ready(Ok(!batch.is_empty()))).boxed())
    }

    /// An item for each commit, after one and up to another, that the filter may admit.
    fn sifted_timeline<T: Send + 'static>(
        &self,
        [after, up_to]: [Seq; 2],
        rows: usize,
        filter: &CommitFilter,
        item: fn(Seq, Commit) -> T,
    ) -> Batches<T> {
        let (index, filter) = (self.index.clone(), filter.clone());
        row_batches(&self.index, rows, move |last: Option<Seq>, limit| {
            let (index, filter) = (index.clone(), filter.clone());
            async move {
                let among = after + 1..=last.map_or(up_to, |last| last - 1);
                let commits = index.sifted_timeline(among, limit, &filter).await?;
                Ok(commits.into_iter().map(|(seq, commit)| (seq, item(seq, commit))).collect())
            }
        })
    }

    pub async fn history(&self, path: &PagePath, query: &HistoryQuery) -> Result<Batches<Commit>> {
        let up_to = self.last_before(query.before.as_ref()).await?;
        let trail = self.trail(path, query.follow).await?;
        Ok(row_batches(&self.index, query.limit.unwrap_or(DEFAULT_LIMIT), move |last, limit| {
            let (trail, up_to) = (trail.clone(), last.map_or(up_to, |last: Seq| last - 1));
            async move { trail.commits(up_to, limit).await }
        }))
    }

    /// Where a listing that pages on from `before` starts.
    pub(super) async fn last_before(&self, before: Option<&CommitName>) -> Result<Seq> {
        Ok(self.resolve(before).await?.map_or(LATEST, |commit| commit.seq - 1))
    }
}
