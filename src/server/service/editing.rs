//! Changes that a person makes with no checkout. Each lands as a push.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{RepoAccess, View};
use crate::model::api::{
    Code, Intent, PageQuery, PushFile, PushRequest, SeenPage, TraceRequest, Undo, UndonePage,
};
use crate::model::merge::{Clash, Part, WHOLE_PAGE, merge_keeping_mine};
use crate::model::{PagePath, Sha};
use crate::server::blocking;
use crate::server::error::{Error, Result};

pub struct Edit {
    pub path: PagePath,
    /// The commit and the text that the edit began from. A new page has none.
    pub base: Option<(Sha, String)>,
    pub text: String,
}

pub enum Merged {
    Clean(Draft),
    Conflict(Rebased),
}

/// A page as saving an edit would leave it.
pub struct Draft {
    /// Where the page is now.
    pub path: PagePath,
    pub text: String,
    parent: Option<Sha>,
}

/// An edit that clashed, as an edit of the other side's version. Saving that merges nothing twice.
pub struct Rebased {
    /// Where the other side has the page, and its commit.
    pub path: PagePath,
    pub sha: Sha,
    /// `None` if that commit deleted the page.
    pub theirs: Option<String>,
    /// Both sides' changes, with the lines that clash as they were typed.
    pub text: String,
    pub clashes: Vec<Clash>,
}

struct Current {
    path: PagePath,
    sha: Sha,
    /// `None` if that commit deleted it.
    text: Option<String>,
    /// It took the path of the page that was edited, after that was deleted.
    is_another: bool,
}

impl View {
    /// A page's commit and text, to edit it.
    pub async fn editable(&self, path: &PagePath, at: Option<Sha>) -> Result<(Sha, String)> {
        let version =
            self.find_page(path, &PageQuery { at: at.map(Into::into), follow: false }).await?;
        let text = String::from_utf8(self.content(&version).await?);
        let text = text.map_err(|_| {
            Code::InvalidFile.error("this page is not UTF-8, so it cannot be edited here")
        })?;
        Ok((version.commit.sha, text))
    }

    /// What has become of the page that had this path at a commit, or with none, the one that has it.
    async fn current(&self, path: &PagePath, seen: Option<Sha>) -> Result<Option<Current>> {
        let pages =
            Vec::from_iter(seen.map(|sha| SeenPage { path: path.clone(), sha: sha.into() }));
        let gone = self.trace(&TraceRequest { pages, to: None }).await?.departed.pop();
        let deletion = gone.as_ref().filter(|it| it.moved_to.is_none()).map(|it| it.sha);
        let path = gone.map_or_else(|| path.clone(), |it| it.moved_to.unwrap_or(it.path));
        let (sha, text) = match self.editable(&path, None).await {
            Err(error) if error.code.status() == 404 => (deletion, None),
            found => found.map(|(sha, text)| (Some(sha), Some(text)))?,
        };
        Ok(sha.map(|sha| Current {
            path,
            sha,
            is_another: deletion.is_some() && text.is_some(),
            text,
        }))
    }
}

impl RepoAccess {
    /// Combines an edit with what others have changed since it began. Nothing is written.
    pub async fn merge(&self, Edit { path, base, text }: Edit) -> Result<Merged> {
        if base.is_none() && !text.contains(|c: char| c.is_ascii_graphic() || c.is_alphanumeric()) {
            return Err(Code::InvalidForm.error("a new page needs some text"));
        }
        let (seen, base) = base.unzip();
        let current = self.read(async |view: Arc<View>| view.current(&path, seen).await).await?;
        let (path, parent, text) = match current {
            None => (path, None, text),
            Some(Current { text: theirs, .. })
                if base.is_none() && theirs.as_ref() != Some(&text) =>
            {
                return Err(Code::Overtaken.error(format!(
                    "a page has the name {path}; choose another, or edit that page"
                )));
            }
            Some(Current { text: theirs, .. })
                if base.as_ref() == Some(&text) && theirs != base =>
            {
                return Err(Code::Overtaken.error(
                    "this is the text that you began from, and the page has changed since; to go back to it, edit the latest version",
                ));
            }
            Some(Current { path, sha, text: theirs, is_another }) => {
                let (base, bytes) = (base.filter(|_| !is_another), text.len());
                let merge = move || Ok((combine(base, theirs.as_deref(), text), theirs));
                let ((text, clashes), theirs) = blocking::write_of(bytes, merge).await?;
                if !clashes.is_empty() {
                    return Ok(Merged::Conflict(Rebased { path, sha, theirs, text, clashes }));
                }
                (path, Some(sha), text)
            }
        };
        Ok(Merged::Clean(Draft { path, text, parent }))
    }

