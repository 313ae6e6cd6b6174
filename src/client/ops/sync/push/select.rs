//! Which pages a push is about, and what it would do with each.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Plan, Refused};
use crate::client::checkout::{
    Checkout, LocalChange, Project, Pusher, Scan, ScannedPage, Tracked, is_page,
};
use crate::client::error::{Error, Result};
use crate::client::ops::freshness::unknown::unknown_files;
use crate::client::ops::sync::fields::faults;
use crate::model::api::{Labels, MAX_PAGE_BYTES};
use crate::model::diff::{SectionDiff, diff_pages};
use crate::model::lineage::diff_by_lineage;
use crate::model::page::Page;
use crate::model::render::{changed_parts, one_line, unknown_file};
use crate::model::secret::{Leak, leaks};
use crate::model::{PageType, fold, slug_of};

/// A page must fit all that is given.
#[derive(Default)]
pub struct Selection {
    /// Slugs or paths.
    pub names: Vec<String>,
    /// The very file, and not also a page that has been moved from there.
    pub file: Option<String>,
    /// Its slug, one of its tags or one of its related pages.
    pub feature: Option<String>,
    pub tag: Option<String>,
    pub kind: Option<PageType>,
    /// Otherwise a page that adds a key is held back.
    pub allows_secrets: bool,
    /// The agent that is pushing. Unless it names them, the pages of others are left out.
    pub agent: Option<Pusher>,
}

#[derive(Serialize)]
pub struct Item {
    #[serde(flatten)]
    pub page: ScannedPage,
    /// From the base, for a page that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<SectionDiff>,
    /// The same with its sections paired by lineage, which is what a person is shown.
    #[serde(skip)]
    by_section: Option<SectionDiff>,
    /// `None` for a deletion.
    #[serde(skip)]
    pub(super) text: Option<String>,
}

impl Item {
    pub fn diff_by_section(&self) -> Option<&SectionDiff> {
        let shows_it = |diff: &&SectionDiff| !changed_parts(diff).is_empty();
        self.by_section.as_ref().filter(shows_it).or(self.diff.as_ref())
    }
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        self.names.is_empty() && self.feature.is_none() && self.tag.is_none() && self.kind.is_none()
    }

    /// The only files that it can select, if it names them.
    pub(super) fn files(&self, project: &Project) -> Option<Vec<String>> {
        let found = |name: &str| Some(project.resolve(name, self.kind).ok()?.path);
        let named = self.names.iter().map(|name| file_at(project, name).or_else(|| found(name)));
        let files = named.chain(self.file.clone().map(Some)).collect::<Option<Vec<_>>>();
        files.filter(|files| !files.is_empty())
    }

    /// A file outside the four folders becomes a page when it is named by its whole path.
    pub(super) fn claim_strays(&self, checkout: &mut Checkout) {
        for path in self.names.iter().filter_map(|name| file_at(&checkout.project, name)) {
            checkout.state.claim(&path);
        }
    }

    pub(super) fn apply<'s>(
        &self,
        checkout: &Checkout,
        scan: &'s Scan,
    ) -> Result<Vec<&'s ScannedPage>> {
        let is_listed =
            |path: &str| scan.pages.iter().any(|page| page.path == path || page.origin() == path);
        let (project, mut named) = (&checkout.project, Vec::new());
        for name in &self.names {
            // A file that has just been claimed is in no saved state, which is what names go by.
            let path = match file_at(project, name).filter(|path| is_listed(path)) {
                Some(path) => path,
                None => project.resolve_or_ask(name, self.kind, |path| Ok(is_listed(path)))?.path,
            };
            if !is_listed(&path) {
                return Err(Error::not_found(format!("{path} is not a page of this checkout")));
            }
            named.push(path);
        }
        let is_file = |page: &&ScannedPage| self.file.as_ref().is_none_or(|it| *it == page.path);
        if self.file.is_some() && !scan.pages.iter().any(|page| is_file(&page)) {
            return Err(Error::not_found(
                "the team has no page by that name. If it had another, ctx_push shares its removal",
            ));
        }
        let mut pages = Vec::new();
        for page in scan.pages.iter().filter(is_file) {
            let is_named = named.is_empty()
                || named.iter().any(|path| *path == page.path || path == page.origin());
            let is_of_kind = self.kind.is_none() || self.kind == PageType::of(&page.path);
            if is_named && is_of_kind && self.fits_fields(checkout, page)? {
                pages.push(page);
            }
        }
        Ok(pages)
    }

    /// Takes out of `pages` those that an agent did not write and may not mean to publish.
    pub(super) fn leave_out_others(
        &self,
        checkout: &Checkout,
        pages: &mut Vec<&ScannedPage>,
    ) -> Result<Vec<Refused>> {
        let Some(agent) = self.agent.as_ref().filter(|_| self.names.is_empty()) else {
            return Ok(Vec::new());
        };
        let (own, others) =
            (checkout.project.own_drafts(&agent.run)?, checkout.drafts_of_others(agent)?);
        let (tracked, mut left_out) = (checkout.project.tracked_pages()?, Vec::new());
        pages.retain(|page| {
            let reason = if matches!(page.change, LocalChange::Same | LocalChange::Missing) {
                return true;
            } else if others.contains(&page.path) || others.contains(page.origin()) {
                "another agent that is running here has written it, and has not pushed it yet"
            } else if tracked.has(&page.path) && !own.contains(&page.path) {
                "the project's git tracks it and you did not write it; 'ctx push' with its name sends it"
            } else {
                return true;
            };
            left_out.push(Refused { path: page.path.clone(), reason: reason.into() });
            false
        });
        Ok(left_out)
    }

    fn fits_fields(&self, checkout: &Checkout, page: &ScannedPage) -> Result<bool> {
        if self.feature.is_none() && self.tag.is_none() {
            return Ok(true);
        }
        let file = page.digest.map_or(Ok(None), |_| checkout.project.page(&page.path))?;
        let text = file.map(|file| file.lossy_text()).or_else(|| base_of(checkout, page));
        let parsed = Page::parse(text.as_deref().unwrap_or_default());
        let labels = Labels::of(&page.path, &parsed);
        let names = [parsed.frontmatter.strings("related"), vec![slug_of(&page.path)]].concat();
        let is_about = |feature: &String| {
            labels.has_tag(feature) || names.iter().any(|name| fold(name) == fold(feature))
        };
        Ok(self.tag.as_ref().is_none_or(|tag| labels.has_tag(tag))
            && self.feature.as_ref().is_none_or(is_about))
    }
}

