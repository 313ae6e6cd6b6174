//! Counting what is briefed, found and read.
//!
//! A request only leaves a note in memory. Every few seconds, and before any question about use, the
//! notes are checked against the index and added to the repo's sums, which the accounts then store.

mod placing;
mod searches;
mod sums;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use chrono::{Datelike, Days, NaiveTime, Utc};
use parking_lot::Mutex;
use tokio::sync::MutexGuard;

pub use self::sums::PageUse;
use self::sums::{PageSums, Sums};
use super::{Repo, RepoAccess, Service, View};
use crate::model::api::{Role, Scope, SearchQuery, SearchReply, Use, Week};
use crate::server::accounts::{Counts, DAY_SECONDS, KEPT_DAYS, today};
use crate::server::error::Result;
use crate::server::index::Seq;

const TICK: Duration = Duration::from_secs(5);
const WEEKS: u64 = 12;
/// Of one repo's notes. More are dropped until these have been added up.
const MAX_NOTED_BYTES: usize = 8 << 20;

/// A use, as the server notes it. A cached reply keeps its own.
#[derive(PartialEq, Eq, Hash)]
pub struct Note {
    used: Use,
    /// The words of a search that found nothing good.
    unanswered: Option<String>,
}

impl Note {
    /// A search of history alone is no use of the pages.
    pub fn of_search(query: &SearchQuery, reply: &SearchReply) -> Option<Arc<Self>> {
        let is_kept = !reply.is_answered && query.q.chars().count() <= searches::MAX_CHARS;
        let note =
            || Self { used: Use::found(&reply.hits), unanswered: is_kept.then(|| query.q.clone()) };
        let is_use = !query.uncounted && !query.scope.is_some_and(Scope::is_of_history);
        is_use.then(|| Arc::new(note()))
    }

    /// About as many as it takes in memory.
    pub fn bytes(&self) -> usize {
        const BOOKKEEPING: usize = 100;
        let places = self.used.places.iter();
        let texts = places.map(|it| it.path.len() + it.heading.as_ref().map_or(0, String::len));
        let search = self.unanswered.as_ref().map_or(0, String::len);
        texts.chain([search]).map(|bytes| bytes + BOOKKEEPING).sum()
    }
}

/// How often each was made, with the repo's last commit at the time.
type Notes = foldhash::HashMap<(Seq, Arc<Note>), u32>;

/// One repo's counting.
#[derive(Default)]
pub(super) struct Counter {
    /// With their size.
    noted: Mutex<(Notes, usize)>,
    sums: tokio::sync::Mutex<Sums>,
}

impl Counter {
    pub async fn clear(&self) {
        let mut sums = self.sums.lock().await;
        (*sums, *self.noted.lock()) = Default::default();
    }
}

/// A repo's use in the last 90 days.
#[derive(Default)]
pub struct Usage {
    pages: Arc<PageSums>,
    covers_90_days: bool,
    unanswered: Vec<(String, u32)>,
}

impl Usage {
    /// Briefed, found and read in the last 90 days, under the page's present name. `None` is the whole page.
    pub fn of(&self, page: &str, heading: Option<&str>) -> u32 {
        self.pages.get(page).map_or(0, |page| page.of(heading).total())
    }

    /// Whether all of the last 90 days were counted. Not so if counting is off, or began or was
    /// turned on again within them, or if the repo is younger.
    pub fn covers_90_days(&self) -> bool {
        self.covers_90_days
    }

    /// Masked searches that found nothing good at least three times, each with how often, most first.
    pub fn unanswered(&self) -> &[(String, u32)] {
        &self.unanswered
    }
}

impl RepoAccess {
    pub fn is_counting(&self) -> bool {
        self.service.config.count_use
    }

    pub fn count(&self, used: Use) {
        if self.is_counting() {
            self.note(Arc::new(Note { used, unanswered: None }));
        }
    }

    /// This waits for no disk, and cannot fail.
    pub fn note(&self, note: Arc<Note>) {
        let Some(repo) = self.require(Role::Reader).ok().filter(|_| self.is_counting()) else {
            return;
        };
        let seq = repo.current_view().map_or(Seq::MAX, |view| view.head().map_or(0, |it| it.seq));
        let (key, (notes, bytes)) = ((seq, note), &mut *repo.counter.noted.lock());
        if let Some(times) = notes.get_mut(&key) {
            *times = times.saturating_add(1);
        } else if *bytes < MAX_NOTED_BYTES {
            *bytes += key.1.bytes();
            notes.insert(key, 1);
        }
    }

