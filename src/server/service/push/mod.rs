//! A push: validate it all, judge each file, then make one commit of what passed.

mod clash;
mod conflict;
mod judge;
mod outcome;
mod validate;

use std::sync::Arc;

use self::{
    conflict::Conflicts,
    judge::Verdict,
    validate::{Incoming, ValidPush},
};
use super::{
    Caller, Service, View,
    indexer::{self, Feed},
    to_completion,
    view::Writer,
};
use crate::{
    model::{
        RepoId, Sha,
        api::{PushReply, PushRequest, Pushed, Role, Skipped},
    },
    server::{
        blocking,
        error::{Error, Kind, Result},
        store::{Body, Edit, NewCommit},
    },
};

impl Service {
    /// Refuses a caller who may not push here, so that their body need not be read.
    pub fn check_push(self: &Arc<Self>, caller: &Caller, id: &RepoId) -> Result<()> {
        if caller.directory().has_repo(id) {
            self.repo(caller, id.as_str()).map_err(|_| not_a_member(id))?.require(Role::Member)?;
        }
        Ok(())
    }

    /// The first push to an id creates that repo. The reply's own list of conflicts is empty.
    pub async fn push(
        self: &Arc<Self>,
        caller: &Caller,
        id: &RepoId,
        request: PushRequest,
    ) -> Result<(PushReply, Conflicts)> {
        let (service, caller, id) = (self.clone(), caller.clone(), id.clone());
        to_completion(async move {
            let pusher = caller.clone();
            let bytes = request.files.iter().flat_map(|file| &file.content).map(String::len).sum();
            let validate = move || validate::validate(request, pusher.user());
            let push = blocking::write_of(bytes, validate).await?;
            if !caller.directory().has_repo(&id) {
                service.create_for_push(&caller, &id, &push).await?;
            }
            // Looked up again: sending the body may have taken long enough to lose a membership.
            let caller = service.refresh(&caller).await?;
            let access = service.repo(&caller, id.as_str()).map_err(|_| not_a_member(&id))?;
            let repo = access.require(Role::Member)?;
            let writer = repo.writer().await;
            if push.id.as_ref().is_some_and(|id| writer.is_withdrawn(id)) {
                let message =
                    "this push came after its outcome was asked for; give it a new push_id";
                return Err(Error::new(Kind::Gone, "push_withdrawn", message));
            }
            let attempt = async || {
                let before = writer.view(&service).await?.head();
                let (reply, conflicts) = service.apply(&writer, &push).await?;
                service.note_push(&caller, &id, before, &reply);
                Ok((reply, conflicts))
            };
            service.recovering(repo, attempt).await
        })
        .await
    }

    async fn create_for_push(
        self: &Arc<Self>,
        caller: &Caller,
        id: &RepoId,
        push: &ValidPush,
    ) -> Result<()> {
        if let Some(source) = push.files.iter().find_map(Incoming::source) {
            return Err(judge::nothing_to_move(source));
        }
        clash::check(
            &[],
            push.files.iter().filter(|file| file.content.is_some()).map(|file| &file.path),
        )?;
        match self.create_repo(caller, id).await {
            // Someone else was first; the membership check decides what follows.
            Err(error) if error.kind == Kind::Conflict => Ok(()),
            created => created,
        }
    }

    async fn apply(&self, writer: &Writer<'_>, push: &ValidPush) -> Result<(PushReply, Conflicts)> {
        let view = writer.view(self).await?;
        let mut verdicts = judge::judge_all(&view, push).await?;
        if push.merge {
            conflict::merge_all(&view, push, &mut verdicts).await?;
        }
        let edits = edits(push, &verdicts);
        clash::check_against_index(&view, push, &verdicts, &edits).await?;
        let conflicts = Conflicts::among(&view, push, &verdicts);

        let mut commit = None;
        if !edits.is_empty() && (conflicts.is_empty() || !push.atomic) {
            // Better to refuse now than to store a commit that no read could be told of.
            self.index().check_writable().await?;
            conflicts.check().await?;
            let parent = view.head().map(|head| head.sha);
            let new = NewCommit {
                parent,
                author: push.author.clone(),
                message: push.message.clone(),
                push_id: push.id.clone(),
                edits,
            };
            commit = Some(commit_and_index(writer, &view, new, push.bytes()).await?);
        }

        let new_head = commit
            .or(view.head().map(|head| head.sha))
            .map(|sha| sha.to_string())
            .unwrap_or_default();
        let mut reply = PushReply { new_head, ..PushReply::default() };
        for (file, verdict) in push.files.iter().zip(verdicts) {
            let path = file.path.to_string();
            let (sha, content) = match verdict {
                Verdict::Write { content: Body::Text(text), merged: true, .. }
                    if commit.is_some() =>
                {
                    (reply.new_head.clone(), Some(Arc::unwrap_or_clone(text)))
                }
                Verdict::Write { .. } | Verdict::Remove if commit.is_some() => {
                    (reply.new_head.clone(), None)
                }
                Verdict::AlreadyThere { sha, merged } => (sha, merged),
                Verdict::Skip { reason } => {
                    reply.skipped.push(Skipped { path, reason: reason.into() });
                    continue;
                }
                Verdict::Write { .. } | Verdict::Remove | Verdict::Conflict(_) => continue,
            };
            reply.pushed.push(Pushed { path, sha, merged: content.is_some(), content });
        }
        let nameless = |path: &String| Skipped {
            path: path.clone(),
            reason: "the page has no slug, and so no name".into(),
        };
        reply.skipped.extend(push.nameless.iter().map(nameless));
        Ok((reply, conflicts))
    }
}

fn not_a_member(id: &RepoId) -> Error {
    Error::forbidden(format!("you are not a member of {id}, or a repo has that id in another case"))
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
            Verdict::AlreadyThere { .. } | Verdict::Skip { .. } | Verdict::Conflict(_) => {}
        }
    }
    edits
}

/// Once the branch has moved the push has succeeded, whatever then happens to the index.
async fn commit_and_index(
    writer: &Writer<'_>,
    view: &View,
    commit: NewCommit,
    bytes: usize,
) -> Result<Sha> {
    let (git, index) = (view.git.clone(), view.index.clone());
    let stored = blocking::write_of(bytes, move || {
        let sha = git.commit(&commit)?;
        git.note_history();
        let mut feed = Feed::new(&index, vec![sha], None);
        Ok((sha, git.with(|git| feed.next_batch(git)), feed))
    });
    // A failure can come after the branch moved, from the sync of its folder.
    let (sha, batch, feed) = stored.await.inspect_err(|_| writer.distrust_index())?;
    let indexed: Result<()> = async {
        let batch = batch?;
        // A view's gaps never change, so a repo that has some gets a new view with each push.
        if let ([commit], []) = (&batch[..], &view.gaps[..])
            && commit.fits_one_slice()
        {
            let head = view.index.append(view.head(), commit).await?;
            view.advance(head, commit.record.changes.iter().map(|change| change.path.clone()));
            return Ok(());
        }
        writer.hold_reads(view).await?;
        indexer::drain(&view.git, &view.index, batch, feed, |_, _| {}).await
    }
    .await;
    if let Err(error) = indexed {
        tracing::error!(%error, commit = %sha, "stored a push but could not index it; will catch up");
        writer.distrust_index();
    }
    Ok(sha)
}
