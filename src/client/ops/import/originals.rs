//! The files that an import is about, and the pages that they become.

use std::collections::HashMap;
use std::fs;
use std::path::{self, Path, PathBuf};

use super::entry::NOT_MARKDOWN;
use super::known::Known;
use crate::client::code::WorkTree;
use crate::client::error::{Error, IoContext, Result};
use crate::client::files::{self, PathExt};
use crate::model::api::MAX_PAGE_BYTES;
use crate::model::picture::has_picture_ending;
use crate::model::{
    NOTE_ENDINGS, PagePath, decode, is_note, link, paths_for_note, without_leading_marks,
};

/// How the reason ends for what is passed over.
const NAME_IT: &str = "name it to import it";

pub struct Original {
    /// As the user would name it.
    pub file: String,
    pub path: PagePath,
    pub text: String,
    pub is_in_project: bool,
}

pub struct Found<'a> {
    /// The folder that the pages go under, with no `/` at its ends.
    pub into: &'a str,
    pub originals: Vec<Original>,
    /// The files among those named that may be pictures, each with its place.
    pub pictures: Vec<(String, PathBuf)>,
    /// Each file or folder, and why.
    pub left_out: Vec<(String, String)>,
    /// Where the pages of each folder that was named go, with its `/`.
    pub folders: Vec<String>,
    /// By folded path, the file that has it.
    taken: HashMap<String, (PathBuf, String)>,
    /// For each file or folder that was named, the folder that its name starts from.
    tops: HashMap<PathBuf, PathBuf>,
    root: &'a Path,
    known: &'a Known,
}

impl<'a> Found<'a> {
    /// A page's path is its file's from `root`, or for one outside that, from beside what was named.
    pub fn under(
        named: &[PathBuf],
        root: &'a Path,
        into: &'a str,
        known: &'a Known,
    ) -> Result<Self> {
        let (originals, pictures, left_out, folders, taken, tops) = Default::default();
        let into = into.trim_matches('/');
        let mut found =
            Self { into, originals, pictures, left_out, folders, taken, tops, root, known };
        for given in named {
            if let Ok(within) = given.strip_prefix(root) {
                files::in_project(root, within)?;
            }
            let place = match (locate(given), found.once_imported(given)) {
                (Err(_), Some(name)) => {
                    found.tops.insert(name, root.to_owned());
                    continue;
                }
                (place, _) => place?,
            };
            let top = if place.starts_with(root) { root } else { place.parent().unwrap_or(&place) };
            if place.starts_with(root.join(".contexo")) {
                return Err(Error::usage(format!("{} is in the checkout", given.display()))
                    .hint("'ctx push' shares that"));
            }
            let naming = Naming { top, is_in_project: place.starts_with(root) };
            found.tops.insert(naming.file(&place).into(), top.to_owned());
            if place.is_dir() {
                found.folders.push(without_leading_marks(&found.in_folder(&naming.file(&place))));
                found.walk(&place, &naming, true)?;
            } else if place.real().is_ok_and(|target| is_markdown(&target)) {
                found.add(&place, &naming);
            } else {
                found.pass_by(&place, &naming);
            }
        }
        found.left_out.sort();
        found.left_out.dedup();
        found.undo_converted_line_ends()?;
        Ok(found)
    }

    /// Takes each original as git has it, so that teammates on all systems import the same text.
    fn undo_converted_line_ends(&mut self) -> Result<()> {
        let may_be = |it: &&mut Original| it.is_in_project && it.text.contains("\r\n");
        let originals = Vec::from_iter(self.originals.iter_mut().filter(may_be));
        let tree = (!originals.is_empty()).then(|| WorkTree::around(self.root, None));
        let Some(Ok(tree)) = tree else { return Ok(()) };
        let converted = tree.with_converted_line_ends(&NOTE_ENDINGS)?;
        for original in originals {
            if converted.contains(&format!("{}{}", tree.prefix, original.file)) {
                original.text = original.text.replace("\r\n", "\n");
            }
        }
        Ok(())
    }

