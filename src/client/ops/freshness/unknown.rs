//! The files that new text cites in one of the project's folders, and that it has never had.
//!
//! A check takes such a path for an example, so only its writer can be told.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::time::Duration;

use super::locate::locate;
use crate::client::checkout::Project;
use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::client::files::{PathExt, Repository};
use crate::model::citation::{Citation, Claim, has_file_extension};
use crate::model::outcome::UnknownFile;
use crate::model::{file_name_of, folder_of};

/// Git's log is given a quarter of it.
const PATIENCE: Duration = Duration::from_secs(8);
/// Of one write or push.
const MAX_LOOKED_UP: usize = 40;
const MAX_TOLD: usize = 10;
/// These make a pattern, or stand for a name.
const WILDCARDS: [&str; 9] = ["*", "?", "[", "{", "<", "$", "%", "…", "..."];

/// Each page comes with its new text, and a way to get the old. Git is not run unless the disk
/// lacks a cited file and has its folder. A note is worth no failure.
pub fn unknown_files<'p>(
    project: &Project,
    pages: impl IntoIterator<Item = (&'p str, &'p str, impl FnOnce() -> String)>,
) -> Vec<UnknownFile> {
    let Some(Repository { top, .. }) = Repository::around(&project.root) else { return Vec::new() };
    let within = project.root.strip_prefix(&top).unwrap_or(Path::new("")).join("");
    let is_doubtful = |page: &str, citation: &Citation| {
        let paths = citation.candidates(page, &within.slashed());
        // In `store/sql.Open`, what follows the folder is a name.
        let is_there = |path: &String| {
            top.below(path).symlink_metadata().is_ok()
                || top.below(path).with_extension("").is_dir()
        };
        !paths.iter().any(is_there)
            && paths.iter().any(|path| path.contains('/') && top.below(folder_of(path)).is_dir())
            && project.file(citation.tail()).metadata().is_none()
    };
    let doubtful = pages.into_iter().flat_map(|(page, text, old)| {
        let mut new = Vec::from_iter(cited_files(text).filter(|it| is_doubtful(page, it)));
        if !new.is_empty() {
            let mut said = HashSet::<_>::from_iter(cited_files(&old()).map(|it| it.path));
            new.retain(|citation| said.insert(citation.path.clone()));
        }
        new.into_iter().map(move |citation| (page, citation))
    });
    let doubtful = Vec::from_iter(doubtful.take(MAX_LOOKED_UP));
    if doubtful.is_empty() {
        return Vec::new();
    }
    let tree = WorkTree::around(&project.root, Some(PATIENCE));
    tree.and_then(|tree| never_had(&tree, &doubtful)).unwrap_or_default()
}

/// Those that are given with a folder.
fn cited_files(text: &str) -> impl Iterator<Item = Citation> + use<> {
    let cited = Claim::all_in(text).into_iter().flat_map(|claim| claim.mentions.citations);
    cited.filter(|citation| {
        let path = citation.tail();
        path.contains('/')
            && has_file_extension(path)
            && !path.contains(char::is_whitespace)
            && !WILDCARDS.iter().any(|mark| path.contains(mark))
    })
}

fn never_had(tree: &WorkTree, doubtful: &[(&str, Citation)]) -> Result<Vec<UnknownFile>> {
    let mut absent = Vec::new();
    for (page, citation) in doubtful {
        let place = locate(tree, page, citation, &[])?;
        if place.present.is_none() && tree.ending_in(citation.tail())?.next().is_none() {
            absent.push((page, citation, place.absent));
        }
    }
    let paths = absent.iter().flat_map(|(.., paths)| paths);
    let history =
        tree.history_of_all_branches(&BTreeSet::from_iter(paths.clone().map(|it| &**it)))?;
    if tree.is_shallow || !history.reaches(0) {
        return Ok(Vec::new());
    }
    let (ignored, files) = (tree.ignored(paths), Vec::from_iter(tree.tracked_files()?));
    let is_known = |path: &String| ignored.contains(path) || history.last_touched(path).is_some();
    let has_folder = |path: &&String| {
        let folder = format!("{}/", folder_of(path));
        files.iter().any(|file| file.starts_with(&folder))
    };
    let unknown = absent.iter().filter(|(.., paths)| !paths.iter().any(is_known));
    let unknown = unknown.filter_map(|(page, citation, paths)| {
        let near = nearest(paths.iter().find(has_folder)?, &files);
        let near = near.map(|file| file.strip_prefix(&tree.prefix).unwrap_or(file).to_owned());
        Some(UnknownFile { page: (**page).to_owned(), path: citation.path.clone(), near })
    });
    Ok(unknown.take(MAX_TOLD).collect())
}

/// A file beside it whose name differs by a slip or by its extension, or else the only one by that
/// name.
fn nearest<'f>(path: &str, files: &[&'f str]) -> Option<&'f str> {
    let stem =
        |path: &str| Path::new(path).file_stem().map(|it| it.to_string_lossy().to_lowercase());
    let own = stem(path)?;
    let slips = (own.chars().count() / 3).min(2);
    let beside = files.iter().filter(|file| folder_of(file) == folder_of(path));
    let alike = beside.filter_map(|&file| {
        let is_alike = strsim::osa_distance(&stem(file)?, &own) <= slips;
        is_alike.then(|| (strsim::osa_distance(file, path), file))
    });
    alike.min().map(|(_, file)| file).or_else(|| {
        let mut namesakes = files.iter().filter(|file| file_name_of(file) == file_name_of(path));
        namesakes.next().copied().filter(|_| namesakes.next().is_none())
    })
}
