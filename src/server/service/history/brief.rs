//! What an agent should know before it acts on a prompt, or changes a file.

use std::collections::HashSet;
use std::sync::Arc;

use crate::model::api::{Brief, BriefRequest, Hit, MAX_BRIEF_FILES, SearchQuery, Weighed};
use crate::model::search::{Prompt, Query, by_turns, rank, successors_of, without_retired_text};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::service::View;

/// More than one briefing holds, since its session may have been told of some.
const MOST_CITING: usize = 30;
/// For all the stretches of one prompt or error.
const MOST_BEARING: usize = 5;

/// The best of each list, then the second best of each, and so on, with no text twice.
fn merged(lists: Vec<Vec<Hit>>) -> Vec<Hit> {
    let (hits, mut seen) = (by_turns(lists).into_iter(), HashSet::new());
    let hits =
        hits.filter(|it| seen.insert((it.path.clone(), it.heading.clone(), it.text_hash.clone())));
    hits.take(MOST_BEARING).collect()
}

impl View {
    pub async fn brief(&self, asked: &BriefRequest) -> Result<Brief> {
        let (mut found, mut weighed) = (Vec::new(), Vec::new());
        for stretch in asked.stretches() {
            let Some(prompt) = Prompt::parse(stretch) else { continue };
            if asked.is_error {
                found.push(self.quoting(stretch).await?);
            }
            let (hits, explained) = self.bearing_on(prompt, asked).await?;
            found.push(hits);
            weighed.extend(explained);
        }
        let mut hits = self.in_force(merged(found), &asked.prompt).await?;
        for file in asked.files.iter().take(MAX_BRIEF_FILES) {
            let query = Arc::new(Query::citing(file));
            let request = SearchQuery { limit: Some(MOST_CITING), ..SearchQuery::default() };
            let citing = self.search_in(&query, &request).await?.hits;
            hits.extend(self.in_force(citing, file).await?);
        }
        self.mark_contested(&mut hits).await?;
        Ok(Brief { hits, weighed: asked.explain.then_some(weighed) })
    }

    /// The hits for some words, with the successors' text in place of that of retired pages.
    async fn in_force(&self, mut hits: Vec<Hit>, words: &str) -> Result<Vec<Hit>> {
        self.mark_retired(&mut hits).await?;
        let request = SearchQuery { q: words.to_owned(), ..SearchQuery::default() };
        let stand_ins = self.stand_ins(&request, successors_of(&hits)).await?;
        Ok(without_retired_text(hits, stand_ins))
    }

    /// The sections that quote this line of an error word for word.
    async fn quoting(&self, error: &str) -> Result<Vec<Hit>> {
        let query = Arc::new(Query::of_words(error));
        let (list, found) = self.candidates(&query, &SearchQuery::default(), false).await?;
        let error = error.to_owned();
        blocking::read(move || {
            let quoting =
                found.into_iter().map(|(it, _)| it).filter(|it| it.passage.quotes(&error));
            let hits = rank(&query, &list, quoting.collect(), MOST_BEARING).hits;
            Ok(hits.into_iter().map(|hit| Hit { missing: Vec::new(), ..hit }).collect())
        })
        .await
    }

    async fn bearing_on(
        &self,
        prompt: Prompt,
        asked: &BriefRequest,
    ) -> Result<(Vec<Hit>, Vec<Weighed>)> {
        let (query, request) = (&prompt.query, &SearchQuery::default());
        let ((list, current), (_, removed)) = tokio::try_join!(
            self.candidates(query, request, false),
            self.candidates(query, request, true)
        )?;
        let mut removed = self.still_gone(removed).await?;
        removed.retain(|it| !it.is_former_summary());
        let current = current.into_iter().map(|(candidate, _)| candidate).collect();
        let (is_error, mut weighed) = (asked.is_error, asked.explain.then(Vec::new));
        blocking::read(move || {
            let hits = prompt.hits(&list, [current, removed], is_error, weighed.as_mut());
            Ok((hits, weighed.unwrap_or_default()))
        })
        .await
    }
}