    /// If the import names this file or a folder above it, the folder that its name starts from.
    pub fn top_of(&self, file: &str) -> Option<&Path> {
        Path::new(file).ancestors().find_map(|name| self.tops.get(name)).map(PathBuf::as_path)
    }

    /// Whether the file lies in a folder that was named, at a place that the import passes over.
    pub fn passes_over(&self, file: &str) -> bool {
        let mut places = self.left_out.iter().filter(|(_, reason)| reason.ends_with(NAME_IT));
        places.any(|(place, _)| Path::new(file).starts_with(place))
            && self.originals.iter().all(|it| it.file != file)
    }

    /// The paths that a file's page may get.
    pub fn paths_for(&self, file: &str) -> [String; 2] {
        paths_for_note(&self.in_folder(file))
    }

    /// A file of the project, as if it had this text.
    pub fn unread(&self, file: &str, text: &str) -> Option<Original> {
        let naming = Naming { top: self.root, is_in_project: true };
        let path = self.page(&self.root.join(file), &naming).parse().ok()?;
        Some(Original { file: file.into(), path, text: text.into(), is_in_project: true })
    }

    /// The pictures that would be found if the whole project had been named.
    pub fn pictures_under_root(&self) -> Result<Vec<(String, PathBuf)>> {
        let mut all = Self::under(&[], self.root, self.into, self.known)?;
        all.walk(self.root, &Naming { top: self.root, is_in_project: true }, false)?;
        Ok(all.pictures)
    }

    /// Its name in the project, if it has pages. It may be named though it is gone, for their sake.
    fn once_imported(&self, given: &Path) -> Option<PathBuf> {
        let within = given.strip_prefix(self.root).ok().filter(|_| !given.exists())?;
        let name = PathBuf::from(link::join("", &within.slashed())?);
        let mut imports = self.known.imports();
        imports.any(|(last, _)| Path::new(&last.record.file).starts_with(&name)).then_some(name)
    }

    pub fn in_folder(&self, name: &str) -> String {
        format!("{}{}{name}", self.into, if self.into.is_empty() { "" } else { "/" })
    }

    /// Of `a.md` and `a.mdx`, the page `a.md` goes to the one that has it, or else to the first.
    fn page(&self, place: &Path, naming: &Naming) -> String {
        let [short, long] = self.paths_for(&naming.file(place));
        let rivals = NOTE_ENDINGS.map(|ending| place.with_extension(ending));
        let mut rivals = rivals.iter().filter(|rival| rival.is_file());
        let owner = self.known.last_of(&short).map(|last| &last.record.file);
        let first = rivals.clone().find(|rival| owner == Some(&naming.file(rival)));
        if first.or_else(|| rivals.next()).is_none_or(|it| it == place) { short } else { long }
    }

