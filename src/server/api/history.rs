use actix_web::{HttpRequest, HttpResponse, get, post};

use super::reply::{Json, cached, cached_list};
use crate::model::api::{
    CommitDetail, CommitFilter, CommitList, CommitQuery, DiffQuery, Evolution, EvolutionQuery,
    HistoryQuery, Undo, UndoRequest,
};
use crate::model::diff::SectionDiff;
use crate::model::{CommitName, PagePath};
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::extract::{Query, segment};
use crate::server::http::hang_up::while_wanted;
use crate::server::service::RepoAccess;

/// The repo's commits, newest first.
#[utoipa::path(tag = "history", params(HistoryQuery, CommitFilter), responses((status = 200, body = CommitList)))]
#[get("/v1/repos/{id}/timeline")]
pub async fn timeline(
    request: HttpRequest,
    repo: RepoAccess,
    Query(query): Query<HistoryQuery>,
    Query(filter): Query<CommitFilter>,
) -> Result<HttpResponse> {
    cached_list(&request, &repo, None, async |view| {
        Ok((CommitList { commits: Vec::new() }, view.timeline(&query, &filter).await?))
    })
    .await
}

/// One commit, with its diff of each page.
#[utoipa::path(tag = "history", params(CommitQuery), responses((status = 200, body = CommitDetail)))]
#[get("/v1/repos/{id}/commits/{sha}")]
pub async fn commit(
    request: HttpRequest,
    repo: RepoAccess,
    Query(query): Query<CommitQuery>,
) -> Result<HttpResponse> {
    let name = CommitName::from(&*segment(&request, "sha"));
    cached_list(&request, &repo, None, async |view| view.commit(&name, &query).await).await
}

/// What the pages would be without some commits. This changes nothing: push the answer to do so.
#[utoipa::path(tag = "history", request_body = UndoRequest, responses((status = 200, body = Undo)))]
#[post("/v1/repos/{id}/undo")]
pub async fn undo(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    let asked: UndoRequest = body.json().await?;
    let repo = repo.refreshed().await?;
    let reply = repo.read(async |view| view.undo(&asked).await);
    Ok(HttpResponse::Ok().json(while_wanted(&body.request, reply).await?))
}

/// The commits that changed a page, newest first.
#[utoipa::path(tag = "history", params(HistoryQuery), responses((status = 200, body = CommitList)))]
#[get("/v1/repos/{id}/history/{path:.*}")]
pub async fn history(
    request: HttpRequest,
    repo: RepoAccess,
    path: PagePath,
    Query(query): Query<HistoryQuery>,
) -> Result<HttpResponse> {
    let page = query.before.is_none().then_some(&path);
    cached_list(&request, &repo, page, async |view| {
        Ok((CommitList { commits: Vec::new() }, view.history(&path, &query).await?))
    })
    .await
}

/// What changed between two versions of a page, by field and by section.
#[utoipa::path(tag = "history", params(DiffQuery), responses((status = 200, body = SectionDiff)))]
#[get("/v1/repos/{id}/diff/{path:.*}")]
pub async fn diff(
    request: HttpRequest,
    repo: RepoAccess,
    path: PagePath,
    Query(query): Query<DiffQuery>,
) -> Result<HttpResponse> {
    let page = (query.from.is_none() && query.to.is_none()).then_some(&path);
    cached(&request, &repo, page, async |view| Json::of(&view.diff(&path, &query).await?)).await
}

/// A page's commits, newest first, each with its diff.
#[utoipa::path(
    tag = "history",
    params(EvolutionQuery),
    responses((status = 200, body = Evolution))
)]
#[get("/v1/repos/{id}/evolution/{path:.*}")]
pub async fn evolution(
    request: HttpRequest,
    repo: RepoAccess,
    path: PagePath,
    Query(query): Query<EvolutionQuery>,
) -> Result<HttpResponse> {
    let page = query.before.is_none().then_some(&path);
    cached_list(&request, &repo, page, async |view| {
        let frame = Evolution { path: path.clone(), entries: Vec::new() };
        Ok((frame, view.evolution(&path, &query).await?))
    })
    .await
}
