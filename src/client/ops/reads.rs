//! Each page as one agent last read or wrote it.
//!
//! A whole body is written over that version, so that it cannot undo what has come into the file
//! since. What the agent knows follows the page through moves, whichever process saw them.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::client::{
    checkout::{PageType, Project, State},
    error::{Error, Result},
};

/// By the path under which the agent knows each page.
#[derive(Default)]
pub struct Reads(Mutex<HashMap<String, Read>>);

struct Read {
    text: String,
    /// Where the page was, and how many departures the checkout had seen by then.
    file: String,
    departures: usize,
}

impl Read {
    fn file_now<'a>(&'a self, state: &'a State) -> Option<&'a str> {
        state.whereabouts(&self.file, self.departures)
    }
}

impl Reads {
    /// The agent has this text of the page at `file`, and calls that page `name`.
    pub fn note(&self, state: &State, name: &str, file: &str, text: String) {
        let read = Read { text, file: file.to_owned(), departures: state.departures.len() };
        let mut reads = self.0.lock();
        reads.retain(|_, earlier| earlier.file_now(state) != Some(file));
        reads.insert(name.to_owned(), read);
    }

    pub fn text_of(&self, state: &State, file: &str) -> Option<String> {
        let reads = self.0.lock();
        Some(reads.values().find(|read| read.file_now(state) == Some(file))?.text.clone())
    }

    /// The agent has itself moved or removed the page that it called `name`.
    pub fn release(&self, name: &str, new_name: Option<&str>) {
        let mut reads = self.0.lock();
        if let Some((new_name, read)) = new_name.zip(reads.remove(name)) {
            reads.insert(new_name.to_owned(), read);
        }
    }

    /// Refuses a name that led to another page when the agent read it.
    pub fn check_name(&self, project: &Project, slug: &str, kind: Option<PageType>) -> Result<()> {
        let Some(named) = project.look_up(slug, kind)? else { return Ok(()) };
        let (state, reads) = (project.state()?, self.0.lock());
        let name = named.former.unwrap_or(named.path);
        match reads.get(&name).map(|read| read.file_now(&state)) {
            Some(Some(now)) if now != name => {
                Err(Error::conflict(format!("the page that you read as {name} has moved to {now}"))
                    .hint("use its new name; or to mean another page, read that one first"))
            }
            Some(None) if project.file(&name).exists() => Err(Error::conflict(format!(
                "the page that you read as {name} was deleted, and another has its name"
            ))
            .hint("read it again, then write")),
            _ => Ok(()),
        }
    }
}
