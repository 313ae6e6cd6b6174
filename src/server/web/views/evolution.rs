//! How a page came to be: the grid, and the commits behind it.

use std::collections::HashSet;

use actix_web::{HttpResponse, get};
use askama::Template;

use crate::model::PagePath;
use crate::model::api::StoryQuery;
use crate::model::lineage::{Mark, Story};
use crate::model::page::Retirement;
use crate::server::error::Result;
use crate::server::http::extract::Query;
use crate::server::service::RepoAccess;
use crate::server::web::frame::{Frame, show};
use crate::server::web::grid::Grid;
use crate::server::web::text;

#[derive(Template)]
#[template(path = "evolution.html")]
struct EvolutionPage {
    frame: Frame,
    path: PagePath,
    title: String,
    story: Story,
    grid: Grid,
    authors: usize,
    older: Option<String>,
    retired: Option<Retirement>,
}

#[get("/r/{id}/evolution/{path:.*}")]
pub async fn evolution(
    frame: Frame,
    repo: RepoAccess,
    path: PagePath,
    Query(query): Query<StoryQuery>,
) -> Result<HttpResponse> {
    let story = repo.read(async |view| view.story(&path, &query).await).await?;
    let title =
        text::title(&path, repo.read(async |view| view.titles(&[&path]).await).await?.get(&path));
    let retired = repo.read(async |view| view.retirements().await).await?.get(&path).cloned();
    show(move || {
        let grid = Grid::draw(&story, &frame.to, &path);
        let authors = story.versions.iter().map(|(commit, _)| &commit.author);
        let authors = authors.collect::<HashSet<_>>().len();
        let older = story.earlier.map(|last| frame.to.stretch(&path, None, last));
        EvolutionPage { frame, path, title, story, grid, authors, older, retired }
    })
    .await
}
