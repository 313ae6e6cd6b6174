//! A form that is sent twice, by a double click or a reload, is acted on once and answered alike.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;

use super::Service;
use crate::server::blocking::to_completion;
use crate::server::error::{Error, Result};

/// An outcome may hold a token, so it stays in memory, and not for long.
const KEPT_FOR: Duration = Duration::from_secs(3600);
const MAX_KEPT: u64 = 10_000;

pub struct Outcomes(moka::sync::Cache<String, Arc<OnceCell<Box<dyn Any + Send + Sync>>>>);

impl Default for Outcomes {
    fn default() -> Self {
        Self(moka::sync::Cache::builder().max_capacity(MAX_KEPT).time_to_live(KEPT_FOR).build())
    }
}

impl Service {
    /// Runs `act` to its end, unless it has succeeded for this key, which must be beyond guessing.
    pub async fn once<T: Clone + Send + Sync + 'static>(
        &self,
        key: Option<String>,
        act: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let cell = key.map(|key| self.outcomes.0.get_with(key, Arc::default)).unwrap_or_default();
        to_completion(async move {
            let outcome =
                cell.get_or_try_init(async || act.await.map(|it| Box::new(it) as _)).await?;
            outcome
                .downcast_ref()
                .cloned()
                .ok_or_else(|| Error::internal(anyhow::anyhow!("one key for two forms")))
        })
        .await
    }
}
