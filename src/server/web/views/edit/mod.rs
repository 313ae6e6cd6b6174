//! Editing a section or a page, or making one. Whatever goes wrong, the reply has what was typed.

mod conflict;
mod form;
mod preview;
mod upload;

use std::sync::Arc;

use actix_web::http::StatusCode;
use actix_web::http::header::{CACHE_CONTROL, HeaderValue, VARY};
use actix_web::{HttpRequest, HttpResponse, ResponseError, get, post};
use askama::Template;
use serde::Deserialize;

use self::conflict::Conflict;
use self::form::{Form, excerpt};
use self::preview::Preview;
use self::upload::Upload;
use crate::model::api::Code;
use crate::model::picture::MAX_PICTURE_BYTES;
use crate::model::secret::Leak;
use crate::model::{CommitName, PagePath, PageType};
use crate::server::blocking;
use crate::server::error::{Error, Result};
use crate::server::http::body::Body;
use crate::server::http::extract::Query;
use crate::server::service::{Edit, Merged, Protection, RepoAccess, View};
use crate::server::web::frame::{Frame, redirect, show};
use crate::server::web::{escape, links, text};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    part: Option<usize>,
    at: Option<CommitName>,
}

#[derive(Template)]
#[template(path = "edit.html")]
struct EditPage {
    frame: Frame,
    /// Where the form goes, which a frame with no session cannot say.
    action: String,
    form: Form,
    outcome: Outcome,
    upload: Option<Upload>,
    /// The page's, or for a new page, the rules that bar the person from a path.
    protection: Option<Protection>,
}

enum Outcome {
    Fresh,
    Preview(Box<Preview>),
    Conflict(Conflict),
    Problem(Error),
}

#[get("/r/{id}/edit/{path:.*}")]
pub async fn edit(
    frame: Frame,
    repo: RepoAccess,
    path: PagePath,
    Query(Parameters { part, at }): Query<Parameters>,
) -> Result<HttpResponse> {
    repo.require_edit(&path)?;
    if at.is_none()
        && let Some(new_path) = repo.read(async |view| view.latest(&path).await).await?.moved_to
    {
        return Ok(redirect(&frame.to.edit(&new_path, "", None)));
    }
    let read = async |view: Arc<View>| match &at {
        Some(name) => view.editable(&path, Some(view.described(name).await?.1.sha)).await,
        None => view.editable(&path, None).await,
    };
    let (sha, page) = repo.read(read).await?;
    // After Back, a browser puts what was typed into a fresh copy of the form, which must have the same base.
    if at.is_none() {
        let part = part.map(|part| part.to_string()).unwrap_or_default();
        return Ok(redirect(&frame.to.edit(&path, &part, Some(sha))));
    }
    let text = blocking::read(move || Ok(excerpt(&page, part)?.text().to_owned())).await?;
    let form = Form { path: path.to_string(), base: Some(sha), part, text, ..Form::default() };
    show_fresh(frame, &repo, form).await
}

#[get("/r/{id}/new")]
pub async fn new(frame: Frame, repo: RepoAccess) -> Result<HttpResponse> {
    repo.require_edit("")?;
    let form = Form { path: format!("{}/", PageType::Concept.folder()), ..Form::default() };
    show_fresh(frame, &repo, form).await
}

async fn show_fresh(frame: Frame, repo: &RepoAccess, form: Form) -> Result<HttpResponse> {
    let (action, protection) = (frame.to.section("edit"), protection_for(repo, &form));
    show(move || EditPage {
        frame,
        action,
        form,
        outcome: Outcome::Fresh,
        upload: None,
        protection,
    })
    .await
}

fn protection_for(repo: &RepoAccess, form: &Form) -> Option<Protection> {
    if form.base.is_some() { repo.protection(&form.path) } else { repo.barred_folders() }
}

