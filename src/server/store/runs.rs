//! Packs, kept under a ref of their own. Each commit's tree is one pack, `manifest.json` and
//! `objects/<2 hex>/<62 hex>`, so a write costs the same however many packs there are.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use git2::{ObjectType, OdbLookupFlags};

use super::raw_commit::RawCommit;
use super::tree::TreeEntry;
use super::write::NewObjects;
use super::{Author, GitRepo, Handle, blob_id, message, oid};
use crate::model::Sha;
use crate::model::api::Code;
use crate::model::run::{Digest, Label};
use crate::server::error::{Error, Result};

pub(super) const REF: &str = "refs/ctx/packs";
const MANIFEST: &str = "manifest.json";
const FORMAT_TRAILER: &str = "Ctx-Pack-Format: ";
const FORMAT: &str = "1";
const LABEL_TRAILER: &str = "Ctx-Label: ";

/// A pack whose contents have been checked against its manifest.
pub struct NewPack {
    pub hash: Digest,
    pub manifest: Vec<u8>,
    pub contents: BTreeMap<Digest, String>,
}

pub struct PackCommit {
    pub sha: Sha,
    pub author: String,
    pub time: i64,
    pub label: Option<Label>,
    pub manifest: Vec<u8>,
}

impl GitRepo {
    /// Syncs the pack, then moves the ref if it is still at `parent`. Only the one writer of this
    /// repo may call it.
    pub fn commit_pack(
        &self,
        parent: Option<Sha>,
        pack: &NewPack,
        author: &Author,
        label: Option<&Label>,
    ) -> Result<()> {
        self.with(|handle| {
            let mut objects = NewObjects::default();
            let tree = add_tree(handle, pack, &mut objects)?;
            let mut text = format!("Pack {}\n\n{FORMAT_TRAILER}{FORMAT}\n", pack.hash.hex());
            text.extend(label.map(|label| format!("{LABEL_TRAILER}{}\n", label.as_str())));
            let server = Author {
                name: message::COMMITTER_NAME.into(),
                email: message::COMMITTER_EMAIL.into(),
            };
            let author = if author.as_in_commit().is_some() { author } else { &server };
            let id = objects.commit(tree, parent, author, &text)?;
            objects.publish(handle, REF, parent, id)
        })
    }
}

/// Leaves out the contents that the repository holds, and holds whole.
pub(super) fn add_tree<'p>(
    git: &Handle,
    pack: &'p NewPack,
    objects: &mut NewObjects<'p>,
) -> Result<Sha> {
    let odb = git.git.odb()?;
    let names = Vec::from_iter(pack.contents.keys().map(Digest::hex));
    let mut folders = BTreeMap::<&str, Vec<TreeEntry<'_>>>::new();
    for (name, content) in names.iter().zip(pack.contents.values()) {
        let id = blob_id(content)?;
        if !odb.exists_ext(oid(id), OdbLookupFlags::NO_REFRESH) || git.blob(id).is_err() {
            objects.blob(content.as_bytes())?;
        }
        let (folder, name) = name.split_at(2);
        folders.entry(folder).or_default().push(TreeEntry::file(name, id));
    }
    let mut root = vec![TreeEntry::file(MANIFEST, objects.blob(&pack.manifest)?)];
    if !folders.is_empty() {
        let add = |(name, files)| Ok(TreeEntry::folder(name, objects.tree(files)?));
        let folders = folders.into_iter().map(add).collect::<Result<Vec<_>>>()?;
        root.push(TreeEntry::folder("objects", objects.tree(folders)?));
    }
    objects.tree(root)
}

fn unlabelled(message: &[u8]) -> Vec<u8> {
    let lines = message.split_inclusive(|&byte| byte == b'\n');
    lines.filter(|line| !line.starts_with(LABEL_TRAILER.as_bytes())).flatten().copied().collect()
}

