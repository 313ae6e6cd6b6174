//! A file's path, in the forms in which people write one.

use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::in_prose::{is_in_word, is_well_known};
use crate::model::link::{self, Link};
use crate::model::{PageType, extension, folder_of};

pub const MAX_PATH_BYTES: usize = 400;
const IN_LINK: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const MAIN_BRANCHES: [&str; 6] = ["HEAD", "dev", "develop", "main", "master", "trunk"];

/// Text that may name a file or a folder. Only the project can tell whether it does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Citation {
    /// With `/` between its parts, and without a line or a name.
    pub path: String,
    /// Where the path is written. Empty if escapes hide that.
    pub span: Range<usize>,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    /// In backticks.
    Plain,
    /// In prose, with no markup. It counts only as the whole path of a file that git has or had.
    Prose,
    /// Among a page's `sources`.
    Source,
    Link,
    /// A link to the main branch of this repository, as `owner/name`, at a host such as GitHub.
    Hosted(String),
}

impl Citation {
    /// `word` starts at the byte `at`. Also gives what follows the path, as in `a.rs::run`.
    pub fn plain(word: &str, at: usize) -> Option<(Self, &str)> {
        let (written, rest) = word.split_at(word.find([':', '#']).unwrap_or(word.len()));
        let path = written.replace('\\', "/");
        // `/api/users` is a route.
        let is_nested = path.contains('/') && !path.starts_with('/');
        let is_path = extension(&path).is_some() || is_nested || is_well_known(&path);
        let citation = Self { path, span: at..at + written.len(), form: Form::Plain };
        citation.if_sound().filter(|_| is_path && !rest.starts_with("://")).zip(Some(rest))
    }

    /// `written` is the link as the page has it, from the byte `at`.
    pub fn linked(url: &str, written: &str, at: usize) -> Option<Self> {
        static HOSTED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^https?://[^/]+/(.+?)/(?:-/)?(?:blob|tree)/([^/]+)/(.+)")
                .expect("a valid pattern")
        });
        let url = url.split(['#', '?']).next().unwrap_or(url);
        let (form, raw) = match url.contains("/blob/") || url.contains("/tree/") {
            true if link::is_external(url) => {
                let (_, [repo, branch, path]) = HOSTED.captures(url)?.extract();
                // A link to a commit or to a release stays true.
                MAIN_BRANCHES
                    .contains(&branch)
                    .then(|| (Form::Hosted(repo.to_lowercase()), path))?
            }
            _ if link::is_external(url) => return None,
            _ => (Form::Link, url.split(':').next().unwrap_or(url)),
        };
        // The link's own text, and its title, may have the path too.
        let after_text = written.rfind("](").or_else(|| written.find("]:")).unwrap_or(0);
        let start = written[after_text..].find(url).map(|start| at + after_text + start);
        let start = start.zip(url.rfind(raw)).map(|(start, within)| start + within);
        let span = start.map_or(0..0, |start| start..start + raw.len());
        Self { path: Link::url(raw).page, span, form }.if_sound()
    }

    fn if_sound(self) -> Option<Self> {
        let is_sound = self.path.len() <= MAX_PATH_BYTES
            && !self.path.contains(char::is_control)
            && self.tail().contains(char::is_alphanumeric)
            && self.tail().split('/').all(|part| !["", ".", ".."].contains(&part));
        is_sound.then_some(self)
    }

    /// Such as `x/upgrade`, where nothing shows that it is a file or a folder of this project.
    pub fn may_be_module(&self) -> bool {
        let is_bare = self.path == self.tail() && self.path.contains('/');
        self.form == Form::Plain && is_bare && extension(&self.path).is_none()
    }

    /// Whether nothing shows which folder it starts from, as a `./` does. A link that starts with a `/`
    /// may do so from a web site's folder.
    pub fn may_be_short(&self) -> bool {
        matches!((&self.form, self.lead()), (Form::Plain | Form::Prose, "") | (Form::Link, "/"))
    }

    /// The path without the `./`, `../` and `/` that it starts with.
    pub fn tail(&self) -> &str {
        self.path[self.lead().len()..].trim_end_matches('/')
    }

    fn lead(&self) -> &str {
        let parts = self.path.split_inclusive('/');
        &self.path[..parts.take_while(|it| ["/", "./", "../"].contains(it)).map(str::len).sum()]
    }

    /// The paths from the top of a work tree that it may stand for, likeliest first. `prefix` is
    /// the project's folder in that tree, with its `/`.
    pub fn candidates(&self, page: &str, prefix: &str) -> Vec<String> {
        let in_project = [prefix, ""].map(|folder| format!("{folder}{}", self.tail()));
        // An imported page may have been a file of the project, with neighbours.
        let beside = [prefix, ""].into_iter().filter(|_| PageType::of(page).is_none());
        let beside = beside.filter_map(|folder| link::join(&format!("{folder}{page}"), &self.path));
        let mut paths: Vec<_> = match self.form {
            Form::Plain | Form::Prose | Form::Source if !self.lead().contains('.') => {
                in_project.into_iter().chain(beside).collect()
            }
            Form::Prose if self.lead().contains("..") => beside.collect(),
            Form::Hosted(_) => vec![self.tail().to_owned()],
            _ => beside.chain(in_project).collect(),
        };
        paths.dedup();
        paths
    }

    /// What to write in its place, once the file at `from` has moved to `to`. `None` if the new
    /// path would need quotes there.
    pub fn rewritten(&self, from: &str, to: &str, prefix: &str) -> Option<String> {
        let (mut implied, mut lead) = (from.strip_suffix(self.tail()).unwrap_or(""), self.lead());
        if matches!(self.form, Form::Plain | Form::Prose | Form::Source) && !to.starts_with(implied)
        {
            (implied, lead) = (if to.starts_with(prefix) { prefix } else { "" }, "");
        }
        let mut path = lead.to_owned();
        let mut shared = implied.trim_end_matches('/');
        while !shared.is_empty() && !to.starts_with(&format!("{shared}/")) {
            path += "../";
            shared = folder_of(shared);
        }
        path += to[shared.len()..].trim_start_matches('/');
        let is_plain =
            |marks: &str| !path.contains(|c: char| c.is_whitespace() || marks.contains(c));
        match self.form {
            Form::Plain => is_plain("`:#").then_some(path),
            Form::Prose => path.chars().all(is_in_word).then_some(path),
            Form::Source => is_plain("`:#[]{},\"'&*!|>%@").then_some(path),
            _ => Some(utf8_percent_encode(&path, IN_LINK).to_string()),
        }
    }
}

/// `a/b/c`, `b/c` and `c`.
pub fn tails(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1))
}
