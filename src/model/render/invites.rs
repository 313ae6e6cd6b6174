//! Invites, as both programs list them.

use super::{lines, moment};
use crate::model::api::Invite;

pub fn invite(invite: &Invite) -> String {
    let uses = if invite.single_use {
        "single use".into()
    } else {
        format!("used {} time(s)", invite.uses)
    };
    let Invite { id, role, label, .. } = invite;
    format!("{id}  {role:<6}  expires {}  {uses}  {label}", moment(invite.expires_at))
}

/// What a change to a member does to the invites whose keys they know. Empty if there are none.
pub fn ended_invites(ended: &[Invite]) -> String {
    let heading = format!("That ends {} invite(s) that they made or came by:", ended.len());
    let list = ended.iter().map(|one| format!("  {}", invite(one)));
    if ended.is_empty() { String::new() } else { lines([heading].into_iter().chain(list)) }
}
