//! A repo's state in this process: its one writer, and whether its index can be trusted.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;
use tokio::sync::{Mutex, MutexGuard};

use super::diff::DiffCache;
use super::indexer::Indexed;
use super::signs::Signs;
use super::trail::LATEST;
use super::usage::Counter;
use super::{Service, indexer};
use crate::model::api::{Code, Commit};
use crate::model::page::Retirement;
use crate::model::review::{ReviewCandidates, StalePages};
use crate::model::secret::Purged;
use crate::model::{CommitName, PagePath, RepoId};
use crate::server::blocking;
use crate::server::blocking::to_completion;
use crate::server::error::{Error, Result};
use crate::server::index::{Gap, Position, RepoIndex, Seq, rows_damaged};
use crate::server::limits::{self, Limiter};
use crate::server::meaning::{IndexState, ModelSource, SharedVectors};
use crate::server::store::{CommitRecord, GitRepo, Purge};

/// A withdrawn push can only be in a queue or on the wire, so few need to be remembered.
const MAX_WITHDRAWN: usize = 256;

pub struct Repo {
    /// Its folder's, which renaming does not change.
    pub id: RepoId,
    git: GitRepo,
    pub vectors: Arc<SharedVectors>,
    pub(super) counter: Counter,
    /// Guards the ids of the pushes that may no longer land.
    writer: Mutex<VecDeque<String>>,
    /// `None` until the index is known to have reached git's head.
    view: RwLock<Option<Arc<View>>>,
    rows: RwLock<Rows>,
    /// As of before the large push that is being indexed, which a list of repos must not wait for.
    standing_summary: RwLock<Option<Summary>>,
    /// The reported findings that still hold, as they were last worked out.
    pub(super) stale: Mutex<Option<(Generation, Arc<StalePages>)>>,
    pub(super) review: Mutex<Option<Arc<ReviewCandidates>>>,
}

#[derive(Clone, Default)]
pub struct Summary {
    pub page_count: u64,
    pub last_commit: Option<Commit>,
}

/// A repo's rows in the index are rebuilt once: a fault that comes back is not theirs.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rows {
    #[default]
    Trusted,
    Condemned,
    Rebuilt,
}

/// The right to change a repo, held by one task at a time.
pub struct Writer<'r> {
    repo: &'r Repo,
    withdrawn: MutexGuard<'r, VecDeque<String>>,
}

/// A repo whose index agrees with git. The reads are its methods.
pub struct View {
    pub(super) git: GitRepo,
    pub(super) index: RepoIndex,
    pub(super) diffs: DiffCache,
    pub(super) vectors: Arc<SharedVectors>,
    /// A model has been chosen, whether or not it has been loaded.
    pub(super) wants_vectors: bool,
    pub(super) gaps: Vec<Gap>,
    /// No purge happens while the server runs.
    pub(super) purges: Vec<(Seq, Purge)>,
    /// As they were last worked out.
    pub(super) retirements: Mutex<Option<(Generation, Arc<Retirements>)>>,
    pub(super) signs: Signs,
    pub(super) searches: Limiter,
    rows: Rows,
    id: u64,
    progress: RwLock<Progress>,
}

pub type Retirements = HashMap<PagePath, Retirement>;

struct Progress {
    head: Option<Position>,
    /// The last commit of each page that was pushed or confirmed during this view's life.
    touched: HashMap<PagePath, Seq>,
}

/// Changes whenever the thing it describes does, and is unique across repos: a cache key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Generation {
    view: u64,
    seq: Seq,
    vectors: u64,
}

impl Service {
    pub(super) fn open_repo(&self, id: &RepoId) -> Arc<Repo> {
        if let Some(repo) = self.repos.read().get(id) {
            return repo.clone();
        }
        let new = || Repo {
            id: id.clone(),
            git: self.store.repo(id),
            vectors: Arc::new(SharedVectors::new(self.root.vectors(id), self.encoder.clone())),
            counter: Counter::default(),
            writer: Mutex::default(),
            view: RwLock::default(),
            rows: RwLock::default(),
            standing_summary: RwLock::default(),
            stale: Mutex::default(),
            review: Mutex::default(),
        };
        self.repos.write().entry(id.clone()).or_insert_with(|| Arc::new(new())).clone()
    }

