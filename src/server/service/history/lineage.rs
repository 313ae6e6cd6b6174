//! Who began each section, what was done to it since, and which sections are gone.

use crate::model::api::{PageLineage, SectionsQuery, WholeLineage};
use crate::model::secret::mask_removed;
use crate::model::{Heading, PagePath};
use crate::server::error::{Error, Result};
use crate::server::index::{Revision, Span, TracedSection};
use crate::server::service::View;
use crate::server::service::diff::{no_such_section, not_in_repo};
use crate::server::service::trail::{LATEST, Trail, since_begun};

impl View {
    pub async fn sections(&self, path: &PagePath, query: &SectionsQuery) -> Result<PageLineage> {
        self.require_lineage(path)?;
        loop {
            let generation = self.generation(Some(path));
            let last = self.index.revision_at(path, LATEST).await?.ok_or_else(not_in_repo)?;
            let mut removed = self.index.removed_sections(path, query.text).await?;
            // Only whoever asks for the removed text is shown a secret that went with it.
            for section in removed.iter_mut().filter(|_| !query.text) {
                section.heading = mask_removed(&section.heading, section.removed_by.cue()).into();
                section.removed_by = section.removed_by.masked(&[&section.heading]);
            }
            let live = self.index.live_sections(path, self.horizon().await?).await?;
            let mut sections = Vec::from_iter(live.into_iter().map(|(_, it)| it));
            for section in sections.iter_mut().filter(|_| !query.text) {
                for former in &mut section.former_headings {
                    *former = mask_removed(former, None).into();
                }
            }
            let is_undivided = sections.is_empty() && last.blob.is_some();
            let lineage = PageLineage {
                path: path.clone(),
                sha: last.commit.sha,
                moved_to: last.moved_to,
                whole: if is_undivided { self.whole_lineage(path).await? } else { None },
                sections,
                removed,
            };
            // A push in between would leave the three answers about different revisions.
            if self.generation(Some(path)) == generation {
                return Ok(lineage);
            }
        }
    }

    async fn whole_lineage(&self, path: &PagePath) -> Result<Option<WholeLineage>> {
        let mut revisions = self.trail(path, true).await?.revisions(Span::ALL).await?;
        revisions.truncate(since_begun(&revisions));
        // Bringing a deleted page back changes none of it.
        let is_edit = |it: &&Revision| {
            it.preamble_mark.is_some() && it.blob.and(it.previous.and_then(|it| it.blob)).is_some()
        };
        Ok(revisions.last().map(|first| WholeLineage {
            introduced_by: first.commit.as_listed(),
            last_changed_by: revisions.iter().find(is_edit).unwrap_or(first).commit.as_listed(),
        }))
    }

    /// Without one of a page's versions, its changes would be put down to the next one's author.
    pub(in crate::server::service) fn require_lineage(&self, path: &PagePath) -> Result<()> {
        let Some(gap) = self.gaps.iter().find(|gap| gap.page.as_ref() == Some(path)) else {
            return Ok(());
        };
        Err(Error::damaged(gap.object, anyhow::anyhow!("it is a version of {path}")))
    }

    /// The revisions in which one section changed, newest first.
    pub async fn revisions_of_section(
        &self,
        trail: &Trail,
        path: &PagePath,
        heading: &str,
        span: Span,
    ) -> Result<Vec<Revision>> {
        self.require_lineage(path)?;
        let sections = self.index.traced_sections(path).await?;
        let Some(section) = find(&sections, heading) else {
            trail.revision_at(LATEST).await?.ok_or_else(not_in_repo)?;
            return Err(no_such_section(heading));
        };
        let mut revisions = Vec::new();
        // Twice as many, since every other one could be a deletion of the page.
        for seq in
            self.index.section_commits(section.id, span.up_to, span.limit.saturating_mul(2)).await?
        {
            if revisions.len() < span.limit {
                revisions.extend(
                    trail
                        .revision_at(seq)
                        .await?
                        .filter(|found| found.seq == seq && found.blob.is_some()),
                );
            }
        }
        Ok(revisions)
    }
}

/// Of two that match alike, a present heading goes before a former one.
fn find<'s>(sections: &'s [TracedSection], typed: &str) -> Option<&'s TracedSection> {
    let present = sections.iter().map(|section| (&section.heading, section));
    let former = sections
        .iter()
        .flat_map(|section| section.former_headings.iter().map(move |name| (name, section)));
    let names: Vec<_> = present.chain(former).collect();
    let found = Heading::parse(typed).find(names.iter().map(|(name, _)| Heading::parse(name)));
    found.first().map(|&at| names[at].1)
}
