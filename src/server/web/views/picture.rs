//! A picture, for a member who is signed in.

use actix_web::{HttpRequest, HttpResponse, get};

use crate::model::api::PictureQuery;
use crate::server::error::Result;
use crate::server::http::extract::Query;
use crate::server::http::picture::serve;
use crate::server::service::RepoAccess;

#[get("/r/{id}/pictures/{path:.*}")]
pub async fn picture(
    request: HttpRequest,
    repo: RepoAccess,
    Query(query): Query<PictureQuery>,
) -> Result<HttpResponse> {
    serve(&request, &repo, query).await
}
