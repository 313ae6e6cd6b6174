//! A repo's invites, members and activity.

use ureq::http::Method;

use crate::{
    client::{
        checkout::Project,
        error::{Error, Result},
        remote::Remote,
    },
    model::api::{
        Activity, InviteList, Member, MemberList, MintedInvite, NewInvite, Role, RoleChange,
    },
};

pub fn mint_invite(project: &Project, invite: &NewInvite) -> Result<MintedInvite> {
    let remote = project.remote()?;
    // A server that ignored these would mint a key that grants more than was asked.
    if invite.single_use || invite.role.is_some_and(|role| role != Role::Member) {
        remote.server.require("invite.roles", "limit an invite")?;
    }
    remote.call("mint invite", Method::POST, "invite-keys").body(invite)?.json()
}

pub fn invites(project: &Project) -> Result<InviteList> {
    project.remote()?.get("list invites", "invite-keys").json()
}

pub fn revoke_invite(project: &Project, id: &str) -> Result<()> {
    if id.is_empty() || id.contains(['/', '.']) {
        return Err(Error::usage(format!("{id:?} is not an invite's id"))
            .hint("'ctx invite list' shows them"));
    }
    project
        .remote()?
        .call("revoke invite", Method::DELETE, &format!("invite-keys/{id}"))
        .send()
        .map(drop)
}

pub fn members(project: &Project) -> Result<MemberList> {
    project.remote()?.get("list members", "members").json()
}

/// Gives a member a role, or with none, removes them.
pub fn set_role(project: &Project, email: &str, role: Option<Role>) -> Result<()> {
    let remote = project.remote()?;
    let route = format!("members/{}", member(&remote, email)?.user_id);
    let call = match role {
        Some(role) => {
            remote.server.require("invite.roles", "change a member's role")?;
            remote.call("change role", Method::PATCH, &route).body(&RoleChange { role })?
        }
        None => remote.call("remove member", Method::DELETE, &route),
    };
    call.send().map(drop)
}

pub fn activity(project: &Project, limit: Option<i64>) -> Result<Activity> {
    project.remote()?.get("activity", "activity").query("limit", limit).json()
}

fn member(remote: &Remote, email: &str) -> Result<Member> {
    let listed: MemberList = remote.get("list members", "members").json()?;
    let found =
        listed.members.into_iter().find(|member| member.email.eq_ignore_ascii_case(email.trim()));
    found.ok_or_else(|| {
        Error::not_found(format!("{email} is not a member of {}", remote.repo))
            .hint("'ctx members' lists them")
    })
}
