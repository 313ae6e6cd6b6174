//! Bounds the memory that large requests and long replies take, by making the excess wait.

use std::{sync::Arc, time::Duration};

use actix_web::{HttpRequest, web};
use futures_util::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::reply::Json;
use crate::server::error::{Error, Kind, Result};

const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Each holds a few megabytes, however long it is.
const STREAMS: usize = 16;
/// Replies in the making, not yet known to be long.
const DRAFTS: usize = 8;
const KIB: usize = 1024;

pub struct Budget {
    body_kib: Arc<Semaphore>,
    total_kib: u32,
    drafts: Arc<Semaphore>,
    streams: Arc<Semaphore>,
}

impl Budget {
    pub fn new(body_bytes: usize) -> Self {
        let total_kib = u32::try_from(body_bytes / KIB).unwrap_or(u32::MAX).max(1);
        Self {
            body_kib: Arc::new(Semaphore::new(total_kib as usize)),
            total_kib,
            drafts: Arc::new(Semaphore::new(DRAFTS)),
            streams: Arc::new(Semaphore::new(STREAMS)),
        }
    }

    pub fn of(request: &HttpRequest) -> &Self {
        request.app_data::<web::Data<Self>>().expect("the app is built with a budget")
    }

    /// Room for a whole body at once, so that two half-read bodies never wait for each other.
    pub async fn reserve(&self, bytes: usize) -> Result<OwnedSemaphorePermit> {
        let kib = u32::try_from(bytes.div_ceil(KIB)).unwrap_or(u32::MAX);
        take(&self.body_kib, kib.min(self.total_kib)).await
    }

    /// Makes a reply that may be long. A short one never waits behind those being streamed.
    pub async fn reply(&self, make: impl AsyncFn() -> Result<Json>) -> Result<Json> {
        let mut turn = None;
        loop {
            let drafting = take(&self.drafts, 1).await?;
            let chunks = match make().await? {
                Json::Streamed(chunks) => chunks,
                whole => return Ok(whole),
            };
            drop(drafting);
            if let Some(turn) = turn.or_else(|| self.streams.clone().try_acquire_owned().ok()) {
                let holding = chunks.inspect(move |_| {
                    let _until_the_end = &turn;
                });
                return Ok(Json::Streamed(holding.boxed()));
            }
            // Making its start again is cheap; keeping that while waiting is what must be bounded.
            drop(chunks);
            turn = Some(take(&self.streams, 1).await?);
        }
    }
}

async fn take(semaphore: &Arc<Semaphore>, permits: u32) -> Result<OwnedSemaphorePermit> {
    let busy = |_| {
        let message = "the server is busy with other large transfers; try again later";
        Error::new(Kind::Unavailable, "server_busy", message)
    };
    let turn = tokio::time::timeout(LONGEST_WAIT, semaphore.clone().acquire_many_owned(permits));
    turn.await.map_err(busy)?.map_err(Error::internal)
}
