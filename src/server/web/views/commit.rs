//! One commit: why it was made, what it did, and undoing it.

use std::sync::Arc;

use actix_web::http::StatusCode;
use actix_web::{HttpResponse, get, post, web};
use askama::Template;
use futures_util::TryStreamExt;
use serde::Deserialize;

use super::changes::status_of;
use crate::model::api::{
    ChangedPage, Commit, CommitDetail, CommitQuery, UndoRequest, UndoneCommit, UndonePage,
};
use crate::model::diff::Detail;
use crate::model::{CommitName, Sha, text_hash};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::extract::Query;
use crate::server::service::{RepoAccess, Retirements};
use crate::server::web::agents::SharedRuns;
use crate::server::web::frame::{Frame, redirect, show};
use crate::server::web::patch::Allowance;
use crate::server::web::sections::Sections;
use crate::server::web::{links, text};

const PAGES_AT_ONCE: usize = 50;

#[derive(Template)]
#[template(path = "commit.html")]
struct CommitPage {
    frame: Frame,
    commit: Commit,
    undone: Option<UndoneCommit>,
    total: usize,
    pages: Vec<(ChangedPage, Sections)>,
    /// Its run's pack, if that has been shared.
    run: Option<String>,
    retirements: Arc<Retirements>,
    may_undo: bool,
    more: Option<String>,
}

#[derive(Template)]
#[template(path = "undo.html")]
struct UndoPage {
    frame: Frame,
    sha: Sha,
    /// Those that cannot wholly be undone. With none, there was nothing left to undo.
    pages: Vec<Obstacle>,
}

#[derive(Clone)]
struct Obstacle {
    path: String,
    parts: String,
    /// The page's last commit.
    sha: Option<Sha>,
    out_of_reach: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice {
    /// Once obstacles have been shown: whether to drop the later work, or to leave those parts.
    force: Option<bool>,
    /// The [`mark`] of those obstacles, so that no work is dropped unseen.
    seen: String,
}

#[get("/r/{id}/commits/{sha}")]
pub async fn commit(
    frame: Frame,
    repo: RepoAccess,
    names: web::Path<(String, String)>,
    Query(CommitQuery { skip, .. }): Query<CommitQuery>,
) -> Result<HttpResponse> {
    let name = CommitName::from(names.1.as_str());
    let query = CommitQuery { detail: Some(Detail::Full), limit: Some(PAGES_AT_ONCE), skip };
    let (CommitDetail { commit, undone, total, .. }, mut batches) =
        repo.read(async |view| view.commit(&name, &query).await).await?;

    let (mut pages, mut allowance) = (Vec::new(), Allowance::default());
    while let Some(batch) = batches.try_next().await? {
        (pages, allowance) = blocking::read(move || {
            for mut page in batch {
                let sections = Sections::new(&std::mem::take(&mut page.diff), None, &mut allowance);
                pages.push((page, sections));
            }
            Ok((pages, allowance))
        })
        .await?;
    }
    let run = SharedRuns::of(&repo, &frame.to, vec![&commit]).await.url(&commit).cloned();
    let retirements = repo.read(async |view| view.retirements().await).await?;
    let next = skip.unwrap_or(0).saturating_add(PAGES_AT_ONCE);
    let more = (next < total)
        .then(|| links::with_query(&frame.to.commit(&commit.sha), &[("skip", next.to_string())]));
    let may_undo = !pages.is_empty()
        && undone.as_ref().is_none_or(|it| it.partly)
        && pages.iter().all(|(page, _)| repo.may_edit(&page.path));
    show(move || CommitPage {
        frame,
        commit,
        undone,
        total,
        pages,
        run,
        retirements,
        may_undo,
        more,
    })
    .await
}

#[post("/r/{id}/commits/{sha}/undo")]
pub async fn undo(
    frame: Frame,
    repo: RepoAccess,
    names: web::Path<(String, String)>,
    mut body: Body,
) -> Result<HttpResponse> {
    let (Choice { force, seen }, key) = body.single_form().await?;
    let name = CommitName::from(names.1.as_str());
    let sha = repo.read(async |view| view.described(&name).await).await?.1.sha;
    let form = repo.sent_form(key);
    let act = async move {
        let request =
            &UndoRequest { commits: vec![sha.into()], run: None, force: force == Some(true) };
        let plan = repo.read(|view| async move { view.undo(request).await }).await?;
        if plan.is_repeated() {
            return Ok(Err(Vec::new()));
        }
        let obstacles = Vec::from_iter(plan.pages.iter().filter_map(Obstacle::of));
        if force.is_none_or(|force| force && seen != mark(&obstacles)) && !obstacles.is_empty() {
            return Ok(Err(obstacles));
        }
        Ok(repo.carry_out(plan).await?.ok_or_else(Vec::new))
    };
    match form.once(act).await? {
        Ok(made) => Ok(redirect(&frame.to.commit(&made))),
        Err(pages) => {
            let status = if pages.is_empty() { StatusCode::OK } else { StatusCode::CONFLICT };
            let mut response = show(move || UndoPage { frame, sha, pages }).await?;
            *response.status_mut() = status;
            Ok(response)
        }
    }
}

fn mark(obstacles: &[Obstacle]) -> String {
    let versions = Vec::from_iter(obstacles.iter().map(|it| (&it.path, it.sha)));
    text_hash("", &format!("{versions:?}")).to_string()
}

impl UndoPage {
    fn has_work_to_drop(&self) -> bool {
        self.pages.iter().any(|page| !page.parts.is_empty())
    }
}

impl Obstacle {
    fn of(page: &UndonePage) -> Option<Self> {
        let parts = Vec::from_iter(page.built_upon.iter().map(|part| text::listed_heading(part)))
            .join(", ");
        let out_of_reach = page.out_of_reach.as_ref().map(ToString::to_string);
        let path = page.moved_from.as_ref().unwrap_or(&page.path).to_string();
        (!parts.is_empty() || out_of_reach.is_some()).then_some(Self {
            path,
            parts,
            sha: page.sha,
            out_of_reach,
        })
    }
}
