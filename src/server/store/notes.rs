//! The files of an imported repository that are not pages. Its `.mdx` and `.mdc` files get one each.

use std::collections::HashSet;
use std::path::Path;

use super::{Author, Body, Edit, GitRepo, Handle, NewCommit, Trailers, sha};
use crate::model::{InvalidPath, PagePath, Sha, fold, is_note, paths_for_note};
use crate::server::error::Result;

#[derive(Default)]
pub struct OtherFiles {
    /// The page that each note is to be copied to, and its blob.
    pub notes: Vec<(PagePath, Sha)>,
    /// The markdown files that can be no page, each with the reason.
    pub left_out: Vec<String>,
    pub not_markdown: usize,
}

impl OtherFiles {
    pub(super) fn among(files: &git2::Index) -> Result<Self> {
        let (mut others, mut taken) = (Self::default(), HashSet::new());
        for entry in files.iter() {
            let path = fold(&String::from_utf8_lossy(&entry.path));
            taken.extend(Path::new(&path).ancestors().map(|it| it.to_string_lossy().into_owned()));
        }
        for entry in files.iter() {
            let file = String::from_utf8_lossy(&entry.path);
            let is_copied = is_note(Path::new(&*file)) && !file.ends_with(".md");
            let free = paths_for_note(&file).into_iter().find(|it| !taken.contains(&fold(it)));
            let path = free.filter(|_| is_copied).unwrap_or_else(|| file.to_string());
            let fault = match path.parse::<PagePath>() {
                Err(fault) => fault,
                Ok(_) if str::from_utf8(&entry.path).is_err() => {
                    InvalidPath::new(&file, "it is not UTF-8")
                }
                Ok(_) if entry.mode >> 12 != 0o10 => {
                    InvalidPath::new(&file, "it is no regular file")
                }
                Ok(page) if is_copied => {
                    taken.insert(page.folded());
                    others.notes.push((page, sha(entry.id)?));
                    continue;
                }
                Ok(_) => continue,
            };
            let file = file.to_lowercase();
            if is_note(Path::new(&file)) || file.ends_with(".markdown") {
                others.left_out.push(fault.to_string());
            } else {
                others.not_markdown += 1;
            }
        }
        Ok(others)
    }

    /// Adds the notes' pages to a copy of the repository, in one commit after its own.
    pub fn add_pages_to(&self, copy: &GitRepo) -> Result<()> {
        if self.notes.is_empty() {
            return Ok(());
        }
        let edit = |(path, blob): &(PagePath, Sha)| Edit {
            path: path.clone(),
            content: Some(Body::Stored(*blob)),
            moved_from: None,
        };
        let commit = NewCommit {
            author: Author::operator(),
            message: "Make pages of the .mdx and .mdc files".into(),
            trailers: Trailers::default(),
            edits: self.notes.iter().map(edit).collect(),
            originals: Vec::new(),
            pictures: Vec::new(),
        };
        copy.commit(copy.with(Handle::head)?, &[commit]).map(drop)
    }
}
