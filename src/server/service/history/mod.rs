//! Who changed a repo or a page, and when.

pub mod catalogue;
mod changes;
pub mod lineage;
mod search;

use super::{View, query::HistoryQuery, trail::LATEST};
use crate::{
    model::{PagePath, wire::CommitList},
    server::{error::Result, index::Seq},
};

const DEFAULT_LIMIT: usize = 50;

impl View {
    pub async fn timeline(&self, query: &HistoryQuery) -> Result<CommitList> {
        let up_to = self.last_before(query.before.as_deref()).await?;
        Ok(CommitList {
            commits: self.index.timeline(up_to, query.limit.unwrap_or(DEFAULT_LIMIT)).await?,
        })
    }

    pub async fn history(&self, path: &PagePath, query: &HistoryQuery) -> Result<CommitList> {
        let up_to = self.last_before(query.before.as_deref()).await?;
        let trail = self.trail(path, query.follow).await?;
        Ok(CommitList {
            commits: trail.commits(up_to, query.limit.unwrap_or(DEFAULT_LIMIT)).await?,
        })
    }

    /// Where a listing that pages on from `before` starts.
    pub(super) async fn last_before(&self, before: Option<&str>) -> Result<Seq> {
        Ok(self.resolve(before).await?.map_or(LATEST, |commit| commit.seq - 1))
    }
}
