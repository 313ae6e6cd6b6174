use actix_web::{HttpResponse, delete, get, patch, post, web};

use crate::model::api::{
    Activity, ActivityQuery, InviteList, Join, Joined, MemberList, MintedInvite, NewInvite,
    RoleChange,
};
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::extract::Query;
use crate::server::http::origin::client_address;
use crate::server::service::{Caller, RepoAccess, Service};

/// Joins the repo that an invite key is for.
#[utoipa::path(tag = "team", request_body = Join, responses((status = 200, body = Joined)))]
#[post("/v1/repos/join")]
pub async fn join(
    service: web::Data<Service>,
    caller: Caller,
    mut body: Body,
) -> Result<web::Json<Joined>> {
    caller.require_user()?;
    let Join { key } = body.json().await?;
    service.join(&caller, &key, client_address(&body.request)).await.map(web::Json)
}

/// Makes an invite key, which is shown this once and lasts seven days.
#[utoipa::path(
    tag = "team",
    request_body = NewInvite,
    responses((status = 201, body = MintedInvite))
)]
#[post("/v1/repos/{id}/invite-keys")]
pub async fn mint_invite(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    let invite = body.json().await?;
    Ok(HttpResponse::Created().json(repo.mint_invite(&invite).await?))
}

/// The invite keys that can still be used, newest first.
#[utoipa::path(tag = "team", responses((status = 200, body = InviteList)))]
#[get("/v1/repos/{id}/invite-keys")]
pub async fn list_invites(repo: RepoAccess) -> Result<web::Json<InviteList>> {
    repo.invites().await.map(web::Json)
}

/// Revokes an invite key. Those who joined with it stay.
#[utoipa::path(tag = "team", responses((status = 204)))]
#[delete("/v1/repos/{id}/invite-keys/{key_id}")]
pub async fn revoke_invite(
    repo: RepoAccess,
    ids: web::Path<(String, String)>,
) -> Result<HttpResponse> {
    repo.revoke_invite(&ids.1).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// The repo's members, in the order in which they joined.
#[utoipa::path(tag = "team", responses((status = 200, body = MemberList)))]
#[get("/v1/repos/{id}/members")]
pub async fn members(repo: RepoAccess) -> Result<web::Json<MemberList>> {
    repo.members().await.map(web::Json)
}

/// Changes a member's role.
#[utoipa::path(tag = "team", request_body = RoleChange, responses((status = 204)))]
#[patch("/v1/repos/{id}/members/{user_id}")]
pub async fn change_role(
    repo: RepoAccess,
    ids: web::Path<(String, String)>,
    mut body: Body,
) -> Result<HttpResponse> {
    let RoleChange { role } = body.json().await?;
    repo.change_member(&ids.1, Some(role)).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Removes a member, from their next request on.
#[utoipa::path(tag = "team", responses((status = 204)))]
#[delete("/v1/repos/{id}/members/{user_id}")]
pub async fn remove_member(
    repo: RepoAccess,
    ids: web::Path<(String, String)>,
) -> Result<HttpResponse> {
    repo.change_member(&ids.1, None).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Who pushed and pulled, newest first.
#[utoipa::path(tag = "team", params(ActivityQuery), responses((status = 200, body = Activity)))]
#[get("/v1/repos/{id}/activity")]
pub async fn activity(
    repo: RepoAccess,
    Query(query): Query<ActivityQuery>,
) -> Result<web::Json<Activity>> {
    repo.activity(&query).await.map(web::Json)
}
