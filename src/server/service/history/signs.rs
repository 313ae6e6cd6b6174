//! The sections of a whole repo that are contested or say what another says, and its live pages.
//!
//! Each list is worked out when it is first asked for. From then on, only the pages that have
//! changed are looked at again, so no push pays for them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use tokio::sync::{MappedMutexGuard, MutexGuard};

use crate::model::PagePath;
use crate::model::api::{Dispute, ReviewItem, Standing};
use crate::model::citation::{SectionRef, digest_of};
use crate::model::search::Sketch;
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::index::Seq;
use crate::server::service::View;
use crate::server::service::batches::batches;
use crate::server::service::signs::LastVersion;

/// For one statement, so that none keeps a connection for long.
const PAGES_AT_ONCE: usize = 500;

impl View {
    /// In order of path.
    pub async fn contested(&self) -> Result<Arc<Vec<(SectionRef, Dispute)>>> {
        let mut kept = self.signs.contested.lock().await;
        let head = self.last_seq();
        if kept.seq == Some(head) {
            return Ok(kept.list.clone());
        }
        for pages in self.traced(self.pages_since(kept.seq).await?).chunks(PAGES_AT_ONCE) {
            let found = self.index.disputed_sections(pages).await?;
            pages.iter().for_each(|page| drop(kept.source.remove(page)));
            for section in found {
                kept.source.entry(section.path.clone()).or_default().push(section);
            }
        }
        let horizon = self.horizon().await?;
        let all = kept.source.values().flatten();
        let open = all.filter(|it| it.tally.standing(horizon) == Standing::Contested).map(|it| {
            let (path, heading, digest) = (it.path.clone(), it.heading.clone(), it.digest);
            (SectionRef { path, heading, digest: digest_of(digest) }, it.dispute.clone())
        });
        (kept.list, kept.seq) = (Arc::new(open.collect()), Some(head));
        Ok(kept.list.clone())
    }

    /// Groups of two or more sections that say nearly the same, the most worth a person's time first.
    pub async fn duplicates(&self) -> Result<Arc<Vec<Vec<SectionRef>>>> {
        let mut kept = self.signs.duplicates.clone().lock_owned().await;
        let head = self.last_seq();
        if kept.seq == Some(head) {
            return Ok(kept.list.clone());
        }
        let changed = self.index.pulled_between(kept.seq.unwrap_or(0), head).await?;
        let sketched = batches(&self.git, changed, |git, page| {
            let text = match git.text(page.blob) {
                Err(error) if error.damaged_object().is_some() => String::new(),
                text => text?,
            };
            let sketches = Sketch::all_in(&page.path, &text);
            Ok(((page.path, sketches), text.len()))
        });
        // A task of its own, so that the first asker's work is not lost if they hang up.
        blocking::to_completion(async move {
            let pages = sketched.try_concat().await?;
            let update = move || {
                if kept.source.replace(pages) {
                    kept.list = Arc::new(kept.source.groups());
                }
                kept.seq = Some(head);
                Ok(kept.list.clone())
            };
            blocking::read(update).await
        })
        .await
    }

    /// An item for each page whose last commit is older than this, in order of path.
    pub async fn unchanged_since(&self, time: DateTime<Utc>) -> Result<Vec<Arc<ReviewItem>>> {
        let pages = self.last_versions().await?;
        let old = pages.iter().filter(|(_, page)| page.time < time.timestamp());
        let item = |(path, page): (&PagePath, &LastVersion)| {
            let make = || Arc::new(ReviewItem::unused(path.clone(), &page.blob.to_string()));
            page.unused.get_or_init(make).clone()
        };
        Ok(old.map(item).collect())
    }