#[post("/r/{id}/edit")]
pub async fn save(
    request: HttpRequest,
    repo: Result<RepoAccess>,
    mut body: Body,
) -> Result<HttpResponse> {
    let file_room = repo.as_ref().is_ok_and(RepoAccess::may_write).then_some(MAX_PICTURE_BYTES);
    let (mut form, once, file) = body.page_form::<Form>(file_room).await?;
    let (frame, mut upload) = (Frame::of(&request), None);
    let protection = repo.as_ref().ok().and_then(|repo| protection_for(repo, &form));
    let work = async {
        let Some(file) = file else { return act(&repo?, &frame, &mut form, once).await };
        let name = file.name.clone();
        upload = Some(Upload::NotStored(name.clone()));
        let repo = repo?;
        upload::add(&repo, &mut form, file).await?;
        upload = Some(Upload::Added(name));
        // Whichever button was pressed, the person has not yet seen where the picture is.
        (form.preview, form.add_picture) = (true, false);
        act(&repo, &frame, &mut form, once).await
    };
    let outcome = match work.await {
        Ok(Ok(url)) => return Ok(redirect(&url)),
        Ok(Err(outcome)) => outcome,
        Err(error) => Outcome::Problem(error),
    };
    let status = match &outcome {
        Outcome::Conflict(..) => StatusCode::CONFLICT,
        Outcome::Problem(error) => error.status_code(),
        _ => StatusCode::OK,
    };
    if let Outcome::Problem(error) = &outcome
        && status.is_server_error()
    {
        tracing::error!(%error, "cannot save an edit");
    }
    let action = request.path().to_owned();
    let text = [&*form.path, &form.text, &form.reason].join("\n");
    let has_key = blocking::read(move || Ok(Leak::within(&text).is_some())).await?;
    let mut response =
        show(move || EditPage { frame, action, form, outcome, upload, protection }).await?;
    *response.status_mut() = status;
    if !has_key {
        // Back shows the answer to a form only if the browser has kept it. It is for this session alone.
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("private, no-cache"));
        response.headers_mut().insert(VARY, HeaderValue::from_static("Cookie"));
    }
    Ok(response)
}

/// Where to go once it is saved, or else what to show beside the form. A conflict changes the form.
async fn act(
    repo: &RepoAccess,
    frame: &Frame,
    form: &mut Form,
    once: Option<String>,
) -> Result<Result<String, Outcome>> {
    if form.add_picture {
        return Err(Code::InvalidForm.error("choose a file for the picture first"));
    }
    let path = if form.preview { form.path_for_now()? } else { form.page_path()? };
    repo.require_edit(&path)?;
    let base = match form.base {
        Some(sha) => Some(repo.read(async |view| view.editable(&path, Some(sha)).await).await?),
        None => None,
    };
    let (sent, old) = (form.clone(), base.clone().map(|(_, text)| text).unwrap_or_default());
    let (text, fragment, sent, old) = blocking::read(move || {
        let text = excerpt(&old, sent.part)?.replaced_by(&sent.text);
        let fragment = sent.fragment_in(&text);
        Ok((text, fragment, sent, old))
    })
    .await?;
    let preview = async |path, text| {
        let (to, fragment) = (frame.to.clone(), fragment.clone());
        let preview = Preview::of(repo, to, sent.clone(), old.clone(), path, text, fragment);
        Ok(Err(Outcome::Preview(preview.await?.into())))
    };
    if form.bare_folder().is_some() {
        return preview(path, text).await;
    }
    let draft = match repo.merge(Edit { path, base, text: text.clone() }).await? {
        Merged::Clean(draft) => draft,
        Merged::Conflict(rebased) => {
            let conflict = Conflict::of(repo, &frame.to, form, rebased, [old.clone(), text]);
            return Ok(Err(Outcome::Conflict(conflict.await?)));
        }
    };
    if form.preview {
        return preview(draft.path, draft.text).await;
    }
    let url = frame.to.page(&draft.path) + &fragment;
    match repo.save(draft, &form.reason, form.overrides(), once).await {
        Err(error) if error.code == Code::Secret => {
            blocking::read(move || Err(sent.locate_key(error, old))).await
        }
        saved => saved.map(|()| Ok(url)),
    }
}

impl EditPage {
    fn title(&self) -> String {
        match (self.form.base, self.form.part) {
            (None, _) => "New page".into(),
            (_, None) => format!("Edit {}", text::stem(&self.form.path)),
            (_, Some(_)) => format!("Edit part of {}", text::stem(&self.form.path)),
        }
    }
}
