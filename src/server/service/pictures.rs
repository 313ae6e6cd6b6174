//! Storing pictures, and finding those that a page shows.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::batches::row_batches;
use super::picture_homes::ReferenceReader;
use super::push::land;
use super::trail::LATEST;
use super::view::Writer;
use super::{Batches, RepoAccess, View};
use crate::model::api::{Code, Picture, Role};
use crate::model::picture::{
    Kind, MAX_NAMESAKES, PicturePath, Pictures, Reference, check_size, is_purged, key_of,
};
use crate::model::secret::{Leak, Purged, redact, redact_text};
use crate::model::{PagePath, Sha, file_name_of, link};
use crate::server::blocking::{self, to_completion};
use crate::server::error::Result;
use crate::server::store::{Author, Body, NewCommit, PictureNote, Trailers, blob_id};

/// A page's further pictures are not looked up.
const MAX_SHOWN: usize = 1000;
const MAX_ORIGIN_BYTES: usize = 4096;
const MAX_STEM_CHARS: usize = 40;
const NAME_DIGITS: usize = 10;

/// The picture that each of a page's references means, where it means one.
pub type ShownPictures = HashMap<Reference, Picture>;

pub struct PictureFile {
    pub kind: Kind,
    pub blob: Sha,
    pub bytes: Vec<u8>,
}

/// Bytes that may be stored as a picture.
struct Upload {
    kind: Kind,
    blob: Sha,
    bytes: Arc<Vec<u8>>,
}

impl View {
    /// The latest version of each picture.
    pub fn pictures(&self) -> Batches<Picture> {
        let (index, at) = (self.index.clone(), self.head().map_or(0, |head| head.seq));
        row_batches(&self.index, usize::MAX, move |last: Option<String>, limit| {
            let index = index.clone();
            async move {
                let keys = last.unwrap_or_default() + "\u{1}"..char::MAX.to_string();
                let pictures = index.pictures_in(keys, at, limit).await?;
                Ok(pictures.into_iter().map(|it| (key_of(&it.path), it)).collect())
            }
        })
    }

    /// With no blob, the latest version. No other object of the repo can be had by its id.
    pub async fn picture(&self, path: &PicturePath, blob: Option<Sha>) -> Result<PictureFile> {
        let missing = || Code::PictureNotFound.error("picture not found");
        let blob = match blob {
            Some(blob) => self.index.has_picture(&key_of(path), blob).await?.then_some(blob),
            None => self.latest_picture(path).await?.map(|it| it.blob),
        };
        let blob = blob.ok_or_else(missing)?;
        let read = self.git.read(move |git| {
            // An imported history may have anything in the folder of pictures.
            let bytes = git.blob(blob)?;
            Ok(PictureFile { kind: Kind::of(&bytes).map_err(|_| missing())?, blob, bytes })
        });
        read.await
    }

    /// For a version of a page that the commit `until` replaced, they are as they were before that.
    pub async fn shown_pictures(
        &self,
        page: &PagePath,
        mut references: Vec<Reference>,
        until: Option<Sha>,
        read: ReferenceReader,
    ) -> Result<ShownPictures> {
        references.truncate(MAX_SHOWN);
        if references.is_empty() {
            return Ok(ShownPictures::new());
        }
        let at = self.last_before(until.map(Into::into).as_ref()).await?;
        let homes = self.picture_homes(page, until, at, references, read).await?;

        let paths = homes.iter().flat_map(|(it, homes)| homes.iter().map(|at| it.whole_paths(at)));
        let keys = Vec::from_iter(BTreeSet::from_iter(paths.flatten().map(|path| key_of(&path))));
        let mut stored = Pictures::from_iter(self.index.pictures_with(&keys, at).await?);
        let mut shown = ShownPictures::new();
        for (reference, homes) in homes {
            if let Some(keys) = reference.keys_of_endings() {
                let alike = self.index.pictures_in(keys, at, MAX_NAMESAKES + 1).await?;
                alike.into_iter().for_each(|it| stored.add(it.path.to_string(), it));
            }
            let found = homes.iter().find_map(|home| stored.shown(&reference, home)).cloned();
            shown.extend(found.map(|picture| (reference, picture)));
        }
        Ok(shown)
    }

    async fn latest_picture(&self, path: &PicturePath) -> Result<Option<Picture>> {
        Ok(self.index.pictures_with(&[key_of(path)], LATEST).await?.pop())
    }
}

impl RepoAccess {
    /// Stores a picture in place of any that has its path. The same bytes again add no commit.
    pub async fn put_picture(
        &self,
        path: PicturePath,
        bytes: Vec<u8>,
        origin: Option<String>,
    ) -> Result<Picture> {
        if origin.as_ref().is_some_and(|origin| origin.len() > MAX_ORIGIN_BYTES) {
            let rule = format!("an origin has at most {MAX_ORIGIN_BYTES} bytes");
            return Err(Code::InvalidQuery.error(rule));
        }
        let upload = self.check_picture(bytes, self.service.config.refuse_secrets).await?;
        self.store_picture(path, upload, origin, true).await
    }

