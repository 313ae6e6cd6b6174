use actix_web::http::header::USER_AGENT;
use actix_web::{HttpRequest, HttpResponse, get, post};

use crate::model::api::{UnansweredSearch, Use, UseQuery, UseSummary};
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::extract::Query;
use crate::server::service::RepoAccess;

/// The team's weeks, the searches that found nothing good, and how much a page or a section is used.
#[utoipa::path(tag = "use", params(UseQuery), responses((status = 200, body = UseSummary)))]
#[get("/v1/repos/{id}/use")]
pub async fn show_use(repo: RepoAccess, Query(query): Query<UseQuery>) -> Result<HttpResponse> {
    let usage = repo.usage().await?;
    let search =
        |(query, times): &(String, u32)| UnansweredSearch { query: query.clone(), times: *times };
    Ok(HttpResponse::Ok().json(UseSummary {
        covers_90_days: usage.covers_90_days(),
        weeks: repo.weeks().await?,
        unanswered: usage.unanswered().iter().map(search).collect(),
        uses: query.path.map(|path| usage.of(&path, query.heading.as_deref())),
    }))
}

/// Counts a briefing, a search or a read that the server did not see, such as one from a checkout.
/// Pages and sections that do not exist are passed over.
#[utoipa::path(tag = "use", request_body = Use, responses((status = 204)))]
#[post("/v1/repos/{id}/use")]
pub async fn report_use(repo: RepoAccess, mut body: Body) -> Result<HttpResponse> {
    let used: Use = body.json().await?;
    repo.refreshed().await?.count(used);
    Ok(HttpResponse::NoContent().finish())
}

/// `ctx` and Contexo's client fetch a page to compare it with a file, and not for anyone to read.
pub fn is_from_a_checkout(request: &HttpRequest) -> bool {
    let program = request.headers().get(USER_AGENT).map_or(&[][..], |it| it.as_bytes());
    program.starts_with(b"ctx/") || program.starts_with(b"Go-http-client/")
}
