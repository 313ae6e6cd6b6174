//! Changing a repo's invites and members.

use crate::client::error::{Error, Result};
use crate::client::remote::Remote;
use crate::model::api::{Invite, Role};

pub fn revoke_invite(remote: &Remote, id: &str) -> Result<()> {
    if id.is_empty() || id.contains(['/', '.']) {
        return Err(Error::usage(format!("{id:?} is not an invite's id"))
            .hint("'ctx invite list' shows them"));
    }
    remote.revoke_invite(id)
}

/// Gives a member a role, or with none, removes them. Returns the invites that this has ended.
/// If it is going to end any, `agree` is asked first.
pub fn set_role(
    remote: &Remote,
    email: &str,
    role: Option<Role>,
    agree: impl FnOnce(&[Invite]) -> Result<()>,
) -> Result<Vec<Invite>> {
    let members = remote.members()?.members;
    let found = members.iter().find(|member| member.email.eq_ignore_ascii_case(email.trim()));
    let member = found.ok_or_else(|| {
        Error::not_found(format!("{email} is not a member of {}", remote.repo))
            .hint("'ctx members' lists them")
    })?;
    let (mut ending, others): (Vec<_>, _) =
        remote.invites()?.keys.into_iter().partition(|it| it.ends_with(&member.user_id, role));
    if !ending.is_empty() {
        agree(&ending)?;
    }
    remote.set_role(&member.user_id, role)?;
    // A server of 0.9.0 does not say whose an invite is, but shows which ones are gone.
    let mut unknown = Vec::from_iter(others.into_iter().filter(|it| it.created_by.is_empty()));
    if !unknown.is_empty()
        && let Ok(left) = remote.invites()
    {
        unknown.retain(|invite| left.keys.iter().all(|it| it.id != invite.id));
        ending.extend(unknown);
    }
    Ok(ending)
}
