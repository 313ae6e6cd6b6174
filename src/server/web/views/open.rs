//! The link of `ctx open`. It may be a stranger's, so it changes nobody's account unasked.

use actix_web::{HttpRequest, HttpResponse, get, post, web};
use askama::Template;
use serde::Deserialize;

use super::sign_in::{Destination, ask, signed_in};
use crate::model::api::Profile;
use crate::server::error::{Error, Result};
use crate::server::http::body::Body;
use crate::server::http::extract::{Query, service};
use crate::server::http::origin::client_address;
use crate::server::service::Caller;
use crate::server::web::frame::{Frame, redirect, show, show_form};
use crate::server::web::{links, text};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Link {
    key: String,
    next: String,
}

#[derive(Template)]
#[template(path = "open.html")]
struct QuestionPage {
    frame: Frame,
    link: Link,
    /// Whom the link signs in.
    account: Profile,
    /// Who is signed in now.
    visitor: Option<Profile>,
}

#[derive(Template)]
#[template(path = "open_spent.html")]
struct SpentPage {
    frame: Frame,
    next: String,
    visitor: Profile,
    problem: Option<String>,
}

#[get("/open/{key}")]
pub async fn arrive(
    request: HttpRequest,
    caller: Option<Caller>,
    key: web::Path<String>,
    Query(to): Query<Destination>,
) -> Result<HttpResponse> {
    let (link, visitor) = (Link { key: key.into_inner(), next: to.next }, profile(caller));
    let handover = match service(&request).handover(&link.key, client_address(&request)).await {
        Ok(handover) => handover,
        Err(error) => return spent(&request, &link, visitor, error).await,
    };
    let is_surely_meant = match &visitor {
        Some(visitor) => visitor.id == handover.account.id,
        None => handover.is_from_here && is_opened_by_hand(&request),
    };
    if is_surely_meant {
        return enter(&request, &link, visitor).await;
    }
    let frame = Frame::of(&request);
    show(|| QuestionPage { frame, link, account: handover.account, visitor }).await
}

#[post("/open")]
pub async fn agree(caller: Option<Caller>, mut body: Body) -> Result<HttpResponse> {
    let link = body.form().await?;
    enter(&body.request, &link, profile(caller)).await
}

/// Uses the link up. Someone who is in that account already keeps the session that they have.
async fn enter(
    request: &HttpRequest,
    link: &Link,
    visitor: Option<Profile>,
) -> Result<HttpResponse> {
    let waiting = Frame::of(request).consent;
    let onward = redirect(waiting.as_deref().unwrap_or(links::local(&link.next)));
    match service(request).finish_handover(&link.key).await {
        Ok(session) if visitor.as_ref().is_some_and(|it| it.id == session.user.id) => Ok(onward),
        Ok(session) => signed_in(request, &session, onward),
        Err(error) => spent(request, link, visitor, error).await,
    }
}

async fn spent(
    request: &HttpRequest,
    link: &Link,
    visitor: Option<Profile>,
    error: Error,
) -> Result<HttpResponse> {
    let Some(visitor) = visitor else { return ask(request, &link.next, Some(error)).await };
    let (frame, next) = (Frame::of(request), links::local(&link.next).to_owned());
    show_form(Some(error), |problem| SpentPage { frame, next, visitor, problem }).await
}

/// Not from a web page, nor ahead of time, nor by a chat program that makes a preview.
fn is_opened_by_hand(request: &HttpRequest) -> bool {
    let headers = request.headers();
    headers.get("sec-fetch-site").is_some_and(|site| site == "none")
        && !headers.contains_key("sec-purpose")
}

fn profile(caller: Option<Caller>) -> Option<Profile> {
    Some(caller?.user()?.profile())
}
