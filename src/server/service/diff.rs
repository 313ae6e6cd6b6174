//! What changed in a page: one diff, or all of them as its evolution.

use std::collections::HashMap;
use std::sync::Arc;

use super::batches::batches;
use super::trail::{LATEST, Trail};
use super::{Batches, View};
use crate::model::api::{Code, Commit, DiffQuery, EvolutionEntry, EvolutionQuery};
use crate::model::diff::{SectionDiff, diff_pages};
use crate::model::lineage::diff_by_lineage;
use crate::model::{CommitName, PagePath, Sha};
use crate::server::error::{Error, Result};
use crate::server::index::{Predecessor, Revision, Span};
use crate::server::store::Handle;

const DEFAULT_EVOLUTION_LIMIT: usize = 20;

/// What is compared, and how. `None` is an absent page.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sides {
    pub from: Option<Sha>,
    pub to: Option<Sha>,
    pub method: DiffMethod,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum DiffMethod {
    /// As the protocol specifies.
    ByHeading {
        by_section: bool,
    },
    ByLineage,
}

/// Where each heading first appeared; empty when no blame was asked for.
type Blame = HashMap<String, Commit>;

/// Diffs by the ids of their two blobs, so no entry can ever go stale.
#[derive(Clone)]
pub struct DiffCache(moka::sync::Cache<Sides, Arc<SectionDiff>>);

impl DiffCache {
    pub fn new(bytes: u64) -> Self {
        // The cache's own entry, and the allocator's header and padding on each of a diff's parts.
        const BOOKKEEPING: usize = 1024;
        let weigh = |_: &Sides, diff: &Arc<SectionDiff>| {
            (BOOKKEEPING + diff.weight()).try_into().unwrap_or(u32::MAX)
        };
        Self(moka::sync::Cache::builder().max_capacity(bytes).weigher(weigh).build())
    }

    /// `recent` holds the old side of the diff before, which in an evolution is this one's new side.
    pub(super) fn diff(
        &self,
        git: &Handle,
        sides: Sides,
        recent: &mut (Option<Sha>, String),
    ) -> Result<Arc<SectionDiff>> {
        if let Some(diff) = self.0.get(&sides) {
            return Ok(diff);
        }
        let Sides { from, to, method } = sides;
        let new = if recent.0 == to { std::mem::take(recent).1 } else { git.text(to)? };
        *recent = (from, git.text(from)?);
        let diff = Arc::new(match method {
            DiffMethod::ByHeading { by_section } => diff_pages(&recent.1, &new, by_section),
            DiffMethod::ByLineage => diff_by_lineage(&recent.1, &new),
        });
        self.0.insert(sides, diff.clone());
        Ok(diff)
    }
}

impl View {
    /// The protocol's diff, which pairs sections by heading.
    pub async fn diff(&self, path: &PagePath, query: &DiffQuery) -> Result<SectionDiff> {
        let by_section = query.by_section || query.section.is_some();
        self.diff_by(DiffMethod::ByHeading { by_section }, path, query).await
    }

    /// The diff that agrees with the page's lineage, through its moves.
    pub async fn diff_by_lineage(
        &self,
        path: &PagePath,
        [from, to]: [Option<CommitName>; 2],
    ) -> Result<SectionDiff> {
        let query = DiffQuery { from, to, follow: true, ..DiffQuery::default() };
        self.diff_by(DiffMethod::ByLineage, path, &query).await
    }

    async fn diff_by(
        &self,
        method: DiffMethod,
        path: &PagePath,
        query: &DiffQuery,
    ) -> Result<SectionDiff> {
        let trail = self.trail(path, query.follow).await?;
        let to = self.resolve(query.to.as_ref()).await?;
        let visible = trail.revision_at(to.map_or(LATEST, |to| to.seq)).await?;
        let to_sha = match (to, &visible) {
            (Some(to), _) => to.sha,
            (None, Some(last)) => last.commit.sha,
            (None, None) => return Err(not_in_repo()),
        };
        let to_blob = visible.as_ref().and_then(|revision| revision.blob);
        let from = match (self.resolve(query.from.as_ref()).await?, visible) {
            (Some(from), _) => {
                let blob = trail.revision_at(from.seq).await?.and_then(|old| old.blob);
                Predecessor { commit: from.sha, blob }
            }
            (None, Some(Revision { previous: Some(previous), .. })) => previous,
            (None, None) if trail.revision_at(LATEST).await?.is_none() => return Err(not_in_repo()),
            (None, _) => {
                return Err(
                    Code::NoParent.error("no parent commit for this path; pass ?from explicitly")
                );
            }
        };
        if from.blob.or(to_blob).is_none() {
            return Err(Code::PageNotFound.error("path not present at either sha"));
        }
        let by_section = method != DiffMethod::ByHeading { by_section: false };
        let (diff, blame) = tokio::join!(
            self.diff_blobs(Sides { from: from.blob, to: to_blob, method }),
            self.blame(&trail, query.blame, by_section)
        );
        let mut diff = annotated(&*diff?, Some(from.commit), to_sha, &blame?);
        if let Some(heading) = &query.section
            && !diff.narrow(heading)
        {
            return Err(no_such_section(heading));
        }
        diff.reduce(query.detail.unwrap_or_default());
        Ok(diff)
    }