impl Handle {
    pub fn packs_head(&self) -> Result<Option<Sha>> {
        self.tip_of(REF)
    }

    /// The ref's commits after `known`, oldest first; `None` if it no longer holds that one.
    pub fn pack_commits_after(&self, known: Option<Sha>) -> Result<Option<Vec<Sha>>> {
        self.commits_between(known, self.packs_head()?)
    }

    /// Every commit of the ref, oldest first, with its pack's hash in place of its manifest.
    pub fn packs(&self) -> Result<Vec<(Digest, PackCommit)>> {
        let read = |id| {
            let mut commit = self.pack_commit(id)?;
            Ok((Digest::of(std::mem::take(&mut commit.manifest)), commit))
        };
        self.pack_commits_after(None)?.unwrap_or_default().into_iter().map(read).collect()
    }

    /// The ref's history without these packs: the commits that it needs, and its tip. The same packs
    /// always give the same commits.
    pub(super) fn packs_without(
        &self,
        hashes: &BTreeSet<Digest>,
    ) -> Result<(NewObjects<'static>, Option<Sha>)> {
        let packs = self.packs()?;
        let labelled =
            packs.iter().filter_map(|(hash, commit)| Some((commit.label.as_ref()?.as_str(), hash)));
        let holders = HashMap::<_, _>::from_iter(labelled);
        let (mut objects, mut tip) = (NewObjects::default(), None);
        for (_, PackCommit { sha, label, .. }) in
            packs.iter().filter(|(hash, _)| !hashes.contains(hash))
        {
            let mut commit = RawCommit::of(&self.find_commit(*sha)?);
            // Otherwise the label would quietly mean an older pack again.
            if label.as_ref().is_some_and(|label| hashes.contains(holders[label.as_str()])) {
                commit.message = unlabelled(&commit.message);
            }
            let commit = commit.write(self.tree_of(*sha)?, tip.as_slice());
            tip = Some(objects.add(ObjectType::Commit, commit.into())?);
        }
        Ok((objects, tip))
    }

    pub fn pack_commit(&self, id: Sha) -> Result<PackCommit> {
        let commit = self.find_commit(id)?;
        let text = String::from_utf8_lossy(commit.message_bytes());
        let trailer = |key: &str| text.lines().find_map(|line| line.strip_prefix(key));
        if trailer(FORMAT_TRAILER) != Some(FORMAT) {
            let problem = "this repo's packs were written by a newer ctxd; upgrade the server";
            return Err(Code::UnsupportedRepository.error(problem));
        }
        Ok(PackCommit {
            sha: id,
            author: String::from_utf8_lossy(commit.author().name_bytes()).into_owned(),
            time: commit.time().seconds(),
            label: trailer(LABEL_TRAILER).and_then(|label| label.parse().ok()),
            manifest: self.pack_manifest(id)?,
        })
    }

    pub fn pack_manifest(&self, commit: Sha) -> Result<Vec<u8>> {
        let missing = || Error::internal(anyhow::anyhow!("the commit {commit} has no {MANIFEST}"));
        self.pack_file(commit, MANIFEST)?.ok_or_else(missing)
    }

    /// One of a pack's contents, checked against its hash.
    pub fn pack_content(&self, commit: Sha, hash: Digest) -> Result<String> {
        let digits = hash.hex();
        let bytes =
            self.pack_file(commit, &format!("objects/{}/{}", &digits[..2], &digits[2..]))?;
        let bytes = bytes
            .ok_or_else(|| Code::ObjectNotFound.error(format!("the pack has no object {hash}")))?;
        let text = String::from_utf8(bytes).ok().filter(|text| Digest::of(text) == hash);
        text.ok_or_else(|| Error::internal(anyhow::anyhow!("the object {hash} is damaged")))
    }

    fn pack_file(&self, commit: Sha, path: &str) -> Result<Option<Vec<u8>>> {
        self.id_at(commit, path)?.map(|id| self.blob(id)).transpose()
    }
}
