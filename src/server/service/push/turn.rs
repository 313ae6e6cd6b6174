//! What the holder of a repo's writer does for the pushes at the head of its queue.

use std::slice;
use std::sync::Arc;

use futures_util::future::try_join_all;

use super::conflict::Conflicts;
use super::land;
use super::plan::Plan;
use super::queue::Waiting;
use super::rules::Rules;
use crate::model::api::{Code, PushReply};
use crate::model::{PagePath, Sha};
use crate::server::error::Result;
use crate::server::service::view::{Repo, Writer};
use crate::server::service::{RepoAccess, Service, View};
use crate::server::store::NewCommit;

impl Service {
    pub(super) async fn take_turn(self: &Arc<Self>, repo: &Repo, writer: Writer<'_>) {
        let group = self.pushes.take_group(&repo.id);
        if group.len() > 1 {
            let head =
                async || writer.view(self).await.ok().map(|view| view.head().map(|it| it.sha));
            let before = head().await;
            match self.apply(&writer, &group).await {
                Ok(answers) => {
                    return group
                        .into_iter()
                        .zip(answers)
                        .for_each(|(it, answer)| drop(it.answer.send(Ok(answer))));
                }
                // Nothing landed, and the fault may be one push's own.
                Err(_) if before.is_some() && before == head().await => {}
                Err(error) => {
                    tracing::error!(repo = %repo.id, %error, "a group of pushes failed");
                    return group.into_iter().for_each(|it| {
                        drop(it.answer.send(Err(error.code.error(&error.message))))
                    });
                }
            }
        }
        for waiting in group {
            let answers =
                self.recovering(repo, || self.apply(&writer, slice::from_ref(&waiting))).await;
            waiting.answer.send(answers.map(|mut answers| answers.remove(0))).ok();
        }
    }

    /// Each is a commit of its own. If one fails, so do all.
    async fn apply(
        self: &Arc<Self>,
        writer: &Writer<'_>,
        group: &[Waiting],
    ) -> Result<Vec<(PushReply, Conflicts)>> {
        let view = writer.view(self).await?;
        let (mut plans, mut commits, mut moves) = (Vec::new(), Vec::new(), Vec::new());
        for (access, plan, commit) in
            try_join_all(group.iter().map(|it| self.plan(writer, &view, it))).await?
        {
            moves.extend(commit.iter().flat_map(|commit| protected_moves(&access, commit)));
            plans.push((access, plan, commit.is_some()));
            commits.extend(commit);
        }
        let mut landed = Vec::new().into_iter();
        if !commits.is_empty() {
            // Better to refuse now than to store a commit that no read could be told of.
            self.index().check_writable().await?;
            let bytes = group.iter().map(|it| it.push.bytes()).sum();
            landed = self
                .moving_protection(&plans[0].0, &moves, land(writer, &view, commits, bytes))
                .await?
                .into_iter();
        }
        let answer = |(access, plan, has_commit): (RepoAccess, Plan, bool)| {
            let (reply, conflicts) = plan.into_reply(has_commit.then(|| landed.next()).flatten());
            if has_commit {
                self.note_push(access.caller(), access.id(), &reply);
            }
            (reply, conflicts)
        };
        Ok(plans.into_iter().map(answer).collect())
    }

    async fn plan<'w>(
        self: &Arc<Self>,
        writer: &Writer<'_>,
        view: &View,
        waiting: &'w Waiting,
    ) -> Result<(RepoAccess, Plan<'w>, Option<NewCommit>)> {
        let Waiting { caller, repo, push, refuses_secrets, .. } = waiting;
        // Looked up again: the wait may have been long enough to lose a membership, or for a page to be protected.
        let access = self.writable(&self.refresh(caller).await?, repo)?;
        if push.id.as_ref().is_some_and(|id| writer.is_withdrawn(id)) {
            let message = "this push came after its outcome was asked for; give it a new push_id";
            return Err(Code::PushWithdrawn.error(message));
        }
        let rules = Rules { access: &access, refuses_secrets: *refuses_secrets };
        let (plan, commit) = Plan::make(view, push, &rules).await?;
        Ok((access, plan, commit))
    }

    /// A page's protection goes with it, and covers both names until it has moved.
    async fn moving_protection(
        &self,
        access: &RepoAccess,
        moves: &[(PagePath, PagePath)],
        landing: impl Future<Output = Result<Vec<Sha>>>,
    ) -> Result<Vec<Sha>> {
        if moves.is_empty() {
            return landing.await;
        }
        let (left, taken): (Vec<_>, Vec<_>) =
            moves.iter().map(|(from, to)| (from.as_str(), to.as_str())).unzip();
        self.accounts.set_protected(access.id(), &taken, true).await?;
        let landed = landing.await?;
        if let Err(error) = self.accounts.set_protected(access.id(), &left, false).await {
            tracing::warn!(%error, "the old name of a moved page stays protected");
        }
        Ok(landed)
    }
}

fn protected_moves(access: &RepoAccess, commit: &NewCommit) -> Vec<(PagePath, PagePath)> {
    let is_protected = |(from, to): &&(PagePath, PagePath)| {
        access.record().protected.contains_key(&from.folded()) && from.folded() != to.folded()
    };
    commit.trailers.moves.iter().filter(is_protected).cloned().collect()
}
