//! Copying someone else's repository, which is only ever read.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use git2::{BranchType, Config, ErrorCode, Oid, Repository, RepositoryOpenFlags};

use super::notes::OtherFiles;
use super::staging::sync_tree;
use super::{BRANCH, GitRepo, Handle, StagedRepo, Store, entries, oid, runs, sha};
use crate::model::api::Code;
use crate::server::error::{Error, Result};

/// As deep as git itself follows object folders that borrow from others.
const MAX_ALTERNATE_DEPTH: usize = 5;

/// A repository to copy from, bare or not, as of the moment when it was opened.
pub struct Source {
    path: PathBuf,
    git: Repository,
    /// Read before any object is, so that commits made during a copy cannot leave a gap.
    tip: Option<Oid>,
    packs: Option<Oid>,
}

/// How a source's history stands to a repo's.
pub enum Standing {
    Contained,
    Ahead,
    Diverged,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        super::configure();
        let git = Repository::open_ext(path, RepositoryOpenFlags::NO_SEARCH, [] as [&OsStr; 0]);
        // libgit2 does not open most of these, and its own reason would help nobody.
        let folders = match &git {
            Ok(git) => vec![git.commondir().to_owned()],
            Err(_) => vec![path.join(".git"), path.into()],
        };
        if let Some(why) = folders.iter().find_map(|folder| why_unfit(&folder.join("config"))) {
            return Err(refused(path, why));
        }
        let git = git.map_err(|error| {
            refused(path, "it is not a git repository that can be read").because(error)
        })?;
        Ok(Self {
            path: path.into(),
            tip: tip(&git)?,
            packs: git.refname_to_id(runs::REF).ok(),
            git,
        })
    }

    pub fn has_commits(&self) -> bool {
        self.tip.is_some()
    }

    /// Sorts the files at its tip that are not pages.
    pub fn others(&self) -> Result<OtherFiles> {
        let mut index = git2::Index::new()?;
        index.read_tree(&self.git.find_commit(self.tip()?)?.tree()?)?;
        OtherFiles::among(&index)
    }

    pub fn standing(&self, repo: &GitRepo) -> Result<Standing> {
        let tip = self.tip()?;
        let includes = |git: &Repository, head: Oid, commit: Oid| -> Result<bool> {
            Ok(head == commit
                || git.odb()?.exists(commit) && git.graph_descendant_of(head, commit)?)
        };
        repo.with(|ours| {
            Ok(match ours.head()?.map(oid) {
                Some(head) if includes(&ours.git, head, tip)? => Standing::Contained,
                Some(head) if !includes(&self.git, tip, head)? => Standing::Diverged,
                _ => Standing::Ahead,
            })
        })
    }

    fn tip(&self) -> Result<Oid> {
        let tip = self.tip.ok_or_else(|| refused(&self.path, "its HEAD names no commit"))?;
        sha(tip).map(oid)
    }
}

impl Store {
    /// Copies a repository, with its current branch as ours, and a mirror's packs.
    pub fn stage_copy(&self, source: &Source) -> Result<StagedRepo> {
        let packs = source.packs.map(|tip| (runs::REF.into(), tip));
        let refs = Vec::from_iter([(BRANCH.into(), source.tip()?)].into_iter().chain(packs));
        self.stage_with(source.git.commondir(), &refs)
    }

    /// Copies one of our repositories with all its refs. Its upkeep must be paused.
    pub fn stage_mirror(&self, source: &GitRepo) -> Result<StagedRepo> {
        self.stage_with(&source.path, &source.with(Handle::refs)?)
    }

    /// Object files are copied as they are, like `git clone --local` does: that keeps every sha,
    /// and takes time in proportion to their size on disk.
    fn stage_with(&self, git_dir: &Path, refs: &[(String, Oid)]) -> Result<StagedRepo> {
        let staged = self.stage()?;
        let target = staged.folder.path();
        let copy: Transfer = |from, to| fs::copy(from, to).map(drop);
        transfer_objects(
            &git_dir.join("objects"),
            &target.join("objects"),
            MAX_ALTERNATE_DEPTH,
            copy,
        )?;
        if git_dir.join("shallow").exists() {
            fs::copy(git_dir.join("shallow"), target.join("shallow"))?;
        }
        staged.repo().with(|copy| {
            for (name, tip) in refs {
                copy.git.reference(name, *tip, false, "copy")?;
            }
            Ok(())
        })?;
        sync_tree(target)?;
        Ok(staged)
    }

