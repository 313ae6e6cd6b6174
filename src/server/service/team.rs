//! A repo's people: its members, its invites, and what they did.

use super::{Caller, RepoAccess, Service};
use crate::model::RepoId;
use crate::model::api::{
    Activity, ActivityQuery, EventDetail, Invite, InviteList, MemberList, MintedInvite, NewInvite,
    Profile, PullQuery, PushReply, Role,
};
use crate::server::accounts::Action;
use crate::server::error::Result;

const DEFAULT_EVENTS: u32 = 50;
const MAX_EVENTS: u32 = 500;
const MAX_EVENT_PATHS: usize = 50;
const MAX_CLIENT_CHARS: usize = 64;

impl RepoAccess {
    pub async fn members(&self) -> Result<MemberList> {
        Ok(MemberList { members: self.accounts().members(self.id()).await? })
    }

    /// Those who reach the repo without being its members.
    pub fn other_administrators(&self) -> Vec<Profile> {
        let users = self.caller().directory().users();
        let others = users
            .filter(|user| user.is_admin && !user.disabled && user.role_in(self.id()).is_none());
        let mut others = Vec::from_iter(others.map(|user| user.profile()));
        others.sort_by(|a, b| a.email.cmp(&b.email));
        others
    }

    /// Changes a member's role, or with `None` removes them.
    pub async fn change_member(&self, user_id: &str, role: Option<Role>) -> Result<()> {
        self.as_owner().await?;
        self.accounts().change_member(self.id(), user_id, role).await
    }

    /// What that change would also end.
    pub async fn invites_ending_with(
        &self,
        user_id: &str,
        role: Option<Role>,
    ) -> Result<Vec<Invite>> {
        self.require(Role::Owner)?;
        self.accounts().invites_ending_with(self.id(), user_id, role).await
    }

    pub async fn mint_invite(&self, invite: &NewInvite) -> Result<MintedInvite> {
        self.accounts()
            .mint_invite(self.id(), self.as_owner().await?.caller().require_user()?, invite)
            .await
    }

    pub async fn invites(&self) -> Result<InviteList> {
        self.require(Role::Owner)?;
        Ok(InviteList { keys: self.accounts().invites(self.id()).await? })
    }

    pub async fn revoke_invite(&self, invite_id: &str) -> Result<()> {
        self.as_owner().await?;
        self.accounts().revoke_invite(self.id(), invite_id).await
    }

    pub async fn activity(&self, query: &ActivityQuery) -> Result<Activity> {
        let narrow = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
        let limit = query.limit.map_or(DEFAULT_EVENTS, narrow).min(MAX_EVENTS);
        self.accounts().activity(self.id(), limit, query.offset.map_or(0, narrow)).await
    }

    /// Records a pull that was answered, unless the caller had the head already.
    pub async fn note_pull(&self, query: &PullQuery, client: Option<&str>) -> Result<()> {
        let Some(user) = self.caller().user() else { return Ok(()) };
        let Some(head) = self.read(async |view| Ok(view.head())).await? else { return Ok(()) };
        if query.since.as_ref().is_none_or(|since| !since.fits(head.sha)) {
            let client = client.map(|name| name.chars().take(MAX_CLIENT_CHARS).collect());
            let detail = client.is_some().then(|| EventDetail { client, ..Default::default() });
            self.accounts().record(self.id(), user, Action::Pull, detail);
        }
        Ok(())
    }
}

impl Service {
    /// Records a push that made a commit.
    pub(super) fn note_push(&self, caller: &Caller, id: &RepoId, reply: &PushReply) {
        if let Some(user) = caller.user() {
            let written = reply.pushed.iter().filter(|page| page.sha == reply.new_head);
            let paths = written.take(MAX_EVENT_PATHS).map(|page| page.path.to_string()).collect();
            let detail = EventDetail { paths, ..Default::default() };
            self.accounts.record(id, user, Action::Push, Some(detail));
        }
    }
}
