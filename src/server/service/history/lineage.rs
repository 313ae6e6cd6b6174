//! Who began each section, what was done to it since, and which sections are gone.

use crate::server::service::{
    View,
    diff::not_in_repo,
    query::SectionsQuery,
    trail::{LATEST, Trail},
};
use crate::{
    model::{PagePath, search::title, wire::PageLineage},
    server::{
        error::{Error, Result},
        index::{Revision, Span, TracedSection},
    },
};

impl View {
    pub async fn sections(&self, path: &PagePath, query: &SectionsQuery) -> Result<PageLineage> {
        loop {
            let version = self.version(Some(path));
            let last = self.index.revision_at(path, LATEST).await?.ok_or_else(not_in_repo)?;
            let lineage = PageLineage {
                path: path.to_string(),
                sha: last.commit.sha,
                moved_to: last.moved_to.map(|path| path.to_string()),
                sections: self.index.live_sections(path).await?,
                removed: self.index.removed_sections(path, query.text).await?,
            };
            // A push in between would leave the three answers about different revisions.
            if self.version(Some(path)) == version {
                return Ok(lineage);
            }
        }
    }

    /// The revisions in which one section changed, newest first.
    pub async fn revisions_of_section(
        &self,
        trail: &Trail<'_>,
        path: &PagePath,
        heading: &str,
        span: Span,
    ) -> Result<Vec<Revision>> {
        let sections = self.index.traced_sections(path).await?;
        let Some(section) = find(&sections, heading) else {
            trail.revision_at(LATEST).await?.ok_or_else(not_in_repo)?;
            return Err(no_such_section(heading));
        };
        let mut revisions = Vec::new();
        // Twice as many, since every other one could be a deletion of the page.
        for seq in
            self.index.section_commits(section, span.up_to, span.limit.saturating_mul(2)).await?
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

/// A present heading goes before a former one, and an exact spelling before a loose one.
fn find<'s>(sections: &'s [TracedSection], wanted: &str) -> Option<&'s TracedSection> {
    let by = |matches: &dyn Fn(&String) -> bool| {
        let by_present = sections.iter().find(|section| matches(&section.heading));
        by_present
            .or_else(|| sections.iter().find(|section| section.former_headings.iter().any(matches)))
    };
    by(&|heading| heading == wanted || title(heading) == wanted)
        .or_else(|| by(&|heading| names(wanted, heading)))
}

/// Whether what someone typed, with or without the `##` and in any case, is this heading.
pub fn names(typed: &str, heading: &str) -> bool {
    let plain = |text: &str| text.trim().trim_start_matches("##").trim_start().to_lowercase();
    plain(typed) == plain(heading)
}

pub fn no_such_section(heading: &str) -> Error {
    Error::not_found("section_not_found", format!("the page has no section {heading:?}"))
}
