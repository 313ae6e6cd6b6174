//! What checks of a project's main branch have found gone, as far as the pages still cite it.

use std::sync::Arc;

use serde_json::json;

use crate::model::api::{
    Code, Finding, MAX_STALE_FINDINGS, MAX_STALE_SECTIONS, PageQuery, PageRecord, Reported, Role,
    StaleReport, StaleSection,
};
use crate::model::citation::Claim;
use crate::model::review::StalePages;
use crate::model::secret::redact_text;
use crate::model::{PageName, PagePath};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::service::{RepoAccess, View};

/// Of one section with its findings, as JSON.
const MAX_SECTION_BYTES: usize = 8 << 10;
const MAX_PROJECT_BYTES: usize = 64;

impl RepoAccess {
    /// The sender must have the right to change a page, or its earlier findings stay as they are.
    pub async fn report_stale(&self, report: StaleReport) -> Result<Reported> {
        let repo = self.require(Role::Member)?;
        let StaleReport { project, time, mut sections, by_agent } = report;
        if project.len() > MAX_PROJECT_BYTES {
            return Err(
                Code::InvalidBody.error(format!("`project` has over {MAX_PROJECT_BYTES} bytes"))
            );
        } else if sections.len() > MAX_STALE_SECTIONS {
            let limit = format!("a report has at most {MAX_STALE_SECTIONS} sections");
            return Err(Code::TooManyFiles.error(limit));
        }
        sections.retain_mut(|section| {
            section.findings.retain(Finding::is_of_lost_code);
            section.findings.truncate(MAX_STALE_FINDINGS);
            while json!(section).to_string().len() > MAX_SECTION_BYTES
                && section.findings.pop().is_some()
            {}
            !section.findings.is_empty()
        });
        // A report may name a page as it was called before, and may have text that has been purged.
        let sections = self.read(async |view| view.still_stale(sections.clone()).await).await?;
        let is_barred = |it: &StaleSection| !self.may_review(&it.path, by_agent);
        let (barred, taken): (Vec<_>, Vec<_>) = sections.into_iter().partition(is_barred);
        let mut protected = Vec::from_iter(barred.into_iter().map(|it| it.path));
        protected.dedup();
        let reported = Reported { sections: taken.len(), protected };
        let mut known = repo.stale.lock().await;
        *known = None;
        self.accounts().store_report(self.id(), (&project, time), taken, is_barred).await?;
        Ok(reported)
    }

    /// It is worked out once for each state of the repo and each report.
    pub async fn stale(&self) -> Result<Arc<StalePages>> {
        let mut known = self.require(Role::Reader)?.stale.lock().await;
        let now = self.read(async |view| Ok(view.generation(None))).await?;
        if let Some((_, stale)) = known.as_ref().filter(|(when, _)| *when == now) {
            return Ok(stale.clone());
        }
        let mut stale = StalePages::default();
        if let Some(reported) = self.accounts().stale_sections(self.id()).await? {
            stale.is_checked = true;
            for section in self.read(async |view| view.still_stale(reported.clone()).await).await? {
                stale.pages.entry(section.path.clone()).or_default().push(section);
            }
        }
        Ok(known.insert((now, Arc::new(stale))).1.clone())
    }
}

impl View {
    /// What is left of reported sections after the moves, edits and confirmations since.
    async fn still_stale(&self, mut sections: Vec<StaleSection>) -> Result<Vec<StaleSection>> {
        let purged = self.purged_since(0);
        let has_purged = |it: &StaleSection| redact_text(&purged, &json!(it).to_string()).is_some();
        sections.retain(|section| purged.is_empty() || !has_purged(section));
        let paths = |all: &[StaleSection]| all.iter().map(|it| it.path.clone()).collect();
        let mut known = self.freshness(paths(&sections)).await?.pages;
        for section in sections.iter_mut().filter(|it| !known.contains_key(it.path.as_str())) {
            let name = PageName { slug: section.path.to_string(), kind: None };
            if let Ok(Some(found)) = self.locate(&name).await {
                section.path = found.path;
            }
        }
        let mut moved: Vec<PagePath> = paths(&sections);
        moved.retain(|path| !known.contains_key(path.as_str()));
        known.extend(self.freshness(moved).await?.pages);

        sections.sort_by(|a, b| a.path.cmp(&b.path));
        let mut left = Vec::new();
        for page in sections.chunk_by(|a, b| a.path == b.path) {
            if let Some(record) = known.get(page[0].path.as_str()) {
                left.extend(self.still_stale_in(page.to_vec(), record).await?);
            }
        }
        Ok(left)
    }

    /// The same for the sections of one page. Its text is read only if the index cannot tell.
    async fn still_stale_in(
        &self,
        mut sections: Vec<StaleSection>,
        record: &PageRecord,
    ) -> Result<Vec<StaleSection>> {
        let is_unchanged = |stale: &StaleSection| {
            let mut named = record.sections.iter().filter(|it| it.heading == stale.heading);
            named.any(|it| it.digest.as_ref() == Some(&stale.digest))
        };
        if !sections.iter().all(is_unchanged) {
            let version = self.find_page(&sections[0].path, &PageQuery::default()).await?;
            let bytes = self.content(&version).await?;
            sections = blocking::read(move || {
                let claims = Claim::all_in(&String::from_utf8_lossy(&bytes));
                Ok(sections.into_iter().filter_map(|it| it.in_text(&claims)).collect())
            })
            .await?;
        }
        sections.retain_mut(|StaleSection { path, heading, findings, .. }| {
            let sightings = record.sightings.iter().filter(|it| it.heading == *heading);
            findings
                .retain(|it| !sightings.clone().any(|seen| seen.known_gone.contains(&it.target)));
            for finding in findings.iter_mut() {
                (finding.path, finding.heading) = (path.to_string(), heading.clone());
            }
            !findings.is_empty()
        });
        Ok(sections)
    }
}
