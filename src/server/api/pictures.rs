use actix_web::{HttpRequest, HttpResponse, get, put};

use super::reply::cached_list;
use crate::model::api::{NewPictureQuery, Picture, PictureList, PictureQuery, Role};
use crate::model::picture::MAX_PICTURE_BYTES;
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::extract::{Query, service};
use crate::server::http::picture::{path_in, serve};
use crate::server::service::RepoAccess;

/// The latest version of each picture.
#[utoipa::path(tag = "pictures", responses((status = 200, body = PictureList)))]
#[get("/v1/repos/{id}/pictures")]
pub async fn list_pictures(request: HttpRequest, repo: RepoAccess) -> Result<HttpResponse> {
    cached_list(&request, &repo, None, async |view| Ok((PictureList::default(), view.pictures())))
        .await
}

/// A picture, byte for byte as it was stored.
#[utoipa::path(
    tag = "pictures",
    params(PictureQuery),
    responses((status = 200, body = String, content_type = "image/*"))
)]
#[get("/v1/repos/{id}/pictures/{path:.*}")]
pub async fn read_picture(
    request: HttpRequest,
    repo: RepoAccess,
    Query(query): Query<PictureQuery>,
) -> Result<HttpResponse> {
    serve(&request, &repo, query).await
}

/// Stores the body as a picture, in place of any that has its path.
#[utoipa::path(
    tag = "pictures",
    params(NewPictureQuery),
    request_body(content = String, content_type = "image/*"),
    responses((status = 200, body = Picture))
)]
#[put("/v1/repos/{id}/pictures/{path:.*}")]
pub async fn put_picture(
    repo: RepoAccess,
    Query(query): Query<NewPictureQuery>,
    mut body: Body,
) -> Result<HttpResponse> {
    repo.require_role(Role::Member)?;
    let path = path_in(&body.request)?;
    let limit = MAX_PICTURE_BYTES.min(service(&body.request).config.max_body_bytes);
    let bytes = body.read(limit).await?;
    let stored = async move { repo.put_picture(path, bytes, query.origin).await };
    Ok(HttpResponse::Ok().json(body.keeping_room(stored).await?))
}
