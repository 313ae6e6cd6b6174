//! Storing a pack: made here from a log, or ready-made and checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::indexer;
use crate::model::api::{Code, PackBundle, PackStored, Role, UploadQuery};
use crate::model::run::{Digest, Label, Pack, PackName};
use crate::model::secret::redact;
use crate::model::{RepoId, run};
use crate::server::blocking;
use crate::server::blocking::to_completion;
use crate::server::error::Result;
use crate::server::limits::PACK_UPLOADS;
use crate::server::service::view::Writer;
use crate::server::service::{Caller, Service};
use crate::server::store::Author;
use crate::server::store::runs::NewPack;

pub enum Upload {
    Log(Vec<u8>),
    Ready(Digest, PackBundle),
}

impl Service {
    /// Stores a pack durably. As with pages, the first upload to an id creates that repo.
    pub async fn store_pack(
        self: &Arc<Self>,
        caller: &Caller,
        id: &RepoId,
        upload: Upload,
        query: UploadQuery,
    ) -> Result<PackStored> {
        let label = query.label.map(|label| label.parse::<Label>()).transpose();
        let label = label.map_err(|error| Code::InvalidLabel.error(error))?;
        let (service, caller, id) = (self.clone(), caller.clone(), id.clone());
        to_completion(async move {
            let _turn = PACK_UPLOADS.take(None).await?;
            let pack =
                Arc::new(blocking::write_of(upload.bytes(), move || upload.into_pack()).await?);
            match service.create_repo(&caller, &id).await {
                // The membership check decides what follows.
                Err(error) if error.code == Code::RepoExists => {}
                created => created?,
            }
            // Looked up again: sending the body may have taken long enough to lose a membership.
            let caller = service.refresh(&caller).await?;
            let access = service.repo(&caller, id.as_str())?;
            let repo = access.require(Role::Member)?;
            let writer = repo.writer().await;
            let author = caller.author();
            service
                .recovering(repo, || service.commit_pack(&writer, &pack, &author, &label))
                .await?;
            if access.refreshed().await?.record().deleted_packs.contains_key(&pack.hash) {
                service.accounts.delete_pack(&id, pack.hash, None).await?;
            }
            Ok(PackStored { hash: pack.hash })
        })
        .await
    }

    async fn commit_pack(
        &self,
        writer: &Writer<'_>,
        pack: &Arc<NewPack>,
        author: &Author,
        label: &Option<Label>,
    ) -> Result<()> {
        let view = writer.view(self).await?;
        let parent = indexer::catch_up(&view).await?;
        let name = label.clone().map_or(pack.hash.into(), PackName::Label);
        if view.index.packs_named(&name).await?.iter().any(|known| known.summary.hash == pack.hash)
        {
            return Ok(());
        }
        let (git, pack) = (view.git.clone(), pack.clone());
        let (author, label) = (author.clone(), label.clone());
        let bytes = pack.contents.values().map(String::len).sum();
        let purged = view.purged_since(0);
        let commit = move || {
            let texts = pack.contents.values().map(String::as_bytes).chain([&pack.manifest[..]]);
            let mut texts = texts.chain(label.iter().map(|label| label.as_str().as_bytes()));
            if texts.any(|text| redact(&purged, text).is_some()) {
                return Err(
                    Code::PurgedText.error("this run holds a text that was purged from the repo")
                );
            }
            git.commit_pack(parent, &pack, &author, label.as_ref())
        };
        blocking::write_of(bytes, commit).await.inspect_err(|_| writer.distrust_index())?;
        // The pack is safe by now, and the next read indexes it if this cannot.
        if let Err(error) = indexer::catch_up(&view).await {
            tracing::error!(%error, "cannot index a pack");
        }
        Ok(())
    }
}

impl Upload {
    fn bytes(&self) -> usize {
        match self {
            Self::Log(log) => log.len(),
            Self::Ready(_, bundle) => bundle.objects.iter().map(|it| it.content.len()).sum(),
        }
    }

    fn into_pack(self) -> Result<NewPack> {
        match self {
            Self::Log(log) => from_log(&log),
            Self::Ready(hash, bundle) => from_bundle(hash, bundle),
        }
    }
}

fn from_log(log: &[u8]) -> Result<NewPack> {
    let mut contents = BTreeMap::new();
    let keep = |hash, content| {
        contents.insert(hash, content);
        Ok(())
    };
    let packed = run::pack(log, &(), keep)
        .map_err(|error| Code::InvalidLog.error(format!("cannot read the log: {error}")))?;
    let used = packed.manifest.contents();
    contents.retain(|hash, _| used.contains(hash));
    let mut manifest = Vec::new();
    Ok(NewPack { hash: packed.manifest.write(&mut manifest)?, manifest, contents })
}

fn from_bundle(hash: Digest, PackBundle { manifest, objects }: PackBundle) -> Result<NewPack> {
    let (_, contents) = Pack::with_contents(hash, manifest.as_bytes(), objects)
        .map_err(|error| Code::InvalidPack.error(error))?;
    Ok(NewPack { hash, manifest: manifest.into_bytes(), contents })
}
