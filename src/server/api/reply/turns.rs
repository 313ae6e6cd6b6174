//! Bounds the memory that long replies take, by making the excess wait.

use futures_util::StreamExt;
use tokio::sync::Semaphore;

use super::{Json, Making};
use crate::model::RepoId;
use crate::server::error::Result;
use crate::server::http::budget::Shared;

/// Each holds a few megabytes, however long it is.
const STREAMS: usize = 24;
const STREAMS_PER_REPO: usize = 16;
/// Replies in the making, not yet known to be long.
const DRAFTS_PER_REPO: usize = 4;

pub struct Turns {
    drafts: Shared,
    streams: Shared,
}

impl Turns {
    pub fn new() -> Self {
        let drafts = Shared::new(Semaphore::MAX_PERMITS, DRAFTS_PER_REPO);
        Self { drafts, streams: Shared::new(STREAMS, STREAMS_PER_REPO) }
    }

    /// Makes a reply that may be long. A short one never waits behind those being streamed.
    pub async fn reply<'m>(&self, repo: &RepoId, make: &dyn Fn() -> Making<'m>) -> Result<Json> {
        let (repo, mut turn) = (repo.as_str(), None);
        loop {
            let drafting = self.drafts.take(repo, 1).await?;
            let chunks = match make().await? {
                Json::Streamed(chunks) => chunks,
                whole => return Ok(whole),
            };
            drop(drafting);
            if let Some(turn) = turn.or_else(|| self.streams.try_take(repo)) {
                let holding = chunks.inspect(move |_| {
                    let _until_the_end = &turn;
                });
                return Ok(Json::Streamed(holding.boxed()));
            }
            // Making its start again is cheap; keeping that while waiting is what must be bounded.
            drop(chunks);
            turn = Some(self.streams.take(repo, 1).await?);
        }
    }
}
