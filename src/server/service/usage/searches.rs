//! The searches that found nothing good.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use crate::model::api::{Role, SearchQuery};
use crate::model::fold_spaced;
use crate::model::render::one_line;
use crate::model::search::{Prompt, Query};
use crate::model::secret::{MASK, Purged, mask, mask_removed, redact_text};
use crate::server::accounts::{Day, UseChange, today};
use crate::server::error::Result;
use crate::server::service::{Generation, RepoAccess, View};

/// A longer one is something pasted, and is not kept.
pub const MAX_CHARS: usize = 200;
/// In one repo. Past it, the rarest goes, and of those the oldest.
const MAX_KEPT: usize = 1000;
const MIN_TIMES: u32 = 3;
/// After each push, these are searched for again.
const MAX_LISTED: usize = 50;

/// By [`key`].
#[derive(Default)]
pub struct Searches(HashMap<String, Search>);

struct Search {
    text: String,
    times: u32,
    last_day: Day,
    /// When it was last seen to have no answer.
    tried_at: Option<Generation>,
}

/// Neither case, spacing nor a closing mark makes another search of it.
fn key(text: &str) -> String {
    fold_spaced(text).trim_end_matches(['?', '!', '.', ' ']).to_owned()
}

/// The text that may be kept of a search. `None` if that names no topic.
pub fn masked(typed: &str, purged: &[Purged]) -> Option<String> {
    let typed = redact_text(purged, typed).unwrap_or_else(|| typed.to_owned());
    let text = mask_removed(&mask(typed.trim()), None).into_owned();
    Prompt::parse(&text.replace(MASK, " ")).map(|_| text)
}

impl Searches {
    pub fn of(stored: Vec<(String, u32, Day)>) -> Self {
        let mut searches = Self::default();
        stored.into_iter().for_each(|(text, times, day)| drop(searches.add(&text, times, day)));
        searches
    }

    /// Gives the changes to store.
    pub fn add(&mut self, text: &str, times: u32, day: Day) -> Vec<UseChange> {
        let (key, mut changes) = (key(text), Vec::new());
        if self.0.len() >= MAX_KEPT
            && !self.0.contains_key(&key)
            && let Some(least) = self.0.values().min_by_key(|it| (it.times, it.last_day))
        {
            let text = least.text.clone();
            self.forget(&text);
            changes.push(UseChange::Forgot { text });
        }
        let new = || Search { text: text.to_owned(), times: 0, last_day: day, tried_at: None };
        let search = self.0.entry(key).or_insert_with(new);
        (search.times, search.last_day) = (search.times.saturating_add(times), day);
        changes.push(UseChange::Searched { text: search.text.clone(), times });
        changes
    }

    pub fn forget(&mut self, text: &str) {
        self.0.remove(&key(text));
    }

    /// The most frequent first.
    fn frequent(&self) -> Vec<(String, u32, Option<Generation>)> {
        let frequent = self.0.values().filter(|it| it.times >= MIN_TIMES);
        let mut frequent =
            Vec::from_iter(frequent.map(|it| (it.text.clone(), it.times, it.tried_at)));
        frequent.sort_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        frequent
    }
}

impl RepoAccess {
    /// Forgets those that the pages would answer by now, with no filter.
    pub(super) async fn still_unanswered(&self) -> Result<Vec<(String, u32)>> {
        let now = self.read(|view| async move { Ok(view.search_generation()) }).await?;
        let (repo, mut listed) = (self.require(Role::Reader)?, Vec::new());
        let frequent = self.sums().await?.searches.frequent();
        for (text, times, tried_at) in frequent {
            if listed.len() == MAX_LISTED {
                break;
            }
            if tried_at != Some(now) {
                let words = &text.replace(MASK, " ");
                let is_answered =
                    self.read(|view| async move { view.answers(words).await }).await?;
                let mut sums = repo.counter.sums.lock().await;
                if is_answered {
                    let forgotten = sums.apply(vec![UseChange::Forgot { text }], today());
                    self.accounts().change_use(&repo.id, today(), forgotten);
                    continue;
                }
                sums.searches.0.entry(key(&text)).and_modify(|it| it.tried_at = Some(now));
            }
            listed.push((one_line(&Vec::from_iter(text.split_whitespace()).join(" ")), times));
        }
        Ok(listed)
    }
}

impl View {
    async fn answers(&self, words: &str) -> Result<bool> {
        let query = Arc::new(Query::parse(words));
        Ok(self.search_in(&query, &SearchQuery::default()).await?.is_answered)
    }
}