    pub(super) async fn view(self: &Arc<Self>, repo: &Arc<Repo>) -> Result<Arc<View>> {
        if let Some(view) = repo.current_view() {
            return Ok(view);
        }
        let (service, repo) = (self.clone(), repo.clone());
        to_completion(async move { repo.writer().await.view(&service).await }).await
    }
}

impl Repo {
    pub async fn writer(&self) -> Writer<'_> {
        Writer { repo: self, withdrawn: self.writer.lock().await }
    }

    pub fn rows(&self) -> Rows {
        *self.rows.read()
    }

    /// The next writer drops them. This takes no turn as one, since the caller may have it.
    pub fn condemn_rows(&self, error: &Error) {
        let mut rows = self.rows.write();
        if *rows == Rows::Trusted {
            tracing::warn!(repo = %self.id, %error, "indexing a repo anew");
            *rows = Rows::Condemned;
        }
    }

    pub fn standing_summary(&self) -> Option<Summary> {
        self.standing_summary.read().clone()
    }

    pub fn is_current(&self, view: &View) -> bool {
        self.current_view().is_some_and(|current| current.id == view.id)
    }

    pub fn current_view(&self) -> Option<Arc<View>> {
        self.view.read().clone().filter(|view| !view.index.is_closed() && view.rows == self.rows())
    }
}

impl Writer<'_> {
    /// The repo's view, after recovering from whatever happened to the last writer.
    pub async fn view(&self, service: &Service) -> Result<Arc<View>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        if let Some(view) = self.repo.current_view() {
            return Ok(view);
        }
        let mut rows = self.repo.rows();
        if rows == Rows::Condemned {
            service.index().forget(&self.repo.id).await?;
            rows = Rows::Rebuilt;
            *self.repo.rows.write() = rows;
        }
        let git = self.repo.git.clone();
        blocking::write(move || git.clear_leftovers()).await?;
        let Indexed { rows: index, head, gaps } =
            indexer::catch_up(&service.index(), &self.repo.id, &self.repo.git, &|_, _| {}).await?;
        for Gap { object, .. } in &gaps {
            tracing::error!(repo = %self.repo.id, %object, "serving a repo without a damaged object");
        }
        let view = Arc::new(View {
            git: self.repo.git.clone(),
            purges: index.purges().await?,
            index,
            diffs: service.diffs.clone(),
            vectors: self.repo.vectors.clone(),
            wants_vectors: ModelSource::of(&service.config.model).is_some(),
            retirements: Mutex::default(),
            signs: Signs::default(),
            searches: limits::searches(),
            gaps,
            rows,
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            progress: RwLock::new(Progress { head, touched: HashMap::new() }),
        });
        *self.repo.view.write() = Some(view.clone());
        Ok(view)
    }

    pub fn withdraw(&mut self, push_id: &str) {
        self.withdrawn.truncate(MAX_WITHDRAWN - 1);
        self.withdrawn.push_front(push_id.to_owned());
    }

    pub fn is_withdrawn(&self, push_id: &str) -> bool {
        self.withdrawn.iter().any(|id| id == push_id)
    }

    /// Git may be ahead of the index: the next request must look before it answers.
    pub fn distrust_index(&self) {
        *self.repo.view.write() = None;
    }

    /// Makes the repo's reads wait until this writer is done, since its rows will be half written.
    pub async fn hold_reads(&self, view: &View) -> Result<()> {
        *self.repo.standing_summary.write() = Some(view.summary().await?);
        self.distrust_index();
        Ok(())
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        *self.repo.standing_summary.write() = None;
        if std::thread::panicking() {
            self.distrust_index();
        }
    }
}

impl View {
    pub(super) fn head(&self) -> Option<Position> {
        self.progress.read().head
    }

    /// The head as those who know only pages are told it: the first commit of the timeline.
    pub(super) async fn listed_head(&self) -> Result<Option<Position>> {
        Ok(self.index.last_listed(self.head().map_or(0, |head| head.seq)).await?)
    }

