//! The forms that move, delete and restore a page. Each first shows what that would do.

use std::sync::Arc;

use actix_web::{HttpResponse, get, post, web};
use askama::Template;
use serde::Deserialize;

use super::controls::Deed;
use crate::model::api::{Code, Commit};
use crate::model::diff::line_diff;
use crate::model::lines::with_lf;
use crate::model::{CommitName, PagePath, Sha, blank, file_name_of};
use crate::server::blocking;
use crate::server::error::{Error, Result};
use crate::server::http::body::Body;
use crate::server::http::extract::Query;
use crate::server::service::{Arrangement, LaterChange, Protection, RepoAccess, View};
use crate::server::web::frame::{Frame, redirect, show_form};
use crate::server::web::patch::{Allowance, Patch};
use crate::server::web::{escape, text};

#[derive(Deserialize)]
struct Route {
    deed: Deed,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Form {
    /// The page's last commit when the form was shown.
    #[serde(with = "blank")]
    seen: Option<Sha>,
    to: String,
    /// The version to restore.
    at: Option<CommitName>,
    reason: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    at: Option<CommitName>,
}

#[derive(Template)]
#[template(path = "arrange.html")]
struct ArrangePage {
    frame: Frame,
    deed: Deed,
    path: PagePath,
    form: Form,
    problem: Option<String>,
    protection: Option<Protection>,
    barred: Option<Protection>,
    /// What others did after a form that was refused had been shown.
    meanwhile: Vec<LaterChange>,
    /// `None` if the page is no longer there to act on.
    outlook: Option<Outlook>,
}

struct Outlook {
    last: Commit,
    is_deleted: bool,
    /// The pages that link to it, and whether there may be more.
    backlinks: (Vec<PagePath>, bool),
    restoring: Option<Restoring>,
}

struct Restoring {
    version: Commit,
    undone: Vec<LaterChange>,
    /// From the page as it is, if it is there.
    patch: Option<Patch>,
}

#[get("/r/{id}/{deed:move|delete|restore}/{path:.*}")]
pub async fn ask(
    frame: Frame,
    repo: RepoAccess,
    route: web::Path<Route>,
    path: PagePath,
    Query(Parameters { at }): Query<Parameters>,
) -> Result<HttpResponse> {
    let form = Form { to: path.to_string(), at, ..Form::default() };
    show(frame, &repo, route.deed, path, form, None).await
}

#[post("/r/{id}/{deed:move|delete|restore}/{path:.*}")]
pub async fn act(
    frame: Frame,
    repo: RepoAccess,
    route: web::Path<Route>,
    path: PagePath,
    mut body: Body,
) -> Result<HttpResponse> {
    let (deed, (form, key)) = (route.deed, body.single_form::<Form>().await?);
    let work = carry_out(repo.clone(), deed, path.clone(), form.clone());
    match repo.sent_form(key).once(work).await {
        Ok(place) => Ok(redirect(&deed.told_at(&frame.to.page(&place)))),
        Err(error) => show(frame, &repo, deed, path, form, Some(error)).await,
    }
}

/// Gives the page's path afterwards.
async fn carry_out(repo: RepoAccess, deed: Deed, path: PagePath, form: Form) -> Result<PagePath> {
    let incomplete = || Code::InvalidForm.error("the form names no version");
    let seen = form.seen.ok_or_else(incomplete)?;
    let (how, place) = match deed {
        Deed::Move => {
            let to = match PagePath::typed_folder(&form.to) {
                Some(_) if form.to.trim().is_empty() => {
                    return Err(Code::InvalidForm.error("give the page a new name, or a folder"));
                }
                Some(folder) => format!("{folder}{}", file_name_of(&path)).parse()?,
                None => PagePath::typed(&form.to)?,
            };
            (Arrangement::MoveTo(to.clone()), to)
        }
        Deed::Delete => (Arrangement::Delete, path.clone()),
        _ => (Arrangement::Restore(form.at.ok_or_else(incomplete)?), path.clone()),
    };
    repo.arrange(&path, seen, how, form.reason).await?;
    Ok(place)
}

async fn show(
    frame: Frame,
    repo: &RepoAccess,
    deed: Deed,
    path: PagePath,
    form: Form,
    error: Option<Error>,
) -> Result<HttpResponse> {
    repo.require_edit(&path)?;
    let read = async |view: Arc<View>| match form.seen {
        Some(seen) if view.has_left(&path, seen).await? => {
            Ok((view.changes_since(&path, seen).await?, None))
        }
        Some(seen) => {
            Ok((view.changes_since(&path, seen).await?, outlook(&view, deed, &path, &form).await?))
        }
        None => Ok((Vec::new(), outlook(&view, deed, &path, &form).await?)),
    };
    let (meanwhile, outlook) = repo.read(read).await?;
    if outlook.is_none() && error.is_none() {
        return Ok(redirect(&frame.to.page(&path)));
    }
    let (protection, barred) = (repo.protection(&path), repo.barred_folders());
    let page = move |problem| ArrangePage {
        frame,
        deed,
        path,
        form,
        problem,
        protection,
        barred,
        meanwhile,
        outlook,
    };
    show_form(error, page).await
}

async fn outlook(view: &View, deed: Deed, path: &PagePath, form: &Form) -> Result<Option<Outlook>> {
    let latest = view.latest(path).await?;
    let is_deleted = latest.bytes.is_none();
    if latest.moved_to.is_some() || is_deleted && deed != Deed::Restore {
        return Ok(None);
    }
    let mut outlook =
        Outlook { last: latest.commit, is_deleted, backlinks: Default::default(), restoring: None };
    if deed != Deed::Restore {
        outlook.backlinks = view.backlinks(path).await?;
        return Ok(Some(outlook));
    }
    // By default, the page as it last was.
    let at = view.browse(path, form.at.clone()).await?.commit.sha;
    let earlier = view.earlier(path, at.into()).await?;
    let patch = blocking::read(move || {
        let patch = |bytes: Vec<u8>| {
            let lines =
                line_diff(&with_lf(&String::from_utf8_lossy(&bytes)), &with_lf(&earlier.text));
            Patch::new(&lines, &mut Allowance::default())
        };
        Ok(latest.bytes.map(patch))
    });
    // The page keeps its name, and the fields that say it.
    let mut undone = view.changes_after(path, at).await?;
    undone.retain_mut(|change| {
        let is_move = change.moved_to.take().is_some();
        change.parts.retain(|part| !is_move || !["slug", "type"].contains(&part.as_str()));
        !is_move || !change.parts.is_empty()
    });
    outlook.restoring = Some(Restoring { version: earlier.commit, undone, patch: patch.await? });
    Ok(Some(outlook))
}

impl ArrangePage {
    fn title(&self) -> String {
        let verb = match self.deed {
            Deed::Move => "Rename or move",
            Deed::Delete => "Delete",
            _ => "Restore",
        };
        format!("{verb} {}", text::stem(&self.path))
    }
}