    pub async fn last_versions(
        &self,
    ) -> Result<MappedMutexGuard<'_, BTreeMap<PagePath, LastVersion>>> {
        let (mut kept, head) = (self.signs.live.lock().await, self.last_seq());
        let (seq, pages) = &mut *kept;
        for (path, commit, time, blob) in self.index.last_changes(*seq).await? {
            match blob {
                Some(blob) => {
                    pages.insert(path, LastVersion { commit, time, blob, unused: OnceLock::new() })
                }
                None => pages.remove(&path),
            };
        }
        *seq = head;
        Ok(MutexGuard::map(kept, |(_, pages)| pages))
    }

    /// A dispute has ended if nothing was done in it after this commit.
    pub(super) async fn horizon(&self) -> Result<Seq> {
        let (head, (known_at, known)) = (self.last_seq(), *self.signs.horizon.lock());
        if known_at == head {
            return Ok(known);
        }
        let horizon = self.index.horizon().await?;
        *self.signs.horizon.lock() = (head, horizon);
        Ok(horizon)
    }

    /// Those that were written or confirmed after a commit of this view's time, or else all.
    async fn pages_since(&self, seq: Option<Seq>) -> Result<Vec<PagePath>> {
        Ok(match seq {
            Some(seq) => self.touched_after(seq),
            None => self.index.all_names().await?.into_iter().map(|(path, _)| path).collect(),
        })
    }

    fn last_seq(&self) -> Seq {
        self.head().map_or(0, |head| head.seq)
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use serde_json::{Value, json};

    use crate::server::config::Config;
    use crate::server::data_root::DataRoot;
    use crate::server::service::Service;

    const RETRIES: &str = "## Retries\nThe payment worker retries a declined card twice, waits an \
        hour between attempts, and then mails the customer a link to update their details.\n";

    #[tokio::test]
    async fn both_lists_follow_pushes_moves_and_confirmations() {
        let (folder, key) = (tempfile::tempdir().unwrap(), "key-0123456789abcdef");
        let mut config = Config::demo().unwrap();
        config.api_key = Some(key.into());
        let root = DataRoot::open(folder.path().join("data")).unwrap();
        let service = Service::start(config, root).await.unwrap();
        let caller = service.authenticate(key, Ipv4Addr::LOCALHOST.into()).await.unwrap();
        let push = async |request: Value| {
            let (repo, request) = ("r".parse().unwrap(), serde_json::from_value(request).unwrap());
            let caller = service.refresh(&caller).await.unwrap();
            service.push(&caller, &repo, request).await.unwrap().0.new_head.unwrap()
        };
        let save = async |path: &str, text: &str| {
            push(json!({"files": [{"path": path, "content": text, "force": true}]})).await
        };
        let lists = async || {
            let caller = service.refresh(&caller).await.unwrap();
            let view = service.repo(&caller, "r").unwrap().read(async |it| Ok(it)).await.unwrap();
            let (contested, groups) =
                tokio::try_join!(view.contested(), view.duplicates()).unwrap();
            let contested = Vec::from_iter(contested.iter().map(|(section, _)| section.clone()));
            (contested, groups.concat())
        };

        save("a.md", RETRIES).await;
        assert_eq!(lists().await, (vec![], vec![]));
        save("b.md", RETRIES).await;
        save("b.md", "## Retries\nNone.\n").await;
        let parent = save("b.md", RETRIES).await;
        assert_eq!(lists().await.0[0].path.as_str(), "b.md");
        push(json!({"files": [{"path": "c.md", "moved_from": "b.md", "parent_sha": parent}]}))
            .await;
        let (contested, copies) = lists().await;
        assert_eq!(Vec::from_iter(copies.iter().map(|it| it.path.as_str())), ["a.md", "c.md"]);
        assert_eq!(contested, copies[1..]);

        for (digest, left) in [("0123", 1), (&contested[0].digest, 0)] {
            let seen =
                json!({"page": "c.md", "heading": "## Retries", "digest": digest, "files": []});
            push(json!({"files": [], "sightings": [seen]})).await;
            assert_eq!(lists().await.0.len(), left);
        }
        save("a.md", &format!("---\nstatus: archived\n---\n{RETRIES}")).await;
        assert_eq!(lists().await, (vec![], vec![]));
    }
}
