//! Reading commits for the index: who made them, and which pages they changed.

use std::collections::HashMap;
use std::sync::Arc;

use git2::{Commit, Delta, DiffFindOptions, DiffOptions};

use super::message::{self, Move, PictureNote, Purge, Trailers};
use super::pictures::{PICTURES, PictureChange};
use super::tree::{self, TreeEntry};
use super::{Handle, oid, sha};
use crate::model::api::{Intent, Provenance, Sighting};
use crate::model::{PagePath, Sha};
use crate::server::error::Result;

/// Past this many candidates for one file, only identical files count as renamed.
const RENAME_LIMIT: usize = 1000;

#[derive(Clone)]
pub struct CommitRecord {
    pub sha: Sha,
    pub author: String,
    pub email: String,
    /// The author time, in Unix seconds.
    pub time: i64,
    /// The committer's time.
    pub committed: i64,
    pub subject: String,
    pub provenance: Provenance,
    pub push_id: Option<String>,
    /// ctxd did not write it, or cannot tell who wrote those before it.
    pub is_foreign: bool,
    pub purge: Option<Purge>,
    /// The object that hides the commits before this one.
    pub cut_by: Option<Sha>,
    pub changes: Vec<PageChange>,
    pub pictures: Vec<PictureChange>,
    /// Only if the commit was made for its pictures, and changes no page.
    pub picture_note: Option<PictureNote>,
    /// Shared by the parts of a large commit.
    pub sightings: Arc<[Sighting]>,
}

impl CommitRecord {
    pub fn has_moves(&self) -> bool {
        self.changes.iter().any(|change| change.moved_from.is_some())
    }

    /// The sections that it vouches for, as only a commit that changes no page does.
    pub fn confirmed(&self) -> &[Sighting] {
        if self.changes.is_empty() { &self.sightings } else { &[] }
    }
}

#[derive(Clone)]
pub struct PageChange {
    pub path: PagePath,
    pub old_blob: Option<Sha>,
    /// `None` when the commit removed the page.
    pub blob: Option<Sha>,
    pub moved_from: Option<PagePath>,
    pub moved_to: Option<PagePath>,
    pub intent: Intent,
}

/// Reads commits fastest in their order.
pub struct CommitReader<'h> {
    git: &'h Handle,
    /// Each folder's tree as of the last commit that changed it: the old side for the next one.
    folders: HashMap<String, (Sha, Vec<u8>)>,
}

impl Handle {
    /// Whether ctxd wrote the commit.
    pub fn is_ours(&self, commit: Sha) -> Result<bool> {
        Ok(message::trailers(&self.find_commit(commit)?)?.is_some())
    }

    pub fn commit_reader(&self) -> CommitReader<'_> {
        CommitReader { git: self, folders: HashMap::new() }
    }

    /// The first-parent commits after `known`, oldest first; `None` if `known` is not among them.
    pub fn commits_after(&self, known: Option<Sha>) -> Result<Option<Vec<Sha>>> {
        self.commits_between(known, self.head()?)
    }

    /// The commits from the newest that cannot be compared with its parent on, and the object that
    /// is in the way. Fails if that commit's own folders cannot be read.
    pub fn commits_since_damage(&self) -> Result<Option<(Vec<Sha>, Sha)>> {
        let (mut reader, mut commits, mut next) = (self.commit_reader(), Vec::new(), self.head()?);
        while let Some(commit) = next {
            commits.push(commit);
            if let Err(error) = reader.describe(commit) {
                let object = error.damaged_object().ok_or(error)?;
                reader.describe_as_first(commit, object)?;
                commits.reverse();
                return Ok(Some((commits, object)));
            }
            next = self.parent_of(commit)?;
        }
        Ok(None)
    }

    /// A commit's subject, and the rest.
    pub fn message_of(&self, commit: Sha) -> Result<(String, Provenance)> {
        let commit = self.find_commit(commit)?;
        Ok((
            message::subject(&commit),
            message::provenance(&commit, message::trailers(&commit)?.as_ref()),
        ))
    }

    fn parent_of(&self, commit: Sha) -> Result<Option<Sha>> {
        self.find_commit(commit)?.parent_ids().next().map(sha).transpose()
    }

    pub(super) fn commits_between(
        &self,
        known: Option<Sha>,
        tip: Option<Sha>,
    ) -> Result<Option<Vec<Sha>>> {
        let (mut commits, mut next) = (Vec::new(), tip);
        while next != known {
            let Some(commit) = next else { return Ok(None) };
            commits.push(commit);
            next = self.parent_of(commit)?;
        }
        commits.reverse();
        Ok(Some(commits))
    }
}

