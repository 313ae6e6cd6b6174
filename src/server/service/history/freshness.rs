//! What the server knows of whether sections are still true. Only a checkout can see the code.

use crate::model::PagePath;
use crate::model::api::{Freshness, Hit, Standing};
use crate::model::citation::digest_of;
use crate::server::error::Result;
use crate::server::service::View;

impl View {
    pub async fn freshness(&self, pages: Vec<PagePath>) -> Result<Freshness> {
        let pages = self.traced(pages);
        let mut reply = self.section_records(&pages).await?;
        for sighting in self.index.sightings(&pages).await? {
            reply.pages.entry(sighting.page.to_string()).or_default().sightings.push(sighting);
        }
        Ok(reply)
    }

    pub(super) async fn mark_contested(&self, hits: &mut [Hit]) -> Result<()> {
        let current = Vec::from_iter(hits.iter_mut().filter(|hit| hit.removed_by.is_none()));
        let pages = self.traced(current.iter().map(|hit| hit.path.clone()).collect());
        let Freshness { pages } = self.section_records(&pages).await?;
        for hit in current {
            let sections = pages.get(hit.path.as_str()).into_iter().flat_map(|it| &it.sections);
            // A hit does not say which of several sections by one name it is in.
            let named = sections.filter(|section| section.heading == hit.heading);
            let disputes: Option<Vec<_>> = named.map(|section| section.contested.clone()).collect();
            hit.contested = disputes.and_then(|mut all| all.pop());
        }
        Ok(())
    }

    /// Each once, and only those whose lineage is known.
    pub(super) fn traced(&self, mut pages: Vec<PagePath>) -> Vec<PagePath> {
        pages.sort();
        pages.dedup();
        pages.retain(|page| self.require_lineage(page).is_ok());
        pages
    }

    async fn section_records(&self, pages: &[PagePath]) -> Result<Freshness> {
        let mut reply = Freshness::default();
        if pages.is_empty() {
            return Ok(reply);
        }
        for (page, sections) in self.index.section_records(pages).await? {
            reply.pages.entry(page).or_default().sections = sections;
        }
        let horizon = self.horizon().await?;
        for disputed in self.index.disputed_sections(pages).await? {
            // The preamble comes first. A push may have landed between the two lookups.
            let page = reply.pages.get_mut(disputed.path.as_str());
            if let Some(section) = page.and_then(|it| it.sections.get_mut(disputed.place + 1))
                && section.digest == Some(digest_of(disputed.digest))
                && disputed.tally.standing(horizon) == Standing::Contested
            {
                section.contested = Some(disputed.dispute);
            }
        }
        Ok(reply)
    }
}