    /// A search that a person or an agent has asked for, which is counted.
    pub async fn search(&self, query: &SearchQuery, order: super::HitOrder) -> Result<SearchReply> {
        let reply = self.read(|view| async move { view.search(query, order).await }).await?;
        Note::of_search(query, &reply).into_iter().for_each(|note| self.note(note));
        Ok(reply)
    }

    pub async fn usage(&self) -> Result<Arc<Usage>> {
        if !self.is_counting() {
            return Ok(Arc::default());
        }
        let unanswered = self.still_unanswered().await?;
        let sums = self.sums().await?;
        let covers_90_days = sums.since.is_some_and(|since| since <= today() - KEPT_DAYS);
        Ok(Arc::new(Usage { pages: sums.pages.clone(), covers_90_days, unanswered }))
    }

    /// `None` if counting is off, or if the counts are not at hand: no page is to wait for them.
    pub async fn use_of_page(&self, path: &str) -> Option<PageUse> {
        if !self.is_counting() {
            return None;
        }
        let sums = tokio::time::timeout(TICK, self.sums()).await.ok()?.ok()?;
        Some(sums.pages.get(path).cloned().unwrap_or_default())
    }

    /// The last twelve, oldest first. The last is the present one.
    pub async fn weeks(&self) -> Result<Vec<Week>> {
        let days =
            if self.is_counting() { self.sums().await?.days.clone() } else { HashMap::new() };
        let today = Utc::now().date_naive();
        let monday = today - Days::new(today.weekday().num_days_from_monday().into());
        let mut weeks = Vec::new();
        for start in (0..WEEKS).rev().map(|ago| monday - Days::new(7 * ago)) {
            let from = start.and_time(NaiveTime::MIN).and_utc().timestamp();
            let mut sum = Counts::default();
            (0..7)
                .filter_map(|day| days.get(&(from / DAY_SECONDS + day)))
                .for_each(|it| sum.add(*it));
            let commits = |view: Arc<View>| async move {
                Ok(view.index.commit_count(from, from + 7 * DAY_SECONDS).await?)
            };
            let writes = self.read(commits).await?;
            weeks.push(Week { start, briefings: sum.briefed, reads: sum.read, writes });
        }
        Ok(weeks)
    }

    async fn sums(&self) -> Result<MutexGuard<'_, Sums>> {
        self.service.sums(self.require(Role::Reader)?).await
    }
}

impl Service {
    /// Adds up and stores what has been noted, until cancelled.
    pub async fn keep_counting(self: Arc<Self>) {
        let mut failing = false;
        loop {
            tokio::time::sleep(TICK).await;
            let saved = self.save_use().await;
            if let Some(error) = saved.as_ref().err().filter(|_| !failing) {
                tracing::warn!(%error, "cannot store the counts of use; will keep trying");
            }
            failing = saved.is_err();
        }
    }

    /// One repo's fault loses no other's counts.
    pub(super) async fn save_use(self: &Arc<Self>) -> Result<()> {
        let has_notes = |repo: &&Arc<Repo>| {
            !repo.counter.noted.lock().0.is_empty()
                || repo.counter.sums.try_lock().is_ok_and(|sums| !sums.taken.is_empty())
        };
        let repos = Vec::from_iter(self.repos.read().values().filter(has_notes).cloned());
        let mut outcome = Ok(());
        for repo in repos {
            outcome = outcome.and(self.sums(&repo).await.map(drop));
        }
        // The last free space is for revoking a token.
        self.check_space()?;
        self.accounts.flush_use().await.and(outcome)
    }

    /// With all that has been noted. A caller that fails or hangs up loses none of that.
    async fn sums<'r>(self: &Arc<Self>, repo: &'r Arc<Repo>) -> Result<MutexGuard<'r, Sums>> {
        let (mut sums, today) = (repo.counter.sums.lock().await, today());
        // Each day, the oldest leaves the sums. While changes cannot be stored, it has to stay.
        if sums.loaded_on.is_none()
            || sums.loaded_on != Some(today) && self.accounts.flush_use().await.is_ok()
        {
            sums.load(self.accounts.stored_use(&repo.id).await?, today);
        }
        // Twice, in case an earlier caller has left some behind.
        for _ in 0..1 + usize::from(!sums.taken.is_empty()) {
            if sums.taken.is_empty() {
                sums.taken = std::mem::take(&mut *repo.counter.noted.lock()).0;
            }
            let known = &*sums;
            let changes = self.read(repo, |view| async move { view.placed(known).await }).await?;
            sums.taken.clear();
            self.accounts.change_use(&repo.id, today, sums.apply(changes, today));
        }
        Ok(sums)
    }
}
