//! Where pages live, and how a slug names one.

use std::path::Path;

use super::Project;
use crate::{
    client::error::{Error, Result},
    model::{PagePath, PageType},
};

impl PageType {
    /// Where the page with this slug is, or would be.
    pub fn path(self, slug: &str) -> Result<String> {
        let path = format!("{}/{}.md", self.folder(), slug.strip_suffix(".md").unwrap_or(slug));
        match path.parse::<PagePath>() {
            Ok(_) => Ok(path),
            Err(cause) => Err(Error::usage(format!("{slug:?} cannot be a slug: {cause}"))),
        }
    }

    /// The paths that a slug may stand for.
    pub fn candidates(slug: &str, kind: Option<Self>) -> Vec<String> {
        let kinds = Self::ALL.into_iter().filter(|each| kind.is_none_or(|kind| kind == *each));
        kinds.filter_map(|kind| kind.path(slug).ok()).collect()
    }
}

/// Whether a path is well formed and inside a page folder. Nothing else is read or written.
pub fn is_page(path: &str) -> bool {
    PageType::of(path).is_some() && path.parse::<PagePath>().is_ok()
}

pub fn slug_of(path: &str) -> &str {
    let name = PageType::of(path).map_or(path, |kind| &path[kind.folder().len() + 1..]);
    name.strip_suffix(".md").unwrap_or(name)
}

impl Project {
    /// The path of the local page that a slug names. A path stands for itself.
    pub fn resolve(&self, name: &str, kind: Option<PageType>) -> Result<String> {
        self.resolve_among(name, kind, |_| Ok(false))
    }

    /// As [`Self::resolve`], but if no file matches, tries the paths that `known` accepts.
    pub fn resolve_among(
        &self,
        name: &str,
        kind: Option<PageType>,
        known: impl Fn(&str) -> Result<bool>,
    ) -> Result<String> {
        let mut matches = PageType::candidates(name, kind);
        matches.retain(|path| self.file(path).is_file());
        if matches.is_empty() {
            if let Some(path) = self.as_path(name) {
                return Ok(path);
            }
            for path in PageType::candidates(name, kind) {
                if known(&path)? {
                    matches.push(path);
                }
            }
        }
        match matches.as_slice() {
            [path] => Ok(path.clone()),
            [] => Err(Error::not_found(format!(
                "slug {name:?} not found under .contexo/ (looked in wiki/{{concepts,entities,analyses}}/ and raw/sessions/)"
            ))
            .hint("check the spelling, then pull")),
            _ => Err(Error::usage(format!(
                "slug {name:?} is ambiguous (matches [{}]); pass type to disambiguate",
                matches.join(" ")
            ))),
        }
    }

    /// A path in the repo, given as such or as the shell completes it.
    fn as_path(&self, name: &str) -> Option<String> {
        let on_disk = Path::new(name).canonicalize().ok();
        let inside =
            on_disk.as_ref().and_then(|file| file.strip_prefix(self.folder()).ok()?.to_str());
        let path = inside.unwrap_or_else(|| name.rsplit(".contexo/").next().unwrap_or(name));
        (path.contains('/') && path.parse::<PagePath>().is_ok()).then(|| path.to_owned())
    }
}
