//! Which picture a page means. An import asks that of a project's files, and the server of a repo's.

use std::collections::BTreeMap;
use std::ops::Range;

use super::path::{has_picture_ending, key_of};
use crate::model::link::{Link, is_external, join};
use crate::model::page_path::MAX_PATH_BYTES;

/// Past this many pictures whose paths end alike, that ending means none of them.
pub const MAX_NAMESAKES: usize = 100;
/// In a page that lies deeper, a path does not start at the folders below this.
const MAX_TOP_DEPTH: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    /// Without escapes, a query or a fragment.
    path: String,
    /// It is written as `[[a.png]]`.
    is_wiki: bool,
}

/// Something for each of some pictures, by their keys. Several paths may have one key.
pub struct Pictures<T>(BTreeMap<String, BTreeMap<String, T>>);

impl Reference {
    /// `None` if the URL is on another host, or names no picture.
    pub fn to(url: &str, is_wiki: bool) -> Option<Self> {
        let url = url.trim();
        let path = Link::url(url).page.replace('\\', "/");
        let is_path = !is_external(url) && path.len() <= MAX_PATH_BYTES;
        (is_path && has_picture_ending(&path)).then_some(Self { path, is_wiki })
    }

    /// The path that it spells out in this page. Any other is a guess.
    pub fn plain_path(&self, page: &str) -> Option<String> {
        join(page, &self.path)
    }

    /// What a guess must end in. Only a site's `/a.png` and Obsidian's `[[a.png]]` leave open
    /// where they start, so nothing else is guessed at.
    fn ending(&self) -> Option<String> {
        let is_relative = self.path.starts_with("./") || self.path.starts_with("../");
        let is_open = self.path.starts_with('/') || self.is_wiki && !is_relative;
        join("", &self.path).filter(|_| is_open)
    }

    /// The paths that it may stand for, likeliest first.
    pub fn whole_paths(&self, page: &str) -> Vec<String> {
        // A site, or a project that was imported into a folder, has its top on the way to the page.
        let folders = page.match_indices('/').take(MAX_TOP_DEPTH).map(|(at, _)| &page[..=at]);
        let ending = self.ending();
        let guess = |top| Some(format!("{top}{}", ending.as_ref()?));
        let guesses = [""].into_iter().chain(folders).filter_map(guess);
        self.plain_path(page).into_iter().chain(guesses).collect()
    }

    /// The keys of the pictures whose paths end in it, if it may mean one of those.
    pub fn keys_of_endings(&self) -> Option<Range<String>> {
        self.ending().map(|ending| keys_ending_in(&ending))
    }
}

fn keys_ending_in(ending: &str) -> Range<String> {
    let first = key_of(ending);
    // A key ends in a slash, and the next character is a zero.
    let end = format!("{}0", &first[..first.len() - 1]);
    first..end
}

/// From each path and its picture. Of two with the very same path, the first stays.
impl<T> FromIterator<(String, T)> for Pictures<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(all: I) -> Self {
        let mut pictures = Self(BTreeMap::new());
        all.into_iter().for_each(|(path, picture)| pictures.add(path, picture));
        pictures
    }
}

impl<T> Pictures<T> {
    pub fn add(&mut self, path: String, picture: T) {
        self.0.entry(key_of(&path)).or_default().entry(path).or_insert(picture);
    }

    /// The one that is spelled so, or else the first with that key.
    pub fn get(&self, path: &str) -> Option<&T> {
        let spellings = self.0.get(&key_of(path))?;
        spellings.get(path).or_else(|| spellings.values().next())
    }

    /// Those with this file name, up to as many as an ending can mean.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &T> {
        self.0.range(keys_ending_in(name)).take(MAX_NAMESAKES).flat_map(|(_, it)| it.values())
    }

    /// Why a file cannot be stored, if another of these would be the same picture. Whichever of
    /// the two were stored, some page would show the wrong one.
    pub fn clash(&self, path: &str) -> Option<String> {
        let other = self.0.get(&key_of(path))?.keys().find(|other| *other != path)?;
        Some(format!("it would be the same picture as {other}; rename one of them"))
    }

    /// A whole path goes first, and else it is the end of one picture's path.
    pub fn find(&self, reference: &Reference, page: &str) -> Option<&T> {
        let whole = reference.whole_paths(page).iter().find_map(|path| self.get(path));
        whole.or_else(|| self.by_ending(reference, page))
    }

    pub fn by_ending(&self, reference: &Reference, page: &str) -> Option<&T> {
        if let [only] = self.nearest(reference, page)[..] { Some(only) } else { None }
    }

    /// Of those whose paths end in it, the ones that share the most folders with the page.
    pub fn nearest(&self, reference: &Reference, page: &str) -> Vec<&T> {
        let (Some(keys), page) = (reference.keys_of_endings(), key_of(page)) else {
            return Vec::new();
        };
        let nearness =
            |key: &str| key.rsplit('/').zip(page.rsplit('/')).take_while(|(a, b)| a == b).count();
        let alike = Vec::from_iter(self.0.range(keys).take(MAX_NAMESAKES + 1));
        let best = alike.iter().map(|(key, _)| nearness(key)).max();
        let best = best.filter(|_| alike.len() <= MAX_NAMESAKES);
        let nearest = alike.into_iter().filter(|(key, _)| Some(nearness(key)) == best);
        nearest.flat_map(|(_, spellings)| spellings.values()).collect()
    }
}
