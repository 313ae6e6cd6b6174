//! Which paths the name of a page may stand for.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{InvalidPath, PagePath, PageType, fold, folds_to};

const MAX_EXTENSION_BYTES: usize = 10;

#[derive(Clone, Deserialize, JsonSchema)]
pub struct PageName {
    /// Or its path
    pub slug: String,
    /// If slugs clash
    #[serde(rename = "type")]
    pub kind: Option<PageType>,
}

#[derive(Debug, thiserror::Error)]
pub enum NameError {
    #[error("{0:?} cannot be a slug: {1}")]
    Invalid(String, InvalidPath),
    #[error("slug {0:?} is ambiguous (matches [{1}]); pass type to disambiguate")]
    Ambiguous(String, String),
}

impl PageName {
    /// In two ranks, but for their case. The second counts only if no page has a path of the first.
    pub fn paths(&self) -> [Vec<String>; 2] {
        let Self { slug, kind } = self;
        let kinds = PageType::ALL.into_iter().filter(|each| kind.is_none_or(|kind| kind == *each));
        let slugs = kinds.filter_map(|kind| in_folder(kind.folder(), slug).ok()).collect();
        // With a type, a bare name is a slug and nothing else. `index` is the list of pages.
        let may_be_path = slug.contains('/') || kind.is_none() && slug != "index";
        match self.as_path() {
            Some(path) if slug.ends_with(".md") || PageType::of(&path).is_some() => {
                [vec![path], slugs]
            }
            path => [slugs, Vec::from_iter(path.filter(|_| may_be_path))],
        }
    }

    /// The one of `pages` that it stands for. Exact matches go before those in another case or form.
    pub fn find<'p>(
        &self,
        pages: impl Iterator<Item = &'p str> + Clone,
    ) -> Result<Option<String>, NameError> {
        for wanted in self.paths() {
            let mut found = matching(&wanted, pages.clone());
            if found.len() > 1 {
                return Err(NameError::Ambiguous(self.slug.clone(), found.join(" ")));
            } else if let Some(path) = found.pop() {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// Where a new page by this name goes: among those of its type, unless it is a path in one of the
    /// types' folders, or a whole path in another folder that `has_pages`.
    fn place(&self, has_pages: impl FnOnce(&str) -> bool) -> Result<String, NameError> {
        let is_meant = |path: &String| {
            PageType::of(path).is_some() || self.slug.ends_with(".md") && has_pages(folder_of(path))
        };
        match self.as_path().filter(|path| path.contains('/')).filter(is_meant) {
            Some(path) => Ok(path),
            None => in_folder(self.kind.unwrap_or(PageType::Concept).folder(), &self.slug),
        }
    }

    /// Where this name puts a new page, or the page that moves from `from`.
    pub fn place_from(
        &self,
        from: Option<&str>,
        has_pages: impl FnOnce(&str) -> bool,
    ) -> Result<String, NameError> {
        let Some(from) = from else { return self.place(has_pages) };
        let is_path = self.slug.ends_with(".md") && self.slug.contains('/');
        match (self.kind.or(PageType::of(from)), self.as_path()) {
            (None, Some(path)) if is_path || PageType::of(&path).is_some() => Ok(path),
            (None, _) => in_folder(folder_of(from), &self.slug),
            (kind, _) => Self { kind, ..self.clone() }.place(has_pages),
        }
    }

    /// With its `.md`, and a type's folder spelt as it should be.
    fn as_path(&self) -> Option<String> {
        let path = in_folder("", &self.slug).ok()?;
        let Some(folder) = PageType::of(&fold(&path)).map(PageType::folder) else {
            return Some(path);
        };
        Some(format!("{folder}{}", path.get(folder.len()..)?))
    }
}

/// The exact matches, or with none, those in another case or Unicode form.
pub fn matching<'a>(
    wanted: &[String],
    paths: impl Iterator<Item = &'a str> + Clone,
) -> Vec<String> {
    let mut found = Vec::from_iter(paths.clone().filter(|path| wanted.iter().any(|it| it == path)));
    if found.is_empty() {
        let folded = Vec::from_iter(wanted.iter().map(|path| fold(path)));
        found.extend(paths.filter(|path| folded.iter().any(|it| folds_to(path, it))));
    }
    found.into_iter().map(str::to_owned).collect()
}

/// Empty at the top.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `a` and `a/b`, for `a/b/c`.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

pub fn file_name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The extension of a path's last part, if it has what passes for one.
pub fn extension(path: &str) -> Option<&str> {
    let (_, extension) = path.rsplit_once('.')?;
    let is_plain = extension.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_short = extension.len() <= MAX_EXTENSION_BYTES;
    (is_plain && is_short && extension.starts_with(char::is_alphabetic)).then_some(extension)
}

fn in_folder(folder: &str, name: &str) -> Result<String, NameError> {
    let slash = if folder.is_empty() { "" } else { "/" };
    let path = format!("{folder}{slash}{}.md", name.strip_suffix(".md").unwrap_or(name));
    path.parse::<PagePath>().map_err(|cause| NameError::Invalid(name.to_owned(), cause))?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(slug: &str, kind: Option<PageType>) -> PageName {
        PageName { slug: slug.into(), kind }
    }

    #[test]
    fn a_slug_goes_before_a_path_unless_the_name_is_a_whole_path() {
        let pages = ["README.md", "wiki/concepts/README.md", "adr/1.md", "index.md", "notes.md"];
        for (slug, kind, expected) in [
            ("readme", None, Some("wiki/concepts/README.md")),
            ("README.md", None, Some("README.md")),
            ("ADR/1", Some(PageType::Concept), Some("adr/1.md")),
            ("notes", None, Some("notes.md")),
            ("notes", Some(PageType::Concept), None),
            ("index", None, None),
            ("index.md", None, Some("index.md")),
        ] {
            assert_eq!(
                name(slug, kind).find(pages.into_iter()).unwrap().as_deref(),
                expected,
                "{slug}"
            );
        }
    }

    #[test]
    fn a_new_page_joins_another_folder_only_by_its_whole_path() {
        let place = |slug| name(slug, None).place(|folder| folder == "adr").unwrap();
        assert_eq!(place("adr/2.md"), "adr/2.md");
        assert_eq!(place("adr/2"), "wiki/concepts/adr/2.md");
        assert_eq!(place("new/2.md"), "wiki/concepts/new/2.md");
        assert_eq!(place("Wiki/Entities/db"), "wiki/entities/db.md");
    }

    #[test]
    fn a_moved_page_keeps_its_folder_unless_it_is_given_another() {
        let moved = |slug, kind| name(slug, kind).place_from(Some("adr/1.md"), |_| false).unwrap();
        assert_eq!(moved("one", None), "adr/one.md");
        assert_eq!(moved("old/1.md", None), "old/1.md");
        assert_eq!(moved("one", Some(PageType::Entity)), "wiki/entities/one.md");
    }
}
