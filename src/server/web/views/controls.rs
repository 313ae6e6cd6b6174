//! What someone may do with the page that they are reading, and word of what they have just done.

use serde::Deserialize;

use crate::server::service::{Protection, RepoAccess};
use crate::server::web::links::with_query;

/// What a form has done, as the address of the page that it leads to says.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Deed {
    Move,
    Delete,
    Restore,
    Protect,
    Unprotect,
}

/// For `controls.html`.
#[derive(Default)]
pub struct Controls {
    pub may_edit: bool,
    pub may_protect: bool,
    pub protection: Option<Protection>,
    pub done: Option<Deed>,
}

impl Deed {
    pub fn word(self) -> &'static str {
        match self {
            Self::Move => "move",
            Self::Delete => "delete",
            Self::Restore => "restore",
            Self::Protect => "protect",
            Self::Unprotect => "unprotect",
        }
    }

    /// The address of a page, at which it says that this was done.
    pub fn told_at(self, page: &str) -> String {
        with_query(page, &[("done", self.word())])
    }
}

impl Controls {
    pub fn new(repo: &RepoAccess, path: &str, done: Option<Deed>) -> Self {
        let (may_edit, may_protect) = (repo.may_edit(path), repo.is_owner());
        Self { may_edit, may_protect, protection: repo.protection(path), done }
    }

    /// A deleted page tells of its deletion anyway.
    pub fn news(&self) -> Option<&'static str> {
        match (self.done?, self.protection.is_some()) {
            (Deed::Move, _) => {
                Some("Moved. Its history came along, and its old address leads here.")
            }
            (Deed::Restore, _) => {
                Some("Restored, as a new version. The history has all the others.")
            }
            (Deed::Protect, true) => Some("The page is now protected."),
            (Deed::Unprotect, false) => Some("The page is no longer protected."),
            (Deed::Unprotect, true) => {
                Some("That protection is lifted, but another covers the page.")
            }
            _ => None,
        }
    }
}
