//! Which page a link in a page leads to.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;

use super::{PagePath, fold};

/// A link that does not leave the repo.
pub struct Link {
    /// Empty if it stays on its own page.
    pub page: String,
    pub heading: String,
    is_wiki: bool,
}

/// A way to name a page, folded and with `.md`.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Path(String),
    FileName(String),
}

/// Some pages, by every way to name them. Of several with one file name, the first counts.
pub struct Linkable<'p>(HashMap<Key, &'p PagePath>);

impl Link {
    /// As in `[[name#heading]]`.
    pub fn wiki(text: &str) -> Self {
        let (page, heading) = text.split_once('#').unwrap_or((text, ""));
        Self { page: page.into(), heading: heading.into(), is_wiki: true }
    }

    pub fn url(url: &str) -> Self {
        let Self { page, heading, .. } = Self::wiki(url);
        let [page, heading] =
            [page, heading].map(|it| percent_decode_str(&it).decode_utf8_lossy().into());
        Self { page, heading, is_wiki: false }
    }

    /// The folded paths and file names among which [`Linkable::find`] would look.
    pub fn names(&self, from: &str) -> impl Iterator<Item = String> + use<> {
        self.keys(from).into_iter().map(|(Key::Path(name) | Key::FileName(name))| name)
    }

    /// Best first. `[[name]]` is a page beside this one, or else a path, or else a page of that name
    /// anywhere.
    fn keys(&self, from: &str) -> Vec<Key> {
        if !self.is_wiki {
            return beside(from, &self.page);
        }
        let keys = |name: String| {
            beside(from, &name).into_iter().chain([Key::Path(name.clone()), Key::FileName(name)])
        };
        let name = stem(&self.page) + ".md";
        [name.clone(), name.replace(' ', "-")].into_iter().flat_map(keys).collect()
    }
}

impl<'p> Linkable<'p> {
    pub fn new(pages: &'p [PagePath]) -> Self {
        let keys = |page: &'p PagePath| {
            [(Key::Path(page.folded()), page), (Key::FileName(page.folded_name()), page)]
        };
        Self(pages.iter().rev().flat_map(keys).collect())
    }

    pub fn find(&self, link: &Link, from: &str) -> Option<&'p PagePath> {
        link.keys(from).iter().find_map(|key| self.0.get(key).copied())
    }
}

/// For a path that starts at the folder of `from`, or with a slash at the repo's top.
fn beside(from: &str, path: &str) -> Vec<Key> {
    let folder =
        from.rsplit_once('/').filter(|_| !path.starts_with('/')).map_or("", |(folder, _)| folder);
    let mut segments = Vec::new();
    for segment in folder.split('/').chain(path.split('/')) {
        match segment {
            "" | "." => {}
            ".." if segments.is_empty() => return Vec::new(),
            ".." => segments.truncate(segments.len() - 1),
            name => segments.push(name),
        }
    }
    let name = stem(&segments.join("/"));
    vec![Key::Path(format!("{name}.md")), Key::Path(format!("{name}/index.md"))]
}

fn stem(name: &str) -> String {
    let name = fold(name.trim());
    name.strip_suffix(".md").unwrap_or(&name).to_owned()
}
