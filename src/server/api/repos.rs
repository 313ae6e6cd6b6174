use actix_web::{HttpRequest, HttpResponse, get, post, web};

use crate::{
    model::{
        RepoId,
        api::{CreatedRepo, EnsuredRepo, NewRepo, RepoList, Role},
    },
    server::{
        error::Result,
        http::body,
        service::{Caller, Service},
    },
};

/// The repos that the caller reaches.
#[utoipa::path(
    tag = "repos",
    operation_id = "list_repos",
    responses((status = 200, body = RepoList))
)]
#[get("/v1/repos")]
pub async fn list(service: web::Data<Service>, caller: Caller) -> Result<web::Json<RepoList>> {
    service.list_repos(&caller).await.map(web::Json)
}

/// Makes a repo that the caller owns.
#[utoipa::path(
    tag = "repos",
    operation_id = "create_repo",
    request_body = NewRepo,
    responses((status = 201, body = CreatedRepo))
)]
#[post("/v1/repos")]
pub async fn create(
    request: HttpRequest,
    service: web::Data<Service>,
    caller: Caller,
    payload: web::Payload,
) -> Result<HttpResponse> {
    caller.require_user()?;
    let NewRepo { id } = body::small_json(&request, payload).await?;
    service.create_repo(&caller, &id.parse()?).await?;
    Ok(HttpResponse::Created().json(CreatedRepo { id, role: Role::Owner }))
}

/// Makes a repo, unless the caller is a member of it already.
#[utoipa::path(
    tag = "repos",
    operation_id = "ensure_repo",
    responses((status = 201, body = EnsuredRepo))
)]
#[post("/v1/repos/{id}")]
pub async fn ensure(
    service: web::Data<Service>,
    caller: Caller,
    id: RepoId,
) -> Result<HttpResponse> {
    service.ensure_repo(&caller, &id).await?;
    Ok(HttpResponse::Created().json(EnsuredRepo { repo_id: id.to_string() }))
}
