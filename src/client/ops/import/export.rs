//! Writes the team's edits of imported pages back into their originals.
//!
//! Any member can write the record that names a page's file. So this changes only notes that git
//! has just as they are, and commits nothing: the user can read each change, and undo it.

use std::path::{Path, PathBuf};

use super::base::Base;
use super::entry::{Entry, Fate};
use super::here::Here;
use super::known::Known;
use super::originals::text_in;
use super::record::{Record, in_form_of};
use crate::client::checkout::Project;
use crate::client::code::WorkTree;
use crate::client::error::{Error, Kind, Result};
use crate::client::files::{PathExt, Place};
use crate::client::ops::{Progress, connect};
use crate::client::remote::Remote;
use crate::model::api::PulledFile;
use crate::model::merge::Side;
use crate::model::{file_name_of, fold, link};

/// Hosts also take orders from `.mdc` files, and from those in hidden folders such as `.claude`.
const INSTRUCTIONS: [&str; 6] =
    ["agent", "agents", "claude", "copilot-instructions", "gemini", "skill"];

pub struct Export {
    /// Originals, or folders of them. With none, all.
    pub named: Vec<PathBuf>,
    /// Where the original and the team have changed the same part, take the team's.
    pub force: bool,
    pub dry_run: bool,
}

/// An original whose page the team may have edited.
struct Edited<'a> {
    page: &'a PulledFile,
    record: &'a Record,
    /// The original as it was imported, with those edits.
    text: String,
}

impl Export {
    pub fn run(&self, project: &Project, progress: Progress) -> Result<Vec<Entry>> {
        let root = &project.root;
        let needs_git = "an export changes only files that are committed in a git project";
        let tree = WorkTree::around(root, None).map_err(|error| error.hint(needs_git))?;
        let here = Here::new(root, Some(tree));
        let tree = here.tree.as_ref().ok_or_else(|| Error::config(needs_git))?;
        let remote = connect::remote(project)?;
        let known = Known::of(&remote, progress)?;

        let imports = known.imports().filter_map(|(last, page)| Some((&last.record, page?)));
        let mut imports = Vec::from_iter(imports.filter(|(record, _)| !here.is_foreign(record)));
        let mut wanted = Vec::new();
        for given in &self.named {
            let within = given.strip_prefix(root).ok().and_then(|it| link::join("", &it.slashed()));
            let is_imported = |within: &String| {
                imports.iter().any(|(record, _)| Path::new(&record.file).starts_with(within))
            };
            wanted.push(within.filter(is_imported).ok_or_else(|| {
                Error::not_found(format!("no page was imported from {}", given.display()))
            })?);
        }
        imports.retain(|(Record { file, .. }, _)| {
            wanted.is_empty() || wanted.iter().any(|it| Path::new(file).starts_with(it))
        });
        let mut edited = Vec::from_iter(imports.iter().map(|(record, page)| Edited {
            page,
            record,
            text: record.edited_as(&page.content),
        }));
        // The team may have taken back an edit that was exported, and is not imported yet.
        let has_changed = |Record { file, text, .. }: &Record| {
            let path = format!("{}{file}", tree.prefix);
            let bytes = tree.is_tracked(&path).is_ok_and(|it| it).then(|| tree.contents(&path));
            bytes.flatten().is_some_and(|bytes| text_in(&bytes).is_ok_and(|now| now != *text))
        };
        edited.retain(|Edited { record, text, .. }| {
            (*text != record.text || record.names_a_note() && has_changed(record))
                && here.is_own(record)
        });

        let mut entries = Vec::new();
        for it in &edited {
            let (fate, reason) = match self.write(root, tree, &remote, it) {
                Err(error) if matches!(error.kind, Kind::Refused | Kind::Internal) => {
                    (Fate::Refused, error.message)
                }
                Err(error) if error.kind == Kind::Conflict => (Fate::Conflict, error.message),
                Err(error) if error.kind == Kind::NotFound => (Fate::LeftOut, error.message),
                Ok(fate) if fate != Fate::Same && instructs_agents(&it.record.file) => {
                    (fate, "agents obey this file, so read the change before one does".to_owned())
                }
                written => (written?, String::new()),
            };
            entries.push(Entry::new(&it.record.file, &it.page.path, fate, &reason));
        }
        Entry::sort(&mut entries);
        Ok(entries)
    }

    fn write(
        &self,
        root: &Path,
        tree: &WorkTree,
        remote: &Remote,
        edited: &Edited,
    ) -> Result<Fate> {
        let Edited { page, record, text: theirs } = edited;
        let path = format!("{}{}", tree.prefix, record.file);
        if !record.names_a_note() || fold(&record.file).split('/').any(|part| part == ".contexo") {
            return Err(Error::refused("it is no note in this project"));
        } else if !tree.is_tracked(&path)? {
            return Err(Error::not_found("git does not track it here"));
        }
        let file = Place::trusted(root.to_owned()).join(&record.file);
        let bytes = file.read()?.ok_or_else(|| Error::not_found("it is not checked out"))?;
        let old = text_in(&bytes).map_err(Error::refused)?;
        let base = Base::of(remote, page, record, &old)?.in_form_of(&old);
        let theirs = in_form_of(&old, theirs);
        let new = base.merge(&theirs, &old, self.force.then_some(Side::Theirs));
        let new = new.map_err(Error::conflict)?;
        if new == old {
            return Ok(Fate::Same);
        } else if !tree.is_committed(&path)? || file.read()?.as_ref() != Some(&bytes) {
            return Err(Error::refused("it has uncommitted changes; commit or stash them"));
        } else if !self.dry_run {
            file.replace(encoded_like(&bytes, &new))?;
        }
        Ok(if new == theirs { Fate::Updated } else { Fate::Merged })
    }
}

fn instructs_agents(file: &str) -> bool {
    let file = fold(file);
    let stem = file_name_of(&file).split('.').next().unwrap_or_default();
    INSTRUCTIONS.contains(&stem)
        || file.ends_with(".mdc")
        || file.split('/').any(|part| part.starts_with('.'))
}

/// In UTF-16 if the old bytes were.
fn encoded_like(old: &[u8], text: &str) -> Vec<u8> {
    let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match old {
        [0xff, 0xfe, ..] => units.flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => units.flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}
