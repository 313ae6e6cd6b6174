use actix_web::{HttpResponse, get, post, web};

use crate::model::RepoId;
use crate::model::api::{CreatedRepo, EnsuredRepo, NewRepo, RepoList, Role};
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::service::{Caller, Service};

/// The repos that the caller reaches.
#[utoipa::path(tag = "repos", responses((status = 200, body = RepoList)))]
#[get("/v1/repos")]
pub async fn list_repos(
    service: web::Data<Service>,
    caller: Caller,
) -> Result<web::Json<RepoList>> {
    service.list_repos(&caller).await.map(web::Json)
}

/// Makes a repo that the caller owns.
#[utoipa::path(
    tag = "repos",
    request_body = NewRepo,
    responses((status = 201, body = CreatedRepo))
)]
#[post("/v1/repos")]
pub async fn create_repo(
    service: web::Data<Service>,
    caller: Caller,
    mut body: Body,
) -> Result<HttpResponse> {
    caller.require_user()?;
    let NewRepo { id } = body.json().await?;
    service.create_repo(&caller, &id.parse()?).await?;
    Ok(HttpResponse::Created().json(CreatedRepo { id, role: Role::Owner }))
}

/// Makes a repo, unless the caller is a member of it already.
#[utoipa::path(tag = "repos", responses((status = 201, body = EnsuredRepo)))]
#[post("/v1/repos/{id}")]
pub async fn ensure_repo(
    service: web::Data<Service>,
    caller: Caller,
    id: RepoId,
) -> Result<HttpResponse> {
    service.ensure_repo(&caller, &id).await?;
    Ok(HttpResponse::Created().json(EnsuredRepo { repo_id: id.to_string() }))
}
