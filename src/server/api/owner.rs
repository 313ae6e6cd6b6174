use actix_web::{HttpRequest, HttpResponse, delete, get, patch, put, web};

use crate::model::api::{Deleted, DeletionQuery, NewRepo, Protected};
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::extract::{Query, segment};
use crate::server::service::RepoAccess;

/// The pages and folders that only an owner may change, and never through an agent.
#[utoipa::path(tag = "owners", responses((status = 200, body = Protected)))]
#[get("/v1/repos/{id}/protected")]
pub async fn list_protected(repo: RepoAccess) -> web::Json<Protected> {
    web::Json(repo.protected())
}

/// Protects a page, or with a `/` at the end of the path, a folder.
#[utoipa::path(tag = "owners", responses((status = 200, body = Protected)))]
#[put("/v1/repos/{id}/protected/{path:.*}")]
pub async fn protect(request: HttpRequest, repo: RepoAccess) -> Result<web::Json<Protected>> {
    repo.protect(&segment(&request, "path"), true, "").await.map(web::Json)
}

/// Takes a path off that list.
#[utoipa::path(tag = "owners", responses((status = 200, body = Protected)))]
#[delete("/v1/repos/{id}/protected/{path:.*}")]
pub async fn unprotect(request: HttpRequest, repo: RepoAccess) -> Result<web::Json<Protected>> {
    repo.protect(&segment(&request, "path"), false, "").await.map(web::Json)
}

/// Gives the repo another id. The old one stays reserved.
#[utoipa::path(tag = "owners", request_body = NewRepo, responses((status = 204)))]
#[patch("/v1/repos/{id}")]
pub async fn rename_repo(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    let NewRepo { id } = body.json().await?;
    repo.rename(&id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Deletes the repo. Its id stays reserved.
#[utoipa::path(tag = "owners", params(DeletionQuery), responses((status = 200, body = Deleted)))]
#[delete("/v1/repos/{id}")]
pub async fn delete_repo(
    repo: RepoAccess,
    Query(query): Query<DeletionQuery>,
) -> Result<web::Json<Deleted>> {
    repo.delete(&query).await.map(web::Json)
}

/// Deletes a pack, with its labels.
#[utoipa::path(tag = "owners", params(DeletionQuery), responses((status = 200, body = Deleted)))]
#[delete("/v1/repos/{id}/packs/{pack}")]
pub async fn delete_pack(
    request: HttpRequest,
    repo: RepoAccess,
    Query(query): Query<DeletionQuery>,
) -> Result<web::Json<Deleted>> {
    repo.delete_pack(&segment(&request, "pack"), &query).await.map(web::Json)
}