    /// Level by level, so that git is asked once for each.
    fn walk(&mut self, folder: &Path, naming: &Naming, reads_notes: bool) -> Result<()> {
        let tree = WorkTree::around(folder, None).ok();
        let ignored = |places: &[PathBuf]| {
            let Some(tree) = &tree else { return Vec::new() };
            let paths =
                Vec::from_iter(places.iter().map(|place| tree.relative(place).unwrap_or_default()));
            let ignored = tree.ignored(paths.iter().filter(|path| !path.is_empty()));
            Vec::from_iter(paths.iter().map(|path| ignored.contains(path)))
        };
        let mut folders = vec![folder.to_owned()];
        // Whoever names a folder that git ignores wants what is in it.
        let heeds_git = ignored(&folders) == [false];
        while !folders.is_empty() {
            let mut places = Vec::new();
            for folder in std::mem::take(&mut folders) {
                match fs::read_dir(&folder).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
                    Ok(items) => places.extend(items.iter().map(fs::DirEntry::path)),
                    Err(cause) => self.left_out.push((naming.file(&folder), cause.to_string())),
                }
            }
            places.sort();
            let ignored = if heeds_git { ignored(&places) } else { Vec::new() };
            for (at, place) in places.into_iter().enumerate() {
                let is_ignored = ignored.get(at) == Some(&true);
                match passed_over(&place)
                    .or(is_ignored.then_some("git ignores it; name it to import it"))
                {
                    Some(NOT_MARKDOWN) if !is_ignored && !is_hidden(&place) => {
                        self.pass_by(&place, naming)
                    }
                    Some(reason) => self.left_out.push((naming.file(&place), reason.into())),
                    None if place.is_dir() => folders.push(place),
                    None if reads_notes => self.add(&place, naming),
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// A file that is no note. It is sent only if a page shows it.
    fn pass_by(&mut self, place: &Path, naming: &Naming) {
        let file = naming.file(place);
        self.pictures.extend(has_picture_ending(&file).then(|| (file.clone(), place.to_owned())));
        self.left_out.push((file, NOT_MARKDOWN.into()));
    }

    fn add(&mut self, place: &Path, naming: &Naming) {
        let file = naming.file(place);
        let read = || {
            place.to_str().ok_or("its name is not UTF-8")?;
            let path =
                self.page(place, naming).parse::<PagePath>().map_err(|cause| cause.to_string())?;
            match self.taken.get(&path.folded()) {
                Some((other, _)) if other == place => Ok(None),
                Some((_, other)) => Err(format!("it would be the same page as {other}")),
                None => Ok(Some(Original {
                    file: file.clone(),
                    path,
                    text: text_of(place)?,
                    is_in_project: naming.is_in_project,
                })),
            }
        };
        match read() {
            Ok(Some(original)) => {
                self.taken.insert(original.path.folded(), (place.to_owned(), file));
                self.originals.push(original);
            }
            Ok(None) => {}
            Err(reason) => self.left_out.push((file, reason)),
        }
    }
}

struct Naming<'a> {
    top: &'a Path,
    is_in_project: bool,
}

impl Naming<'_> {
    fn file(&self, place: &Path) -> String {
        let name = place.strip_prefix(self.top).unwrap_or(place).slashed();
        format!("{name}{}", if place.is_dir() && !name.is_empty() { "/" } else { "" })
    }
}

/// With every link resolved but the last, whose own name is the one that was meant.
fn locate(given: &Path) -> Result<PathBuf> {
    let missing = |cause| Error::not_found(format!("cannot import {}: {cause}", given.display()));
    let target = given.real().map_err(missing)?;
    let given = path::absolute(given).cannot("find", given)?;
    match given.parent().zip(given.file_name()) {
        Some((folder, name)) => Ok(folder.real().map_err(missing)?.join(name)),
        None => Ok(target),
    }
}

/// Why something that was found in a folder, rather than named, stays out.
fn passed_over(place: &Path) -> Option<&'static str> {
    if is_hidden(place) {
        Some(if place.is_dir() || is_markdown(place) {
            "it is hidden; name it to import it"
        } else {
            NOT_MARKDOWN
        })
    } else if place.is_symlink() {
        Some("it is a symbolic link; name it to import it")
    } else if place.is_dir() {
        place.join(".git").exists().then_some("it is another work tree; name it to import it")
    } else {
        (!is_markdown(place)).then_some(NOT_MARKDOWN)
    }
}

fn is_hidden(place: &Path) -> bool {
    place.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_markdown(file: &Path) -> bool {
    file.is_file() && is_note(file)
}

fn text_of(file: &Path) -> Result<String, String> {
    if file.metadata().is_ok_and(|it| it.len() > MAX_PAGE_BYTES as u64) {
        return Err(format!("a page is at most {MAX_PAGE_BYTES} bytes"));
    }
    text_in(&fs::read(file).map_err(|cause| cause.to_string())?)
}

/// Byte for byte, but for UTF-16.
pub fn text_in(bytes: &[u8]) -> Result<String, String> {
    let text = str::from_utf8(bytes).map(Into::into).or_else(|_| decode(bytes));
    text.map(Into::into).map_err(|cause| cause.to_string())
}
