//! Bringing in notes that live elsewhere, and later what has changed in them.
//!
//! It writes straight to the server and keeps no state, so a CI job can run it in a fresh clone.
//! What an original said last time is worked out from the page's history.

mod originals;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use originals::{Found, Original};
use serde::Serialize;

use super::push::{SECRET_ADVICE, batches, is_about_files};
use super::{Progress, connect};
use crate::client::checkout::Project;
use crate::client::error::{Error, Result};
use crate::client::remote::Remote;
use crate::model::api::{HistoryQuery, PullReply, PulledFile, PushFile, PushRequest};
use crate::model::merge::{Part, Side, merge_with};
use crate::model::secret::{Leak, leaks};
use crate::model::{PagePath, Sha};
use crate::tools::Declared;

/// How the subject starts of a commit that left its pages equal to their originals.
const COPIED: &str = "ctx import: ";
/// The same, for one that also kept the team's edits.
const MERGED: &str = "ctx import, merged: ";

pub struct Import {
    pub named: Vec<PathBuf>,
    /// The folder that the pages go under; empty for the top.
    pub into: String,
    pub allows_secrets: bool,
    /// Where the original and the team have changed the same part, take the original's.
    pub force: bool,
    pub dry_run: bool,
    pub declared: Declared,
}

#[derive(Serialize)]
pub struct Entry {
    /// Empty for a page that has no original.
    pub file: String,
    /// Empty for a file that can be no page.
    pub path: String,
    pub fate: Fate,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    New,
    Updated,
    Merged,
    Same,
    Conflict,
    Refused,
    LeftOut,
    /// It lies in a folder that was imported, and stays.
    NoOriginal,
}

/// What the server has.
struct Pages {
    live: HashMap<String, PulledFile>,
    /// Where each page went that has left its path; `None` if it was deleted.
    gone: HashMap<String, Option<PagePath>>,
}

impl Import {
    pub fn run(&self, project: &Project, progress: Progress) -> Result<Vec<Entry>> {
        let remote = connect::remote(project)?;
        remote.server.require("push.merge", "import notes")?;
        let Found { originals, left_out, folders, .. } =
            Found::under(&self.named, &project.root, &self.into)?;
        let pages = Pages::of(&remote, progress)?;

        let (mut entries, mut writes) = (Vec::new(), [Vec::new(), Vec::new()]);
        let claimed = HashSet::<_>::from_iter(originals.iter().map(|it| it.path.as_str()));
        for original in &originals {
            let (entry, write) = self.plan(&remote, &pages, &claimed, original)?;
            writes[usize::from(entry.fate == Fate::Merged)].extend(write);
            entries.push(entry);
        }
        if !self.dry_run {
            let mut failed = BTreeMap::new();
            for (subject, files) in [COPIED, MERGED].into_iter().zip(&writes) {
                for batch in batches(files, |file| file.content.as_ref().map_or(0, String::len)) {
                    self.send(project, &remote, subject, batch, &mut failed)?;
                }
            }
            for entry in &mut entries {
                if let Some(failure) = failed.remove(&entry.path) {
                    (entry.fate, entry.reason) = failure;
                }
            }
        }

        let matched = HashSet::<_>::from_iter(entries.iter().map(|entry| entry.path.clone()));
        let is_orphan = |path: &&String| {
            !matched.contains(*path)
                && folders.iter().any(|it| !it.is_empty() && path.starts_with(it))
        };
        entries.extend(pages.live.keys().filter(is_orphan).map(|path| {
            Entry::new("", path, Fate::NoOriginal, "it has no original there, and stays")
        }));
        entries.extend(
            left_out.iter().map(|(file, reason)| Entry::new(file, "", Fate::LeftOut, reason)),
        );
        entries.sort_by(|a, b| {
            (a.fate as u8, &a.file, &a.path).cmp(&(b.fate as u8, &b.file, &b.path))
        });
        Ok(entries)
    }

    fn plan(
        &self,
        remote: &Remote,
        pages: &Pages,
        claimed: &HashSet<&str>,
        original: &Original,
    ) -> Result<(Entry, Option<PushFile>)> {
        let Original { file, path, text } = original;
        let verdict =
            |path: &str, fate, reason: &str| Ok((Entry::new(file, path, fate, reason), None));
        let page = pages.find(path);
        let path = page.map_or(path.as_str(), |page| &page.path);
        if path != original.path.as_str() && claimed.contains(path) {
            return verdict(
                "",
                Fate::LeftOut,
                &format!("its page was moved to {path}, which has an original of its own"),
            );
        }
        let (fate, content) = match page {
            None if pages.gone.contains_key(path) && !self.force => {
                return verdict(
                    path,
                    Fate::LeftOut,
                    "the team has deleted its page; --force brings it back",
                );
            }
            None => (Fate::New, text.clone()),
            Some(page) if page.content == *text => return verdict(path, Fate::Same, ""),
            Some(page) => match self.combine(remote, page, text)? {
                Ok(merged) if merged == page.content => return verdict(path, Fate::Same, ""),
                Ok(merged) => (if merged == *text { Fate::Updated } else { Fate::Merged }, merged),
                Err(reason) => return verdict(path, Fate::Conflict, &reason),
            },
        };
        if !self.allows_secrets {
            let known =
                || Ok::<_, Error>(page.map(|page| page.content.clone()).unwrap_or_default());
            if let Some(leak) = leaks(text, known)?.or_else(|| Leak::within(path)) {
                return verdict(path, Fate::Refused, &format!("{leak}; {SECRET_ADVICE}"));
            }
        }
        let write = PushFile {
            path: path.to_owned(),
            content: Some(content),
            parent_sha: page.and_then(|page| page.sha).map(Into::into),
            expect_absent: page.is_none(),
            ..PushFile::default()
        };
        Ok((Entry::new(file, path, fate, ""), Some(write)))
    }

