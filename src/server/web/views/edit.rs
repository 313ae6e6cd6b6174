//! Editing a section or a page, or making one. Whatever goes wrong, the reply has what was typed.

use std::collections::BTreeSet;
use std::sync::Arc;

use actix_web::http::StatusCode;
use actix_web::http::header::{CACHE_CONTROL, HeaderValue, VARY};
use actix_web::{HttpRequest, HttpResponse, ResponseError, get, post};
use askama::Template;
use serde::Deserialize;

use super::page::link_targets;
use crate::model::api::Code;
use crate::model::diff::line_diff;
use crate::model::edit::{Excerpt, Extent};
use crate::model::lines::with_lf;
use crate::model::merge::{Clash, Part};
use crate::model::page::Page;
use crate::model::secret::Leak;
use crate::model::{Anchors, CommitName, PagePath, PageType, Sha, blank};
use crate::server::blocking;
use crate::server::error::{Error, Result};
use crate::server::http::body::Body;
use crate::server::http::extract::Query;
use crate::server::service::{Edit, Rebased, RepoAccess, Saving, View};
use crate::server::web::frame::{Frame, redirect, show};
use crate::server::web::markdown::{self, Removed, Targets};
use crate::server::web::patch::{Allowance, Patch};
use crate::server::web::{escape, links, text};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    part: Option<usize>,
    at: Option<CommitName>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Form {
    path: String,
    /// A new page has none.
    #[serde(with = "blank")]
    base: Option<Sha>,
    /// A section's place from 1, or 0 for the text before the first. Without one, the whole page.
    part: Option<usize>,
    text: String,
    reason: String,
    preview: bool,
    /// The parts whose clashes have been shown, as a JSON list.
    over: String,
}

#[derive(Template)]
#[template(path = "edit.html")]
struct EditPage {
    frame: Frame,
    /// Where the form goes, which a frame with no session cannot say.
    action: String,
    form: Form,
    outcome: Outcome,
}

enum Outcome {
    Fresh,
    Preview(String, Patch),
    /// With the address of what the others changed.
    Conflict(String, Vec<Clash>),
    Problem(Error),
}

#[get("/r/{id}/edit/{path:.*}")]
pub async fn edit(
    frame: Frame,
    repo: RepoAccess,
    path: PagePath,
    Query(Parameters { part, at }): Query<Parameters>,
) -> Result<HttpResponse> {
    permit(&repo, &path)?;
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
    show_fresh(frame, form).await
}

#[get("/r/{id}/new")]
pub async fn new(frame: Frame, repo: RepoAccess) -> Result<HttpResponse> {
    permit(&repo, "")?;
    let form = Form { path: format!("{}/", PageType::Concept.folder()), ..Form::default() };
    show_fresh(frame, form).await
}

async fn show_fresh(frame: Frame, form: Form) -> Result<HttpResponse> {
    let action = frame.to.section("edit");
    show(move || EditPage { frame, action, form, outcome: Outcome::Fresh }).await
}

