//! A push: validate it all, plan it under the repo's write lock, then land one commit.

mod clash;
mod conflict;
mod judge;
mod land;
mod outcome;
mod plan;
mod queue;
mod rules;
mod turn;
mod validate;

use std::sync::Arc;

use tokio::sync::oneshot;

use self::conflict::Conflicts;
pub(super) use self::land::land;
pub use self::queue::Queues;
use self::queue::Waiting;
use self::validate::{ValidFile, ValidPush};
use super::{Caller, RepoAccess, Service};
use crate::model::RepoId;
use crate::model::api::{Code, PushReply, PushRequest, Role};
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
            let (answer, mut answered) = oneshot::channel();
            service
                .pushes
                .add(&repo.id, Waiting { caller, repo: id, push, refuses_secrets, answer });
            // Whoever gets the writer serves the head of the queue, until their own push is answered.
            loop {
                tokio::select! {
                    biased;
                    answer = &mut answered => return answer.map_err(Error::internal)?,
                    writer = repo.writer() => service.take_turn(repo, writer).await,
                }
            }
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
