//! A page's own path, given its file's. They differ on a file system that ignores letter case or
//! Unicode form: `Ops/a.md` and `ops/b.md` share one folder there, which has only one name.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::{Checkout, Project, State};
use crate::model::fold;

pub(super) struct Spellings<'a> {
    project: &'a Project,
    state: &'a State,
    /// The files of the server's pages, and then the claimed ones, each by its folded path.
    known: OnceCell<[HashMap<String, &'a str>; 2]>,
}

impl<'a> Spellings<'a> {
    pub fn of(project: &'a Project, state: &'a State) -> Self {
        Self { project, state, known: OnceCell::new() }
    }

    /// The path by which the checkout knows this file.
    pub fn known_as(&self, file: String) -> String {
        if is_synced_as(self.state, &file) {
            return file;
        }
        let [synced, claimed] = self.known.get_or_init(|| {
            let synced = self.state.entries.iter().map(|(path, entry)| entry.file(path));
            let claimed = self.state.claimed.iter().map(String::as_str);
            let keyed = |file| (fold(file), file);
            [synced.map(keyed).collect(), claimed.map(keyed).collect()]
        });
        let folded = fold(&file);
        let claimed = claimed.get(&folded).filter(|_| !self.state.claimed.contains(&file));
        let known = synced.get(&folded).or(claimed).filter(|it| self.project.is_alias(it, &file));
        known.map_or(file, |&known| known.to_owned())
    }
}

impl Project {
    /// Whether two paths differ only in spelling, and lead to one file.
    pub fn is_alias(&self, one: &str, other: &str) -> bool {
        one != other && fold(one) == fold(other) && self.file(one).is_same_file(&self.file(other))
    }

    /// [`Spellings::known_as`] for one file. The state is read only where case is ignored.
    pub(super) fn known_as(&self, file: &str) -> String {
        let may_differ = self.is_alias(file, &file.to_ascii_uppercase())
            && !self.state_about(file).is_ok_and(|state| is_synced_as(&state, file));
        match may_differ.then(|| self.state()) {
            Some(Ok(state)) => Spellings::of(self, &state).known_as(file.to_owned()),
            _ => file.to_owned(),
        }
    }
}

impl Checkout {
    /// Those of the paths that would lead to another page's file, each with that page's spelling.
    pub fn spelt_otherwise(&self, paths: &[&String]) -> HashMap<String, String> {
        let spellings = Spellings::of(&self.project, &self.state);
        let known = paths.iter().map(|&path| (path, spellings.known_as(path.clone())));
        let is_anothers = |path: &str, known: &str| {
            path != known && self.state.owner_of(known).is_some_and(|(owner, _)| owner != path)
        };
        let taken = known.filter(|(path, known)| is_anothers(path, known));
        taken.map(|(path, known)| (path.clone(), known)).collect()
    }
}

fn is_synced_as(state: &State, file: &str) -> bool {
    state.entries.get(file).is_some_and(|entry| entry.moved_to().is_none())
}
