//! Writes each object that holds the text again without it, and each that leads to such a one.

use std::collections::{HashMap, HashSet};
use std::{fs, mem, slice};

use git2::{ObjectType, Sort};

use super::{Redaction, pack};
use crate::model::Sha;
use crate::model::api::Code;
use crate::model::picture::{Kind, is_purged};
use crate::model::secret::{Purged, redact};
use crate::server::error::Result;
use crate::server::store::message::{FORMER_HEADER, with_new_shas};
use crate::server::store::raw_commit::RawCommit;
use crate::server::store::write::NewObjects;
use crate::server::store::{GitRepo, Handle, runs, sha, tree};

/// New objects wait in memory until there are about this many bytes of them.
const BATCH_BYTES: usize = 16 << 20;

pub struct Rewriter<'r> {
    source: &'r Handle,
    target: &'r GitRepo,
    purged: &'r [Purged],
    /// Each object that has been looked at, and what stands in for it.
    new_ids: HashMap<Sha, Sha>,
    /// The pictures for which nothing stands in, and the folders that had only such.
    dropped: HashSet<Sha>,
    waiting: NewObjects<'static>,
    found: Redaction,
}

impl<'r> Rewriter<'r> {
    pub fn new(source: &'r Handle, target: &'r GitRepo, purged: &'r Purged) -> Self {
        let (new_ids, dropped, waiting, found) = Default::default();
        Self { source, target, purged: slice::from_ref(purged), new_ids, dropped, waiting, found }
    }

    /// Each ref with its new tip.
    pub fn refs(&mut self) -> Result<Vec<(String, Sha)>> {
        let mut refs = Vec::new();
        for (name, tip) in self.source.refs()? {
            let tip = self.source.git.find_object(tip, None)?.peel_to_commit()?.id();
            let mut history = self.source.git.revwalk()?;
            history.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
            history.push(tip)?;
            for commit in history {
                self.commit(sha(commit?)?, name == runs::REF)?;
            }
            refs.push((name, self.new_id(sha(tip)?)));
        }
        Ok(refs)
    }

    pub fn finish(mut self) -> Result<Redaction> {
        mem::take(&mut self.waiting).store(self.target)?;
        // The commits at which an imported shallow clone's history is cut off.
        if let Ok(cuts) = fs::read_to_string(self.source.path.join("shallow")) {
            let cuts = cuts.lines().filter_map(|line| self.new_ids.get(&line.parse().ok()?));
            fs::write(
                self.target.path.join("shallow"),
                String::from_iter(cuts.map(|cut| format!("{cut}\n"))),
            )?;
        }
        Ok(self.found)
    }

    fn new_id(&self, old: Sha) -> Sha {
        self.new_ids.get(&old).copied().unwrap_or(old)
    }

    fn commit(&mut self, id: Sha, is_pack: bool) -> Result<()> {
        if self.new_ids.contains_key(&id) {
            return Ok(());
        }
        let old = self.source.find_commit(id)?;
        let (mut commit, old_tree) = (RawCommit::of(&old), sha(old.tree_id())?);
        let mut tree = old_tree;
        if !is_pack {
            tree = self.tree(old_tree, "")?;
        } else if let Some((hash, pack)) = pack::redacted(self.source, id, self.purged)? {
            let mut objects = NewObjects::default();
            tree = runs::add_tree(self.source, &pack, &mut objects)?;
            objects.store(self.target)?;
            commit.message = String::from_utf8_lossy(&commit.message)
                .replace(&hash.hex(), &pack.hash.hex())
                .into();
            self.found.packs.insert(hash, pack.hash);
        }
        let old_parents = old.parent_ids().map(sha).collect::<Result<Vec<_>>>()?;
        let parents = Vec::from_iter(old_parents.iter().map(|&parent| self.new_id(parent)));
        let holds_it = redact(self.purged, &self.source.object(id)?.1).is_some();
        if !holds_it && tree == old_tree && parents == old_parents {
            self.new_ids.insert(id, id);
            return Ok(());
        }

        for text in commit.headers.iter_mut().chain([&mut commit.message]) {
            if let Some(redacted) = redact(self.purged, text) {
                *text = redacted;
            }
        }
        commit.message = with_new_shas(&commit.message, |old| self.new_id(old));
        commit.headers.push(format!("{FORMER_HEADER} {id}\n").into());
        self.found.messages += usize::from(holds_it);
        self.found.commits += usize::from(!is_pack);
        self.replace(id, ObjectType::Commit, Some(commit.write(tree, &parents))).map(drop)
    }

    fn tree(&mut self, id: Sha, folder: &str) -> Result<Sha> {
        if let Some(&known) = self.new_ids.get(&id) {
            return Ok(known);
        }
        let old = self.source.tree(Some(id))?;
        let entries = tree::read(&old)?;
        let has_it_in_a_name = redact(self.purged, &old).is_some();
        let new_name = |name| has_it_in_a_name.then(|| redact(self.purged, name)).flatten();
        let names = Vec::from_iter(entries.keys().map(|name| new_name(name)));
        let (mut new, mut is_changed) = (Vec::new(), has_it_in_a_name);
        for (entry, name) in entries.into_values().zip(&names) {
            let entry = entry.named(name.as_deref().unwrap_or(entry.name));
            let path = || format!("{folder}{}", String::from_utf8_lossy(entry.name));
            let id = match self.new_ids.get(&entry.id) {
                Some(&known) => known,
                None if entry.is_submodule() => entry.id,
                None if entry.is_folder() => self.tree(entry.id, &(path() + "/"))?,
                None => self.blob(entry.id)?,
            };
            if self.dropped.contains(&entry.id) {
                self.found.pictures.extend((!entry.is_folder()).then(path));
                is_changed = true;
                continue;
            }
            if name.is_some() || id != entry.id && !entry.is_folder() {
                self.found.paths.insert(path());
            }
            is_changed |= id != entry.id;
            new.push(entry.with_id(id));
        }
        if has_it_in_a_name
            && HashSet::<_>::from_iter(new.iter().map(|entry| entry.name)).len() < new.len()
        {
            return Err(Code::InvalidSource
                .error(format!("without that text, two names in /{folder} would be the same")));
        }
        if is_changed && new.is_empty() {
            self.dropped.insert(id);
        }
        self.replace(id, ObjectType::Tree, is_changed.then(|| tree::write(new)))
    }

    fn blob(&mut self, id: Sha) -> Result<Sha> {
        let (bytes, is_named) = (self.source.blob(id)?, is_purged(self.purged, id));
        let redacted = redact(self.purged, &bytes);
        self.found.is_of_picture |= is_named;
        // A mask would break a binary picture, and could not hide what it shows.
        if is_named || redacted.is_some() && Kind::binary(&bytes).is_some() {
            self.dropped.insert(id);
            return self.replace(id, ObjectType::Blob, None);
        }
        self.found.versions += usize::from(redacted.is_some());
        self.replace(id, ObjectType::Blob, redacted)
    }

    /// With no new bytes, the object stays.
    fn replace(&mut self, old: Sha, kind: ObjectType, bytes: Option<Vec<u8>>) -> Result<Sha> {
        let new = bytes.map_or(Ok(old), |bytes| self.waiting.add(kind, bytes.into()))?;
        self.new_ids.insert(old, new);
        if self.waiting.bytes() > BATCH_BYTES {
            mem::take(&mut self.waiting).store(self.target)?;
        }
        Ok(new)
    }
}
