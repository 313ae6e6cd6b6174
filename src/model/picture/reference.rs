//! Which picture a page means. An import asks that of a project's files, and the server of a repo's.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::path::{has_picture_ending, key_of};
use crate::model::citation::{Citation, Form};
use crate::model::link::{Link, is_external, join};
use crate::model::page_path::MAX_PATH_BYTES;

/// Past this many pictures whose paths end alike, that ending means none of them.
pub const MAX_NAMESAKES: usize = 100;
/// In a page that lies deeper, a path does not start at the folders below this.
const MAX_TOP_DEPTH: usize = 4;

/// The path that a page gives for a picture, without escapes, a query or a fragment.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference(String);

/// Something for each of some pictures, by their keys.
pub struct Pictures<T>(BTreeMap<String, T>);

impl Reference {
    /// `None` if the URL is on another host, or names no picture.
    pub fn to(url: &str) -> Option<Self> {
        let url = url.trim();
        let path = Link::url(url).page.replace('\\', "/");
        let is_path = !is_external(url) && path.len() <= MAX_PATH_BYTES;
        (is_path && has_picture_ending(&path)).then_some(Self(path))
    }

    /// The paths that it may stand for, likeliest first. `page` has each name that the page has
    /// had, the latest first.
    pub fn whole_paths(&self, page: &[&str]) -> Vec<String> {
        let citation = self.citation();
        let beside = page.iter().filter_map(|name| join(name, &self.0));
        let cited = page.iter().flat_map(|name| citation.candidates(name, ""));
        // A site, or a project that was imported into a folder, has its top on the way to the page.
        let tops = page.iter().flat_map(|name| {
            name.match_indices('/').take(MAX_TOP_DEPTH).map(|(at, _)| &name[..=at])
        });
        let below = tops.map(|top| format!("{top}{}", citation.tail()));
        beside.chain(cited.chain(below).filter_map(|path| join("", &path))).collect()
    }

    /// The keys of the pictures whose paths end in it.
    pub fn keys_of_endings(&self) -> Range<String> {
        let first = key_of(self.citation().tail());
        // A key ends in a slash, and the next character is a zero.
        let end = format!("{}0", &first[..first.len() - 1]);
        first..end
    }

    fn citation(&self) -> Citation {
        Citation { path: self.0.clone(), span: 0..0, form: Form::Link }
    }
}

/// From each path and its picture. Of two with one key, the first stays.
impl<T> FromIterator<(String, T)> for Pictures<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(all: I) -> Self {
        let mut by_key = BTreeMap::new();
        for (path, picture) in all {
            by_key.entry(key_of(&path)).or_insert(picture);
        }
        Self(by_key)
    }
}

impl<T> Pictures<T> {
    pub fn get(&self, path: &str) -> Option<&T> {
        self.0.get(&key_of(path))
    }

    /// As for a citation, a whole path goes first, and else it is the end of one picture's path.
    pub fn find(&self, reference: &Reference, page: &[&str]) -> Option<&T> {
        self.by_whole_path(reference, page).or_else(|| self.by_ending(reference, page))
    }

    pub fn by_whole_path(&self, reference: &Reference, page: &[&str]) -> Option<&T> {
        reference.whole_paths(page).iter().find_map(|path| self.get(path))
    }

    /// Of several, it is the one that shares more folders with the page than any other does.
    pub fn by_ending(&self, reference: &Reference, page: &[&str]) -> Option<&T> {
        let page = Vec::from_iter(page.iter().map(|name| key_of(name)));
        let nearness = |key: &str| {
            let shared = |name: &String| {
                key.rsplit('/').zip(name.rsplit('/')).take_while(|(a, b)| a == b).count()
            };
            page.iter().map(shared).max()
        };
        let alike = self.0.range(reference.keys_of_endings()).take(MAX_NAMESAKES + 1);
        let mut alike = Vec::from_iter(alike.map(|(key, picture)| (nearness(key), picture)));
        alike.sort_by_key(|&(nearness, _)| Reverse(nearness));
        match alike[..] {
            [(_, only)] => Some(only),
            [(best, it), (next, _), ..] if best > next && alike.len() <= MAX_NAMESAKES => Some(it),
            _ => None,
        }
    }
}
