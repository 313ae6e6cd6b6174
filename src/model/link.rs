//! Which page a link in a page leads to.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;

use super::without_leading_marks;
use super::{PagePath, fold, folder_of};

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
    /// An alias or the end of a path, which only a `[[link]]` goes by.
    Other(String),
}

/// Some pages, by every way to name them. Of several with one file name, the first counts.
pub struct Linkable<'p>(HashMap<Key, &'p PagePath>);

impl Link {
    /// As in `[[name#heading]]`.
    pub fn wiki(text: &str) -> Self {
        // In a table, the bar before a link's own text is escaped.
        let text = text.trim_end_matches('\\');
        let (page, heading) = text.split_once('#').unwrap_or((text, ""));
        Self { page: page.into(), heading: heading.into(), is_wiki: true }
    }

    pub fn url(url: &str) -> Self {
        let Self { page, heading, .. } = Self::wiki(url);
        let page = page.split('?').next().unwrap_or_default();
        let [page, heading] =
            [page, &heading].map(|it| percent_decode_str(it).decode_utf8_lossy().into());
        Self { page, heading, is_wiki: false }
    }

    /// Whether it has the form of a site's address, as `/docs/setup` and `setup/` have.
    pub fn is_route(&self) -> bool {
        let is_rooted = self.page.starts_with('/') && !self.page.ends_with(".md");
        !self.is_wiki && (is_rooted || self.page.ends_with('/'))
    }

    /// The last part of the name that it gives, in a form that every link to one page shares with
    /// one of that page's [`last_names`].
    pub fn last_name(&self) -> String {
        last_name(&self.page)
    }

    /// The folded paths and file names among which [`Linkable::find`] would look.
    pub fn names(&self, from: &str) -> impl Iterator<Item = String> + use<> {
        self.keys(from)
            .into_iter()
            .map(|(Key::Path(name) | Key::FileName(name) | Key::Other(name))| name)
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
        [name.clone(), name.replace(' ', "-")]
            .into_iter()
            .flat_map(keys)
            .chain([Key::Other(name)])
            .collect()
    }
}

impl<'p> Linkable<'p> {
    pub fn new(pages: &'p [PagePath]) -> Self {
        let keys = |page: &'p PagePath| {
            [(Key::Path(page.folded()), page), (Key::FileName(page.folded_name()), page)]
        };
        Self(pages.iter().rev().flat_map(keys).collect())
    }

    /// Lets `[[links]]` name a page by its aliases, and by any end of its path.
    pub fn add_other_names(
        &mut self,
        page: &'p PagePath,
        aliases: impl Iterator<Item = impl AsRef<str>>,
    ) {
        let tails = page.match_indices('/').map(|(at, _)| stem(&page[at + 1..]));
        for name in tails.chain(aliases.map(|alias| stem(alias.as_ref()))) {
            self.0.entry(Key::Other(name + ".md")).or_insert(page);
        }
    }

    /// Lets links go on naming a page as it was before it moved.
    pub fn add_former_name(&mut self, former: &PagePath, page: &'p PagePath) {
        for key in [Key::Path(former.folded()), Key::FileName(former.folded_name())] {
            self.0.entry(key).or_insert(page);
        }
        self.add_other_names(page, former.match_indices('/').map(|(at, _)| &former[at + 1..]));
    }

    pub fn find(&self, link: &Link, from: &str) -> Option<&'p PagePath> {
        link.keys(from).iter().find_map(|key| self.0.get(key).copied())
    }
}

/// For a page's path, or one of its aliases.
pub fn last_names(name: &str) -> impl Iterator<Item = String> {
    let own = last_name(name);
    (own == "index").then(|| last_name(folder_of(name))).into_iter().chain([own])
}

fn last_name(name: &str) -> String {
    let last = name.trim_end_matches('/').rsplit('/').next().unwrap_or(name);
    stem(&without_leading_marks(last)).replace(' ', "-")
}

/// Whether a URL names a scheme or a host. `a.rs:12` does neither.
pub fn is_external(url: &str) -> bool {
    let scheme = url.split_once(':').map(|(scheme, _)| scheme);
    let is_scheme = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    url.starts_with("//") || scheme.is_some_and(is_scheme)
}

/// A path that starts at the folder of `from`, or with a slash at the top. `None` if it leaves that.
pub fn join(from: &str, path: &str) -> Option<String> {
    let folder = if path.starts_with('/') { "" } else { folder_of(from) };
    let mut segments = Vec::new();
    for segment in folder.split('/').chain(path.split('/')) {
        match segment {
            "" | "." => {}
            ".." => segments.truncate(segments.len().checked_sub(1)?),
            name => segments.push(name),
        }
    }
    Some(segments.join("/"))
}

fn beside(from: &str, path: &str) -> Vec<Key> {
    let Some(name) = join(from, path).map(|path| stem(&without_leading_marks(&path))) else {
        return Vec::new();
    };
    vec![Key::Path(format!("{name}.md")), Key::Path(format!("{name}/index.md"))]
}

fn stem(name: &str) -> String {
    let name = fold(name.trim());
    name.strip_suffix(".md").unwrap_or(&name).to_owned()
}
