//! Bringing in the pictures that the imported pages show. None can make an import fail.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use sha1::{Digest, Sha1};

use super::entry::{Entry, Fate, ON_ANOTHER_HOST};
use super::known::Last;
use super::originals::Original;
use super::picture_files::{PictureFile, PictureFiles};
use super::plan::{FROM_LATER_COMMIT, Planner};
use super::record::Record;
use crate::client::error::Result;
use crate::client::files::{PathExt, fault_in_path};
use crate::client::ops::Progress;
use crate::client::ops::sync::push::SECRET_ADVICE;
use crate::model::api::Picture;
use crate::model::page::Page;
use crate::model::picture::{PicturePath, Pictures, Reference, Unfound, picture_urls};
use crate::model::secret::Leak;
use crate::model::{file_name_of, without_leading_marks};

/// A picture's record has little room.
const MAX_REPLACED: usize = 32;

/// A file, and each way in which a page refers to it.
type Wanted<'a> = (PictureFile, Vec<(&'a Original, Reference)>);

pub struct PictureImport<'a> {
    pub planner: &'a Planner<'a>,
    /// Given whether a picture is new, why it is not to be published.
    pub why_held_back: &'a dyn Fn(bool) -> Option<&'a str>,
    pub dry_run: bool,
}

impl PictureImport<'_> {
    /// `pages` says what has become of each original. One that stayed out brings no picture.
    pub fn run(&self, pages: &[Entry], progress: Progress) -> Result<Vec<Entry>> {
        let (files, Unfound { missing, elsewhere }) = self.wanted(pages)?;
        let left_out = |file: &str, why: &str| Entry::of_picture(file, Fate::LeftOut, why);
        let mut entries = Vec::from_iter(missing.iter().map(|(url, why)| left_out(url, why)));
        entries.extend(elsewhere.iter().map(|url| left_out(url, ON_ANOTHER_HOST)));
        if files.is_empty() {
            return Ok(entries);
        }
        let Some(stored) = self.planner.remote.pictures()? else {
            let why = "the server is too old to keep pictures";
            entries.extend(files.iter().map(|(it, _)| left_out(&it.file, why)));
            return Ok(entries);
        };
        let stored = Pictures::from_iter(stored);
        let rivals = Pictures::from_iter(files.iter().map(|(it, _)| (it.file.clone(), ())));
        let mut left = Vec::new();
        for (file, uses) in &files {
            progress(&file.file);
            let (fate, reason) = match rivals.clash(&file.file) {
                Some(why) => (Fate::LeftOut, why),
                None => self.bring(file, &stored)?,
            };
            left.extend((fate == Fate::LeftOut).then_some((entries.len(), uses)));
            entries.push(Entry::of_picture(&file.file, fate, &reason));
        }
        if !left.is_empty() {
            let stored = self.planner.remote.pictures()?.into_iter().flatten().collect();
            for (at, uses) in left {
                entries[at].reason.extend(self.stand_in(uses, &stored));
            }
        }
        Ok(entries)
    }

    /// The server does not know what was left out, so a page may show another picture for it.
    fn stand_in(
        &self,
        uses: &[(&Original, Reference)],
        stored: &Pictures<Picture>,
    ) -> Option<String> {
        uses.iter().find_map(|(page, reference)| {
            let other = stored.shown(reference, &page.path)?;
            let (whose, way_out) = match record_of(other) {
                Some(record) if self.planner.here.is_foreign(&record) => {
                    ("another project's", ", so give this one a folder of its own with --into")
                }
                _ => ("the repo's", ""),
            };
            Some(format!(". {} shows {whose} {} in its place{way_out}", page.file, other.path))
        })
    }

    fn wanted(&self, pages: &[Entry]) -> Result<(Vec<Wanted<'_>>, Unfound)> {
        let Planner { found, here, .. } = self.planner;
        let came = HashSet::<_>::from_iter(pages.iter().filter(|it| it.came()).map(|it| &it.file));
        let pages = found.originals.iter().filter(|it| came.contains(&it.file));
        let urls = Vec::from_iter(pages.flat_map(|page| {
            picture_urls(&Page::parse(&page.text)).into_iter().map(move |url| (page, url))
        }));
        let (mut wanted, mut unfound) = (BTreeMap::new(), Unfound::default());
        if !urls.is_empty() {
            let files = PictureFiles::of(found, here.root)?;
            for (page, url) in urls {
                if let Some(file) = unfound.unless(&page.file, &url, |it| files.find(it, page)) {
                    let (_, uses) = wanted.entry(file.file.clone()).or_insert((file, Vec::new()));
                    uses.extend(url.reference().map(|it| (page, it)));
                }
            }
        }
        Ok((wanted.into_values().collect(), unfound))
    }

    fn bring(&self, file: &PictureFile, stored: &Pictures<Picture>) -> Result<(Fate, String)> {
        let Planner { remote, here, allows_secrets, .. } = *self.planner;
        let (path, bytes, text) = match self.read(file) {
            Ok(read) => read,
            Err(why) => return Ok((Fate::LeftOut, why)),
        };
        let old = stored.get(&path);
        if old.is_some_and(|old| old.blob.as_bytes() == blob_id(&bytes)) {
            return Ok((Fate::Same, String::new()));
        }
        let last = old.and_then(record_of);
        let last =
            last.map(|record| Last { record, path: path.to_string(), moves: 0, id: String::new() });
        let is_in_project = file.is_in(here.root);
        if let Some(why) = last.as_ref().and_then(|last| self.clash_with(&last.record, file)) {
            return Ok((Fate::LeftOut, why));
        }
        if let Some(why) = old.and_then(|_| self.why_it_stays(last.as_ref(), is_in_project)) {
            return Ok((Fate::LeftOut, why.into()));
        }
        let scanned = text.iter().map(String::as_str).chain([&*path]);
        if let Some(leak) = scanned.filter(|_| !allows_secrets).find_map(Leak::within) {
            return Ok((Fate::LeftOut, format!("{leak}; {SECRET_ADVICE}")));
        }
        if let Some(why) = (self.why_held_back)(old.is_none()) {
            return Ok((Fate::HeldBack, why.into()));
        }
        let mut record = self.planner.record(&file.file, "", is_in_project, last.as_ref(), &path);
        record.replaces =
            if is_in_project { self.replaced_by(file, stored) } else { BTreeSet::new() };
        let sent =
            if self.dry_run { Ok(()) } else { remote.put_picture(&path, bytes, record.stored()) };
        match sent {
            Ok(()) => Ok((if old.is_some() { Fate::Updated } else { Fate::New }, String::new())),
            Err(error) if matches!(error.status(), Some(400 | 403 | 413)) => {
                Ok((Fate::LeftOut, error.refusal.map_or(error.message, |it| it.message)))
            }
            Err(error) => Err(error),
        }
    }

    /// As [`Pictures::clash`], with the file of an earlier import, if the project still has that.
    fn clash_with(&self, last: &Record, file: &PictureFile) -> Option<String> {
        let Planner { here, force, .. } = *self.planner;
        let why = Pictures::from_iter([(last.file.clone(), ())]).clash(&file.file)?;
        let [old, new] = [&last.file, &file.file].map(|it| here.root.below(it).real().ok());
        (!force && old.is_some() && old != new).then_some(why)
    }

    /// The blobs of this project's pictures of the same name whose files are gone. They stay in the
    /// repo, where they would leave in doubt which one a page means.
    fn replaced_by(&self, file: &PictureFile, stored: &Pictures<Picture>) -> BTreeSet<String> {
        let Planner { here, found, .. } = *self.planner;
        let is_gone = |record: Record| {
            record.into.as_deref() == Some(found.into)
                && !here.is_foreign(&record)
                && !here.is_behind(&record)
                && fault_in_path(&record.file).is_none()
                && !here.root.below(&record.file).exists()
        };
        let gone = stored.named(file_name_of(&file.file));
        let gone = gone.filter(|old| record_of(old).is_some_and(is_gone));
        gone.take(MAX_REPLACED).map(|old| old.blob.to_string()).collect()
    }

    /// Its path in the repo, its bytes, and its text if it has one.
    fn read(&self, file: &PictureFile) -> Result<(PicturePath, Vec<u8>, Option<String>), String> {
        let (kind, bytes) = file.read(self.planner.here.root)?;
        let path = without_leading_marks(&self.planner.found.in_folder(&file.file));
        let text = kind.text(&bytes).map(Into::into);
        Ok((path.parse::<PicturePath>().map_err(|fault| fault.to_string())?, bytes, text))
    }

    /// Why the server's picture is not to be replaced, given its last import.
    fn why_it_stays(&self, last: Option<&Last>, is_in_project: bool) -> Option<&'static str> {
        let Planner { here, force, .. } = *self.planner;
        match last.map(|last| &last.record) {
            _ if force => None,
            None => Some("the repo has another picture there; see --into and --force"),
            Some(_) if !is_in_project => None,
            Some(record) if here.is_foreign(record) => {
                Some("the picture there came from another project; see --into and --force")
            }
            Some(record) => here.is_behind(record).then_some(FROM_LATER_COMMIT),
        }
    }
}

fn record_of(picture: &Picture) -> Option<Record> {
    Record::read(picture.origin.as_ref()?)
}

/// As git would give it.
fn blob_id(bytes: &[u8]) -> Vec<u8> {
    Sha1::new_with_prefix(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize().to_vec()
}