    pub(super) async fn diff_blobs(&self, sides: Sides) -> Result<Arc<SectionDiff>> {
        if let Some(diff) = self.diffs.0.get(&sides) {
            return Ok(diff);
        }
        let diffs = self.diffs.clone();
        self.git.read(move |git| diffs.diff(git, sides, &mut Default::default())).await
    }

    /// Newest first. A commit that removed the page has no entry.
    pub async fn evolution(
        &self,
        path: &PagePath,
        query: &EvolutionQuery,
    ) -> Result<Batches<EvolutionEntry>> {
        let trail = self.trail(path, query.follow || query.section.is_some()).await?;
        let up_to = self.last_before(query.before.as_ref()).await?;
        let limit = query.limit.unwrap_or(DEFAULT_EVOLUTION_LIMIT);
        let span = Span { up_to, limit, with_removals: false };
        let revisions = match &query.section {
            Some(heading) => self.revisions_of_section(&trail, path, heading, span).await?,
            None => trail.revisions(span).await?,
        };
        if revisions.is_empty() && trail.revision_at(LATEST).await?.is_none() {
            return Err(not_in_repo());
        }
        let by_section = query.by_section || query.section.is_some();
        let blame = self.blame(&trail, query.blame, by_section).await?;
        let (method, detail) =
            (DiffMethod::ByHeading { by_section }, query.detail.unwrap_or_default());
        let (diffs, mut recent) = (self.diffs.clone(), Default::default());
        Ok(batches(&self.git, revisions, move |git, revision| {
            let Revision { commit, blob, previous, is_clipped, .. } = revision;
            let commit = unclipped(git, commit, is_clipped)?;
            let bytes = commit.weight();
            let sides = Sides { from: previous.and_then(|it| it.blob), to: blob, method };
            let diff = diffs.diff(git, sides, &mut recent)?;
            let mut entry = EvolutionEntry {
                diff: annotated(&diff, previous.map(|it| it.commit), commit.sha, &blame),
                commit,
            };
            entry.diff.reduce(detail);
            Ok((entry, bytes + diff.weight()))
        }))
    }

    async fn blame(&self, trail: &Trail, wanted: bool, by_section: bool) -> Result<Blame> {
        if !wanted {
            return Ok(Blame::new());
        }
        trail.names().try_for_each(|path| self.require_lineage(path))?;
        trail.first_headings(by_section).await
    }
}

/// A revision's commit with the whole of its message.
pub(super) fn unclipped(git: &Handle, mut commit: Commit, is_clipped: bool) -> Result<Commit> {
    if is_clipped {
        (commit.message, commit.provenance) = git.message_of(commit.sha)?;
    }
    Ok(commit)
}

/// Adds to a cached diff what depends on the commits rather than on the two texts.
fn annotated(cached: &SectionDiff, from_sha: Option<Sha>, to: Sha, blame: &Blame) -> SectionDiff {
    let mut diff = SectionDiff { from_sha, to_sha: Some(to), ..cached.clone() };
    for section in &mut diff.sections {
        // A renamed section's content began under its old heading.
        let mut headings = section.old_heading.iter().chain([&section.heading]);
        section.introduced_by = headings.find_map(|heading| blame.get(heading)).cloned();
    }
    diff
}

pub(super) fn not_in_repo() -> Error {
    Code::PageNotFound.error("path not present in repo")
}

pub(super) fn no_such_section(heading: &str) -> Error {
    Code::SectionNotFound.error(format!("the page has no section {heading:?}"))
}
