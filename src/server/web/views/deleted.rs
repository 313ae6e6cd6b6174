//! The pages that have been deleted, from which one can be restored.

use actix_web::{HttpResponse, get};
use askama::Template;
use serde::Deserialize;

use crate::model::PagePath;
use crate::model::api::Commit;
use crate::server::error::Result;
use crate::server::http::extract::Query;
use crate::server::service::RepoAccess;
use crate::server::web::frame::{Frame, show};
use crate::server::web::{links, text};

const PAGES_AT_ONCE: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    skip: usize,
}

#[derive(Template)]
#[template(path = "deleted.html")]
struct DeletedPage {
    frame: Frame,
    repo: RepoAccess,
    deletions: Vec<(PagePath, Commit)>,
    more: Option<String>,
}

#[get("/r/{id}/deleted")]
pub async fn deleted(
    frame: Frame,
    repo: RepoAccess,
    Query(Parameters { skip }): Query<Parameters>,
) -> Result<HttpResponse> {
    let mut deletions =
        repo.read(async |view| view.deletions(skip, PAGES_AT_ONCE + 1).await).await?;
    let next = [("skip", skip.saturating_add(PAGES_AT_ONCE).to_string())];
    let more = (deletions.len() > PAGES_AT_ONCE)
        .then(|| links::with_query(&frame.to.section("deleted"), &next));
    deletions.truncate(PAGES_AT_ONCE);
    show(|| DeletedPage { frame, repo, deletions, more }).await
}
