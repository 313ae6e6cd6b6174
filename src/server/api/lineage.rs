use actix_web::{HttpRequest, HttpResponse, get};

use super::reply::{Json, cached, cached_list, cached_search};
use crate::model::PagePath;
use crate::model::api::{
    Changes, ChangesQuery, CommitFilter, PageLineage, SearchQuery, SearchReply, SectionsQuery,
};
use crate::server::error::Result;
use crate::server::http::extract::Query;
use crate::server::http::hang_up::while_wanted;
use crate::server::service::{HitOrder, Note, RepoAccess};

/// Who began and changed each section of a page, whether it is contested, and what was removed.
#[utoipa::path(
    tag = "history",
    params(SectionsQuery),
    responses((status = 200, body = PageLineage))
)]
#[get("/v1/repos/{id}/sections/{path:.*}")]
pub async fn sections(
    request: HttpRequest,
    repo: RepoAccess,
    path: PagePath,
    Query(query): Query<SectionsQuery>,
) -> Result<HttpResponse> {
    // A commit to any page may end a dispute on this one.
    cached(&request, &repo, None, async |view| Json::of(&view.sections(&path, &query).await?)).await
}

/// Sections that match a query by its words or its meaning, in current or in deleted text, best first.
#[utoipa::path(tag = "history", params(SearchQuery), responses((status = 200, body = SearchReply)))]
#[get("/v1/repos/{id}/search")]
pub async fn search(
    request: HttpRequest,
    repo: RepoAccess,
    Query(query): Query<SearchQuery>,
) -> Result<HttpResponse> {
    let reply = cached_search(&request, &repo, async |view| {
        let reply = view.search(&query, HitOrder::CurrentFirst).await?;
        Ok((Json::of(&reply)?, Note::of_search(&query, &reply)))
    });
    while_wanted(&request, reply).await
}

/// Every page that changed since a commit or a date, with the sections that did.
#[utoipa::path(tag = "history", params(ChangesQuery, CommitFilter), responses((status = 200, body = Changes)))]
#[get("/v1/repos/{id}/changes")]
pub async fn changes(
    request: HttpRequest,
    repo: RepoAccess,
    Query(query): Query<ChangesQuery>,
    Query(filter): Query<CommitFilter>,
) -> Result<HttpResponse> {
    cached_list(&request, &repo, None, async |view| view.changes(&query, &filter).await).await
}
