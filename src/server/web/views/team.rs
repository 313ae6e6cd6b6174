//! A repo's members, its invites, and who pushed and pulled.

use actix_web::{HttpRequest, HttpResponse, get, post, web};
use askama::Template;
use serde::Deserialize;

use super::tokens::Revocation;
use crate::{
    model::api::{ActivityQuery, Event, Invite, Member, Role},
    server::{
        error::{Kind, Result},
        service::RepoAccess,
        web::{
            frame::{Frame, form, redirect, show},
            links, text,
        },
    },
};

const EVENTS: usize = 10;
const ROLES: [Role; 3] = [Role::Reader, Role::Member, Role::Owner];

#[derive(Deserialize)]
struct MemberChange {
    user: String,
    /// Without one, the member is removed.
    role: Option<Role>,
}

#[derive(Template)]
#[template(path = "team.html")]
struct TeamPage {
    frame: Frame,
    roles: [Role; 3],
    members: Vec<Member>,
    /// Only owners see these.
    invites: Option<Vec<Invite>>,
    events: Vec<Event>,
    minted: Option<String>,
    server: String,
}

#[get("/r/{id}/team")]
pub async fn team(request: HttpRequest, repo: RepoAccess) -> Result<HttpResponse> {
    team_page(&request, &repo, None).await
}

#[post("/r/{id}/team")]
pub async fn mint_invite(
    request: HttpRequest,
    repo: RepoAccess,
    body: web::Payload,
) -> Result<HttpResponse> {
    let minted = repo.mint_invite(&form(&request, body).await?).await?;
    team_page(&request, &repo, Some(minted.token)).await
}

#[post("/r/{id}/team/revoke")]
pub async fn revoke_invite(
    request: HttpRequest,
    repo: RepoAccess,
    body: web::Payload,
) -> Result<HttpResponse> {
    let Revocation { id } = form(&request, body).await?;
    repo.revoke_invite(&id).await?;
    Ok(redirect(&Frame::of(&request).to.section("team")))
}

#[post("/r/{id}/team/members")]
pub async fn change_member(
    request: HttpRequest,
    repo: RepoAccess,
    body: web::Payload,
) -> Result<HttpResponse> {
    let MemberChange { user, role } = form(&request, body).await?;
    repo.change_member(&user, role).await?;
    let has_left = repo.refreshed().await.is_err();
    Ok(redirect(&if has_left { "/".into() } else { Frame::of(&request).to.section("team") }))
}

async fn team_page(
    request: &HttpRequest,
    repo: &RepoAccess,
    minted: Option<String>,
) -> Result<HttpResponse> {
    let invites = match repo.invites().await {
        Err(error) if error.kind == Kind::Forbidden => None,
        invites => Some(invites?.keys),
    };
    let view = TeamPage {
        frame: Frame::of(request),
        roles: ROLES,
        members: repo.members().await?.members,
        invites,
        events: repo.activity(&ActivityQuery { limit: Some(EVENTS), offset: None }).await?.events,
        minted,
        server: links::server_url(request),
    };
    show(|| view).await
}
