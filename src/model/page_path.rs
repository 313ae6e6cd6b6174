use std::borrow::Borrow;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use derive_more::{Deref, Display};
use utoipa::ToSchema;

use super::text::serde_as_text;
use super::{RepoId, file_name_of, fold};

pub(super) const MAX_PATH_BYTES: usize = 1024;
/// The longest file name that common file systems hold.
const MAX_SEGMENT_BYTES: usize = 255;

/// Where a page lives in a repo. Safe to join to a folder: clients write pulled paths to disk.
#[derive(Clone, Debug, Deref, Display, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema)]
#[schema(value_type = String)]
#[deref(forward)]
pub struct PagePath(Arc<str>);

impl Borrow<str> for PagePath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

#[derive(Debug, thiserror::Error)]
#[error("invalid file path: {path} ({reason})")]
pub struct InvalidPath {
    pub path: String,
    reason: String,
}

impl InvalidPath {
    pub fn new(path: &str, reason: impl Into<String>) -> Self {
        let shown = path.chars().take(MAX_PATH_BYTES);
        let path =
            shown.map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect();
        Self { path, reason: reason.into() }
    }
}

impl PagePath {
    pub fn is_valid(path: &str) -> bool {
        fault(path).is_none()
    }

    /// As a person types it into a form, where the `.md` may be left out.
    pub fn typed(name: &str) -> Result<Self, InvalidPath> {
        let name = name.trim();
        format!("{}.md", name.strip_suffix(".md").unwrap_or(name)).parse()
    }

    /// The folder with its slash, or nothing for the top, if what a person typed names no file.
    pub fn typed_folder(name: &str) -> Option<&str> {
        let name = name.trim();
        let name = name.strip_suffix(".md").unwrap_or(name);
        (name.is_empty() || name.ends_with('/')).then(|| if name == "/" { "" } else { name })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// As a checkout of another repo shows it. That is a name to read it by, and no file's.
    pub fn in_repo(&self, repo: &RepoId) -> Self {
        Self(format!("{repo}:{self}").into())
    }

    /// Equal for two paths that a case-insensitive or normalising file system takes for one file.
    pub fn folded(&self) -> String {
        fold(&self.0)
    }

    /// The last part of [`Self::folded`].
    pub fn folded_name(&self) -> String {
        fold(file_name_of(self))
    }

    /// Whether this is the name that Contexo's clients give to every page without a slug.
    pub fn is_nameless(path: &str) -> bool {
        path == ".md" || path.ends_with("/.md")
    }
}

serde_as_text!(PagePath);

impl FromStr for PagePath {
    type Err = InvalidPath;

    fn from_str(path: &str) -> Result<Self, Self::Err> {
        match fault(path) {
            Some(reason) => Err(InvalidPath::new(path, reason)),
            None => Ok(Self(path.into())),
        }
    }
}

/// A file's path less what no segment of a page's may start with.
pub fn without_leading_marks(path: &str) -> String {
    Vec::from_iter(path.split('/').map(|name| name.trim_start_matches(['.', '-']))).join("/")
}

/// The endings of the files that can be imported as pages.
pub const NOTE_ENDINGS: [&str; 3] = ["md", "mdx", "mdc"];

pub fn is_note(file: &Path) -> bool {
    file.extension().is_some_and(|ending| NOTE_ENDINGS.iter().any(|it| ending == *it))
}

/// The path of a note's page, and the one that it gets if another note has that: for `a.mdx`,
/// `a.md` and `a.mdx.md`.
pub fn paths_for_note(file: &str) -> [String; 2] {
    let name = without_leading_marks(file);
    let stem = name.rsplit_once('.').filter(|_| is_note(Path::new(&name))).map(|(stem, _)| stem);
    [stem.map_or(name.clone(), |stem| format!("{stem}.md")), format!("{name}.md")]
}

fn fault(path: &str) -> Option<&'static str> {
    fault_in_any_path(path).or((!path.ends_with(".md")).then_some("a page's name ends in .md"))
}

/// What keeps a path from being a page's or a picture's, whatever its ending.
pub(super) fn fault_in_any_path(path: &str) -> Option<&'static str> {
    if is_plain(path) { None } else { fault_by_the_rules(path) }
}

