//! The editor's fields, and which part of a page they stand for.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::model::api::Code;
use crate::model::edit::{Excerpt, Extent};
use crate::model::page::Page;
use crate::model::secret::{Leak, leaks};
use crate::model::{Anchors, PagePath, Sha, blank};
use crate::server::error::{Error, Result};

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Form {
    pub path: String,
    /// A new page has none.
    #[serde(with = "blank")]
    pub base: Option<Sha>,
    /// A section's place from 1, or 0 for the text before the first. Without one, the whole page.
    pub part: Option<usize>,
    pub text: String,
    pub reason: String,
    pub preview: bool,
    pub add_picture: bool,
    /// The parts whose clashes have been shown, as a JSON list.
    pub over: String,
}

impl Form {
    pub fn page_path(&self) -> Result<PagePath> {
        if let Some(folder) = self.bare_folder() {
            let advice = format!("give the page a name in its path, such as {folder}billing");
            return Err(Code::InvalidForm.error(advice));
        }
        Ok(if self.base.is_some() { self.path.parse() } else { PagePath::typed(&self.path) }?)
    }

    /// A preview and a picture need only the page's folder.
    pub fn path_for_now(&self) -> Result<PagePath> {
        match self.bare_folder() {
            Some(folder) => Ok(format!("{folder}New page.md").parse()?),
            None => self.page_path(),
        }
    }

    /// Of a new page that has no name yet.
    pub fn bare_folder(&self) -> Option<&str> {
        PagePath::typed_folder(&self.path).filter(|_| self.base.is_none())
    }

    pub fn overrides(&self) -> BTreeSet<String> {
        serde_json::from_str(&self.over).unwrap_or_default()
    }

    /// `#` and the anchor of the section that is being edited, if one is. `page` has the edit.
    pub fn fragment_in(&self, page: &str) -> String {
        let mut anchors = Anchors::default();
        let anchor = self.part.and_then(|part| {
            let sections = Page::parse(page).sections;
            sections.iter().map(|it| anchors.take(it.heading)).nth(part.checked_sub(1)?)
        });
        anchor.map(|anchor| format!("#{anchor}")).unwrap_or_default()
    }

    /// A push counts a key's line in the whole page, merged. The person sees only the form.
    pub fn locate_key(&self, refusal: Error, old_page: String) -> Error {
        let message = if refusal.path.is_none() {
            "the reason seems to hold a secret key; take it out".into()
        } else {
            let new_keys = leaks(&self.text, || Ok::<_, ()>(old_page)).ok().flatten();
            let Some(leak) = new_keys.or_else(|| Leak::within(&self.text)) else { return refusal };
            format!("in the text below, {leak}; take it out, or name where it is kept")
        };
        Error { message, ..refusal }
    }
}

pub fn excerpt(page: &str, part: Option<usize>) -> Result<Excerpt<'_>> {
    let extent = part
        .map_or(Extent::Page, |part| part.checked_sub(1).map_or(Extent::Preamble, Extent::Section));
    Excerpt::of(page, extent)
        .ok_or_else(|| Code::SectionNotFound.error("the page has no such section"))
}