    /// Moves a repo's branch to the tip of a source that is ahead. No server may be running.
    pub fn fast_forward(&self, repo: &GitRepo, source: &Source) -> Result<()> {
        // By way of a staged copy, so that the repo never holds half a file.
        let staged = self.stage_copy(source)?;
        staged.repo().with(Handle::verify)?;
        let (from, to) = (staged.folder.path().join("objects"), repo.path.join("objects"));
        transfer_objects(&from, &to, 0, |from, to| fs::rename(from, to))?;
        sync_tree(&to)?;
        repo.clear_leftovers()?;
        repo.with(|ours| Ok(ours.git.reference(BRANCH, source.tip()?, true, "import").map(drop)?))
    }
}

/// What a repository's settings say against copying it, and what to do.
fn why_unfit(config: &Path) -> Option<&'static str> {
    let config = Config::open(config).ok()?;
    let is = |name, value: &str| config.get_string(name).is_ok_and(|found| found == value);
    let mut is_partial = config.get_string("extensions.partialclone").is_ok();
    let promisors = config.entries(Some(r"^remote\..*\.promisor$")).ok()?;
    let is_on = |name: &str| config.get_bool(name).unwrap_or(false);
    promisors.for_each(|entry| is_partial |= entry.name().is_ok_and(is_on)).ok()?;
    if is_partial {
        Some("it is a partial clone, which lacks objects; clone it again without --filter")
    } else if is("extensions.objectformat", "sha256") {
        Some(
            "it uses SHA-256; pipe `git fast-export --all` into `git fast-import` in a SHA-1 \
             repository, and import that",
        )
    } else if is("extensions.refstorage", "reftable") {
        Some("its refs are in a reftable; import a clone made with `git clone --ref-format=files`")
    } else {
        None
    }
}

fn refused(source: &Path, why: &str) -> Error {
    Code::InvalidSource.error(format!("cannot import {}: {why}", source.display()))
}

fn tip(origin: &Repository) -> Result<Option<Oid>> {
    match origin.head() {
        Ok(head) => Ok(Some(head.peel_to_commit()?.id())),
        // A bare repository often names `master` while its one branch is called otherwise.
        Err(error) if error.code() == ErrorCode::UnbornBranch => {
            let branches =
                origin.branches(Some(BranchType::Local))?.collect::<Result<Vec<_>, _>>()?;
            Ok(match branches.as_slice() {
                [(only, _)] => only.get().target(),
                _ => origin.refname_to_id(BRANCH).ok(),
            })
        }
        Err(error) => Err(error.into()),
    }
}

type Transfer = fn(&Path, &Path) -> io::Result<()>;

fn transfer_objects(from: &Path, to: &Path, depth: usize, transfer: Transfer) -> io::Result<()> {
    for folder in entries(from)? {
        let name = folder.file_name();
        if name != "pack" && !is_hex(&name, 2) {
            continue;
        }
        fs::create_dir_all(to.join(&name))?;
        for file in entries(&folder.path())? {
            let (path, copy) = (file.path(), to.join(&name).join(file.file_name()));
            let is_pack =
                path.extension().is_some_and(|extension| extension == "pack" || extension == "idx");
            if (is_pack || is_hex(&file.file_name(), 38)) && !copy.exists() {
                transfer(&path, &copy)?;
            }
        }
    }
    if depth > 0 {
        alternates(from)
            .iter()
            .try_for_each(|other| transfer_objects(other, to, depth - 1, transfer))?;
    }
    Ok(())
}

fn alternates(objects: &Path) -> Vec<PathBuf> {
    let list = fs::read_to_string(objects.join("info/alternates")).unwrap_or_default();
    list.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| objects.join(line))
        .collect()
}

fn is_hex(name: &OsStr, digits: usize) -> bool {
    name.len() == digits && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
}