    /// The page with what has changed in its original, or why that cannot be.
    fn combine(
        &self,
        remote: &Remote,
        page: &PulledFile,
        original: &str,
    ) -> Result<Result<String, String>> {
        let Some(base) = last_imported(remote, &page.path)? else {
            let reason = "a page by that name was not imported, and says something else; see --into and --force";
            return Ok(if self.force { Ok(original.to_owned()) } else { Err(reason.into()) });
        };
        let merged =
            merge_with(&base, &page.content, original, |_| self.force.then_some(Side::Mine));
        Ok(merged.map_err(|clashes| {
            let parts = clashes.into_iter().map(|clash| match clash.part {
                Part::Section(name) | Part::Field(name) => name,
            });
            format!(
                "the original and the page have both changed {}",
                Vec::from_iter(parts).join(", ")
            )
        }))
    }

    /// `failed` is told of each file that does not land.
    fn send(
        &self,
        project: &Project,
        remote: &Remote,
        subject: &str,
        files: &[PushFile],
        failed: &mut BTreeMap<String, (Fate, String)>,
    ) -> Result<()> {
        let author = project.settings()?.author();
        let what =
            if let [only] = files { only.path.clone() } else { format!("{} pages", files.len()) };
        let request = PushRequest {
            author_name: author.user_name,
            author_email: author.user_email,
            message: format!("{subject}{what}"),
            files: files.to_vec(),
            agent: self.declared.agent.clone(),
            run: self.declared.run.clone(),
            skip_refused: true,
            ..PushRequest::default()
        };
        match (remote.push(&request), files) {
            (Ok(reply), _) => {
                let raced =
                    || (Fate::Conflict, "it changed during the import; run that again".to_owned());
                failed.extend(reply.conflicts.iter().map(|it| (it.path.to_string(), raced())));
                let refused = reply.skipped.into_iter().filter(|file| file.code.is_some());
                failed.extend(refused.map(|file| (file.path, (Fate::Refused, file.reason))));
            }
            (Err(error), _) if !is_about_files(&error) => return Err(error),
            (Err(error), [only]) => {
                let reason = error.refusal.map_or(error.message, |refusal| refusal.message);
                failed.insert(only.path.clone(), (Fate::Refused, reason));
            }
            (Err(_), _) => {
                for half in files.chunks(files.len().div_ceil(2)) {
                    self.send(project, remote, subject, half, failed)?;
                }
            }
        }
        Ok(())
    }
}

impl Entry {
    fn new(file: &str, path: &str, fate: Fate, reason: &str) -> Self {
        Self { file: file.into(), path: path.into(), fate, reason: reason.into() }
    }
}

impl Pages {
    fn of(remote: &Remote, progress: Progress) -> Result<Self> {
        let PullReply { files, deleted, .. } = match remote.pull(None, progress) {
            // The first push makes the repo.
            Err(error) if error.status() == Some(404) => PullReply::default(),
            pulled => pulled?,
        };
        Ok(Self {
            live: files.into_iter().map(|file| (file.path.clone(), file)).collect(),
            gone: deleted.into_iter().map(|it| (it.path.to_string(), it.moved_to)).collect(),
        })
    }

    /// Through its moves.
    fn find(&self, path: &str) -> Option<&PulledFile> {
        let places = std::iter::successors(Some(path), |path| self.gone.get(*path)?.as_deref());
        places.take(self.gone.len() + 1).find_map(|path| self.live.get(path))
    }
}

/// The original as of the last import: the last copy of it, with each change that was merged since.
fn last_imported(remote: &Remote, path: &str) -> Result<Option<String>> {
    let query = HistoryQuery { limit: Some(i32::MAX as usize), before: None, follow: true };
    let commits = remote.history(path, &query)?;
    let Some(copy) = commits.iter().position(|commit| commit.message.starts_with(COPIED)) else {
        return Ok(None);
    };
    let text_at = |sha: Sha| {
        Ok::<_, Error>(
            remote.page(path, Some(sha.into()), None)?.map(|it| it.text).unwrap_or_default(),
        )
    };
    let mut original = text_at(commits[copy].sha)?;
    for pair in commits[..=copy].windows(2).rev().filter(|it| it[0].message.starts_with(MERGED)) {
        let (before, after) = (text_at(pair[1].sha)?, text_at(pair[0].sha)?);
        // It clashes only where `--force` put the original's text over the team's.
        let replayed = merge_with(&before, &original, &after, |_| Some(Side::Mine));
        original = replayed.unwrap_or(original);
    }
    Ok(Some(original))
}