    pub(super) async fn summary(&self) -> Result<Summary> {
        let last_commit = self.index.timeline(LATEST, 1).await?.pop().map(|(_, commit)| commit);
        Ok(Summary { page_count: self.index.page_count().await?, last_commit })
    }

    pub(super) fn purged_since(&self, after: Seq) -> Vec<Purged> {
        self.purges
            .iter()
            .filter(|(seq, _)| *seq > after)
            .map(|(_, purge)| purge.text.clone())
            .collect()
    }

    /// Announces the commits after its head, which have been indexed.
    pub(super) fn advance<'c>(&self, commits: impl Iterator<Item = &'c CommitRecord>) {
        let mut progress = self.progress.write();
        for commit in commits {
            let seq = progress.head.map_or(1, |head| head.seq + 1);
            progress.head = Some(Position { seq, sha: commit.sha });
            progress.touched.extend(commit.changes.iter().map(|change| (change.path.clone(), seq)));
            progress.touched.extend(commit.confirmed().iter().map(|it| (it.page.clone(), seq)));
        }
    }

    /// The pages that were pushed or confirmed after a commit, which was once this view's head.
    pub(super) fn touched_after(&self, seq: Seq) -> Vec<PagePath> {
        let touched = &self.progress.read().touched;
        touched.iter().filter(|(_, last)| **last > seq).map(|(page, _)| page.clone()).collect()
    }

    /// The generation of one page, or with `None` of the whole repo.
    pub fn generation(&self, page: Option<&PagePath>) -> Generation {
        let progress = self.progress.read();
        let seq = match page {
            Some(page) => progress.touched.get(page).copied(),
            None => progress.head.map(|head| head.seq),
        };
        Generation { view: self.id, seq: seq.unwrap_or(0), vectors: 0 }
    }

    pub(super) fn index_state(&self) -> IndexState {
        (self.id, self.generation(None).seq)
    }

    /// The generation of the whole repo and its vectors.
    pub fn search_generation(&self) -> Generation {
        Generation { vectors: self.vectors.version(), ..self.generation(None) }
    }

    /// The commit that a full or shortened sha names, if any does.
    pub(super) async fn find_commit(&self, sha: &CommitName) -> Result<Option<Position>> {
        let Some(range) = sha.range() else {
            return Ok(None);
        };
        match self.index.commits_in(range).await?.as_slice() {
            [] => Ok(None),
            [only] => Ok(Some(*only)),
            _ => Err(Code::AmbiguousSha
                .error(format!("ambiguous sha: {sha} starts several commits; give more digits"))),
        }
    }

    /// Like [`Self::find_commit`], for an optional argument that must name a commit if given.
    pub(super) async fn resolve(&self, sha: Option<&CommitName>) -> Result<Option<Position>> {
        let Some(sha) = sha else { return Ok(None) };
        let found = self.find_commit(sha).await?;
        if found.is_none() {
            self.require_whole_history()?;
        }
        let unknown = || {
            let code = if sha.is_well_formed() { Code::UnknownSha } else { Code::InvalidSha };
            code.error(format!("unknown sha: {sha}"))
        };
        found.ok_or_else(unknown).map(Some)
    }

    /// A commit that must be there, with its whole message and its place in the repo's history.
    pub async fn described(&self, sha: &CommitName) -> Result<(Seq, Commit)> {
        let seq = self.resolve(Some(sha)).await?.map_or(0, |found| found.seq);
        self.index.commit_at(seq).await?.ok_or_else(rows_damaged)
    }

    /// Told that a hidden commit is unknown, a checkout would take the repo for a restored one, and
    /// offer again the pages that were deleted since.
    pub(super) fn require_whole_history(&self) -> Result<()> {
        let Some(gap) = self.gaps.iter().find(|gap| gap.page.is_none()) else { return Ok(()) };
        Err(Error::damaged(
            gap.object,
            anyhow::anyhow!("it may hide the commit that was asked for"),
        ))
    }
}
