use actix_web::{HttpMessage, HttpRequest, HttpResponse, get, post, web};
use futures_util::FutureExt;

use super::reply::{AlwaysRouted, Json, cached_list, in_turn};
use crate::model::RepoId;
use crate::model::api::{
    OutcomeRequest, PullQuery, PullReply, PushReply, PushRequest, TraceReply, TraceRequest,
};
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::extract::Query;
use crate::server::service::{Caller, RepoAccess, Service};

/// The pages that changed or were removed since a commit, or all of them.
#[utoipa::path(tag = "pages", params(PullQuery), responses((status = 200, body = PullReply)))]
#[get("/v1/repos/{id}/sync/pull")]
pub async fn pull(
    request: HttpRequest,
    repo: RepoAccess,
    Query(query): Query<PullQuery>,
) -> Result<HttpResponse> {
    request.extensions_mut().insert(AlwaysRouted);
    let reply = cached_list(&request, &repo, None, async |view| view.pull(&query).await).await?;
    let client = request.headers().get("x-contexo-client").and_then(|name| name.to_str().ok());
    repo.note_pull(&query, client).await?;
    Ok(reply)
}

/// Stores pages as one commit. The first push creates the repo.
#[utoipa::path(
    tag = "pages",
    request_body = PushRequest,
    responses((status = 200, body = PushReply), (status = 409, body = PushReply))
)]
#[post("/v1/repos/{id}/sync/push")]
pub async fn push(
    service: web::Data<Service>,
    caller: Caller,
    id: RepoId,
    mut body: Body,
) -> Result<HttpResponse> {
    service.check_push(&caller, &id)?;
    let asked = body.json_upload().await?;
    let repo = id.clone();
    let store = async move { service.push(&caller, &id, asked).await };
    let (reply, conflicts) = body.keeping_room(store).await?;
    if conflicts.is_empty() {
        return Ok(HttpResponse::Ok().json(reply));
    }
    let make = async || Json::with_list(&reply, conflicts.describe()).await;
    // Files that have landed must be told of, however busy the server is.
    let json = if reply.pushed.is_empty() {
        in_turn(&repo, &|| make().boxed_local()).await?
    } else {
        make().await?
    };
    Ok(json.into_response(HttpResponse::Conflict()))
}

/// What a push with this `push_id` changed, in the shape of a pull. `new_head` is its commit, or
/// empty if it made none, and then it never will.
#[utoipa::path(tag = "pages", request_body = OutcomeRequest, responses((status = 200, body = PullReply)))]
#[post("/v1/repos/{id}/sync/outcome")]
pub async fn outcome(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    let OutcomeRequest { push_id } = body.json().await?;
    let make = async || {
        let (frame, files) = repo.outcome(&push_id).await?;
        Json::with_list(&frame, files).await
    };
    let json = in_turn(repo.id(), &|| make().boxed_local()).await?;
    Ok(json.into_response(HttpResponse::Ok()))
}

/// Which of the pages that a client holds have been moved or deleted since it saw them.
#[utoipa::path(tag = "pages", request_body = TraceRequest, responses((status = 200, body = TraceReply)))]
#[post("/v1/repos/{id}/sync/trace")]
pub async fn trace(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    let asked: TraceRequest = body.json().await?;
    let repo = repo.refreshed().await?;
    Ok(HttpResponse::Ok().json(repo.read(async |view| view.trace(&asked).await).await?))
}
