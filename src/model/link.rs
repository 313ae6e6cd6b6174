//! Which page a link in a page leads to.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::{PagePath, extension, file_name_of, fold, folder_of};
use super::{is_note, paths_for_note, without_leading_marks};

/// The pages that stand for their folder, best first.
const FRONT_PAGES: [&str; 2] = ["readme", "index"];
/// Of the paths that a page has had, only the latest say where its links may start.
pub const MAX_FORMER_PATHS: usize = 8;
/// To size the table of names: `wiki/concepts/a.md` has a path, a file name and two shorter paths.
const USUAL_NAMES: usize = 4;

/// A link that does not leave the repo.
#[derive(Clone, Serialize, Deserialize)]
pub struct Link {
    /// Empty if it stays on its own page.
    pub page: String,
    pub heading: String,
    pub is_wiki: bool,
}

/// A way to name a page, folded and with `.md`.
#[derive(PartialEq, Eq, Hash)]
enum Key<'k> {
    Path(Cow<'k, str>),
    FileName(Cow<'k, str>),
    /// An alias or the end of a path, which only a `[[link]]` goes by.
    Other(Cow<'k, str>),
}

/// Finds the page that a link leads to. A page's path or file name goes before an alias, and both
/// go before a name that a page has moved from. Of several pages with one name, the first by path wins.
#[derive(Default)]
pub struct Resolver<'p> {
    present: foldhash::HashMap<Key<'p>, &'p PagePath>,
    former: foldhash::HashMap<Key<'p>, &'p PagePath>,
    /// By page, the paths that it has had, the latest first.
    pub former_paths: HashMap<String, Vec<String>>,
}

/// A path that a page left, and where it went. `None` if it was deleted.
pub type Departure<'d> = (&'d str, Option<&'d str>);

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

    /// The heading that it points at. Obsidian writes `A#B` for a heading within another.
    pub fn innermost_heading(&self) -> &str {
        self.heading.rsplit('#').next().unwrap_or_default()
    }

    /// Whether it has no file's extension, or that of a page.
    pub fn may_be_page(&self) -> bool {
        extension(&self.page).is_none_or(|extension| extension.eq_ignore_ascii_case("md"))
    }

    /// Whether it is dead if no page has its name. It is not if it may be an attachment, or a place
    /// on a site, as `/docs/setup` and `setup/` may.
    pub fn must_be_page(&self) -> bool {
        let is_rooted = self.page.starts_with('/') && !self.page.ends_with(".md");
        self.may_be_page() && (self.is_wiki || !is_rooted && !self.page.ends_with('/'))
    }

    /// The last part of the name that it gives, in a form that every link to one page shares with
    /// one of that page's [`last_names`].
    pub fn last_name(&self) -> String {
        last_name(&self.page)
    }

    /// The folded paths and file names among which [`Resolver::find`] would look.
    pub fn names(&self, from: &str) -> impl Iterator<Item = String> + use<> {
        self.keys(from)
            .into_iter()
            .map(|(Key::Path(name) | Key::FileName(name) | Key::Other(name))| name.into())
    }

    /// The folded path of the page that it leads to if there is one, whatever other pages there
    /// are. Empty for its own page.
    pub fn likeliest_path(&self, from: &str) -> Option<String> {
        if self.page.is_empty() {
            return Some(String::new());
        }
        match self.keys(from).into_iter().next()? {
            Key::Path(path) => Some(path.into()),
            Key::FileName(_) | Key::Other(_) => None,
        }
    }

    /// The names to look up, best first. `[[name]]` is a page beside this one, or else a path, or
    /// else a page of that name anywhere.
    fn keys(&self, from: &str) -> Vec<Key<'static>> {
        if !self.is_wiki {
            return self.keys_of_url(from);
        }
        let keys = |name: Cow<'static, str>| {
            beside(from, &name).into_iter().chain([Key::Path(name.clone()), Key::FileName(name)])
        };
        let name = stem(&self.page) + ".md";
        [name.clone().into(), name.replace(' ', "-").into()]
            .into_iter()
            .flat_map(keys)
            .chain([Key::Other(name.into())])
            .collect()
    }

    /// A link to a folder leads to its README, or else its index. A page named like the folder goes
    /// before those, unless the link can only mean a folder, as `docs/` and `..` do.
    fn keys_of_url(&self, from: &str) -> Vec<Key<'static>> {
        let mut keys = beside(from, &self.page);
        let is_file = self.page.is_empty() || is_note(Path::new(&self.page));
        if let Some(folder) = join(from, &self.page).filter(|_| !is_file) {
            let folder = fold(&without_leading_marks(&folder));
            let within = |name| format!("{folder}/{name}.md").trim_start_matches('/').to_owned();
            let is_folder = matches!(file_name_of(&self.page), "" | "." | "..");
            let at = usize::from(!is_folder);
            keys.splice(at..at, FRONT_PAGES.map(|name| Key::Path(within(name).into())));
        }
        keys
    }
}