    /// Stores an upload beside a page, which need not exist yet, and gives the URL for the page to
    /// write, which needs no escaping. It has a part of the bytes' hash, so it replaces no other
    /// picture. It starts with a slash, so it is found by its ending if the page is saved under another
    /// path. `file_name` is what the sender called it.
    pub async fn add_picture(
        &self,
        page: &PagePath,
        file_name: &str,
        bytes: Vec<u8>,
    ) -> Result<String> {
        let upload = self.check_picture(bytes, true).await?;
        if !self.may_edit(page) {
            return Err(Code::Protected.error(format!("{page} is protected")));
        }
        let digits = upload.blob.short(NAME_DIGITS);
        let name = format!("{}-{digits}.{}", safe_stem(file_name), upload.kind.ending());
        let path = link::join(page, &name).unwrap_or_default().parse()?;
        self.store_picture(path, upload, None, false).await.map(|_| format!("/{name}"))
    }

    async fn check_picture(&self, bytes: Vec<u8>, refuses_secrets: bool) -> Result<Upload> {
        self.require(Role::Member)?;
        self.service.check_space()?;
        check_size(bytes.len() as u64).map_err(|rule| Code::BodyTooLarge.error(rule))?;
        let purged = self.read(async |view| Ok(view.purged_since(0))).await?;
        let check = blocking::write_of(bytes.len(), move || {
            let kind = Kind::of(&bytes).map_err(|why| Code::InvalidPicture.error(why))?;
            let blob = blob_id(&bytes)?;
            if is_purged(&purged, blob) || redact(&purged, &bytes).is_some() {
                return Err(Code::PurgedText.error("it was purged, or holds a text that was"));
            }
            let scanned = refuses_secrets.then(|| kind.text(&bytes)).flatten();
            if let Some(leak) = scanned.and_then(|text| Leak::within(&text)) {
                return Err(Code::Secret.error(format!("in the picture, {leak}; take it out")));
            }
            Ok(Upload { kind, blob, bytes: Arc::new(bytes) })
        });
        check.await
    }

    async fn store_picture(
        &self,
        path: PicturePath,
        upload: Upload,
        origin: Option<String>,
        may_replace: bool,
    ) -> Result<Picture> {
        let (access, new) = (self.clone(), Picture { path, blob: upload.blob, origin });
        to_completion(async move {
            let repo = access.require(Role::Member)?;
            let writer = repo.writer().await;
            // Looked up again: the wait may have been long enough to lose a membership.
            access.refreshed().await?.require(Role::Member)?;
            let commit = || access.commit_picture(&writer, new.clone(), &upload, may_replace);
            access.service.recovering(repo, commit).await
        })
        .await
    }

    async fn commit_picture(
        &self,
        writer: &Writer<'_>,
        mut new: Picture,
        upload: &Upload,
        may_replace: bool,
    ) -> Result<Picture> {
        let view = writer.view(&self.service).await?;
        match view.latest_picture(&new.path).await? {
            Some(old) if old.blob == new.blob => return Ok(old),
            // It keeps its spelling, or a clone could not be checked out everywhere.
            Some(old) if may_replace => new.path = old.path,
            Some(old) => return Err(Code::Overtaken.error(format!("{} is taken", old.path))),
            None => {}
        }
        let commit = commit_of(&new, upload, self.caller().author(), &view.purged_since(0))?;
        self.service.index().check_writable().await?;
        land(writer, &view, vec![commit], upload.bytes.len()).await?;
        Ok(new)
    }
}

fn commit_of(
    Picture { path, origin, .. }: &Picture,
    upload: &Upload,
    Author { name, email }: Author,
    purged: &[Purged],
) -> Result<NewCommit> {
    if let Some(name) = redact_text(purged, path) {
        return Err(Code::PurgedText.error(format!("{name} has a purged text in its name")));
    }
    let redacted = |text: String| redact_text(purged, &text).unwrap_or(text);
    let note = PictureNote { origin: origin.clone().map(redacted) };
    Ok(NewCommit {
        author: Author { name: redacted(name), email: redacted(email) },
        message: format!("Store the picture {path}"),
        trailers: Trailers { pictures: Some(note), ..Trailers::default() },
        edits: Vec::new(),
        originals: Vec::new(),
        pictures: vec![(path.clone(), Body::Bytes(upload.bytes.clone()))],
    })
}

/// The words of a file's name, less its folders and its ending.
fn safe_stem(file_name: &str) -> String {
    let file_name = file_name.replace('\\', "/");
    let name = file_name_of(&file_name);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let words = stem.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    match Vec::from_iter(words).join("-") {
        stem if stem.is_empty() => "picture".into(),
        stem => stem.chars().take(MAX_STEM_CHARS).collect(),
    }
}
