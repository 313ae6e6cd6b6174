//! A stretch of a page's versions, with what each did to each part. All of it is in the index.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::model::api::{Code, Standing, StoryQuery};
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::lineage::{Event, Mark, Story, Track};
use crate::model::merge::WHOLE_FRONTMATTER;
use crate::model::secret::mask_removed;
use crate::model::{CommitName, PagePath, anchor};
use crate::server::error::Result;
use crate::server::index::{Revision, Seq, Span};
use crate::server::service::View;
use crate::server::service::diff::not_in_repo;
use crate::server::service::trail::{LATEST, of_last_page};

const MAX_VERSIONS: usize = 1000;
const MAX_SECTIONS: usize = 200;

impl View {
    pub async fn story(&self, path: &PagePath, query: &StoryQuery) -> Result<Story> {
        let mut revisions = self.trail(path, true).await?.revisions(Span::ALL).await?;
        revisions.truncate(of_last_page(&revisions));
        revisions.reverse();
        let versions = Vec::from_iter(revisions.iter().filter(|revision| revision.blob.is_some()));
        let newest = versions.len().checked_sub(1).ok_or_else(not_in_repo)?;
        let last = place(&versions, &query.last)?.unwrap_or(newest);
        let first = place(&versions, &query.first)?.unwrap_or(0);
        let (first, last) = (first.min(last), first.max(last));
        let shown = first.max((last + 1).saturating_sub(MAX_VERSIONS))..=last;
        let seqs = Vec::from_iter(versions[shown.clone()].iter().map(|version| version.seq));

        // A page's sections go along when it moves.
        let departure = self.departure(path, versions[newest].seq, LATEST).await?;
        let home = departure.and_then(|it| it.moved_to).unwrap_or_else(|| path.clone());
        let (sections, omitted_tracks) = self.section_tracks(&home, &revisions, &seqs).await?;
        let mut tracks = Vec::from_iter(
            head_track(WHOLE_FRONTMATTER, |it| it.frontmatter_mark, &revisions, &seqs)
                .into_iter()
                .chain(head_track(PREAMBLE_HEADING, |it| it.preamble_mark, &revisions, &seqs))
                .chain(sections),
        );
        tracks.sort_by_key(|track| track.standing.is_none());

        let before = |at: usize| Some(versions[at.checked_sub(1)?]);
        let with_move = |at: usize| {
            let former = before(at).filter(|before| before.path != versions[at].path);
            (versions[at].commit.clone(), former.map(|former| former.path.clone()))
        };
        let deletion = |(at, seq): (usize, &Seq)| {
            let next = revisions.get(revisions.partition_point(|it| it.seq <= *seq))?;
            (next.blob.is_none() && next.moved_to.is_none()).then(|| (at, next.commit.clone()))
        };
        Ok(Story {
            deletions: seqs.iter().enumerate().filter_map(deletion).collect(),
            earlier: before(*shown.start()).map(|before| before.commit.sha),
            versions: shown.map(with_move).collect(),
            total: versions.len(),
            moved_to: revisions.last().and_then(|last| last.moved_to.clone()),
            tracks,
            omitted_tracks,
        })
    }

    /// Also says how many more there are.
    async fn section_tracks(
        &self,
        path: &PagePath,
        revisions: &[Revision],
        seqs: &[Seq],
    ) -> Result<(Vec<Track>, usize)> {
        self.require_lineage(path)?;
        let (first, last) = (seqs[0], seqs[seqs.len() - 1]);
        let live =
            self.index.live_sections(path, self.horizon().await?).await?.into_iter().enumerate();
        let live: HashMap<_, _> = live.map(|(at, (id, it))| (id, (at, it.standing))).collect();
        let mut sections = self.index.traced_sections(path).await?;
        sections.retain(|it| {
            it.introduced_seq <= last && it.removed_seq.is_none_or(|seq| seq >= first)
        });
        sections.sort_by_key(|it| {
            (live.get(&it.id).map_or(usize::MAX, |&(at, _)| at), Reverse((it.removed_seq, it.id)))
        });
        let omitted = sections.drain(MAX_SECTIONS.min(sections.len())..).count();

        let ids = sections.iter().map(|section| section.id).collect();
        let mut all_events = self.index.section_events(ids, first..=last).await?;
        let tracks = sections.into_iter().filter_map(|section| {
            let mut events = all_events.remove(&section.id)?;
            // Another page may have had this path before.
            events.retain(|event| revisions.binary_search_by_key(&event.seq, |it| it.seq).is_ok());
            let standing = live.get(&section.id).map(|&(_, standing)| standing);
            let mut heading = section.heading;
            if let Some(seq) = section.removed_seq {
                let removal = revisions.get(revisions.partition_point(|it| it.seq < seq));
                heading = mask_removed(&heading, removal.and_then(|it| it.commit.cue())).into();
            }
            Track::new(heading, section.former_headings, standing, seqs, events)
        });
        Ok((tracks.collect(), omitted))
    }
}

/// For one of the two parts before the sections.
fn head_track(
    heading: &str,
    mark: fn(&Revision) -> Option<Mark>,
    revisions: &[Revision],
    seqs: &[Seq],
) -> Option<Track> {
    let id = if heading == WHOLE_FRONTMATTER { "frontmatter".into() } else { anchor(heading) };
    let event = |it: &Revision| Some(Event { seq: it.seq, mark: mark(it)?, anchor: id.clone() });
    let events = Vec::from_iter(revisions.iter().filter_map(event));
    let standing = (events.last()?.mark != Mark::Removed).then_some(Standing::Settled);
    Track::new(heading.into(), Vec::new(), standing, seqs, events)
}

fn place(versions: &[&Revision], name: &Option<CommitName>) -> Result<Option<usize>> {
    let Some(name) = name else { return Ok(None) };
    let found =
        versions.iter().rposition(|version| version.commit.shas().any(|sha| name.fits(sha)));
    let unknown = || Code::ShaNotFound.error(format!("this page has no version {name}"));
    found.map(Some).ok_or_else(unknown)
}