#[post("/r/{id}/edit")]
pub async fn save(
    request: HttpRequest,
    repo: Result<RepoAccess>,
    mut body: Body,
) -> Result<HttpResponse> {
    let (frame, (mut form, once)) = (Frame::of(&request), body.page_form::<Form>().await?);
    let outcome = match async { act(&repo?, &frame, &mut form, once).await }.await {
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
    let mut response = show(move || EditPage { frame, action, form, outcome }).await?;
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
    let name = if form.base.is_some() { &form.path } else { form.path.trim() };
    let path: PagePath =
        if name.ends_with(".md") { name.parse() } else { format!("{name}.md").parse() }?;
    permit(repo, &path)?;
    let base = match form.base {
        Some(sha) => Some(repo.read(async |view| view.editable(&path, Some(sha)).await).await?),
        None => None,
    };
    let Form { part, text: typed, reason, preview, .. } = form.clone();
    let old = base.as_ref().map(|(_, text)| text.clone()).unwrap_or_default();
    if preview {
        let targets =
            repo.read(async |view| link_targets(&view, &path, typed.clone(), None).await).await?;
        let to = frame.to.clone();
        return blocking::read(move || {
            let (page, targets) = (
                Page::parse(&typed),
                Targets {
                    links: &to,
                    from: &path,
                    pages: targets.resolver(),
                    pictures: &targets.pictures,
                },
            );
            let parts = markdown::render(&page, page.head_span.end, &targets, &Removed::default());
            let html =
                String::from_iter(parts.into_iter().map(|part| part.heading_html + &part.html));
            // A browser cannot come back to this page.
            let html = html.replace("<a ", "<a target=\"_blank\" ");
            let [old, typed] = [excerpt(&old, part)?.text(), typed.trim_end()]
                .map(|text| with_lf(text).into_owned());
            Ok(Err(Outcome::Preview(
                html,
                Patch::new(&line_diff(&old, &typed), &mut Allowance::default()),
            )))
        })
        .await;
    }
    let (text, place) = blocking::read(move || {
        let text = excerpt(&old, part)?.replaced_by(&typed);
        let place = part.and_then(|part| anchor_of(&text, part.checked_sub(1)?));
        Ok((text, place.map(|anchor| format!("#{anchor}")).unwrap_or_default()))
    })
    .await?;
    let overrides = form.overrides();
    Ok(match repo.save(Edit { path, base, text, reason, overrides, once }).await? {
        Saving::Saved(path) => Ok(frame.to.page(&path) + &place),
        Saving::Conflict(rebased) => {
            let (changes, sent) =
                (frame.to.diff(&rebased.path, form.base, Some(rebased.sha)), form.clone());
            let clashes;
            (*form, clashes) =
                blocking::read(move || Ok((sent.moved_onto_theirs(&rebased)?, rebased.clashes)))
                    .await?;
            Err(Outcome::Conflict(changes, clashes))
        }
    })
}

impl Form {
    fn overrides(&self) -> BTreeSet<String> {
        serde_json::from_str(&self.over).unwrap_or_default()
    }

    /// The form as an edit of the other side's version, so that what it shows is what is saved.
    fn moved_onto_theirs(self, rebased: &Rebased) -> Result<Self> {
        let mut overrides = self.overrides();
        overrides.extend(rebased.clashes.iter().map(|clash| name_of(clash).to_owned()));
        let part = self.part.and_then(|_| own_part(rebased, &self.text));
        Ok(Self {
            path: rebased.path.to_string(),
            base: rebased.theirs.as_ref().map(|_| rebased.sha),
            part,
            text: match part {
                Some(_) => self.text,
                None => excerpt(&rebased.text, None)?.text().to_owned(),
            },
            over: serde_json::json!(overrides).to_string(),
            ..self
        })
    }
}

/// The part of their version that `typed` replaces. With none, as when they have removed that
/// section, the form has to show the whole page.
fn own_part(rebased: &Rebased, typed: &str) -> Option<usize> {
    let (theirs, clash) = (rebased.theirs.as_deref()?, rebased.clashes.first()?);
    let part = match Extent::named(theirs, name_of(clash))? {
        Extent::Section(at) => at + 1,
        _ => 0,
    };
    let saved = excerpt(theirs, Some(part)).ok()?.replaced_by(typed);
    saved.split_whitespace().eq(rebased.text.split_whitespace()).then_some(part)
}

fn name_of(clash: &Clash) -> &str {
    let (Part::Section(name) | Part::Field(name)) = &clash.part;
    name
}

fn anchor_of(page: &str, section: usize) -> Option<String> {
    let mut anchors = Anchors::default();
    Page::parse(page).sections.iter().map(|it| anchors.take(it.heading)).nth(section)
}

fn permit(repo: &RepoAccess, path: &str) -> Result<()> {
    match (repo.may_edit(path), repo.may_write()) {
        (true, _) => Ok(()),
        (_, true) => {
            Err(Code::Protected.error("this page is protected, so only an owner may change it"))
        }
        _ => {
            Err(Code::Forbidden
                .error("you may only read this repo; an owner can make you a member"))
        }
    }
}

fn excerpt(page: &str, part: Option<usize>) -> Result<Excerpt<'_>> {
    let extent = part
        .map_or(Extent::Page, |part| part.checked_sub(1).map_or(Extent::Preamble, Extent::Section));
    Excerpt::of(page, extent)
        .ok_or_else(|| Code::SectionNotFound.error("the page has no such section"))
}

fn sides(clash: &Clash) -> [(&str, Option<&str>); 2] {
    [("Theirs", clash.theirs.as_deref()), ("Yours", clash.mine.as_deref())]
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
