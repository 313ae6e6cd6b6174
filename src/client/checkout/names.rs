//! Which page a name leads to. There is one rule, for reading and for writing.

use std::path::Path;

use super::{Project, State, is_page};
use crate::client::error::{Error, Result};
use crate::model::{PagePath, PageType, fold};

/// Where a name led.
pub struct Named {
    pub path: String,
    /// The path that the name stands for, if the page has moved from there.
    pub former: Option<String>,
}

impl Named {
    /// The path, for changing the page. That is not done by a name which it no longer has.
    pub fn present(self) -> Result<String> {
        match self.former {
            None => Ok(self.path),
            Some(former) => Err(Error::not_found(format!("{former} has moved to {}", self.path))
                .hint("use its new name")),
        }
    }
}

impl Project {
    /// The page with this slug or path. A path that nothing here has stands for itself.
    pub fn resolve(&self, name: &str, kind: Option<PageType>) -> Result<Named> {
        self.resolve_or_ask(name, kind, |_| Ok(false))
    }

    /// As [`Self::resolve`], but if nothing here has the name, `has` says whether the server does.
    pub fn resolve_or_ask(
        &self,
        name: &str,
        kind: Option<PageType>,
        has: impl Fn(&str) -> Result<bool>,
    ) -> Result<Named> {
        if let Some(named) = self.look_up(name, kind)? {
            return Ok(named);
        }
        let mut matches = Vec::from_iter(self.as_path(name));
        if matches.is_empty() {
            for path in self.candidates(name, kind) {
                if has(&path)? {
                    matches.push(path);
                }
            }
        }
        let path = only(name, matches)?.ok_or_else(|| {
            Error::not_found(format!(
                "slug {name:?} not found under .contexo/ (looked in wiki/{{concepts,entities,analyses}}/ and raw/sessions/)"
            ))
            .hint("check the spelling, then pull")
        })?;
        Ok(Named { path, former: None })
    }

    /// The first of these to have the name: a file, a synced page with no file, a page that moved.
    pub fn look_up(&self, name: &str, kind: Option<PageType>) -> Result<Option<Named>> {
        let wanted = self.candidates(name, kind);
        let files = || self.page_files(&mut Vec::new());
        // Most names are exact, and need no listing of the folders.
        let mut found = Vec::from_iter(wanted.iter().filter(|path| self.has_file(path)).cloned());
        if found.is_empty() {
            found = matching(&wanted, files()?.keys().map(String::as_str));
        }
        if let Some(path) = only(name, found)? {
            return Ok(Some(Named { path, former: None }));
        }
        let state = self.state()?;
        let synced = state.entries.iter().map(|(path, entry)| entry.file(path));
        if let Some(path) = only(name, matching(&wanted, synced))? {
            return Ok(Some(Named { path, former: None }));
        }
        Ok(moved_from(&state, &wanted))
    }

    /// Where a new page by this name would go.
    pub fn place_for(&self, name: &str, kind: PageType) -> Result<String> {
        self.as_page(name).map_or_else(|| kind.path(name), Ok)
    }

    /// The paths that a name may stand for, but for their case.
    pub fn candidates(&self, name: &str, kind: Option<PageType>) -> Vec<String> {
        let kinds = PageType::ALL.into_iter().filter(|each| kind.is_none_or(|kind| kind == *each));
        // Earlier versions took a path for a slug, and may have left a page at such a place.
        let slugs = kinds.filter_map(|kind| kind.path(name).ok());
        match self.as_page(name) {
            Some(path)
                if self.has_file(&path) || !slugs.clone().any(|slug| self.has_file(&slug)) =>
            {
                vec![path]
            }
            _ => slugs.collect(),
        }
    }

    /// Whether there is a file by exactly this name, on a file system that ignores case too.
    fn has_file(&self, path: &str) -> bool {
        let file = self.file(path);
        file.is_file()
            && (file.is_symlink()
                || file.canonicalize().is_ok_and(|real| real.file_name() == file.file_name()))
    }

    /// A path in one of the page folders, with or without its `.md`.
    fn as_page(&self, name: &str) -> Option<String> {
        let path = self.as_path(name).or_else(|| self.as_path(&format!("{name}.md")))?;
        let folder = PageType::of(&fold(&path))?.folder();
        Some(format!("{folder}{}", path.get(folder.len()..)?)).filter(|path| is_page(path))
    }

    /// A path in the repo, given as such or as the shell completes it.
    fn as_path(&self, name: &str) -> Option<String> {
        let on_disk = Path::new(name).canonicalize().ok();
        let inside =
            on_disk.as_ref().and_then(|file| file.strip_prefix(self.folder()).ok()?.to_str());
        let path = inside.unwrap_or_else(|| name.rsplit(".contexo/").next().unwrap_or(name));
        let path = path.trim_start_matches("./");
        (path.contains('/') && path.parse::<PagePath>().is_ok()).then(|| path.to_owned())
    }
}

/// The exact matches, or with none, those in another case or Unicode form.
fn matching<'a>(wanted: &[String], paths: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let exact: Vec<_> =
        paths.clone().filter(|path| wanted.iter().any(|each| each == path)).collect();
    let folded: Vec<_> = wanted.iter().map(|path| fold(path)).collect();
    let found = if exact.is_empty() {
        paths.filter(|path| folded.contains(&fold(path))).collect()
    } else {
        exact
    };
    found.into_iter().map(str::to_owned).collect()
}

/// The page that last had one of these paths, unless it has been deleted.
fn moved_from(state: &State, wanted: &[String]) -> Option<Named> {
    let left = matching(wanted, state.departures.iter().map(|left| left.from.as_str())).pop()?;
    let last = state.departures.iter().rposition(|departure| departure.from == left)?;
    let path = state.whereabouts(&left, last)?.to_owned();
    Some(Named { path, former: Some(left) })
}

fn only(name: &str, mut matches: Vec<String>) -> Result<Option<String>> {
    if matches.len() > 1 {
        return Err(Error::usage(format!(
            "slug {name:?} is ambiguous (matches [{}]); pass type to disambiguate",
            matches.join(" ")
        )));
    }
    Ok(matches.pop())
}
