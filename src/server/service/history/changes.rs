//! What happened in a whole repo since a commit or a date, by page and by section.

use std::cmp::Reverse;
use std::collections::HashSet;

use futures_util::TryStreamExt;

use crate::model::api::{
    ChangedPage, Changes, ChangesQuery, Code, CommitDetail, CommitFilter, CommitQuery, PageStatus,
    Point, Since,
};
use crate::model::diff::{Detail, SectionDiff};
use crate::model::{CommitName, Sha};
use crate::server::error::Result;
use crate::server::index::{Revision, Seq, Span};
use crate::server::service::batches::batches;
use crate::server::service::diff::{DiffMethod, Sides, unclipped};
use crate::server::service::trail::{of_last_page, since_begun};
use crate::server::service::{Batches, View};

const DEFAULT_LIMIT: usize = 200;

/// A page's entry with only the shas of its diff, and the two blobs to compare.
struct Traced {
    page: ChangedPage,
    is_clipped: bool,
    blobs: [Option<Sha>; 2],
}

impl View {
    /// The reply with no pages yet, and its pages.
    pub async fn changes(
        &self,
        query: &ChangesQuery,
        filter: &CommitFilter,
    ) -> Result<(Changes, Batches<ChangedPage>)> {
        let head = self.listed_head().await?;
        let point = query.since.as_ref().map(Since::point).transpose();
        let since = match point.map_err(|error| Code::InvalidDate.error(error))? {
            Some(Point::Commit(name)) if !name.is_well_formed() => {
                let advice = format!("{name} is neither a date such as 2026-07-28 nor a sha");
                return Err(Code::InvalidSha.error(format!("invalid since: {advice}")));
            }
            Some(Point::Commit(name)) => self.resolve(Some(&name)).await?,
            Some(Point::Time(time)) => self.index.last_commit_before(time.timestamp()).await?,
            None => None,
        };
        let [after, up_to] = [since, head].map(|commit| commit.map_or(0, |commit| commit.seq));
        let (total, pages) = self.changed_pages([after, up_to], query, filter).await?;
        let [since, head] = [since, head].map(|commit| commit.map(|commit| commit.sha));
        Ok((Changes { since, head, total, pages: Vec::new() }, pages))
    }

    /// One commit with no pages yet, and its pages.
    pub async fn commit(
        &self,
        name: &CommitName,
        query: &CommitQuery,
    ) -> Result<(CommitDetail, Batches<ChangedPage>)> {
        let (seq, commit) = self.described(name).await?;
        let CommitQuery { detail, limit, skip } = *query;
        let detail = detail.or(Some(Detail::Changes));
        let query = ChangesQuery { since: None, detail, by_section: true, limit, skip };
        let (total, pages) =
            self.changed_pages([seq - 1, seq], &query, &CommitFilter::default()).await?;
        let undone = self.undone(seq, &commit).await?;
        Ok((CommitDetail { commit, undone, total, pages: Vec::new() }, pages))
    }

    /// The pages that changed after one commit and up to another, and how many there would be with
    /// no limit.
    async fn changed_pages(
        &self,
        [after, up_to]: [Seq; 2],
        query: &ChangesQuery,
        filter: &CommitFilter,
    ) -> Result<(usize, Batches<ChangedPage>)> {
        let ChangesQuery { limit, skip, by_section, detail, .. } = *query;
        let detail = detail.unwrap_or(Detail::Summary);
        let method =
            if by_section { DiffMethod::ByLineage } else { DiffMethod::ByHeading { by_section } };
        let (mut changed, mut by) = (Vec::new(), None);
        if !filter.is_empty() {
            let commits = self.sifted_timeline([after, up_to], usize::MAX, filter, |seq, _| seq);
            by = Some(commits.try_concat().await?);
        }
        for last in self.index.changed_between(after, up_to, by).await? {
            // A page that moved is told of under its new name.
            if last.moved_to.is_some() {
                changed.extend(self.deletion_before_reuse(&last, after).await?);
            } else if last.blob.is_some()
                || !filter.is_empty()
                || self.is_net_removal(&last, after).await?
            {
                changed.push(last);
            }
        }
        changed.sort_by_key(|revision| (Reverse(revision.seq), revision.path.clone()));

        let (limit, mut total, mut pages) =
            (limit.unwrap_or(DEFAULT_LIMIT), changed.len(), Vec::new());
        let mut to_skip = skip.unwrap_or(0);
        // Only a filter makes it necessary to look at those.
        let unseen = if filter.is_empty() { std::mem::take(&mut to_skip) } else { 0 };
        for last in changed.into_iter().skip(unseen) {
            if pages.len() == limit && filter.is_empty() {
                break;
            }
            match self.trace_change(last, after, filter).await? {
                Some(_) if to_skip > 0 => to_skip -= 1,
                Some(traced) => pages.extend((pages.len() < limit).then_some(traced)),
                None => total -= 1,
            }
        }

        let diffs = self.diffs.clone();
        let pages = batches(
            &self.git,
            pages,
            move |git, Traced { mut page, is_clipped, blobs: [from, to] }| {
                page.last_commit = unclipped(git, page.last_commit, is_clipped)?;
                let bytes = page.last_commit.weight();
                let diff = diffs.diff(git, Sides { from, to, method }, &mut Default::default())?;
                page.diff = SectionDiff {
                    from_sha: page.diff.from_sha,
                    to_sha: page.diff.to_sha,
                    ..SectionDiff::clone(&diff)
                };
                page.diff.reduce(detail);
                Ok((page, bytes + diff.weight()))
            },
        );
        Ok((total, pages))
    }