impl<'p> Resolver<'p> {
    /// Each page comes with its aliases. The departures are oldest first.
    pub fn new(
        pages: impl IntoIterator<Item = (&'p PagePath, Vec<String>)>,
        departures: &[Departure<'p>],
    ) -> Self {
        let (mut pages, mut resolver) = (Vec::from_iter(pages), Self::default());
        pages.sort();
        resolver.present.reserve(USUAL_NAMES * pages.len());
        for (page, aliases) in &pages {
            let aliases = aliases.iter().map(|alias| Key::Other((stem(alias) + ".md").into()));
            for key in keys_of(page).chain(aliases) {
                resolver.present.entry(key).or_insert(page);
            }
        }
        for (former, now) in present_paths(departures) {
            if let Ok(at) = pages.binary_search_by_key(&now, |(page, _)| page.as_str()) {
                for key in keys_of(former) {
                    resolver.former.entry(key).or_insert(pages[at].0);
                }
            }
        }
        for (from, to) in departures.iter().filter_map(|&(from, to)| Some((from, to?))) {
            let earlier = resolver.former_paths.remove(from).into_iter().flatten();
            let paths = [from.to_owned()].into_iter().chain(earlier).take(MAX_FORMER_PATHS);
            resolver.former_paths.insert(to.into(), paths.collect());
        }
        resolver
    }

    /// For a link in the page `from`. One that leads nowhere may date from before that page moved.
    pub fn find(&self, link: &Link, from: &str) -> Option<&'p PagePath> {
        let former = self.former_paths.get(from).into_iter().flatten().map(String::as_str);
        [from].into_iter().chain(former).find_map(|from| self.find_beside(link, from))
    }

    /// The page with this folded path.
    pub fn at(&self, path: &str) -> Option<&'p PagePath> {
        self.present.get(&Key::Path(path.into())).copied()
    }

    fn find_beside(&self, link: &Link, from: &str) -> Option<&'p PagePath> {
        let keys = link.keys(from);
        let among = |names: &foldhash::HashMap<Key, &'p PagePath>| {
            keys.iter().find_map(|key| names.get(key).copied())
        };
        among(&self.present).or_else(|| among(&self.former))
    }

    /// As [`Self::find`], but only by what no alias or move can overrule: a path or a file name.
    pub fn find_by_path(&self, link: &Link, from: &str) -> Option<&'p PagePath> {
        let mut keys = link.keys(from).into_iter().filter(|key| !matches!(key, Key::Other(_)));
        keys.find_map(|key| self.present.get(&key).copied())
    }
}

/// All the ways in which a link can name a path.
fn keys_of(path: &str) -> impl Iterator<Item = Key<'_>> {
    // Most paths are folded already, and their parts can be borrowed.
    let is_folded = fold(path) == path;
    let folded = move |part| if is_folded { Cow::Borrowed(part) } else { fold(part).into() };
    let tails = path.match_indices('/').map(move |(at, _)| Key::Other(folded(&path[at + 1..])));
    [Key::Path(folded(path)), Key::FileName(folded(file_name_of(path)))].into_iter().chain(tails)
}

/// For each path whose last page moved away, where the later moves have taken that page. A deletion
/// on the way is passed over, since the page may have been put back.
fn present_paths<'d>(departures: &[Departure<'d>]) -> impl Iterator<Item = (&'d str, &'d str)> {
    let (mut ends, mut last) = (HashMap::new(), BTreeMap::new());
    for &(from, to) in departures.iter().rev() {
        let end = to.map(|to| ends.get(to).copied().unwrap_or(to));
        ends.extend(end.map(|end| (from, end)));
        last.entry(from).or_insert(end);
    }
    last.into_iter().filter_map(|(from, end)| Some((from, end?)))
}

/// What a link to this path or alias can have for its [`Link::last_name`].
pub fn last_names(name: &str) -> impl Iterator<Item = String> {
    let own = last_name(name);
    // A link such as `../` ends in no name.
    let of_folder = || [last_name(folder_of(name)), String::new()];
    FRONT_PAGES.contains(&&*own).then(of_folder).into_iter().flatten().chain([own])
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

fn beside(from: &str, path: &str) -> Vec<Key<'static>> {
    let Some(name) = join(from, path).map(|path| stem(&without_leading_marks(&path))) else {
        return Vec::new();
    };
    // A link to `a.mdx` leads to the page that an import made of that.
    let [imported, own] = paths_for_note(&name);
    let imported = Some(imported).filter(|path| *path != name);
    let paths = [own, format!("{name}/index.md")].into_iter().chain(imported);
    paths.map(|path| Key::Path(path.into())).collect()
}

