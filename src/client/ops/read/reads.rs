//! Each page as one agent last read or wrote it.
//!
//! A whole body is written over that version, so that it cannot undo what has come into the file
//! since. What the agent knows follows the page through moves, whichever process saw them.

use std::collections::BTreeSet;
use std::ops::Range;

use parking_lot::Mutex;

use super::elsewhere::Elsewhere;
use crate::client::checkout::{Project, State, Writer};
use crate::client::error::{Error, Result};
use crate::model::{PageName, fold};
use crate::tools::Seen;

#[derive(Default)]
pub struct Reads {
    /// Marks the pages that this agent writes as its drafts, so that other agents do not push them.
    pub writer: Writer,
    pub elsewhere: Elsewhere,
    pages: Mutex<Vec<Read>>,
    /// The paths of the pages that were read from the server, since the checkout lacked them.
    unpulled: Mutex<BTreeSet<String>>,
}

struct Read {
    seen: Seen,
    /// The paths by which the agent has known the page, folded.
    names: Vec<String>,
    /// Where the page's file was when it was read.
    file: String,
    /// How many moves and deletions the checkout had seen by then.
    departures: usize,
}

impl Read {
    /// Where the page's file is now, or `None` if it has been deleted.
    fn file_now<'a>(&'a self, state: &'a State) -> Option<&'a str> {
        state.whereabouts(&self.file, self.departures)
    }
}

impl Reads {
    /// Records what the agent has seen of the page at `file`, which it asked for as `name`.
    pub fn note(&self, state: &State, name: &str, file: &str, seen: Seen) {
        let (mut reads, name) = (self.pages.lock(), fold(name));
        reads.iter_mut().for_each(|read| read.names.retain(|other| *other != name));
        let earlier = reads.extract_if(.., |read| read.file_now(state) == Some(file));
        let names = earlier.flat_map(|read| read.names).chain([name]).collect();
        reads.push(Read { seen, names, file: file.to_owned(), departures: state.departures.len() });
    }

    /// Adds the bytes that one read sent of a page to what the agent has from earlier reads.
    pub fn note_sent(
        &self,
        state: &State,
        name: &str,
        file: &str,
        text: String,
        sent: Range<usize>,
    ) {
        self.elsewhere.note_own(file);
        let earlier = match self.seen_of(state, file).filter(|_| sent.len() < text.len()) {
            Some(earlier) => earlier.in_version(text),
            None => Seen::none_of(text),
        };
        self.note(state, name, file, earlier.with(sent));
    }

    pub fn seen_of(&self, state: &State, file: &str) -> Option<Seen> {
        let reads = self.pages.lock();
        Some(reads.iter().find(|read| read.file_now(state) == Some(file))?.seen.clone())
    }

    /// Notes that the agent has read a page from the server, since the checkout lacked it.
    pub fn note_unpulled(&self, path: &str) {
        self.unpulled.lock().insert(path.to_owned());
    }

    /// If the agent has read a page by this name from the server, hands its path to `pull`, once.
    pub fn fetch_unpulled(
        &self,
        project: &Project,
        page: &PageName,
        pull: impl FnOnce(&str) -> Result<()>,
    ) -> Result<()> {
        let mut unpulled = self.unpulled.lock();
        let name = project.page_name(&page.slug, page.kind);
        let Some(path) = name.find(unpulled.iter().map(String::as_str))? else { return Ok(()) };
        let is_lacking = project.look_up(&page.slug, page.kind)?.is_none();
        if is_lacking {
            pull(&path)?;
        }
        unpulled.remove(&path);
        if is_lacking && project.page(&path)?.is_none() {
            return Err(Error::conflict(format!(
                "{path} has been moved or deleted since you read it"
            )));
        }
        Ok(())
    }

    /// Frees a name, once the agent has itself moved or removed the page that had it.
    pub fn release(&self, name: &str, new_name: Option<&str>) {
        let name = fold(name);
        for read in self.pages.lock().iter_mut().filter(|read| read.names.contains(&name)) {
            read.names.retain(|other| *other != name);
            read.names.extend(new_name.map(fold));
        }
    }

    /// Whether the page that the agent knows by this path has been deleted since.
    pub fn is_deleted(&self, state: &State, path: &str) -> bool {
        let name = fold(path);
        self.pages
            .lock()
            .iter()
            .any(|read| read.names.contains(&name) && read.file_now(state).is_none())
    }

    /// Refuses a name that led to another page when the agent read it.
    pub fn check_name(&self, project: &Project, state: &State, page: &PageName) -> Result<()> {
        let (reads, names) =
            (self.pages.lock(), project.page_name(&page.slug, page.kind).paths().concat());
        let is_called_so = |read: &Read, path: &str| read.names.contains(&fold(path));
        // The look-up below lists a folder if the page is new, so it is skipped when it cannot matter.
        if !names.iter().any(|name| reads.iter().any(|read| is_called_so(read, name))) {
            return Ok(());
        }
        let Some(named) = project.look_up(&page.slug, page.kind)? else { return Ok(()) };
        let holder = named.former.is_none().then_some(named.path.as_str());
        if holder.is_some_and(|path| {
            reads.iter().any(|read| is_called_so(read, path) && read.file_now(state) == holder)
        }) {
            return Ok(());
        }
        for name in names {
            match reads
                .iter()
                .find(|read| is_called_so(read, &name))
                .map(|read| read.file_now(state))
            {
                Some(Some(now)) if Some(now) != holder => {
                    return Err(Error::conflict(format!(
                        "the page that you read as {name} has moved to {now}"
                    ))
                    .hint("use its new name; or to mean another page, read that one first"));
                }
                Some(None) if holder.is_some_and(|path| project.file(path).exists()) => {
                    return Err(Error::conflict(format!(
                        "the page that you read as {name} was deleted, and another has its name"
                    ))
                    .hint("read it again, then write"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
