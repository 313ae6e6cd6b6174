//! Who wrote each part of a page's preamble. The index knows only when it changed as a whole.

use crate::model::api::Origin;
use crate::model::lineage::Tracer;
use crate::server::error::Result;
use crate::server::index::Revision;
use crate::server::service::View;

/// How much of a page's older versions is read for one answer.
const MAX_READ_BYTES: usize = 8 << 20;
const MAX_READ_VERSIONS: usize = 1000;

impl View {
    /// For the introduction and then for each heading. Revisions are newest first.
    pub(super) async fn preamble_origins(
        &self,
        revisions: Vec<Revision>,
    ) -> Result<Vec<Option<Origin>>> {
        let versions = Vec::from_iter(revisions.into_iter().filter(|it| it.blob.is_some()));
        if versions.iter().all(|version| version.preamble_mark.is_none()) {
            return Ok(Vec::new());
        }
        let trace = self.git.read(move |git| {
            let mut tracer = Tracer::new(git.text(versions[0].blob)?);
            let (mut at, mut read, mut bytes) = (0, 0, 0);
            while !tracer.is_done() && read < MAX_READ_VERSIONS && bytes < MAX_READ_BYTES {
                let Some(version) = versions.get(at) else { break };
                at += 1;
                if version.preamble_mark.is_none() && tracer.needs_only_preambles() {
                    continue;
                }
                let older = git.text(versions.get(at).and_then(|it| it.blob))?;
                (read, bytes) = (read + 1, bytes + older.len());
                let was_deleted = version.previous.is_none_or(|it| it.blob.is_none());
                tracer.step_back(&version.commit, older, was_deleted);
            }
            Ok(tracer.finish(&versions[at.min(versions.len() - 1)].commit))
        });
        trace.await
    }
}
