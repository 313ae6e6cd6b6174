//! These only read. They are posts so that a prompt or a draft is in no URL, and so in no log.

use actix_web::{HttpResponse, post};

use crate::model::api::{
    Brief, BriefRequest, EchoRequest, Echoes, Freshness, FreshnessRequest, Use,
};
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::hang_up::while_wanted;
use crate::server::service::RepoAccess;

/// For each section of some pages: when it was written, whether it is contested, and what was
/// recorded of the code that it cites.
#[utoipa::path(tag = "history", request_body = FreshnessRequest, responses((status = 200, body = Freshness)))]
#[post("/v1/repos/{id}/freshness")]
pub async fn freshness(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    let FreshnessRequest { pages } = body.json().await?;
    let repo = repo.refreshed().await?;
    Ok(HttpResponse::Ok().json(repo.read(async |view| view.freshness(pages.clone()).await).await?))
}

/// The text that clearly bears on a prompt, and the sections that cite some files.
#[utoipa::path(tag = "history", request_body = BriefRequest, responses((status = 200, body = Brief)))]
#[post("/v1/repos/{id}/brief")]
pub async fn brief(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    let asked: BriefRequest = body.json().await?;
    let repo = repo.refreshed().await?;
    let reply = repo.read(async |view| view.brief(&asked).await);
    let reply = while_wanted(&body.request, reply).await?;
    if !asked.uncounted && !reply.hits.is_empty() {
        repo.count(Use::briefed(&reply.hits));
    }
    Ok(HttpResponse::Ok().json(reply))
}

/// The removed text that some new text largely brings back, and the sections that are closest to it.
#[utoipa::path(tag = "history", request_body = EchoRequest, responses((status = 200, body = Echoes)))]
#[post("/v1/repos/{id}/echoes")]
pub async fn echoes(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    let asked: EchoRequest = body.json().await?;
    let repo = repo.refreshed().await?;
    let reply = repo.read(async |view| view.echoes(&asked).await);
    Ok(HttpResponse::Ok().json(while_wanted(&body.request, reply).await?))
}