    /// `overrides` are the parts in which the person has seen a conflict, and chosen this text over
    /// the other side's. `once` tells this sending of a form from all others.
    pub async fn save(
        &self,
        Draft { path, text, parent }: Draft,
        reason: &str,
        overrides: BTreeSet<String>,
        once: Option<String>,
    ) -> Result<()> {
        let file = PushFile {
            path: path.to_string(),
            content: Some(text),
            parent_sha: parent.map(Into::into),
            expect_absent: parent.is_none(),
            intent: Intent { overrides, ..Intent::default() },
            ..PushFile::default()
        };
        let message = if reason.trim().is_empty() { format!("Edit {path}") } else { reason.into() };
        let repo = self.clone();
        self.sent_form(once)
            .once(async move { repo.push_whole(message, vec![file]).await })
            .await?;
        Ok(())
    }

    /// Returns the commit that does it, if anything was left to undo.
    pub async fn carry_out(&self, undo: Undo) -> Result<Option<Sha>> {
        let named =
            undo.commits.iter().map(|it| format!("{} ({:.200})", it.sha.short(7), it.message));
        let message = format!("Undo {}", Vec::from_iter(named).join(", "));
        let changes = undo
            .pages
            .into_iter()
            .filter(|page| page.content != page.current || page.moved_from.is_some());
        let file = |UndonePage { path, moved_from, sha, content, intent, .. }| PushFile {
            path: path.to_string(),
            delete: content.is_none(),
            expect_absent: sha.is_none(),
            parent_sha: sha.map(Into::into),
            moved_from: moved_from.map(|path| path.to_string()),
            content,
            intent,
            ..PushFile::default()
        };
        let files = Vec::from_iter(changes.map(file));
        if files.is_empty() { Ok(None) } else { self.push_whole(message, files).await }
    }

    pub(super) async fn push_whole(
        &self,
        message: String,
        files: Vec<PushFile>,
    ) -> Result<Option<Sha>> {
        let count = files.len();
        let reply = self
            .push(PushRequest {
                message,
                files,
                merge: true,
                atomic: true,
                ..PushRequest::default()
            })
            .await?;
        if reply.pushed.len() + reply.skipped.len() < count {
            Err(overtaken())
        } else {
            Ok(reply.new_head)
        }
    }
}

/// Both sides' changes, and the parts where they clash. The lines that do are as `mine` has them.
fn combine(base: Option<String>, theirs: Option<&str>, mine: String) -> (String, Vec<Clash>) {
    if theirs == Some(&mine) {
        return (mine, Vec::new());
    }
    if let Some((base, theirs)) = base.as_deref().zip(theirs) {
        return merge_keeping_mine(base, theirs, &mine);
    }
    let (part, theirs) = (Part::Section(WHOLE_PAGE.into()), theirs.map(str::to_owned));
    (mine.clone(), vec![Clash { part, occurrence: 1, base, theirs, mine: Some(mine) }])
}

fn overtaken() -> Error {
    Code::Overtaken
        .error("someone else changed that at the same moment, so nothing was done; try again")
}
