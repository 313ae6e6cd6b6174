//! A page's past: its commits, one diff, all of them, or its sections' lineage.

use super::page;
use crate::client::checkout::Project;
use crate::client::error::{Error, Result};
use crate::client::ops::connect;
use crate::client::ops::freshness::marks::{self, Marker};
use crate::client::ops::others::OtherPage;
use crate::client::remote::Remote;
use crate::model::PageName;
use crate::model::api::{DiffQuery, PageLineage, SectionsQuery};
use crate::model::diff::{SectionDiff, diff_pages};
use crate::model::outcome::Caution;

/// A page on the server, named by a local slug.
pub struct PageHistory {
    /// On the server, which after `ctx mv` is not yet where the file is.
    pub path: String,
    pub remote: Remote,
    /// A page of another repo has none.
    file: Option<String>,
    project: Project,
}

impl PageHistory {
    pub fn of(project: &Project, page: &PageName) -> Result<Self> {
        let remote = connect::remote(project)?;
        let file = page::find(project, page)?.path;
        let path = project.state_about(&file)?.path_on_server(&file).to_owned();
        Ok(Self { path, remote, file: Some(file), project: project.clone() })
    }

    /// The same, or for a name that starts with one of the project's other repos, that one's page.
    pub fn in_any_repo(project: &Project, page: &PageName) -> Result<Self> {
        let Some(other) = OtherPage::named(project, page)? else { return Self::of(project, page) };
        let path = other.path()?.to_string();
        Ok(Self { path, remote: other.remote, file: None, project: project.clone() })
    }

    /// From the server's latest version to the file.
    pub fn local_diff(&self, query: &DiffQuery) -> Result<SectionDiff> {
        let no_file = || Error::usage("a page of another repo has no file here to compare");
        let file = self.project.existing_page(self.file.as_ref().ok_or_else(no_file)?)?;
        self.project.copy_if_unpushed(&file);
        let theirs = self.remote.page(&self.path, None, None)?;
        let (from_sha, from) = theirs.map(|page| (Some(page.sha), page.text)).unwrap_or_default();
        let by_section = query.by_section || query.section.is_some();
        let mut diff = SectionDiff { from_sha, ..diff_pages(&from, file.text()?, by_section) };
        if let Some(heading) = &query.section
            && !diff.narrow(heading)
        {
            return Err(Error::not_found(format!("the page has no section {heading:?}")));
        }
        diff.reduce(query.detail.unwrap_or_default());
        Ok(diff)
    }

    pub fn sections(&self, query: &SectionsQuery) -> Result<PageLineage> {
        let mut lineage = self.remote.sections(&self.path, query)?;
        // Another repo's pages cite other code.
        if self.file.is_none() {
            return Ok(lineage);
        }
        let Some(page) = self.remote.page(&self.path, None, None)? else { return Ok(lineage) };
        let marker = Marker::new(&self.project, Some(&self.remote), marks::PATIENCE);
        for Caution { heading, stale, .. } in marker.cautions(&self.path, &page.text) {
            let mut own = lineage.sections.iter_mut().filter(|section| section.heading == heading);
            if let Some(section) = own.find(|section| section.stale.is_empty()) {
                section.stale = stale;
            }
        }
        Ok(lineage)
    }
}