fn fault_by_the_rules(path: &str) -> Option<&'static str> {
    if path.len() > MAX_PATH_BYTES {
        Some("a path is at most 1024 bytes")
    } else if path.contains(|c: char| c.is_control() || c == '\\') {
        Some("a path holds no control character or backslash")
    } else {
        path.split('/').find_map(segment_fault)
    }
}

/// A quick look that clears most paths, since a checkout checks thousands at each command.
fn is_plain(path: &str) -> bool {
    let bytes = path.as_bytes();
    let is_fine = |(&before, &byte): (&u8, &u8)| {
        let is_mark = matches!(byte, b'.' | b'-' | b'/');
        matches!(byte, b' '..=b'}') & (byte != b'\\') & !(is_mark & (before == b'/'))
    };
    bytes.len() <= MAX_SEGMENT_BYTES
        && bytes.first().is_some_and(u8::is_ascii_alphanumeric)
        && !path.ends_with('/')
        && bytes.iter().zip(&bytes[1..]).fold(true, |all, pair| all & is_fine(pair))
}

fn segment_fault(segment: &str) -> Option<&'static str> {
    if segment.is_empty() {
        Some("a path is relative and has no empty segment")
    } else if segment.len() > MAX_SEGMENT_BYTES {
        Some("a segment is at most 255 bytes")
    } else if segment.trim_start_matches(ignored_by_macos).starts_with(['.', '-']) {
        Some("no segment starts with '.' or '-'")
    } else if is_short_name_of_git_file(segment) {
        Some("git reserves that name")
    } else {
        None
    }
}

/// HFS+ skips these in names, so they could disguise `.git`.
fn ignored_by_macos(c: char) -> bool {
    matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}')
}

/// NTFS aliases of `.git`, `.gitmodules` and `.gitattributes`; `git fsck` rejects trees with them.
fn is_short_name_of_git_file(segment: &str) -> bool {
    let name = segment.split(':').next().unwrap_or(segment).trim_end_matches([' ', '.']);
    let Some((stem, number)) = name.split_once('~') else {
        return false;
    };
    let stem = stem.to_ascii_lowercase();
    let hashed = name.len() == 8 && ["gi7eba", "gi7d29"].iter().any(|hash| hash.starts_with(&stem));
    !number.is_empty()
        && number.bytes().all(|b| b.is_ascii_digit())
        && (hashed || ["git", "gitmod", "gitatt"].contains(&stem.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folded(path: &str) -> String {
        path.parse::<PagePath>().unwrap().folded()
    }

    #[test]
    fn ordinary_names_in_any_script_are_paths() {
        for path in ["a.md", "wiki/a b.md", "wiki/日本語.md", "50%+#?.md", "git~1.md", "a~1/b.md"]
        {
            assert_eq!(path.parse::<PagePath>().unwrap().as_str(), path);
        }
    }

    #[test]
    fn names_that_escape_or_hide_are_refused() {
        let long = format!("{}.md", "x".repeat(253));
        let disguised =
            ["\u{200c}.git/x.md", "GIT~1/x.md", "git~1 ./x.md", "gitmod~1/x.md", "gi7eba~9/x.md"];
        let plain =
            ["", "/a.md", "a/../b.md", "a//b.md", "-a.md", "a\\b.md", "a\n.md", "a.txt", &long];
        for path in plain.into_iter().chain(disguised) {
            assert!(path.parse::<PagePath>().is_err(), "{path:?}");
        }
    }

    #[test]
    fn the_quick_look_clears_no_path_that_the_rules_refuse() {
        let parts =
            ["a", "git", "1", "~", ".", "-", "/", "\\", " ", "\n", "\u{7f}", "\u{200c}", ""];
        let (mut random, mut cleared) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..50_000 {
            let path = String::from_iter((0..5).map(|_| parts[random.usize(..parts.len())]));
            if is_plain(&path) {
                assert_eq!(fault_by_the_rules(&path), None, "{path:?}");
                cleared += 1;
            }
        }
        assert!(cleared > 500 && !is_plain(&"a".repeat(MAX_SEGMENT_BYTES + 1)));
    }

    #[test]
    fn case_and_normalisation_fold_together() {
        assert_eq!(folded("Wiki/CAFÉ.md"), folded("wiki/cafe\u{301}.md"));
        assert_eq!(folded("οδός.md"), folded("ΟΔΌΣ.md"));
        assert_ne!(folded("cafe.md"), folded("café.md"));
    }
}
