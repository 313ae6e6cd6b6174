//! A picture as a reply, from which a browser runs nothing and loads nothing.

use std::sync::Arc;

use actix_web::http::header::{self, ETag, EntityTag};
use actix_web::{HttpRequest, HttpResponse};

use super::extract::segment;
use crate::model::api::PictureQuery;
use crate::model::picture::PicturePath;
use crate::server::error::Result;
use crate::server::service::{PictureFile, RepoAccess, View};

/// An SVG that is opened by itself is a document. It keeps its own styles, and what it embeds.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; \
    font-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'none'; sandbox";

pub fn path_in(request: &HttpRequest) -> Result<PicturePath> {
    Ok(segment(request, "path").parse()?)
}

/// The picture that the route's `path` names.
pub async fn serve(
    request: &HttpRequest,
    repo: &RepoAccess,
    query: PictureQuery,
) -> Result<HttpResponse> {
    let path = path_in(request)?;
    let PictureFile { kind, blob, bytes } =
        repo.read(async |view: Arc<View>| view.picture(&path, query.blob).await).await?;
    let keep =
        if query.blob.is_some() { "private, max-age=31536000, immutable" } else { "no-store" };
    Ok(HttpResponse::Ok()
        .content_type(kind.media_type())
        .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
        .insert_header((header::CACHE_CONTROL, keep))
        // What a browser has kept is of no use to whoever signs in there next.
        .insert_header((header::VARY, "Authorization, Cookie"))
        .insert_header(ETag(EntityTag::new_strong(blob.to_string())))
        .body(bytes))
}
