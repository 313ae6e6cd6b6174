//! Changes that a person makes with no checkout. Each lands as a push.

use std::sync::Arc;

use super::{RepoAccess, View};
use crate::model::api::{
    Code, Intent, PageQuery, PushFile, PushRequest, SeenPage, TraceRequest, Undo, UndonePage,
};
use crate::model::merge::{Clash, Part, Side, WHOLE_PAGE, merge_with};
use crate::model::{PagePath, Sha};
use crate::server::blocking;
use crate::server::error::{Error, Result};

pub struct Edit {
    pub path: PagePath,
    /// The commit and the text that the edit began from. A new page has none.
    pub base: Option<(Sha, String)>,
    pub text: String,
    pub reason: String,
    /// The version whose side of a conflict the person has seen, and chosen to replace.
    pub over: Option<Sha>,
}

pub enum Saving {
    /// Where the page is now.
    Saved(PagePath),
    /// With the commit that has the other side.
    Conflict(Sha, Vec<Clash>),
}

struct Current {
    path: PagePath,
    sha: Sha,
    /// `None` if that commit deleted it.
    text: Option<String>,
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
        let path = match self.trace(&TraceRequest { pages, to: None }).await?.departed.pop() {
            Some(gone) if gone.moved_to.is_none() => {
                return Ok(Some(Current { path: gone.path, sha: gone.sha, text: None }));
            }
            gone => gone.and_then(|it| it.moved_to).unwrap_or_else(|| path.clone()),
        };
        match self.editable(&path, None).await {
            Err(error) if error.code.status() == 404 => Ok(None),
            found => found.map(|(sha, text)| Some(Current { path, sha, text: Some(text) })),
        }
    }
}

impl RepoAccess {
    pub async fn save(&self, edit: Edit) -> Result<Saving> {
        let (path, seen) = (&edit.path, edit.base.as_ref().map(|(sha, _)| *sha));
        let current = self.read(async |view: Arc<View>| view.current(path, seen).await).await?;
        let mut file =
            PushFile { path: edit.path.to_string(), expect_absent: true, ..PushFile::default() };
        let (Edit { mut path, base, mut text, reason, over }, mut intent) =
            (edit, Intent::default());
        if let Some(Current { path: now, sha, text: theirs }) = current {
            let (base, mine, is_forced) = (base.map(|(_, text)| text), text, over == Some(sha));
            file = PushFile {
                path: now.to_string(),
                parent_sha: Some(sha.into()),
                ..PushFile::default()
            };
            let bytes = mine.len();
            let combined =
                blocking::write_of(bytes, move || Ok(combine(base, theirs, mine, is_forced)))
                    .await?;
            (path, (text, intent)) = (
                now,
                match combined {
                    Ok(merged) => merged,
                    Err(clashes) => return Ok(Saving::Conflict(sha, clashes)),
                },
            );
        }
        let message = if reason.trim().is_empty() { format!("Edit {path}") } else { reason };
        self.push_whole(message, vec![PushFile { content: Some(text), intent, ..file }]).await?;
        Ok(Saving::Saved(path))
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

    async fn push_whole(&self, message: String, files: Vec<PushFile>) -> Result<Option<Sha>> {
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

fn combine(
    base: Option<String>,
    theirs: Option<String>,
    mine: String,
    is_forced: bool,
) -> Result<(String, Intent), Vec<Clash>> {
    let mut intent = Intent::default();
    let mut choose = |clash: &Clash| {
        let (Part::Section(name) | Part::Field(name)) = &clash.part;
        intent.overrides.insert(name.clone());
        is_forced.then_some(Side::Mine)
    };
    let text = match (base, theirs) {
        (Some(base), Some(theirs)) => merge_with(&base, &theirs, &mine, choose)?,
        (_, Some(theirs)) if theirs == mine => mine,
        (base, theirs) => {
            let whole = Clash {
                part: Part::Section(WHOLE_PAGE.into()),
                occurrence: 1,
                base,
                theirs,
                mine: Some(mine.clone()),
            };
            choose(&whole).map(|_| mine).ok_or_else(|| vec![whole])?
        }
    };
    Ok((text, intent))
}

fn overtaken() -> Error {
    Code::Overtaken
        .error("someone else changed that at the same moment, so nothing was done; try again")
}