impl CommitReader<'_> {
    /// A commit, compared with its first parent.
    pub fn describe(&mut self, id: Sha) -> Result<CommitRecord> {
        let commit = self.git.find_commit(id)?;
        let tree_of = |parent| self.git.tree_of(sha(parent)?);
        let old_tree = commit.parent_ids().next().map(tree_of).transpose()?;
        self.compare_with(&commit, old_tree)
    }

    /// A commit as the start of a history. It brings everyone's pages, so it is given no author.
    pub fn describe_as_first(&mut self, id: Sha, cut_by: Sha) -> Result<CommitRecord> {
        Ok(CommitRecord {
            author: "unknown".into(),
            email: String::new(),
            subject: format!(
                "The history up to here cannot be read: the object {cut_by} is damaged"
            ),
            provenance: Provenance::default(),
            push_id: None,
            is_foreign: true,
            cut_by: Some(cut_by),
            ..self.compare_with(&self.git.find_commit(id)?, None)?
        })
    }

    /// The pages that the second commit has, and the first does not have alike.
    pub(super) fn pages_between(&mut self, commits: [Sha; 2]) -> Result<Vec<PagePath>> {
        let ([old, new], mut changes) =
            (commits.map(|commit| self.git.tree_of(commit)), Vec::new());
        self.compare("", [Some(old?), Some(new?)], &mut changes, &mut Vec::new())?;
        Ok(changes
            .into_iter()
            .filter(|change| change.blob.is_some())
            .map(|change| change.path)
            .collect())
    }

    fn compare_with(&mut self, commit: &Commit<'_>, old_tree: Option<Sha>) -> Result<CommitRecord> {
        let trees = [old_tree, Some(sha(commit.tree_id())?)];
        let (mut changes, mut pictures) = (Vec::new(), Vec::new());
        self.compare("", trees, &mut changes, &mut pictures)?;
        let trailers = message::trailers(commit)?;
        let provenance = message::provenance(commit, trailers.as_ref());
        let is_foreign = trailers.is_none();
        let Trailers { push_id, moves, intents, sightings, purge, pictures: note, .. } =
            match trailers {
                Some(trailers) => trailers,
                None => {
                    Trailers { moves: self.detect_moves(trees, &changes)?, ..Trailers::default() }
                }
            };
        link_moves(&mut changes, moves);
        let mut intents = HashMap::<_, _>::from_iter(intents);
        for change in &mut changes {
            change.intent = intents.remove(&change.path).unwrap_or_default();
        }

        let author = commit.author();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(CommitRecord {
            sha: sha(commit.id())?,
            author: text(author.name_bytes()),
            email: text(author.email_bytes()),
            time: author.when().seconds(),
            committed: commit.time().seconds(),
            subject: message::subject(commit),
            provenance,
            push_id,
            is_foreign,
            purge,
            cut_by: None,
            pictures,
            picture_note: note.filter(|_| changes.is_empty()),
            changes,
            sightings: sightings.into(),
        })
    }

    /// libgit2's own diff visits every file. This one opens only the folders that differ.
    fn compare(
        &mut self,
        folder: &str,
        [old_id, new_id]: [Option<Sha>; 2],
        changes: &mut Vec<PageChange>,
        pictures: &mut Vec<PictureChange>,
    ) -> Result<()> {
        let remembered = self.folders.remove(folder).filter(|(id, _)| Some(*id) == old_id);
        let old = remembered.map_or_else(|| self.git.tree(old_id), |(_, tree)| Ok(tree))?;
        let new = self.git.tree(new_id)?;
        for pair in tree::differences(&old, &new)? {
            let Some(entry) = pair[0].or(pair[1]) else { continue };
            let Ok(name) = str::from_utf8(entry.name) else { continue };
            let path = format!("{folder}{name}");
            if entry.is_folder() {
                let trees = pair.map(|entry| Some(entry?.id));
                // Skipping folders that can hold no page also bounds the depth of this recursion.
                if format!("{path}/x.md").parse::<PagePath>().is_ok() {
                    self.compare(&format!("{path}/"), trees, changes, pictures)?;
                } else if path == PICTURES {
                    *pictures = self.git.pictures_between(trees)?;
                }
            } else if let Ok(path) = path.parse() {
                let [old_blob, blob] =
                    pair.map(|entry| Some(entry.filter(TreeEntry::is_regular_file)?.id));
                if old_blob.or(blob).is_some() {
                    changes.push(PageChange {
                        path,
                        old_blob,
                        blob,
                        moved_from: None,
                        moved_to: None,
                        intent: Intent::default(),
                    });
                }
            }
        }
        self.folders.extend(new_id.map(|id| (folder.to_owned(), (id, new))));
        Ok(())
    }

    /// Git's rename detection, among the pages that this commit added and removed.
    fn detect_moves(&self, trees: [Option<Sha>; 2], changes: &[PageChange]) -> Result<Vec<Move>> {
        if changes.iter().all(|c| c.blob.is_some()) || changes.iter().all(|c| c.old_blob.is_some())
        {
            return Ok(Vec::new());
        }
        let mut options = DiffOptions::new();
        options.disable_pathspec_match(true);
        for change in changes.iter().filter(|c| c.blob.is_none() || c.old_blob.is_none()) {
            options.pathspec(change.path.as_str());
        }
        let Handle { git, .. } = self.git;
        let [old, new] = trees.map(|tree| tree.map(|tree| git.find_tree(oid(tree))).transpose());
        let mut diff = git.diff_tree_to_tree(old?.as_ref(), new?.as_ref(), Some(&mut options))?;
        let mut similar = DiffFindOptions::new();
        if let Err(error) =
            diff.find_similar(Some(similar.renames(true).rename_limit(RENAME_LIMIT)))
        {
            // libgit2 does not say which object it could not read.
            let mut blobs = changes.iter().filter_map(|change| change.blob.xor(change.old_blob));
            blobs.try_for_each(|blob| self.git.blob(blob).map(drop))?;
            return Err(error.into());
        }
        let page = |file: git2::DiffFile<'_>| file.path()?.to_str()?.parse().ok();
        let renames = diff.deltas().filter(|delta| delta.status() == Delta::Renamed);
        Ok(renames
            .filter_map(|delta| Some((page(delta.old_file())?, page(delta.new_file())?)))
            .collect())
    }
}

/// Keeps only the moves that the trees bear out: from a page removed to a page added.
fn link_moves(changes: &mut [PageChange], moves: Vec<Move>) {
    if moves.is_empty() {
        return;
    }
    let mut unlinked: HashMap<_, _> =
        changes.iter().enumerate().map(|(at, c)| (c.path.clone(), at)).collect();
    for (from, to) in moves {
        if let (Some(source), Some(target)) = (unlinked.remove(&from), unlinked.remove(&to))
            && changes[source].blob.is_none()
            && changes[target].old_blob.is_none()
        {
            changes[source].moved_to = Some(to);
            changes[target].moved_from = Some(from);
        }
    }
}
