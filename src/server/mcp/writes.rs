//! A repo as the store of a tool's write. The write is a push of one page, merged like any other.

use futures_util::TryStreamExt;

use super::base::{self, Base};
use super::repo::Repo;
use crate::model::api::{
    Commit, EvolutionEntry, EvolutionQuery, HistoryQuery, PushFile, PushRequest, Pushed,
};
use crate::model::outcome::Landing;
use crate::model::{PageName, PagePath, Sha};
use crate::server::service::Located;
use crate::tools::edits::{changed_since_read, name_taken, text_of};
use crate::tools::store::{Loaded, Named, PageStore, Plan, Purpose, Stored};
use crate::tools::{CommitOptions, Declared, Error, Result, Seen};

pub struct RepoStore<'r> {
    repo: &'r Repo,
    options: &'r CommitOptions,
    /// `None` until a page has been loaded.
    parent: Option<Parent>,
}

/// The version that a change is made to.
struct Parent {
    sha: Sha,
    bytes: Vec<u8>,
    /// The page's latest commit at the time.
    latest: Sha,
}

impl<'r> RepoStore<'r> {
    pub fn new(repo: &'r Repo, options: &'r CommitOptions) -> Self {
        Self { repo, options, parent: None }
    }

    /// The commit that a `base` names, and what the agent was sent of the page as it was then.
    fn read_with(&self, path: &PagePath, base: &str) -> Result<(Sha, Seen)> {
        let base = Base::parse(base)?;
        let version = self.repo.version(path, Some(base.commit.clone()));
        let version = version.ok().flatten().ok_or_else(base::foreign)?;
        Ok((version.sha, base.seen(text_of(path, &version.bytes)?.to_owned())?))
    }

    /// `None` if it conflicts.
    fn push(&self, file: PushFile, summary: String) -> Result<Option<Pushed>> {
        let Declared { agent, run } = self.repo.declared.clone();
        let request = PushRequest {
            message: self.options.message.clone().unwrap_or(summary),
            files: vec![file],
            merge: true,
            agent,
            run,
            ..PushRequest::default()
        };
        Ok(self.repo.wait(self.repo.access.push(request))?.pushed.pop())
    }
}

impl PageStore for RepoStore<'_> {
    fn user(&self) -> Result<(String, String)> {
        let user = self.repo.access.caller().user();
        Ok(user.map(|user| (user.name.clone(), user.email.clone())).unwrap_or_default())
    }

    fn look_up(&self, page: &PageName) -> Result<Option<Named>> {
        if self.options.base.is_none() {
            return Ok(self.repo.look_up(page)?.map(named));
        }
        // An agent with a base means the page that it read, so that must still be there.
        let path = self.locate(page, None)?.present()?;
        self.repo.existing(&parse(&path)?, None)?;
        Ok(Some(Named { path, former: None }))
    }

    fn locate(&self, page: &PageName, _: Option<&str>) -> Result<Named> {
        self.repo.locate(page).map(named)
    }

    fn place(&self, name: &PageName, from: Option<&str>) -> Result<String> {
        Ok(name.place_from(from, |folder| self.repo.has_pages_in(folder))?)
    }

    fn load(&mut self, path: &str, purpose: Purpose) -> Result<Loaded> {
        let path = parse(path)?;
        let now = self.repo.existing(&path, None)?;
        let mut parent = Parent { sha: now.sha, bytes: now.bytes, latest: now.sha };
        let seen = match &self.options.base {
            None if purpose == Purpose::Move => None,
            None => Some(Seen::none_of(text_of(&path, &parent.bytes)?.to_owned())),
            Some(base) => {
                let (sha, seen) = self.read_with(&path, base)?;
                // For the same text the latest commit is the better parent: the page may have moved.
                if purpose != Purpose::Add && seen.text.as_bytes() != parent.bytes {
                    (parent.sha, parent.bytes) = (sha, seen.text.clone().into());
                }
                Some(seen)
            }
        };
        Ok(Loaded { bytes: self.parent.insert(parent).bytes.clone(), seen })
    }

    fn store(&mut self, Plan { path, action, summary, authored, .. }: Plan) -> Result<Stored> {
        let parent = self.parent.as_ref();
        let file = action.into_file(path, parent.map(|parent| parent.sha));
        if file.delete && parent.is_none() {
            return Err(Repo::no_version(path, None));
        }
        if file.moved_from.is_some() {
            let is_stale = parent.is_some_and(|parent| parent.sha != parent.latest);
            let refusal = if is_stale { changed_since_read(path) } else { name_taken(&file.path) };
            let pushed = self.push(file, summary)?.ok_or(refusal)?;
            let landing = pushed.sha.map_or(Landing::Unchanged, Landing::Committed);
            return Ok(Stored { landing, ..Stored::default() });
        }
        let text = file.content.clone();
        let base = |sha| Some(base::of(sha, text.as_ref()?, authored.as_ref()?));
        let is_same =
            |parent: &&Parent| text.as_ref().is_some_and(|it| it.as_bytes() == parent.bytes);
        // If this were pushed, it would count as an old client's unedited copy.
        if let Some(parent) = parent.filter(is_same) {
            let base = base(parent.sha);
            return Ok(Stored { landing: Landing::Unchanged, base, ..Stored::default() });
        }
        let Some(Pushed { sha: Some(sha), merged, .. }) = self.push(file, summary)? else {
            return Err(conflict(path, parent));
        };
        let is_commit = parent.is_none_or(|parent| parent.latest != sha);
        let landing = if is_commit { Landing::Committed(sha) } else { Landing::Unchanged };
        Ok(Stored { landing, merged, base: base(sha).filter(|_| !merged), ..Stored::default() })
    }

    fn past_version(&self, path: &str, at: Option<&str>) -> Result<(String, Option<Sha>)> {
        if at.is_none() {
            return Err(
                Error::refused("this needs `at`").hint("ctx_history lists the page's commits")
            );
        }
        let version = self.repo.existing(&parse(path)?, at)?;
        Ok((text_of(path, &version.bytes)?.to_owned(), Some(version.sha)))
    }

    fn history(&self, path: &str, query: &HistoryQuery) -> Result<Vec<Commit>> {
        self.repo.commits(&parse(path)?, query)
    }

    fn evolution(
        &self,
        path: &str,
        query: &EvolutionQuery,
        take: &mut dyn FnMut(Vec<EvolutionEntry>),
    ) -> Result<()> {
        let path = parse(path)?;
        let mut batches = self.repo.view(async |view| view.evolution(&path, query).await)?;
        while let Some(batch) = self.repo.wait(batches.try_next())? {
            take(batch);
        }
        Ok(())
    }
}

/// Why a push was refused as a conflict.
fn conflict(path: &str, parent: Option<&Parent>) -> Error {
    match parent {
        None => Error::refused(format!("someone has just made {path}")).hint("read it, then write"),
        Some(parent) => {
            Error { lost_race: parent.sha == parent.latest, ..changed_since_read(path) }
        }
    }
}

fn named(Located { path, former }: Located) -> Named {
    Named { path: path.to_string(), former: former.map(|path| path.to_string()) }
}

fn parse(path: &str) -> Result<PagePath> {
    path.parse().map_err(Error::refused)
}
