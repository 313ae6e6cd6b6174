use actix_web::{
    HttpMessage, HttpRequest, HttpResponse, get,
    http::{
        StatusCode,
        header::{ETag, EntityTag, IfNoneMatch},
    },
};

use super::reply::cached_list;
use crate::{
    model::{
        PagePath,
        api::{PageList, PageQuery},
    },
    server::{error::Result, http::extract::Query, service::RepoAccess},
};

/// The live pages in order of path, each with its last commit.
#[utoipa::path(
    tag = "pages",
    operation_id = "list_pages",
    responses((status = 200, body = PageList))
)]
#[get("/v1/repos/{id}/pages")]
pub async fn list(request: HttpRequest, repo: RepoAccess) -> Result<HttpResponse> {
    cached_list(&request, &repo, None, async |view| {
        Ok((PageList { pages: Vec::new() }, view.pages()))
    })
    .await
}

/// A page, byte for byte as it was pushed.
#[utoipa::path(
    tag = "pages",
    operation_id = "read_page",
    params(PageQuery),
    responses((status = 200, body = String, content_type = "text/markdown"), (status = 304))
)]
#[get("/v1/repos/{id}/pages/{path:.*}")]
pub async fn read(
    request: HttpRequest,
    repo: RepoAccess,
    path: PagePath,
    Query(query): Query<PageQuery>,
) -> Result<HttpResponse> {
    repo.read(async |view| {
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
    })
    .await
}

fn client_has(request: &HttpRequest, tag: &EntityTag) -> bool {
    match request.get_header() {
        Some(IfNoneMatch::Any) => true,
        Some(IfNoneMatch::Items(held)) => held.iter().any(|held| held.weak_eq(tag)),
        None => false,
    }
}
