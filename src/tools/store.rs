//! The pages that a write reads and changes: a checkout's files, or a repo on the server.

use std::ops::Range;

use super::error::{Error, Result};
use super::seen::Seen;
use crate::model::api::{Commit, EvolutionEntry, EvolutionQuery, HistoryQuery, Intent, PushFile};
use crate::model::edit::name_in_fields;
use crate::model::outcome::Landing;
use crate::model::{PageName, Sha};

/// Serves one write, which finds a page, loads it, and stores a [`Plan`] for it.
pub trait PageStore {
    /// The writer's name and email. Both are empty if nobody is signed in.
    fn user(&self) -> Result<(String, String)>;

    /// Where a name leads, or `None` if it is free for a new page.
    fn look_up(&self, page: &PageName) -> Result<Option<Named>>;
    /// Where a name leads. With `at`, a page that was there at that commit counts too.
    fn locate(&self, page: &PageName, at: Option<&str>) -> Result<Named>;
    /// The path that a name gives to a new page, or to the page that moves from `from`.
    fn place(&self, name: &PageName, from: Option<&str>) -> Result<String>;

    /// Fails with `Kind::NotFound` if the page is not there now.
    fn load(&mut self, path: &str, purpose: Purpose) -> Result<Loaded>;
    /// Carries out a plan that was made from the page last loaded.
    fn store(&mut self, plan: Plan) -> Result<Stored>;

    /// A page's text as of `at`, and its commit if `at` names one. By default, as last synced.
    fn past_version(&self, path: &str, at: Option<&str>) -> Result<(String, Option<Sha>)>;
    fn history(&self, path: &str, query: &HistoryQuery) -> Result<Vec<Commit>>;
    /// Hands the entries to `take` in batches, since together they may not fit in memory.
    fn evolution(
        &self,
        path: &str,
        query: &EvolutionQuery,
        take: &mut dyn FnMut(Vec<EvolutionEntry>),
    ) -> Result<()>;
}

/// The page that a slug or a path names.
pub struct Named {
    pub path: String,
    /// The path that the name stands for, if the page has moved from there.
    pub former: Option<String>,
}

impl Named {
    /// The path, unless the page has moved: a page is not changed by a name that it no longer has.
    pub fn present(self) -> Result<String> {
        match self.former {
            None => Ok(self.path),
            Some(former) => Err(Error::not_found(format!("{former} has moved to {}", self.path))
                .hint("use its new name")),
        }
    }
}

/// What a write means to do with the page that it loads.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Replace or remove text.
    Replace,
    /// Add text or rename a heading, which loses nothing.
    Add,
    Move,
}

pub struct Loaded {
    /// The page that the change is made to, which is usually the latest. To replace text, the server
    /// gives the version that the agent read, and merges the result as it does a push.
    pub bytes: Vec<u8>,
    /// What the agent was sent of the page. A checkout gives `None` for a page that was never read,
    /// and lets it be replaced, since it keeps a copy of unpushed text.
    pub seen: Option<Seen>,
}

/// A change to one page, decided and checked, but not yet made.
pub struct Plan<'p> {
    pub path: &'p str,
    pub action: Action,
    /// The default commit message, for the server, where each write is a commit.
    pub summary: String,
    /// What the agent knows of the page afterwards, for a store that remembers its reads.
    pub known: Option<Seen>,
    /// The part of the new text that the agent wrote itself. The server puts that in a `base`.
    pub authored: Option<Range<usize>>,
}

pub enum Action {
    Create(String),
    /// Gives the page a text that lacks some of its old one.
    Replace(String),
    /// Gives the page a text that keeps all of its old one.
    Add(String),
    /// Gives the page an earlier text, whether or not it is there now.
    Restore(String, Intent),
    Delete,
    /// `text` has the new name in its frontmatter. It is `None` for a page that is not UTF-8.
    Move {
        to: String,
        text: Option<String>,
    },
}

impl<'p> Plan<'p> {
    pub fn new(path: &'p str, action: Action, summary: String) -> Self {
        Self { path, action, summary, known: None, authored: None }
    }

    pub fn moving(from: &'p str, to: &str, bytes: &[u8]) -> Self {
        let text = str::from_utf8(bytes).ok().map(|text| name_in_fields(text, to));
        Self::new(from, Action::Move { to: to.into(), text }, format!("Move {from} to {to}"))
    }

    pub fn deleting(path: &'p str) -> Self {
        Self::new(path, Action::Delete, format!("Delete {path}"))
    }

    /// Takes back the `later` commits, or if it is `partial`, some of what they did.
    pub fn restoring(
        path: &'p str,
        at: &str,
        text: String,
        later: &[Commit],
        partial: bool,
    ) -> Self {
        let undoes = later.iter().map(|commit| commit.sha).collect();
        let intent = Intent { undoes, partial, ..Intent::default() };
        Self::new(path, Action::Restore(text, intent), format!("Restore {path} as of {at}"))
    }
}

impl Action {
    /// As a push has it. `parent` is the page's commit, which a new page lacks.
    pub fn into_file(self, path: &str, parent: Option<Sha>) -> PushFile {
        let file = PushFile {
            path: path.to_owned(),
            parent_sha: parent.map(Into::into),
            expect_absent: parent.is_none(),
            ..PushFile::default()
        };
        match self {
            Self::Create(text) | Self::Replace(text) | Self::Add(text) => {
                PushFile { content: Some(text), ..file }
            }
            Self::Restore(text, intent) => PushFile { content: Some(text), intent, ..file },
            Self::Delete => PushFile { delete: true, ..file },
            Self::Move { to, text } => {
                PushFile { path: to, content: text, moved_from: Some(path.to_owned()), ..file }
            }
        }
    }
}

/// The result of storing a plan.
#[derive(Default)]
pub struct Stored {
    pub landing: Landing,
    /// Whether the page also holds what has come in since the agent read it.
    pub merged: bool,
    /// Whether a new page has the name of one that the agent read, and that has been deleted since.
    pub revives: bool,
    /// Where a copy of the old file is, if that had text which was never pushed.
    pub kept: Option<String>,
    /// What lets an agent with no checkout replace the text that it has just written.
    pub base: Option<String>,
}
