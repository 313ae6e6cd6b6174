//! Trying again on a new index, or on new rows, when an attempt finds the old ones damaged.

use std::sync::Arc;

use super::Service;
use super::view::{Repo, Rows};
use crate::model::api::Code;
use crate::server::blocking::to_completion;
use crate::server::error::{Error, Result};
use crate::server::index::Index;

impl Service {
    /// Each of the two remedies is tried once.
    pub(super) async fn recovering<T, F: Future<Output = Result<T>>>(
        self: &Arc<Self>,
        repo: &Repo,
        attempt: impl Fn() -> F,
    ) -> Result<T> {
        let (mut used, mut may_condemn) = (Some(self.index()), repo.rows() != Rows::Rebuilt);
        loop {
            let error = match attempt().await {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            if error.code == Code::RowsDamaged && std::mem::take(&mut may_condemn) {
                repo.condemn_rows(&error);
            } else if let Some(used) = used.take() {
                self.mend_index(used, error).await?;
            } else {
                return Err(error);
            }
        }
    }

    /// Replaces the index if `error` says that it is damaged, and otherwise returns that error.
    pub(super) async fn mend_index(self: &Arc<Self>, used: Index, error: Error) -> Result<()> {
        if error.code != Code::IndexRebuilding {
            return Err(error);
        }
        let service = self.clone();
        to_completion(async move {
            let _replacing = service.replacing_index.lock().await;
            if service.index().is(&used) {
                tracing::warn!(%error, "rebuilding the index");
                used.close().await;
                let fresh = Index::create(&service.root.index()).await?;
                *service.index.write() = fresh;
            }
            Ok(())
        })
        .await
    }
}
