//! Which page a name leads to. There is one rule, for reading and for writing.

use std::collections::BTreeSet;
use std::path::Path;

use super::layout::page_at;
use super::{Project, Scan, State, Working, is_page};
use crate::client::error::{Error, Result};
use crate::client::files::{PathExt, system};
use crate::model::{PageName, PageType, fold, folders_above, folds_to, matching};
use crate::tools::store::Named;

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
        let page = self.page_name(name, kind);
        let mut path = Some(page.slug.clone()).filter(|path| path.contains('/') && is_page(path));
        if path.is_none() {
            let mut on_server = Vec::new();
            for path in page.paths().concat() {
                on_server.extend(has(&path)?.then_some(path));
            }
            path = page.find(on_server.iter().map(String::as_str))?;
        }
        let path = path.ok_or_else(|| {
            Error::not_found(format!(
                "slug {name:?} not found under .contexo/ (looked in wiki/{{concepts,entities,analyses}}/ and raw/sessions/)"
            ))
            .hint("check the spelling, then pull")
        })?;
        Ok(Named { path, former: None })
    }

    /// The first of these to have the name: a file, a synced page with no file, a page that moved.
    pub fn look_up(&self, name: &str, kind: Option<PageType>) -> Result<Option<Named>> {
        let page = self.page_name(name, kind);
        let here = |path| Some(Named { path, former: None });
        // Most names are exact, and need neither the whole state nor a listing of any folder.
        let [likely, _] = page.paths();
        let is_page_file = |path: &str| {
            PageType::of(path).is_some()
                || self.state_about(path).is_ok_and(|it| it.is_page_file(path))
        };
        let exact = likely.iter().filter(|path| self.has_file(path) && is_page_file(path));
        if let Some(path) = page.find(exact.map(String::as_str))? {
            return Ok(here(path));
        }
        let wanted = Vec::from_iter(page.paths().concat().iter().map(|path| fold(path)));
        let folders = wanted.iter().flat_map(|path| folders_above(path));
        let on_the_way = BTreeSet::from_iter(folders.chain(wanted.iter().map(String::as_str)));
        let files = self.walk(|path| on_the_way.iter().any(|it| folds_to(path, it)))?;
        let state = self.state()?;
        let files =
            BTreeSet::from_iter(self.pages_among(files, &state, &mut Scan::default()).into_keys());
        if let Some(path) = page.find(files.iter().map(String::as_str))? {
            return Ok(here(path));
        }
        let synced = page.find(state.entries.iter().map(|(path, entry)| entry.file(path)))?;
        Ok(synced.and_then(here).or_else(|| moved_from(&state, &page.paths().concat())))
    }

    /// A name may also be a file's path as the shell completes it.
    pub fn page_name(&self, name: &str, kind: Option<PageType>) -> PageName {
        let on_disk = system::path_from_host(name).and_then(|file| file.real().ok());
        let (on_disk, folder) = (on_disk.filter(|file| file.is_file()), self.folder().path());
        let inside = on_disk.as_ref().and_then(|file| file.strip_prefix(&folder).ok());
        let name = Path::new(name).slashed();
        let typed = || name.rsplit(".contexo/").next().unwrap_or(&name).to_owned();
        let path = inside.map_or_else(typed, Path::slashed);
        let slug = page_at(path.trim_start_matches("./"));
        PageName { slug: if is_page(slug) { self.known_as(slug) } else { slug.to_owned() }, kind }
    }

    /// The page that a file is, given its real path.
    pub fn page_with_file(&self, file: &Path) -> Option<Working> {
        let within = file.strip_prefix(self.folder().path().real().ok()?).ok()?;
        self.page(&self.known_as(page_at(&within.slashed()))).ok()?
    }

    /// Whether there is a file by exactly this name, on a file system that ignores case too.
    fn has_file(&self, path: &str) -> bool {
        let file = self.file(path);
        let is_spelt_so = || {
            let path = file.path();
            path.real().is_ok_and(|real| real.file_name() == path.file_name())
        };
        file.metadata().is_some_and(|found| found.is_symlink() || found.is_file() && is_spelt_so())
            && self.known_as(path) == path
    }
}

/// The page that last had one of these paths, unless it has been deleted.
fn moved_from(state: &State, wanted: &[String]) -> Option<Named> {
    let left = matching(wanted, state.departures.iter().map(|left| left.from.as_str())).pop()?;
    let last = state.departures.iter().rposition(|departure| departure.from == left)?;
    let path = state.whereabouts(&left, last)?.to_owned();
    Some(Named { path, former: Some(left) })
}
