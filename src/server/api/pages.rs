use actix_web::http::StatusCode;
use actix_web::http::header::{ETag, EntityTag, IfNoneMatch};
use actix_web::{HttpMessage, HttpRequest, HttpResponse, get};

use super::reply::cached_list;
use super::usage::is_from_a_checkout;
use crate::model::PagePath;
use crate::model::api::{OriginalList, PageList, PageQuery, PullQuery, Use};
use crate::server::error::Result;
use crate::server::http::extract::Query;
use crate::server::service::RepoAccess;

/// The live pages in order of path, each with its last commit.
#[utoipa::path(tag = "pages", params(PullQuery), responses((status = 200, body = PageList)))]
#[get("/v1/repos/{id}/pages")]
pub async fn list_pages(
    request: HttpRequest,
    repo: RepoAccess,
    Query(query): Query<PullQuery>,
) -> Result<HttpResponse> {
    cached_list(&request, &repo, None, async |view| view.pages(&query).await).await
}

/// What imports have noted of the files that pages came from.
#[utoipa::path(tag = "pages", responses((status = 200, body = OriginalList)))]
#[get("/v1/repos/{id}/originals")]
pub async fn list_originals(request: HttpRequest, repo: RepoAccess) -> Result<HttpResponse> {
    cached_list(&request, &repo, None, async |view| {
        Ok((OriginalList::default(), view.originals().await?))
    })
    .await
}

/// A page, byte for byte as it was pushed.
#[utoipa::path(
    tag = "pages",
    params(PageQuery),
    responses((status = 200, body = String, content_type = "text/markdown"), (status = 304))
)]
#[get("/v1/repos/{id}/pages/{path:.*}")]
pub async fn read_page(
    request: HttpRequest,
    repo: RepoAccess,
    path: PagePath,
    Query(query): Query<PageQuery>,
) -> Result<HttpResponse> {
    let response = repo.read(async |view| {
        let page = view.find_page(&path, &query).await?;
        let tag = EntityTag::new_strong(page.commit.sha.to_string());
        let mut response = HttpResponse::Ok();
        response.insert_header(("X-Page-SHA", tag.tag())).insert_header(ETag(tag.clone()));
        if let Some(at) = &query.at {
            response.insert_header(("X-Contexo-At", at.to_string()));
        }
        if client_has(&request, &tag) {
            return Ok(response.status(StatusCode::NOT_MODIFIED).finish());
        }
        Ok(response.content_type("text/markdown; charset=utf-8").body(view.content(&page).await?))
    });
    let response = response.await?;
    if response.status() == StatusCode::OK && query.at.is_none() && !is_from_a_checkout(&request) {
        repo.count(Use::read_whole(path));
    }
    Ok(response)
}

fn client_has(request: &HttpRequest, tag: &EntityTag) -> bool {
    match request.get_header() {
        Some(IfNoneMatch::Any) => true,
        Some(IfNoneMatch::Items(held)) => held.iter().any(|held| held.weak_eq(tag)),
        None => false,
    }
}
