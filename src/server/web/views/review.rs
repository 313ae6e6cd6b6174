//! The list of what needs work, beside how much the pages are used.

use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::model::anchor;
use crate::model::api::{Code, Dismissal, Review, ReviewItem, ReviewKind, ReviewQuery};
use crate::model::render::NOT_CHECKED;
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::extract::Query;
use crate::server::service::RepoAccess;
use crate::server::web::frame::{Frame, redirect, show};
use crate::server::web::weeks::WeeksChart;
use crate::server::web::{links, text};

/// How many more items each click shows.
const MORE: usize = 50;

#[derive(Deserialize)]
struct Dismissed {
    id: String,
}

#[derive(Template)]
#[template(path = "review.html")]
struct ReviewPage {
    frame: Frame,
    query: ReviewQuery,
    review: Review,
    /// For each item, whether this user may dismiss it.
    may_dismiss: Vec<bool>,
    chart: WeeksChart,
}

#[get("/r/{id}/review")]
pub async fn review(
    frame: Frame,
    repo: RepoAccess,
    Query(query): Query<ReviewQuery>,
) -> Result<HttpResponse> {
    let review = repo.review(&query).await?;
    let may_dismiss =
        |item: &ReviewItem| repo.may_write() && item.places().all(|(path, _)| repo.may_edit(path));
    let may_dismiss = review.items.iter().map(may_dismiss).collect();
    let chart = WeeksChart::new(repo.weeks().await?, repo.is_counting());
    show(|| ReviewPage { frame, query, review, may_dismiss, chart }).await
}

#[post("/r/{id}/review")]
pub async fn dismiss(
    frame: Frame,
    repo: RepoAccess,
    Query(query): Query<ReviewQuery>,
    mut body: Body,
) -> Result<HttpResponse> {
    let Dismissed { id } = body.form().await?;
    match repo.refreshed().await?.dismiss(&Dismissal { ids: vec![id], by_agent: false }).await {
        Err(error) if error.code != Code::ItemNotFound => Err(error),
        _ => Ok(redirect(&url(&frame, query.kind, query.limit))),
    }
}

fn url(frame: &Frame, kind: Option<ReviewKind>, limit: Option<usize>) -> String {
    let arguments =
        [("kind", kind.map(|it| it.to_string())), ("limit", limit.map(|it| it.to_string()))];
    links::with_query(
        &frame.to.section("review"),
        &arguments.map(|(name, it)| (name, it.unwrap_or_default())),
    )
}

impl ReviewPage {
    /// Each filter's name and URL, and whether it is chosen.
    fn filters(&self) -> Vec<(String, String, bool)> {
        let filter = |kind: Option<ReviewKind>| {
            let name = kind.map_or("all".into(), |kind| kind.to_string());
            (name, url(&self.frame, kind, None), kind == self.query.kind)
        };
        [None].into_iter().chain(ReviewKind::ALL.map(Some)).map(filter).collect()
    }

    fn longer_url(&self) -> String {
        url(&self.frame, self.query.kind, Some(self.review.items.len() + MORE))
    }

    fn section_url(&self, path: &str, heading: Option<&str>) -> String {
        let fragment = heading.map(|heading| format!("#{}", anchor(heading)));
        self.frame.to.page(path) + &fragment.unwrap_or_default()
    }

    fn search_url(&self, words: &str) -> String {
        links::with_query(&self.frame.to.section("search"), &[("q", words)])
    }

    /// The class that colours a kind's badge.
    fn tone(&self, item: &ReviewItem) -> &'static str {
        match item.kind {
            ReviewKind::Stale => "removed",
            ReviewKind::Contested => "reverted",
            ReviewKind::Unanswered => "added",
            ReviewKind::Duplicate | ReviewKind::Unused => "edited",
        }
    }
}