fn stem(name: &str) -> String {
    let name = fold(name.trim());
    name.strip_suffix(".md").unwrap_or(&name).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_to_a_folder_leads_to_its_readme_or_else_its_index() {
        let paths =
            ["README.md", "a.md", "a/Readme.md", "a/index.md", "b/index.md", "c/README.md", "d.md"];
        let paths: [PagePath; 7] = paths.map(|it| it.parse().unwrap());
        let resolver = Resolver::new(paths.iter().map(|path| (path, Vec::new())), &[]);
        for (url, expected) in [
            (".", Some("a/Readme.md")),
            ("./#setup", Some("a/Readme.md")),
            ("../a/", Some("a/Readme.md")),
            ("../a", Some("a.md")),
            ("..", Some("README.md")),
            ("/", Some("README.md")),
            ("/b/", Some("b/index.md")),
            ("../c", Some("c/README.md")),
            ("../d/", Some("d.md")),
            ("../c.md", None),
            ("../../", None),
        ] {
            let link = Link::url(url);
            let found = resolver.find(&link, "a/from.md").map(PagePath::as_str);
            assert_eq!(found, expected, "{url}");
            assert!(
                found.is_none_or(|path| last_names(path).any(|it| it == link.last_name())),
                "{url}"
            );
        }
    }

    #[test]
    fn a_page_is_found_by_each_of_its_names_in_any_case() {
        for path in ["x/über/plan.md", "X/Über/Plan.md"] {
            let path: PagePath = path.parse().unwrap();
            let resolver = Resolver::new([(&path, Vec::new())], &[]);
            for name in ["x/über/plan", "U\u{308}BER/plan", "PLAN"] {
                assert_eq!(resolver.find(&Link::wiki(name), "a.md"), Some(&path), "{name}");
            }
        }
    }

    #[test]
    fn a_link_that_leads_nowhere_starts_at_its_pages_former_folders() {
        let paths: [PagePath; 4] =
            ["g/x.md", "g/y.md", "h/y.md", "i/a.md"].map(|it| it.parse().unwrap());
        let departures = [("g/a.md", Some("h/a.md")), ("h/a.md", Some("i/a.md"))];
        let resolver = Resolver::new(paths.iter().map(|path| (path, Vec::new())), &departures);
        let find = |url, from| resolver.find(&Link::url(url), from).map(PagePath::as_str);
        assert_eq!(
            [find("x.md", "i/a.md"), find("y.md", "i/a.md")],
            ["g/x.md", "h/y.md"].map(Some)
        );
        assert_eq!(find("x.md", "h/a.md"), None);
    }

    #[test]
    fn a_former_name_leads_to_its_page_unless_a_present_name_is_the_same() {
        let paths: [PagePath; 4] =
            ["x/c.md", "x/b.md", "y/taken.md", "z.md"].map(|it| it.parse().unwrap());
        let aliases = |path: &str| Vec::from_iter((path == "z.md").then(|| "Nick".to_owned()));
        let departures = [
            ("w/x/a.md", Some("x/b.md")),
            ("x/b.md", None),
            ("x/b.md", Some("x/c.md")),
            ("x/taken.md", Some("x/c.md")),
            ("x/nick.md", Some("x/c.md")),
            ("x/reused.md", Some("x/c.md")),
            ("x/reused.md", None),
            ("x/lost.md", Some("x/gone.md")),
        ];
        let resolver = Resolver::new(paths.iter().map(|path| (path, aliases(path))), &departures);
        for (link, expected) in [
            (Link::wiki("a"), Some("x/c.md")),
            (Link::wiki("x/A"), Some("x/c.md")),
            (Link::url("../w/x/a.md"), Some("x/c.md")),
            (Link::url("taken.md"), Some("x/c.md")),
            (Link::wiki("b"), Some("x/b.md")),
            (Link::wiki("taken"), Some("y/taken.md")),
            (Link::wiki("nick"), Some("z.md")),
            (Link::wiki("reused"), None),
            (Link::wiki("lost"), None),
        ] {
            let found = resolver.find(&link, "x/from.md").map(PagePath::as_str);
            assert_eq!(found, expected, "{}", link.page);
        }
    }
}
