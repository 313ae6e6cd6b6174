//! A repo's members, its invites, and who pushed and pulled.

use actix_web::{HttpRequest, HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use super::tokens::{Minted, unless_gone};
use crate::model::api::{ActivityQuery, Code, Event, Invite, Member, NewInvite, Profile, Role};
use crate::model::render::remote_agents;
use crate::server::error::{Error, Result};
use crate::server::http::body::Body;
use crate::server::http::extract::service;
use crate::server::service::RepoAccess;
use crate::server::web::frame::{Frame, redirect, show, show_form};
use crate::server::web::text;

const EVENTS: usize = 10;

#[derive(Deserialize)]
struct Revocation {
    id: String,
}

#[derive(Deserialize)]
struct MemberChange {
    user: String,
    /// Without one, the member is removed.
    role: Option<Role>,
    /// From the form of the warning: the invites that it named.
    warned: Option<String>,
}

#[derive(Template)]
#[template(path = "team.html")]
struct TeamPage {
    frame: Frame,
    members: Vec<Member>,
    /// Those who are no members.
    administrators: Vec<Profile>,
    /// Only owners see these.
    invites: Option<Vec<Invite>>,
    events: Vec<Event>,
    minted: Minted,
    /// Each host, and the command that connects it.
    agents: [(&'static str, String); 2],
    notice: Option<String>,
    problem: Option<String>,
}

#[derive(Template)]
#[template(path = "member_warning.html")]
struct WarningPage {
    frame: Frame,
    member: Member,
    role: Option<Role>,
    ending: Vec<Invite>,
    /// An owner is about to give up their own rights.
    is_own_loss: bool,
}

#[get("/r/{id}/team")]
pub async fn team(request: HttpRequest, repo: RepoAccess) -> Result<HttpResponse> {
    team_page(&request, &repo, Minted::Nothing, None).await
}

#[post("/r/{id}/team")]
pub async fn mint_invite(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    let ((invite, key), minter) = (body.single_form::<NewInvite>().await?, repo.clone());
    let act = async move { Ok(((), minter.mint_invite(&invite).await?.token)) };
    let ((), secret) = repo.sent_form(key).once_with_secret(act).await?;
    team_page(&body.request, &repo, secret.map_or(Minted::Earlier, Minted::Now), None).await
}

#[post("/r/{id}/team/revoke")]
pub async fn revoke_invite(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    let Revocation { id } = body.form().await?;
    let invite = repo.invites().await?.keys.into_iter().find(|invite| invite.id == id);
    unless_gone(repo.revoke_invite(&id).await)?;
    let notice = invite.map(|invite| format!("Revoked {}.", name(&invite)));
    Ok(done(&body.request, &repo, notice).await)
}

#[post("/r/{id}/team/members")]
pub async fn change_member(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    let (MemberChange { user, role, warned }, key) = body.single_form().await?;
    let ending = repo.invites_ending_with(&user, role).await?;
    let mut members = repo.members().await?.members;
    let Some(at) = members.iter().position(|member| member.user_id == user) else {
        // A removal may come twice, as from a double click.
        if role.is_none() {
            return Ok(done(&body.request, &repo, None).await);
        }
        let gone = Code::MemberNotFound.error("that person is no longer a member");
        return team_page(&body.request, &repo, Minted::Nothing, Some(gone)).await;
    };
    let member = members.swap_remove(at);
    let is_own_loss = role != Some(Role::Owner)
        && repo.caller().user().is_some_and(|caller| caller.id == user && !caller.is_admin);
    let is_told = match &warned {
        Some(named) => ending.iter().all(|invite| named.split(' ').any(|id| id == invite.id)),
        None => ending.is_empty() && !is_own_loss,
    };
    // The last owner is refused below, and so needs no warning.
    let is_last_owner =
        member.role == Role::Owner && members.iter().all(|other| other.role != Role::Owner);
    if !is_told && !is_last_owner {
        let frame = Frame::of(&body.request);
        return show(move || WarningPage { frame, member, role, ending, is_own_loss }).await;
    }
    let (notice, owner) = (outcome(&member, role, &ending, &repo), repo.clone());
    let act = async move { unless_gone(owner.change_member(&user, role).await).map(|()| notice) };
    match repo.sent_form(key).once(act).await {
        Ok(notice) => Ok(done(&body.request, &repo, Some(notice)).await),
        Err(error) if error.code == Code::LastOwner => {
            team_page(&body.request, &repo, Minted::Nothing, Some(error)).await
        }
        Err(error) => Err(error),
    }
}

fn outcome(member: &Member, role: Option<Role>, ended: &[Invite], repo: &RepoAccess) -> String {
    let change = match role {
        Some(role) => format!("Saved: {} now has the role {role}.", member.name),
        None => format!("Removed {} from {}.", member.name, repo.id()),
    };
    match Vec::from_iter(ended.iter().map(name)).join(" and ") {
        names if names.is_empty() => change,
        names => {
            format!("{change} That ended {names}. Anyone who has yet to join needs a new one.")
        }
    }
}

fn name(invite: &Invite) -> String {
    match invite.label.as_str() {
        "" => format!("the invite of {}", text::moment(&text::unix(&invite.created_at))),
        label => format!("the invite “{label}”"),
    }
}

fn ids(invites: &[Invite]) -> String {
    Vec::from_iter(invites.iter().map(|invite| invite.id.as_str())).join(" ")
}

/// Leads back to the team, or to the front page for someone who has just left it.
async fn done(request: &HttpRequest, repo: &RepoAccess, notice: Option<String>) -> HttpResponse {
    let has_left = repo.refreshed().await.is_err();
    let page = if has_left { "/".into() } else { Frame::of(request).to.section("team") };
    if let Some(notice) = notice {
        service(request).leave_notice(repo.caller(), &page, notice);
    }
    redirect(&page)
}

async fn team_page(
    request: &HttpRequest,
    repo: &RepoAccess,
    minted: Minted,
    error: Option<Error>,
) -> Result<HttpResponse> {
    let invites = match repo.invites().await {
        Err(error) if error.code == Code::Forbidden => None,
        invites => Some(invites?.keys),
    };
    let frame = Frame::of(request);
    let view = TeamPage {
        agents: remote_agents(&frame.server, repo.id().as_str()),
        notice: service(request).take_notice(repo.caller(), &frame.to.section("team")),
        problem: None,
        frame,
        administrators: repo.other_administrators(),
        members: repo.members().await?.members,
        invites,
        events: repo.activity(&ActivityQuery { limit: Some(EVENTS), offset: None }).await?.events,
        minted,
    };
    show_form(error, |problem| TeamPage { problem, ..view }).await
}
