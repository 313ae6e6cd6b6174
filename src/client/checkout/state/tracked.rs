//! The states that one page of a checkout can be in.
//!
//! Three things change independently of each other: what the file descends from, where the user
//! has put it, and how far it is in being synced. Each is an enum.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::client::checkout::TextId;
use crate::client::files::Stamp;
use crate::model::Sha;
use crate::model::api::Intent;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tracked {
    pub base: Base,
    pub location: Location,
    pub phase: Phase,
    /// What the unpushed edits mean, such as the commits that they undo.
    pub intent: Intent,
}

/// The version on the server that a file descends from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Base {
    /// The server is not known to have the page.
    #[default]
    Unshared,
    /// The page was deleted, and another has taken its name. The file stays in conflict when that
    /// one leaves, where an unshared file would be new again.
    Orphaned,
    /// Only the commit is known, as in a checkout that Contexo made. The next sync fetches the text.
    Commit(Sha),
    Version(Sha, TextId),
}

/// Where the user has put the file, until a push tells the server.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Location {
    /// At the page's path on the server.
    #[default]
    Home,
    /// At this path, by `ctx mv`.
    Moved(String),
    /// Gone, by `ctx rm`.
    Removed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// Nothing is under way.
    #[default]
    Idle,
    /// The same, and the file equals its base for as long as it has this stamp.
    Unedited(Stamp),
    /// A push has got no answer, so the server may have it.
    Sent(Sent),
    Conflict(Box<Theirs>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sent {
    pub push_id: String,
    /// Where the push put the page.
    pub path: String,
    /// `None` for a deletion.
    pub text: Option<TextId>,
}

/// The server's version of a page, where it does not merge with the file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Theirs {
    pub sha: Sha,
    /// `None` if the page was deleted.
    pub text: Option<TextId>,
    /// The file when the conflict was found, to tell whether anyone has worked on it since.
    pub mine: TextId,
    /// Each section or field that clashes, with the file's text of it when that was reported or
    /// last decided.
    #[serde(default)]
    pub parts: BTreeMap<String, TextId>,
    /// The parts decided so far: whether each takes the server's side.
    #[serde(default)]
    pub takes_theirs: BTreeMap<String, bool>,
}

impl Theirs {
    pub fn new(sha: Sha, text: Option<TextId>, mine: TextId) -> Self {
        Self { sha, text, mine, parts: BTreeMap::new(), takes_theirs: BTreeMap::new() }
    }
}

impl Location {
    /// Of a file at `file`, whose page the server has at `path`.
    pub fn of(file: &str, path: &str) -> Self {
        if file == path { Self::Home } else { Self::Moved(file.to_owned()) }
    }
}

impl From<Base> for Tracked {
    fn from(base: Base) -> Self {
        Self { base, ..Self::default() }
    }
}

impl Tracked {
    /// The base's commit, if the page is known to be on the server.
    pub fn sha(&self) -> Option<Sha> {
        match self.base {
            Base::Commit(sha) | Base::Version(sha, _) => Some(sha),
            Base::Unshared | Base::Orphaned => None,
        }
    }

    pub fn base_text(&self) -> Option<TextId> {
        if let Base::Version(_, text) = self.base { Some(text) } else { None }
    }

    pub fn moved_to(&self) -> Option<&str> {
        if let Location::Moved(file) = &self.location { Some(file) } else { None }
    }

    pub fn is_removed(&self) -> bool {
        self.location == Location::Removed
    }

    /// Whether `ctx mv` or `ctx rm` has taken the file from the page's path on the server.
    pub fn has_left(&self) -> bool {
        self.location != Location::Home
    }

    /// Whether a sync has nothing to clear up for it, though its file may be edited.
    pub(super) fn is_at_rest(&self) -> bool {
        self.base_text().is_some() && !self.has_left() && self.is_idle()
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.phase, Phase::Idle | Phase::Unedited(_))
    }

    pub fn sent(&self) -> Option<&Sent> {
        if let Phase::Sent(sent) = &self.phase { Some(sent) } else { None }
    }

    pub fn sent_text(&self) -> Option<TextId> {
        self.sent()?.text
    }

    pub fn conflict(&self) -> Option<&Theirs> {
        if let Phase::Conflict(theirs) = &self.phase { Some(theirs) } else { None }
    }

    /// Where the file is of the page that the server has at `path`.
    pub fn file<'a>(&'a self, path: &'a str) -> &'a str {
        self.moved_to().unwrap_or(path)
    }

    /// Whether a file with this text is the page. After `ctx rm`, a file by the same name is a new
    /// page, unless it is the old one put back.
    pub fn owns(&self, file: Option<TextId>) -> bool {
        !self.is_removed() || file == self.base_text()
    }

    /// With its file in another location, for which a stamp no longer vouches.
    pub fn at(self, location: Location) -> Self {
        let phase = if matches!(self.phase, Phase::Unedited(_)) { Phase::Idle } else { self.phase };
        Self { location, phase, ..self }
    }

    /// With a base that the file now descends from, and nothing under way. A move stays to be pushed.
    pub fn rebased(self, sha: Sha, text: TextId) -> Self {
        let location = if self.is_removed() { Location::Home } else { self.location };
        Self { base: Base::Version(sha, text), location, phase: Phase::Idle, ..self }
    }

    /// The texts that the checkout must keep for it.
    pub fn texts(&self) -> impl Iterator<Item = TextId> + use<> {
        let theirs = self.conflict().and_then(|theirs| theirs.text);
        [self.base_text(), self.sent_text(), theirs].into_iter().flatten()
    }
}