impl Plan {
    pub(super) fn of(checkout: &Checkout, pages: &[&ScannedPage], allows_secrets: bool) -> Self {
        let mut plan = Self::default();
        let shared = pages.iter().filter(|page| page.change != LocalChange::New);
        let origins: BTreeSet<_> = shared.map(|page| page.origin()).collect();
        for &page in pages {
            let path = page.path.clone();
            match page.change {
                LocalChange::Same => plan.same.push(path),
                LocalChange::Missing => plan.missing.push(path),
                LocalChange::Conflict | LocalChange::Unknown => plan.conflicted.push(path),
                _ if waits_for_name(checkout, page) && !origins.contains(path.as_str()) => {
                    let reason = "the page that had this name has not left it on the server; \
                                  push its move or removal first";
                    plan.refused.push(Refused { path, reason: reason.into() });
                }
                _ => match item(checkout, page, allows_secrets) {
                    Ok(item) => {
                        plan.warnings.extend(item.text.iter().flat_map(|text| faults(&path, text)));
                        plan.items.push(item);
                    }
                    Err(error) => plan.refused.push(Refused { path, reason: error.message }),
                },
            }
        }
        plan
    }

    pub(super) fn warn_of_unknown_files(&mut self, checkout: &Checkout) {
        let pages = self.items.iter().filter_map(|Item { page, text, .. }| {
            Some((&*page.path, text.as_deref()?, || base_of(checkout, page).unwrap_or_default()))
        });
        let files = unknown_files(&checkout.project, pages);
        self.warnings.extend(files.iter().map(|file| one_line(&unknown_file(file))));
    }

    /// Whether the push changes or removes text that is already shared.
    pub fn needs_confirmation(&self) -> bool {
        self.items.iter().any(|item| item.page.change != LocalChange::New)
    }
}

/// The path of the file that a name is the whole path of, whether or not that is a page yet.
fn file_at(project: &Project, name: &str) -> Option<String> {
    let path = project.page_name(name, None).slug;
    (is_page(&path) && project.file(&path).metadata()?.is_file()).then_some(path)
}

/// A page cannot take a name until the page that had it has left.
pub(super) fn waits_for_name(checkout: &Checkout, page: &ScannedPage) -> bool {
    let holder = checkout.state.entries.get(&page.path);
    matches!(page.change, LocalChange::New | LocalChange::Moved)
        && holder.is_some_and(Tracked::has_left)
}

fn item(checkout: &Checkout, page: &ScannedPage, allows_secrets: bool) -> Result<Item> {
    if page.change == LocalChange::Deleted {
        return Ok(Item { page: page.clone(), diff: None, by_section: None, text: None });
    }
    let text = checkout.project.existing_page(&page.path)?.text()?.to_owned();
    if text.len() > MAX_PAGE_BYTES {
        return Err(Error::refused(format!(
            "it has {} bytes, and a page is at most {MAX_PAGE_BYTES}",
            text.len()
        )));
    }
    let base = page.entry(&checkout.state).zip(base_of(checkout, page));
    let known = || Ok::<_, Error>(base.as_ref().map(|(_, base)| base.clone()).unwrap_or_default());
    if !allows_secrets && page.change != LocalChange::Edited && Leak::within(&page.path).is_some() {
        return Err(Error::refused(format!(
            "its name seems to hold a secret key; {}",
            super::SECRET_ADVICE
        )));
    } else if !allows_secrets && let Some(leak) = leaks(&text, known)? {
        return Err(Error::refused(format!("{leak}; {}", super::SECRET_ADVICE)));
    }
    let diffs = base.map(|(entry, base)| {
        let diff = SectionDiff { from_sha: entry.sha(), ..diff_pages(&base, &text, false) };
        (diff, diff_by_lineage(&base, &text))
    });
    let (diff, by_section) = diffs.unzip();
    Ok(Item { page: page.clone(), diff, by_section, text: Some(text) })
}

pub(super) fn base_of(checkout: &Checkout, page: &ScannedPage) -> Option<String> {
    checkout.project.base_of(page.entry(&checkout.state)?)
}
