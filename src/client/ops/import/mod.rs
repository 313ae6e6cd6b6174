//! Bringing in notes that live elsewhere, and keeping them and their pages alike.
//!
//! It writes straight to the server, which also keeps what each original last said. So it needs
//! no state, and a CI job can run it in a fresh clone.

mod archiving;
mod base;
mod entry;
mod export;
mod here;
mod known;
mod missing;
mod originals;
mod picture_files;
mod pictures;
mod plan;
mod record;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

pub use entry::{Entry, Fate, ON_ANOTHER_HOST};
use entry::{NOT_MARKDOWN, NOT_SHOWN};
pub use export::Export;
use here::Here;
use known::{IMPORT_SUBJECT, Known};
use originals::Found;
use pictures::PictureImport;
use plan::Planner;

use super::ci::Job;
use super::sync::push::{batches, is_about_files};
use super::{Progress, connect, declared};
use crate::client::checkout::Project;
use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::client::ops::unmerged;
use crate::client::remote::Remote;
use crate::model::api::{PulledFile, PushFile, PushRequest};
use crate::model::fold;
use crate::model::picture::has_picture_ending;
use crate::tools::Declared;

pub struct Import {
    pub named: Vec<PathBuf>,
    /// The folder that the pages go under; empty for the top.
    pub into: String,
    pub allows_secrets: bool,
    /// Where the original and the team have changed the same part, take the original's.
    pub force: bool,
    /// Publish even if the main branch lacks the project's commit.
    pub from_branch: bool,
    pub dry_run: bool,
    pub declared: Declared,
}

impl Import {
    pub fn run(&self, project: &Project, progress: Progress) -> Result<Vec<Entry>> {
        let remote = connect::remote(project)?;
        let (tree, job) = (WorkTree::around(&project.root, None), Job::current());
        let unmerged = unmerged::reason(&project.root, &tree, job.as_ref());
        let is_unmerged = !matches!(unmerged, Ok(None));
        let why_held_back = if self.from_branch { None } else { unmerged? };
        let why_held_back =
            |is_new: bool| why_held_back.as_deref().filter(|_| job.is_some() || !is_new);
        let known = Known::of(&remote, progress)?;
        let found = Found::under(&self.named, &project.root, &self.into, &known)?;
        let planner = Planner {
            remote: &remote,
            known: &known,
            here: &Here::new(&project.root, tree.ok()),
            found: &found,
            is_unmerged,
            allows_secrets: self.allows_secrets,
            force: self.force,
        };

        // By their turn, since a path can be taken only once its page has left, and then by the
        // reason that their commit gives.
        let mut free_from = HashMap::new();
        let mut writes = BTreeMap::<_, Vec<_>>::new();
        let (mut entries, mut moved_from) = (Vec::new(), BTreeMap::new());
        for (mut entry, write) in planner.steps()? {
            let from = write.as_ref().and_then(|write| write.moved_from.clone());
            let turn = free_from.get(&fold(&entry.path)).copied().unwrap_or(0);
            free_from.extend(from.as_ref().map(|from| (fold(from), turn + 1)));
            moved_from.extend(from.map(|from| (entry.path.clone(), from)));
            let why = match entry.fate {
                Fate::Retired => ", retired because the original is gone",
                Fate::Restored => ", restored because the original is back",
                Fate::Moved => ", moved with the original",
                _ => "",
            };
            let is_new = entry.fate != Fate::Moved && !known.has(&entry.path);
            match why_held_back(is_new) {
                Some(reason) => entry.hold_back(reason),
                None => writes.entry((turn, why)).or_default().extend(write),
            }
            entries.push(entry);
        }
        if !self.dry_run {
            let mut failed = BTreeMap::new();
            let bytes =
                |file: &PushFile| file.content.iter().chain(&file.original).map(String::len).sum();
            for ((_, why), files) in &writes {
                for batch in batches(files, bytes) {
                    self.send(project, &remote, batch, why, &mut failed)?;
                }
            }
            for entry in entries.iter_mut().filter(|entry| entry.fate != Fate::Same) {
                if let Some(failure) = failed.remove(&entry.path) {
                    (entry.fate, entry.reason) = failure;
                    moved_from.remove(&entry.path);
                }
            }
        }

        let pictures = PictureImport {
            planner: &planner,
            why_held_back: &why_held_back,
            dry_run: self.dry_run,
        };
        let pictures = pictures.run(&entries, progress)?;

        let listed = entries.iter().map(|entry| entry.path.clone());
        let listed = HashSet::<_>::from_iter(listed.chain(moved_from.into_values()));
        let is_orphan = |PulledFile { path, .. }: &&PulledFile| {
            !listed.contains(path)
                && found.folders.iter().any(|it| !it.is_empty() && path.starts_with(it))
                && known.last_of(path).is_none_or(|last| last.record.deleted.is_none())
        };
        entries.extend(known.pages().filter(is_orphan).map(|page| {
            Entry::new("", &page.path, Fate::NoOriginal, "it has no original there, and stays")
        }));
        let shown = HashSet::<_>::from_iter(pictures.iter().map(|picture| &picture.file));
        let left_out = found.left_out.iter().filter(|(file, _)| !shown.contains(file));
        entries.extend(left_out.map(|(file, reason)| {
            let is_picture = reason == NOT_MARKDOWN && has_picture_ending(file);
            Entry::new(file, "", Fate::LeftOut, if is_picture { NOT_SHOWN } else { reason })
        }));
        entries.extend(pictures);
        Entry::sort(&mut entries);
        Ok(entries)
    }

    /// `failed` is told of each file that does not land.
    fn send(
        &self,
        project: &Project,
        remote: &Remote,
        files: &[PushFile],
        why: &str,
        failed: &mut BTreeMap<String, (Fate, String)>,
    ) -> Result<()> {
        let what =
            if let [only] = files { only.path.clone() } else { format!("{} pages", files.len()) };
        let request = PushRequest {
            message: format!("{IMPORT_SUBJECT} {what}{why}"),
            files: files.to_vec(),
            skip_refused: true,
            ..declared::empty_push(project, &self.declared)?
        };
        match (remote.push(&request), files) {
            (Ok(reply), _) => {
                let raced =
                    || (Fate::Conflict, "it changed during the import; run that again".to_owned());
                failed.extend(reply.conflicts.iter().map(|it| (it.path.to_string(), raced())));
                let refused = reply.skipped.into_iter().filter(|file| file.code.is_some());
                failed.extend(refused.map(|file| (file.path, (Fate::Refused, file.reason))));
            }
            (Err(error), _) if !is_about_files(&error) => return Err(error),
            (Err(error), [only]) => {
                let reason = error.refusal.map_or(error.message, |refusal| refusal.message);
                failed.insert(only.path.clone(), (Fate::Refused, reason));
            }
            (Err(_), _) => {
                for half in files.chunks(files.len().div_ceil(2)) {
                    self.send(project, remote, half, why, failed)?;
                }
            }
        }
        Ok(())
    }
}
