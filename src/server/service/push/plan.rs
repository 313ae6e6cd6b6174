//! What a push would do to a repo as it stands. Nothing is written here.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::clash;
use super::conflict::{self, Conflicts};
use super::judge::{self, Verdict};
use super::rules::Rules;
use super::validate::{ValidFile, ValidPush};
use crate::model::api::{Code, PushReply, Pushed, Skipped, Warning};
use crate::model::{PagePath, Sha};
use crate::server::error::Result;
use crate::server::service::View;
use crate::server::store::{Body, Edit, NewCommit, Trailers};

/// Holds only for as long as the repo's writer does.
pub struct Plan<'p> {
    push: &'p ValidPush,
    head: Option<Sha>,
    /// One for each of the push's files.
    verdicts: Vec<Verdict>,
    conflicts: Conflicts,
    warnings: Vec<Warning>,
}

impl<'p> Plan<'p> {
    /// Judges each file, merges the stale ones if asked, and checks the repo's rules. Gives the
    /// commit to make, if there is one.
    pub async fn make(
        view: &View,
        push: &'p ValidPush,
        rules: &Rules<'_>,
    ) -> Result<(Self, Option<NewCommit>)> {
        let mut verdicts = judge::judge_all(view, push).await?;
        rules.protect(push, &mut verdicts)?;
        if push.merge {
            conflict::merge_all(view, push, &mut verdicts).await?;
        }
        let mut warnings = rules.scan(view, push, &mut verdicts).await?;
        check_refusals(push, &verdicts)?;
        let edits = edits(push, &verdicts);
        clash::check_against_index(view, push, &verdicts, &edits).await?;
        let conflicts = Conflicts::among(view, push, &verdicts);
        let (head, mut commit) = (view.head().map(|head| head.sha), None);
        let trailers = trailers(view, push, &edits).await?;
        let originals = originals(push, &verdicts);
        let has_news = !edits.is_empty() || !originals.is_empty() || !trailers.sightings.is_empty();
        if has_news && (conflicts.is_empty() || !push.atomic) {
            conflicts.check().await?;
            let (author, message) = (push.author.clone(), push.message.clone());
            commit = Some(NewCommit {
                author,
                message,
                trailers,
                edits,
                originals,
                pictures: Vec::new(),
            });
        }
        if commit.is_none() {
            warnings.clear();
        }
        warnings.extend(push.files.iter().filter(|file| file.is_redacted).map(|file| Warning {
            path: Some(file.path.clone()),
            code: Code::PurgedText,
            message: "it held a purged text, which was left out; pull to drop your copies".into(),
        }));
        Ok((Self { push, head, verdicts, conflicts, warnings }, commit))
    }

    /// `landed` is the commit that was made. The reply's own list of conflicts is empty.
    pub fn into_reply(self, landed: Option<Sha>) -> (PushReply, Conflicts) {
        let mut reply = PushReply {
            new_head: landed.or(self.head),
            warnings: self.warnings,
            ..PushReply::default()
        };
        for (file, verdict) in self.push.files.iter().zip(self.verdicts) {
            let (sha, content) = match (verdict, landed) {
                (Verdict::Write { content: Body::Text(text), merged: true, .. }, Some(sha)) => {
                    (sha, Some(Arc::unwrap_or_clone(text)))
                }
                (Verdict::Write { .. } | Verdict::Remove, Some(sha)) => (sha, None),
                (Verdict::AlreadyThere { sha, merged }, _) => (sha, merged),
                (Verdict::Skip { reason }, _) => {
                    reply.skipped.push(skipped(&file.path, reason, None));
                    continue;
                }
                (Verdict::Refuse { code, reason }, _) => {
                    reply.skipped.push(skipped(&file.path, &reason, Some(code)));
                    continue;
                }
                (Verdict::Write { .. } | Verdict::Remove | Verdict::Conflict(_), _) => continue,
            };
            let redacted = file.content.as_ref().filter(|_| file.is_redacted);
            let content = content.or_else(|| redacted.map(|it| it.text.to_string()));
            let (path, merged) = (file.path.clone(), content.is_some());
            reply.pushed.push(Pushed { path, sha: Some(sha), merged, content });
        }
        let reason = "the page has no slug, and so no name";
        reply.skipped.extend(self.push.nameless.iter().map(|path| skipped(path, reason, None)));
        (reply, self.conflicts)
    }
}

