//! The files of an imported repository that its pages show. Each is copied to the folder of pictures.

use std::collections::{BTreeMap, HashSet};

use super::message::PictureNote;
use super::pictures::PICTURES;
use super::{Author, Body, GitRepo, Handle, NewCommit, Trailers, oid, sha};
use crate::model::page::Page;
use crate::model::picture::{
    Kind, PicturePath, Pictures, Unfound, check_size, has_picture_ending, key_of, picture_urls,
};
use crate::model::{PagePath, Sha, without_leading_marks};
use crate::server::error::Result;

#[derive(Default)]
pub struct ShownFiles {
    /// How many pictures the pages have now.
    pub count: usize,
    /// Those that are new in the folder of pictures.
    pub copied: Vec<(PicturePath, Sha)>,
    /// Each file that is no picture, with the reason.
    pub unfit: Vec<(String, String)>,
    pub unfound: Unfound,
}

/// Each with its blob.
type Pages = Vec<(PagePath, Sha)>;

struct File {
    name: String,
    blob: Sha,
    is_regular: bool,
    /// It is in the folder of pictures, as in a clone of one of our repos.
    is_kept: bool,
}

impl GitRepo {
    /// Adds one commit to a copy of a repository, if its latest pages show any pictures.
    pub fn add_shown_files(&self) -> Result<ShownFiles> {
        let Some(head) = self.with(Handle::head)? else { return Ok(ShownFiles::default()) };
        let shown = self.with(|git| git.shown_files(head))?;
        if !shown.copied.is_empty() {
            let stored = |(path, blob): &(PicturePath, Sha)| (path.clone(), Body::Stored(*blob));
            let commit = NewCommit {
                author: Author::operator(),
                message: "Store the pictures that the pages show".into(),
                trailers: Trailers {
                    pictures: Some(PictureNote::default()),
                    ..Trailers::default()
                },
                edits: Vec::new(),
                originals: Vec::new(),
                pictures: shown.copied.iter().map(stored).collect(),
            };
            self.commit(Some(head), &[commit])?;
        }
        Ok(shown)
    }
}

impl Handle {
    fn shown_files(&self, commit: Sha) -> Result<ShownFiles> {
        let (pages, files) = self.pages_and_pictures(commit)?;
        let (mut shown, mut wanted) = (ShownFiles::default(), BTreeMap::new());
        for (page, blob) in pages {
            for url in picture_urls(&Page::parse(&self.text(Some(blob))?)) {
                let file = shown.unfound.unless(&page, &url, |it| files.find(it, &page));
                wanted.extend(file.map(|file| (&file.name, file)));
            }
        }
        let rivals = Pictures::from_iter(wanted.keys().map(|name| (name.to_string(), ())));
        for file in wanted.into_values() {
            match self.as_picture(file)?.and_then(|it| rivals.clash(&file.name).map_or(Ok(it), Err))
            {
                Ok(path) => {
                    shown.count += 1;
                    shown.copied.extend((!file.is_kept).then_some((path, file.blob)));
                }
                Err(why) => shown.unfit.push((file.name.clone(), why)),
            }
        }
        Ok(shown)
    }

    /// A commit's pages, and its files that are named like pictures.
    fn pages_and_pictures(&self, commit: Sha) -> Result<(Pages, Pictures<File>)> {
        let mut index = git2::Index::new()?;
        index.read_tree(&self.find_commit(commit)?.tree()?)?;
        let (mut pages, mut files, folder) = (Vec::new(), Vec::new(), format!("{PICTURES}/"));
        for entry in index.iter() {
            let Ok(name) = str::from_utf8(&entry.path) else { continue };
            let (blob, is_regular) = (sha(entry.id)?, entry.mode >> 12 == 0o10);
            if has_picture_ending(name) {
                let kept = name.strip_prefix(&folder);
                let name = kept.unwrap_or(name).to_owned();
                files.push(File { name, blob, is_regular, is_kept: kept.is_some() });
            } else if is_regular {
                pages.extend(name.parse().ok().map(|page| (page, blob)));
            }
        }
        let kept = files.iter().filter(|file| file.is_kept).map(|file| key_of(&file.name));
        let kept = HashSet::<_>::from_iter(kept);
        files.retain(|file| file.is_kept || !kept.contains(&key_of(&file.name)));
        Ok((pages, files.into_iter().map(|file| (file.name.clone(), file)).collect()))
    }

    /// Its path as a picture, or why it can be none.
    fn as_picture(&self, file: &File) -> Result<Result<PicturePath, String>> {
        if !file.is_regular {
            return Ok(Err("it is no regular file".into()));
        }
        let (size, _) = self.git.odb()?.read_header(oid(file.blob))?;
        let kind = match check_size(size as u64) {
            Ok(()) => Kind::of(&self.blob(file.blob)?),
            Err(rule) => Err(rule),
        };
        let path = without_leading_marks(&file.name).parse::<PicturePath>();
        Ok(kind.and(path.map_err(|fault| fault.to_string())))
    }
}
