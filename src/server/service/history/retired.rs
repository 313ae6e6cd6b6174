//! Which pages are retired, and what is given in their place.

use std::sync::Arc;

use crate::model::PagePath;
use crate::model::api::{Hit, PageQuery, SearchQuery};
use crate::model::search::{StandIns, stand_in};
use crate::model::successors::Successors;
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::service::View;
use crate::server::service::view::Retirements;

impl View {
    /// Each with its successor. They are worked out once for each state of the repo.
    pub async fn retirements(&self) -> Result<Arc<Retirements>> {
        let mut known = self.retirements.lock().await;
        let now = self.generation(None);
        if let Some((_, retirements)) = known.as_ref().filter(|(when, _)| *when == now) {
            return Ok(retirements.clone());
        }
        let retirements = Arc::new(self.followed(self.index.retirements().await?).await?);
        *known = Some((now, retirements.clone()));
        Ok(retirements)
    }

    async fn followed(&self, stated: Retirements) -> Result<Retirements> {
        if stated.values().all(|retirement| retirement.named.is_empty()) {
            return Ok(stated);
        }
        let (pages, left) = tokio::try_join!(self.index.all_names(), self.index.all_departures())?;
        blocking::read(move || {
            let left = Vec::from_iter(left.iter().map(|(from, to)| (from.as_str(), to.as_deref())));
            let (successors, mut followed) = (Successors::new(&pages, &left), stated.clone());
            for (path, retirement) in &mut followed {
                successors.follow(path, retirement, |other| stated.get(other).cloned());
            }
            Ok(followed)
        })
        .await
    }

    pub(super) async fn mark_retired(&self, hits: &mut [Hit]) -> Result<()> {
        let retirements = self.retirements().await?;
        hits.iter_mut().for_each(|hit| hit.retired = retirements.get(&hit.path).cloned());
        Ok(())
    }

    /// Each successor comes with the hit that leads to it. One that cannot be read has no stand-in.
    pub(super) async fn stand_ins(
        &self,
        request: &SearchQuery,
        successors: Vec<(&PagePath, &Hit)>,
    ) -> Result<StandIns> {
        let mut stand_ins = StandIns::new();
        for (path, old) in successors {
            let Ok(version) = self.find_page(path, &PageQuery::default()).await else { continue };
            let Ok(bytes) = self.content(&version).await else { continue };
            let (request, old, path) = (request.clone(), old.clone(), path.clone());
            let read =
                move || Ok(stand_in(&request, &old, &path, &String::from_utf8_lossy(&bytes)));
            if let Some(hit) = blocking::read(read).await? {
                stand_ins.insert(hit.path.clone(), Hit { sha: Some(version.commit.sha), ..hit });
            }
        }
        Ok(stand_ins)
    }
}
