//! The form with which an owner protects a page or one of its folders, or lifts that.

use std::sync::Arc;

use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use super::controls::Deed;
use crate::model::api::Role;
use crate::model::{PagePath, Sha, blank, protection};
use crate::server::error::{Error, Result};
use crate::server::http::body::Body;
use crate::server::service::{LaterChange, Protection, RepoAccess, View};
use crate::server::web::frame::{Frame, redirect, show_form};
use crate::server::web::{escape, text};

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Form {
    /// The page's last commit when the form was shown.
    #[serde(with = "blank")]
    seen: Option<Sha>,
    /// The page's path, or a folder's.
    rule: String,
    is_on: bool,
    reason: String,
}

#[derive(Template)]
#[template(path = "protect.html")]
struct ProtectPage {
    frame: Frame,
    path: PagePath,
    form: Form,
    problem: Option<String>,
    protection: Option<Protection>,
    last: Sha,
    /// What others have done, if the page has left its path since the form was shown.
    meanwhile: Vec<LaterChange>,
}

#[get("/r/{id}/protect/{path:.*}")]
pub async fn ask(frame: Frame, repo: RepoAccess, path: PagePath) -> Result<HttpResponse> {
    show(frame, &repo, path, Form::default(), None).await
}

#[post("/r/{id}/protect/{path:.*}")]
pub async fn act(
    frame: Frame,
    repo: RepoAccess,
    path: PagePath,
    mut body: Body,
) -> Result<HttpResponse> {
    let (form, key) = body.single_form::<Form>().await?;
    let (owner, page) = (repo.clone(), path.clone());
    let Form { seen, rule, is_on, reason } = form.clone();
    let work = async move {
        owner.require_role(Role::Owner)?;
        if let Some(seen) = seen {
            owner.read(async |view| view.require_in_place(&page, seen).await).await?;
        }
        owner.protect(&rule, is_on, &reason).await.map(drop)
    };
    let deed = if is_on { Deed::Protect } else { Deed::Unprotect };
    match repo.sent_form(key).once(work).await {
        Ok(()) => Ok(redirect(&deed.told_at(&frame.to.page(&path)))),
        Err(error) => show(frame, &repo, path, form, Some(error)).await,
    }
}

async fn show(
    frame: Frame,
    repo: &RepoAccess,
    path: PagePath,
    form: Form,
    error: Option<Error>,
) -> Result<HttpResponse> {
    repo.require_role(Role::Owner)?;
    let read = async |view: Arc<View>| match form.seen {
        Some(seen) if view.has_left(&path, seen).await? => view.changes_since(&path, seen).await,
        _ => Ok(Vec::new()),
    };
    let meanwhile = repo.read(read).await?;
    let latest = repo.read(async |view| view.latest(&path).await).await?;
    if latest.moved_to.is_some() && error.is_none() {
        return Ok(redirect(&frame.to.page(&path)));
    }
    let (protection, last) = (repo.protection(&path), latest.commit.sha);
    let page =
        move |problem| ProtectPage { frame, path, form, problem, protection, last, meanwhile };
    show_form(error, page).await
}

impl ProtectPage {
    fn verb(&self) -> &'static str {
        if self.protection.is_some() { "Unprotect" } else { "Protect" }
    }

    /// The rules that can be lifted, or else those that can be made. The narrowest is first.
    fn rules(&self) -> Vec<&str> {
        match &self.protection {
            Some(protection) => protection.rules.iter().rev().map(String::as_str).collect(),
            None => protection::scopes(&self.path).rev().collect(),
        }
    }
}
