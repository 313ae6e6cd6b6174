//! The removed text that a write brings back, and the sections that are closest to it.

use std::sync::Arc;

use crate::model::PagePath;
use crate::model::api::{Addition, Echo, EchoRequest, Echoes, SearchQuery};
use crate::model::search::{Candidate, NewText, Query};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::service::View;
use crate::server::service::trail::LATEST;

const MOST_REVIVED: usize = 3;
/// Of each query's best.
const PASSAGES_READ: usize = 10;

impl View {
    pub async fn echoes(&self, request: &EchoRequest) -> Result<Echoes> {
        let additions = Addition::bounded(request.additions.clone());
        let request = EchoRequest { additions: additions.clone(), ..request.clone() };
        let (mut echoes, neighbours) =
            tokio::try_join!(self.revived(&request.path, additions), self.neighbours(&request))?;
        echoes.extend(neighbours);
        Ok(Echoes { echoes })
    }

    async fn revived(&self, own: &PagePath, additions: Vec<Addition>) -> Result<Vec<Echo>> {
        let mut found = Vec::new();
        for words in Addition::queries(&additions) {
            let query = Arc::new(Query::parse(&words));
            let (_, best) = self.candidates(&query, &SearchQuery::default(), true).await?;
            found.extend(
                best.into_iter().filter(|(it, _)| !it.is_former_summary()).take(PASSAGES_READ),
            );
        }
        // If the write has landed, it may itself be why its page has the text again.
        let (here, elsewhere): (Vec<_>, _) = found.into_iter().partition(|(it, _)| it.path == *own);
        let mut removed = self.still_gone(elsewhere).await?;
        removed.extend(here.into_iter().map(|(candidate, _)| candidate));
        blocking::read(move || {
            let new = Vec::from_iter(additions.iter().map(NewText::of));
            removed.retain(|it| NewText::any_revives(&new, &it.passage));
            let mut echoes = Vec::from_iter(removed.into_iter().filter_map(removal));
            // The last removal from a section has the reason that still holds.
            let place = |it: &Echo| (it.path.clone(), it.removed_from.clone());
            let time = |it: &Echo| it.commit.as_ref().map(|commit| commit.time);
            echoes.sort_by_key(|it| (place(it), std::cmp::Reverse(time(it))));
            echoes.dedup_by_key(|it| place(it));
            echoes.truncate(MOST_REVIVED);
            Ok(echoes)
        })
        .await
    }

    async fn neighbours(&self, request: &EchoRequest) -> Result<Vec<Echo>> {
        let (asked, mut hits) = (request.clone(), Vec::new());
        for section in blocking::read(move || Ok(asked.new_sections())).await? {
            let (list, found) =
                self.candidates(&section.query, &SearchQuery::default(), false).await?;
            let found = Vec::from_iter(found.into_iter().map(|(candidate, _)| candidate));
            hits.extend(blocking::read(move || Ok(section.neighbours(&list, &found))).await?);
        }
        let mut hits = request.closest(hits);
        self.mark_contested(&mut hits).await?;
        self.mark_retired(&mut hits).await?;
        let mut echoes = Vec::new();
        for hit in hits {
            let last = self.index.revision_at(&hit.path, LATEST).await?;
            let (path, commit) = (hit.path.clone(), last.map(|last| last.commit.masked(&[])));
            echoes.push(Echo { path, removed_from: None, commit, neighbour: Some(hit) });
        }
        Ok(echoes)
    }
}

fn removal(removed: Candidate) -> Option<Echo> {
    let commit = Some(removed.removed_by()?);
    let removed_from = Some(removed.passage.part.heading);
    Some(Echo { path: removed.path, removed_from, commit, neighbour: None })
}