fn skipped(path: &str, reason: &str, code: Option<Code>) -> Skipped {
    Skipped { path: path.into(), reason: reason.into(), code }
}

/// Older clients show nobody what was skipped, so a push that brings nothing else is an error.
fn check_refusals(push: &ValidPush, verdicts: &[Verdict]) -> Result<()> {
    let is_error = push.atomic || !push.skip_refused && !verdicts.iter().any(Verdict::would_change);
    for (file, verdict) in push.files.iter().zip(verdicts).filter(|_| is_error) {
        if let Verdict::Refuse { code, reason } = verdict {
            return Err(code.error(reason).about(&file.path));
        }
    }
    Ok(())
}

/// A push keeps the sightings of the pages that it writes, and one with no files those of live pages.
async fn trailers(view: &View, push: &ValidPush, edits: &[Edit]) -> Result<Trailers> {
    let written = edits.iter().filter(|edit| edit.content.is_some());
    let mut pages = HashSet::<PagePath>::from_iter(written.map(|edit| edit.path.clone()));
    let confirmed = BTreeSet::from_iter(push.confirmed());
    if !confirmed.is_empty() {
        let last = view.index.last_revisions(confirmed.into_iter()).await?;
        pages.extend(last.into_iter().filter(|it| it.blob.is_some()).map(|it| it.path));
    }
    let moves = edits.iter().filter_map(|it| Some((it.moved_from.clone()?, it.path.clone())));
    let changed = HashSet::<_>::from_iter(edits.iter().map(|edit| &edit.path));
    let meant =
        push.files.iter().filter(|file| !file.intent.is_empty() && changed.contains(&file.path));
    Ok(Trailers {
        push_id: push.id.clone(),
        agent: push.agent.clone(),
        run: push.run.clone(),
        intents: meant.map(|file| (file.path.clone(), file.intent.clone())).collect(),
        code: push.code.clone(),
        moves: moves.collect(),
        sightings: push.sightings.iter().filter(|it| pages.contains(&it.page)).cloned().collect(),
        ..Trailers::default()
    })
}

fn originals(push: &ValidPush, verdicts: &[Verdict]) -> Vec<Edit> {
    let is_taken =
        |verdict: &Verdict| matches!(verdict, Verdict::Write { .. } | Verdict::AlreadyThere { .. });
    let taken = push.files.iter().zip(verdicts).filter(|(_, verdict)| is_taken(verdict));
    let edit = |file: &ValidFile| {
        Some(Edit {
            path: file.path.clone(),
            content: Some(Body::Text(file.original.clone()?)),
            moved_from: None,
        })
    };
    taken.filter_map(|(file, _)| edit(file)).collect()
}

fn edits(push: &ValidPush, verdicts: &[Verdict]) -> Vec<Edit> {
    let removal = |path| Edit { path, content: None, moved_from: None };
    let mut edits = Vec::new();
    for (file, verdict) in push.files.iter().zip(verdicts) {
        let path = file.path.clone();
        match verdict {
            Verdict::Write { content, moved_from, .. } => {
                edits.extend(moved_from.clone().map(removal));
                edits.push(Edit {
                    path,
                    content: Some(content.clone()),
                    moved_from: moved_from.clone(),
                });
            }
            Verdict::Remove => edits.push(removal(path)),
            Verdict::AlreadyThere { .. }
            | Verdict::Skip { .. }
            | Verdict::Conflict(_)
            | Verdict::Refuse { .. } => {}
        }
    }
    edits
}
