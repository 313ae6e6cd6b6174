//! A page's revisions, under one name or back through its moves.

use std::collections::HashMap;

use super::View;
use crate::model::api::Commit;
use crate::model::{PagePath, Sha};
use crate::server::error::Result;
use crate::server::index::{Arrival, Predecessor, RepoIndex, Revision, Seq, Span};

/// Later than any commit.
pub const LATEST: Seq = Seq::MAX;

/// The names that a page has had, newest first.
#[derive(Clone)]
pub struct Trail {
    index: RepoIndex,
    legs: Vec<Leg>,
}

/// The commits, `first` to `last`, during which the page had one name.
#[derive(Clone)]
struct Leg {
    path: PagePath,
    first: Seq,
    last: Seq,
}

/// The time that a page spent under one name.
pub struct Stay {
    /// The commit that moved it there.
    pub arrival: Option<Sha>,
    pub last: Revision,
}

impl View {
    pub(super) async fn trail(&self, path: &PagePath, follow: bool) -> Result<Trail> {
        self.trail_up_to(LATEST, path, follow).await
    }

    /// Of the page that had this path at the commit `last`.
    pub(super) async fn trail_up_to(
        &self,
        last: Seq,
        path: &PagePath,
        follow: bool,
    ) -> Result<Trail> {
        let mut legs = Vec::new();
        let mut leg = Leg { path: path.clone(), first: 0, last };
        while follow
            && let Some(Arrival { seq, moved_from }) =
                self.index.last_arrival(&leg.path, leg.last).await?
        {
            legs.push(Leg { first: seq, ..leg });
            leg = Leg { path: moved_from, first: 0, last: seq - 1 };
        }
        legs.push(leg);
        Ok(Trail { index: self.index.clone(), legs })
    }
}

impl Trail {
    /// The commits that changed the page, newest first.
    pub async fn commits(&self, up_to: Seq, limit: usize) -> Result<Vec<(Seq, Commit)>> {
        let mut found = Vec::new();
        for Leg { path, first, last } in &self.legs {
            if *first <= up_to && found.len() < limit {
                let among = *first..=up_to.min(*last);
                found.extend(self.index.history(path, among, limit - found.len()).await?);
            }
        }
        Ok(found)
    }

    /// Newest first. Across a move, a revision's `previous` is the last one under the old name.
    pub async fn revisions(&self, span: Span) -> Result<Vec<Revision>> {
        self.revisions_after(0, span).await
    }

    pub async fn revisions_after(&self, after: Seq, span: Span) -> Result<Vec<Revision>> {
        let mut found = Vec::new();
        for (at, leg) in self.legs.iter().enumerate().filter(|(_, leg)| leg.first <= span.up_to) {
            let span =
                Span { up_to: span.up_to.min(leg.last), limit: span.limit - found.len(), ..span };
            if span.limit == 0 {
                break;
            }
            let mut revisions =
                self.index.revisions_after(&leg.path, after.max(leg.first - 1), span).await?;
            if let (Some(arrival), Some(origin)) = (revisions.last_mut(), self.legs.get(at + 1))
                && arrival.seq == leg.first
            {
                let before = self.index.revision_at(&origin.path, origin.last).await?;
                arrival.previous =
                    before.map(|it| Predecessor { commit: it.commit.sha, blob: it.blob });
            }
            found.append(&mut revisions);
        }
        Ok(found)
    }

    /// The revision that is visible at a commit.
    pub async fn revision_at(&self, at: Seq) -> Result<Option<Revision>> {
        Ok(self.revisions(Span { up_to: at, limit: 1, ..Span::ALL }).await?.pop())
    }

    /// Those up to a commit, newest first.
    pub async fn stays(&self, up_to: Seq, limit: usize) -> Result<Vec<Stay>> {
        let mut stays = Vec::new();
        for leg in self.legs.iter().filter(|leg| leg.first <= up_to).take(limit) {
            let first = self.index.revision_at(&leg.path, leg.first).await?;
            let last = self.index.revision_at(&leg.path, leg.last.min(up_to)).await?;
            stays.extend(last.map(|last| Stay { arrival: first.map(|it| it.commit.sha), last }));
        }
        Ok(stays)
    }

    pub fn name_at(&self, commit: Seq) -> Option<&PagePath> {
        self.legs.iter().find(|leg| leg.first <= commit).map(|leg| &leg.path)
    }

    pub fn names(&self) -> impl Iterator<Item = &PagePath> {
        self.legs.iter().map(|leg| &leg.path)
    }

    /// The commit in which each heading first appeared.
    pub async fn first_headings(&self, by_section: bool) -> Result<HashMap<String, Commit>> {
        let mut first = HashMap::new();
        // Older names come later, and so have the last word.
        for leg in &self.legs {
            first.extend(self.index.first_headings(&leg.path, leg.last, by_section).await?);
        }
        Ok(first)
    }
}

/// How many of a path's revisions, newest first, are of the page that had it last. Those before are
/// of a page that moved away.
pub fn of_last_page(revisions: &[Revision]) -> usize {
    (1..revisions.len()).find(|&at| revisions[at].moved_to.is_some()).unwrap_or(revisions.len())
}

/// The same, since that page was begun. A deleted page lives on only if it came back as it was.
pub fn since_begun(revisions: &[Revision]) -> usize {
    let own = of_last_page(revisions);
    let is_for_good = |&at: &usize| {
        let (deletion, next) = (&revisions[at], &revisions[at - 1]);
        deletion.blob.is_none() && deletion.previous.and_then(|it| it.blob) != next.blob
    };
    (1..own).find(is_for_good).unwrap_or(own)
}
