//! Finds the files under `.contexo/`, and which of them are pages.

use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use cap_std::fs::Metadata;
use foldhash::{HashMap, HashMapExt, HashSet};

use super::layout::{is_own, is_page};
use super::spelling::Spellings;
use super::{Project, Scan, State};
use crate::client::error::Result;
use crate::client::files::{Place, Stamp, fault_in_path};
use crate::model::PagePath;

/// After a longer wait the files are listed again, since someone may have edited one meanwhile.
const FRESH_FOR: Duration = Duration::from_millis(20);

/// What is at a path that is no folder.
#[derive(Clone, Copy)]
pub(super) enum Found {
    File(Stamp),
    Link,
    Other,
}

/// Each with its path.
pub(super) type Files = Vec<(String, Found)>;

/// A listing of all files, made on a thread of its own. It takes longer than reading the state and
/// asking the server, which can go on meanwhile.
pub struct Walk {
    project: Project,
    /// Also says when it ended.
    thread: JoinHandle<(Result<Files>, Instant)>,
}

impl Walk {
    pub fn start(project: &Project) -> Self {
        let own = project.clone();
        let thread = thread::spawn(move || (own.walk(|_| true), Instant::now()));
        Self { project: project.clone(), thread }
    }

    pub(super) fn finish(self) -> Result<Files> {
        let (files, ended) = self.thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it));
        if ended.elapsed() < FRESH_FOR { files } else { self.project.walk(|_| true) }
    }
}

impl Found {
    /// `None` if nothing is there.
    pub(super) fn at(place: &Place) -> Option<Self> {
        let file = place.metadata()?;
        let of_open = || Stamp::of_open(&place.open().ok()??);
        Some(Self::of(&file, || of_open().unwrap_or_else(|| Stamp::of(&file))))
    }

    fn of(file: &Metadata, stamp: impl FnOnce() -> Stamp) -> Self {
        match file.is_file() {
            true => Self::File(stamp()),
            false if file.is_symlink() => Self::Link,
            false => Self::Other,
        }
    }
}

impl Project {
    /// Looks only at the files and in the folders whose paths are wanted.
    pub(super) fn walk(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Files> {
        let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            self.folder().join(&folder).visit(|item| {
                let name = item.file_name();
                let path = [&*folder, &name.to_string_lossy()].concat();
                let is_ours =
                    name.as_encoded_bytes().starts_with(b".") || folder.is_empty() && is_own(&path);
                match (!is_ours && is_wanted(&path)).then(|| item.metadata().ok()).flatten() {
                    Some(file) if file.is_dir() => folders.push(path + "/"),
                    Some(file) if file.is_file() && name.to_str().is_none() => {
                        files.push((path, Found::Other));
                    }
                    Some(file) => {
                        files.push((path, Found::of(&file, || Stamp::of_listed(item, &file))));
                    }
                    None => {}
                }
            })?;
        }
        Ok(files)
    }

    /// Every page file, by path.
    pub fn page_files(&self, state: &State) -> Result<HashMap<String, Stamp>> {
        Ok(self.pages_among(self.walk(|_| true)?, state, &mut Scan::default()))
    }

    /// `scan` is told of the files that only look like a page.
    pub(super) fn pages_among(
        &self,
        files: Files,
        state: &State,
        scan: &mut Scan,
    ) -> HashMap<String, Stamp> {
        let (mut pages, spellings) =
            (HashMap::with_capacity(files.len()), Spellings::of(self, state));
        let at_home = state.entries.iter().filter(|(_, entry)| entry.moved_to().is_none());
        let synced = HashSet::from_iter(at_home.map(|(path, _)| path.as_str()));
        for (path, found) in files {
            let is_synced = synced.contains(path.as_str());
            if !is_synced && !is_markdown(&path) && !matches!(found, Found::Link) {
                continue;
            }
            let path = if is_synced { path } else { spellings.known_as(path) };
            let fault = match found {
                Found::Link => {
                    scan.warnings.push(format!("{path} is not synced: it is a symbolic link"));
                    continue;
                }
                Found::Other => "a page is a regular file with a UTF-8 name".into(),
                Found::File(stamp) => match fault(state, &path, is_synced) {
                    Some(fault) => fault,
                    None => {
                        pages.insert(path, stamp);
                        continue;
                    }
                },
            };
            scan.warnings.push(format!("{path} is not synced: {fault}"));
            let is_stray = matches!(found, Found::File(_)) && is_page(&path);
            scan.strays.extend(is_stray.then_some(path));
        }
        for path in state.claimed.iter().filter(|path| is_own(path)) {
            if let Some(Found::File(stamp)) =
                self.page_file(path).ok().and_then(|it| Found::at(&it))
            {
                pages.insert(path.clone(), stamp);
            }
        }
        scan.warnings.sort();
        pages
    }
}

fn is_markdown(path: &str) -> bool {
    let lower = path.to_lowercase();
    lower.ends_with(".md") || lower.ends_with(".markdown")
}

/// The path of a page that `is_synced` has been checked as the state was read.
fn fault(state: &State, path: &str, is_synced: bool) -> Option<String> {
    if !is_synced && let Err(cause) = path.parse::<PagePath>() {
        return Some(cause.to_string());
    } else if let Some(fault) = fault_in_path(path) {
        return Some(fault.into());
    }
    let stray = "new pages go in wiki/{concepts,entities,analyses}/ or raw/sessions/, \
                 unless 'ctx push' is given their paths";
    (!is_synced && !state.is_page_file(path)).then(|| stray.into())
}
