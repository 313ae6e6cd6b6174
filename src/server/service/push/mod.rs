//! A push: validate it all, plan it under the repo's write lock, then land one commit.

mod clash;
mod conflict;
mod judge;
mod land;
mod outcome;
mod plan;
mod rules;
mod validate;

use std::sync::Arc;

use self::conflict::Conflicts;
use self::plan::Plan;
use self::rules::Rules;
use self::validate::{ValidFile, ValidPush};
use super::view::Writer;
use super::{Caller, RepoAccess, Service};
use crate::model::api::{Code, PushReply, PushRequest, Role};
use crate::model::{PagePath, RepoId};
use crate::server::blocking;
use crate::server::blocking::to_completion;
use crate::server::error::{Error, Result};

impl Service {
    /// Refuses a caller who may not push here, so that their body need not be read.
    pub fn check_push(self: &Arc<Self>, caller: &Caller, id: &RepoId) -> Result<()> {
        if caller.directory().record(id).is_some() {
            self.writable(caller, id)?;
        }
        Ok(())
    }

    fn writable(self: &Arc<Self>, caller: &Caller, id: &RepoId) -> Result<RepoAccess> {
        let access = self.repo(caller, id.as_str()).map_err(|error| {
            if error.code == Code::RepoNotFound { not_a_member(id) } else { error }
        })?;
        access.require(Role::Member)?;
        Ok(access)
    }

    /// The first push to an id creates that repo. The reply's own list of conflicts is empty.
    pub async fn push(
        self: &Arc<Self>,
        caller: &Caller,
        id: &RepoId,
        request: PushRequest,
    ) -> Result<(PushReply, Conflicts)> {
        self.store_push(caller, id, request, self.config.refuse_secrets).await
    }

    async fn store_push(
        self: &Arc<Self>,
        caller: &Caller,
        id: &RepoId,
        request: PushRequest,
        refuses_secrets: bool,
    ) -> Result<(PushReply, Conflicts)> {
        let (service, caller, id) = (self.clone(), caller.clone(), id.clone());
        to_completion(async move {
            let pusher = caller.clone();
            let texts = request.files.iter().flat_map(|file| &file.content).map(String::len);
            let bytes = texts.sum::<usize>() + size_of_val(request.sightings.as_slice());
            let validate = move || validate::validate(request, pusher.user());
            let mut push = blocking::write_of(bytes, validate).await?;
            if caller.directory().record(&id).is_none() {
                service.create_for_push(&caller, &id, &push).await?;
            }
            let access = service.writable(&service.refresh(&caller).await?, &id)?;
            let purged = access.read(async |view| Ok(view.purged_since(0))).await?;
            if !purged.is_empty() {
                push =
                    blocking::write_of(bytes, move || push.redact(&purged).map(|()| push)).await?;
            }
            let repo = access.require(Role::Member)?;
            let writer = repo.writer().await;
            // Looked up again: the wait may have been long enough to lose a membership, or for a page to be protected.
            let access = &service.writable(&service.refresh(&caller).await?, &id)?;
            let rules = Rules { access, refuses_secrets };
            if push.id.as_ref().is_some_and(|id| writer.is_withdrawn(id)) {
                let message =
                    "this push came after its outcome was asked for; give it a new push_id";
                return Err(Code::PushWithdrawn.error(message));
            }
            service.recovering(repo, || service.apply(&writer, &rules, &push)).await
        })
        .await
    }

    async fn create_for_push(
        self: &Arc<Self>,
        caller: &Caller,
        id: &RepoId,
        push: &ValidPush,
    ) -> Result<()> {
        if let Some(source) = push.files.iter().find_map(ValidFile::source) {
            return Err(judge::nothing_to_move(source));
        }
        clash::check(
            &[],
            push.files.iter().filter(|file| file.content.is_some()).map(|file| &file.path),
        )?;
        match self.create_repo(caller, id).await {
            // Someone else was first; the membership check decides what follows.
            Err(error) if error.code == Code::RepoExists => Ok(()),
            created => created,
        }
    }

    async fn apply(
        &self,
        writer: &Writer<'_>,
        rules: &Rules<'_>,
        push: &ValidPush,
    ) -> Result<(PushReply, Conflicts)> {
        let view = writer.view(self).await?;
        let access = rules.access;
        let (plan, commit) = Plan::make(&view, push, rules).await?;
        let Some(commit) = commit else { return Ok(plan.into_reply(None)) };
        // Better to refuse now than to store a commit that no read could be told of.
        self.index().check_writable().await?;
        // A page's protection goes with it, and covers both names until it has moved.
        let is_protected =
            |(from, _): &&(PagePath, _)| access.record().protected.contains_key(&from.folded());
        let moves = Vec::from_iter(
            commit
                .trailers
                .moves
                .iter()
                .filter(is_protected)
                .filter(|(from, to)| from.folded() != to.folded())
                .cloned(),
        );
        let (left, taken): (Vec<_>, Vec<_>) =
            moves.iter().map(|(from, to)| (from.as_str(), to.as_str())).unzip();
        if !moves.is_empty() {
            self.accounts.set_protected(access.id(), &taken, true).await?;
        }
        let sha = land::land(writer, &view, commit, push.bytes()).await?;
        if !moves.is_empty()
            && let Err(error) = self.accounts.set_protected(access.id(), &left, false).await
        {
            tracing::warn!(%error, "the old name of a moved page stays protected");
        }
        let (reply, conflicts) = plan.into_reply(Some(sha));
        self.note_push(access.caller(), access.id(), &reply);
        Ok((reply, conflicts))
    }
}

impl RepoAccess {
    /// For a face that makes the push itself. A file that conflicts is left out of the reply, and
    /// one that adds a key is refused.
    pub async fn push(&self, request: PushRequest) -> Result<PushReply> {
        self.service.check_space()?;
        Ok(self.service.store_push(self.caller(), self.id(), request, true).await?.0)
    }
}

fn not_a_member(id: &RepoId) -> Error {
    Code::Forbidden
        .error(format!("you are not a member of {id}, or a repo has that id in another case"))
}
