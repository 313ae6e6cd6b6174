//! Taking a text out of a repo. A copy without it is built aside and checked, and then takes the
//! repo's place. No server may be running.

mod pack;
mod rewrite;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use self::rewrite::Rewriter;
use super::message::{self, Purge};
use super::pictures::PICTURES;
use super::staging::{ALTERNATES, sync_tree};
use super::{Author, BRANCH, GitRepo, Handle, NewCommit, StagedRepo, Store, Trailers, oid, sha};
use crate::model::api::Code;
use crate::model::page::{Frontmatter, Page};
use crate::model::picture::is_purged;
use crate::model::run::Digest;
use crate::model::secret::{MASK, Purged, redact};
use crate::model::{PagePath, RepoId, Sha};
use crate::server::error::{Error, Result};

/// Where the text was.
#[derive(Default)]
pub struct Redaction {
    /// What was purged is a picture, and no text.
    pub is_of_picture: bool,
    /// How many versions of files.
    pub versions: usize,
    /// Their paths, without it.
    pub paths: BTreeSet<String>,
    /// The paths of the pictures that are left out: the purged one, or binary ones that hold the text.
    pub pictures: BTreeSet<String>,
    /// How many commits had it in their message or author.
    pub messages: usize,
    /// How many commits have a new sha.
    pub commits: usize,
    /// From each pack's old hash to its new one.
    pub packs: BTreeMap<Digest, Digest>,
    /// The pages whose frontmatter cannot be read now, since YAML takes the mask for a list.
    pub malformed: Vec<PagePath>,
}

impl Handle {
    /// Whether any object does, even one that no ref leads to.
    pub fn holds(&self, text: &Purged) -> Result<bool> {
        let mut ids = Vec::new();
        self.git.odb()?.foreach(|&id| {
            ids.push(id);
            true
        })?;
        let purged = std::slice::from_ref(text);
        for id in ids {
            if is_purged(purged, sha(id)?) || redact(purged, &self.object(sha(id)?)?.1).is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Store {
    /// `purged` is made from `text`. The copy has only what its refs lead to, and a last commit
    /// that records the purge.
    pub fn stage_purged(
        &self,
        source: &GitRepo,
        text: &str,
        purged: &Purged,
    ) -> Result<(StagedRepo, Redaction)> {
        if message::is_structure(text) || MASK.contains(text) || PICTURES.contains(text) {
            return Err(inseparable());
        }
        let staged = self.stage_borrowing(source)?;
        let copy = staged.repo();

        let (old_head, refs, mut redaction) = source.with(|git| {
            let mut rewriter = Rewriter::new(git, &copy, purged);
            let refs = rewriter.refs()?;
            Ok((git.head()?, refs, rewriter.finish()?))
        })?;
        let (head, pages) = copy.with(|git| {
            for (name, tip) in &refs {
                git.git.reference(name, oid(*tip), false, "purge")?;
            }
            let head = refs.iter().find(|(name, _)| name == BRANCH).map(|(_, tip)| *tip);
            let changed =
                old_head.zip(head).map(|both| git.commit_reader().pages_between(both.into()));
            let pages = changed.transpose()?.unwrap_or_default();
            for page in &pages {
                let is_malformed = |commit: Option<Sha>| -> Result<bool> {
                    let blob = commit.map(|commit| git.id_at(commit, page)).transpose()?.flatten();
                    Ok(matches!(
                        Page::parse(&git.text(blob)?).frontmatter,
                        Frontmatter::Malformed(_)
                    ))
                };
                if is_malformed(head)? && !is_malformed(old_head)? {
                    redaction.malformed.push(page.clone());
                }
            }
            Ok((head, pages))
        })?;
        copy.commit(head, &[record(Purge { text: purged.clone(), pages }, &redaction)])?;
        copy.note_history();
        copy.pack_anew(&copy.with(Handle::reachable)?)?;
        fs::remove_file(staged.folder.path().join(ALTERNATES))?;

        // With handles that never knew the source.
        let alone = staged.repo();
        alone.with(Handle::verify)?;
        if alone.with(|git| git.holds(purged))? {
            return Err(inseparable());
        }
        sync_tree(staged.folder.path())?;
        Ok((staged, redaction))
    }

    /// Deletes the repo's present folder.
    pub fn replace(&self, id: &RepoId, mut staged: StagedRepo) -> Result<()> {
        drop(self.pool.take_all(&self.path_of(id)));
        self.root.replace(&self.path_of(id), staged.folder.path())?;
        staged.folder.disable_cleanup(true);
        Ok(())
    }
}

fn record(purge: Purge, found: &Redaction) -> NewCommit {
    let (Redaction { versions, messages, .. }, packs) = (found, found.packs.len());
    NewCommit {
        originals: Vec::new(),
        pictures: Vec::new(),
        author: Author::operator(),
        message: match found.is_of_picture {
            true => "Purge a picture".into(),
            false => format!(
                "Purge a text\n\nIt was in {versions} version(s), {messages} commit(s) and {packs} pack(s)."
            ),
        },
        trailers: Trailers { purge: Some(purge), ..Trailers::default() },
        edits: Vec::new(),
    }
}

fn inseparable() -> Error {
    Code::InvalidSource.error("that text is part of how the repo itself is written, so it cannot be taken out; give more of the secret")
}
