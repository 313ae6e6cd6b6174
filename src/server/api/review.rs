use actix_web::{HttpResponse, get, post, put, web};

use crate::model::api::{Dismissal, Reported, Review, ReviewQuery, Role, StaleReport};
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::extract::Query;
use crate::server::service::RepoAccess;

/// What is stale, contested, said twice, asked for in vain or never used.
#[utoipa::path(tag = "review", params(ReviewQuery), responses((status = 200, body = Review)))]
#[get("/v1/repos/{id}/review")]
pub async fn review(
    repo: RepoAccess,
    Query(query): Query<ReviewQuery>,
) -> Result<web::Json<Review>> {
    repo.review(&query).await.map(web::Json)
}

/// Says which sections cite code that a project's main branch has lost.
#[utoipa::path(tag = "review", request_body = StaleReport, responses((status = 200, body = Reported)))]
#[put("/v1/repos/{id}/review/stale")]
pub async fn report_stale(repo: RepoAccess, mut body: Body) -> Result<web::Json<Reported>> {
    repo.require_role(Role::Member)?;
    let report = body.json_upload().await?;
    repo.refreshed().await?.report_stale(report).await.map(web::Json)
}

/// Takes items off the list, until their text changes.
#[utoipa::path(tag = "review", request_body = Dismissal, responses((status = 204)))]
#[post("/v1/repos/{id}/review/dismissals")]
pub async fn dismiss(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    repo.require_role(Role::Member)?;
    let dismissal = body.json().await?;
    repo.refreshed().await?.dismiss(&dismissal).await?;
    Ok(HttpResponse::NoContent().finish())
}
