//! What became of a push whose reply was lost.

use super::validate::check_push_id;
use crate::model::api::{PullReply, PulledFile, Role};
use crate::server::error::Result;
use crate::server::service::{Batches, RepoAccess};

impl RepoAccess {
    /// The changes of the push's commit, or no changes and no head if it made none.
    ///
    /// The answer is final. A push that is under way ends first, and one still to come is refused.
    pub async fn outcome(&self, push_id: &str) -> Result<(PullReply, Batches<PulledFile>)> {
        check_push_id(push_id)?;
        // Looked up again: sending the body may have taken long enough to lose a membership.
        self.refreshed().await?.require(Role::Reader)?.writer().await.withdraw(push_id);
        self.read(async |view| match view.index.commit_of_push(push_id).await? {
            Some(commit) => view.changes_between(commit.seq - 1, Some(commit)).await,
            None => view.changes_between(0, None).await,
        })
        .await
    }
}