    /// The deletion of the page that had a path at `after`, if it was another page that `moved` away.
    async fn deletion_before_reuse(
        &self,
        moved: &Revision,
        after: Seq,
    ) -> Result<Option<Revision>> {
        let Revision { path, seq, previous_seq, .. } = moved;
        if previous_seq.is_none_or(|previous| previous <= after)
            || self.index.revision_at(path, after).await?.is_none_or(|it| it.blob.is_none())
        {
            return Ok(None);
        }
        let deleted_by = self.follow(path, after, *seq).await?.deleted_by;
        let removal = self.index.next_revision(path, after, *seq, true).await?;
        Ok(removal.filter(|it| it.moved_to.is_none() && Some(it.commit.sha) == deleted_by))
    }

    /// Whether a page that was there at `after` ended where this deletion is. One that came and
    /// went since is no change.
    async fn is_net_removal(&self, deletion: &Revision, after: Seq) -> Result<bool> {
        let Revision { path, seq, previous_seq, .. } = deletion;
        if after == 0 || previous_seq.is_some_and(|previous| previous <= after) {
            return Ok(after > 0);
        }
        let trail = self.trail_up_to(*seq, path, true).await?;
        for name in trail.name_at(after).filter(|name| *name != path).into_iter().chain([path]) {
            let was_there = self.index.revision_at(name, after).await?.and_then(|it| it.blob);
            if was_there.is_some() && self.follow(name, after, *seq).await?.place == *path {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// From the first commit that the filter admits to the last, with whatever others did between.
    async fn trace_change(
        &self,
        latest: Revision,
        after: Seq,
        filter: &CommitFilter,
    ) -> Result<Option<Traced>> {
        let trail = self.trail_up_to(latest.seq, &latest.path, true).await?;
        let mut revisions = trail.revisions_after(after, Span::ALL).await?;
        revisions.truncate(of_last_page(&revisions));
        let is_admitted = |revision: &Revision| filter.admits(&revision.commit);
        let Some((newest, mut oldest)) =
            revisions.iter().position(is_admitted).zip(revisions.iter().rposition(is_admitted))
        else {
            return Ok(None);
        };
        let before = revisions[oldest].previous.filter(|it| it.blob.is_some());
        if before.is_none() {
            // A new page owes nothing to one that came and went before it.
            let own = &revisions[..newest + since_begun(&revisions[newest..=oldest])];
            oldest = own.iter().rposition(is_admitted).unwrap_or(newest);
        }
        let (last, span) = (&revisions[newest], &revisions[newest..=oldest]);
        let former_path = before.and(trail.name_at(revisions[oldest].seq - 1));
        let moved_from = former_path.filter(|path| **path != latest.path).cloned();
        let status = match (former_path, last.blob) {
            // It came and went among the commits that fit.
            (None, None) if !filter.is_empty() => return Ok(None),
            (_, None) => PageStatus::Removed,
            (None, _) => PageStatus::Added,
            (Some(path), _) if *path != last.path => PageStatus::Moved,
            _ => PageStatus::Modified,
        };
        let (from_sha, from_blob) =
            before.map(|before| (Some(before.commit), before.blob)).unwrap_or_default();
        let page = ChangedPage {
            path: latest.path,
            status,
            moved_from,
            commits: span.len(),
            authors: each_once(span.iter().map(|it| &it.commit.author)),
            agents: each_once(span.iter().flat_map(|it| &it.commit.provenance.agent)),
            diff: SectionDiff { from_sha, to_sha: Some(last.commit.sha), ..SectionDiff::default() },
            last_commit: last.commit.clone(),
        };
        Ok(Some(Traced { page, is_clipped: last.is_clipped, blobs: [from_blob, last.blob] }))
    }
}

fn each_once<'n>(names: impl Iterator<Item = &'n String>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.filter(|name| seen.insert(*name)).cloned().collect()
}
