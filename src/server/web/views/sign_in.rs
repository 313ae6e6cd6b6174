//! Signing in with a token, and out.

use actix_web::{HttpRequest, HttpResponse, get, post, web};
use askama::Template;
use serde::Deserialize;

use crate::model::api::{Code, Session};
use crate::server::error::{Error, Result};
use crate::server::http::body::Body;
use crate::server::http::extract::{Query, service};
use crate::server::http::origin::client_address;
use crate::server::service::{Caller, demo};
use crate::server::web::cookies::SESSION;
use crate::server::web::frame::{Frame, redirect, show_form};
use crate::server::web::links::Links;
use crate::server::web::{links, text};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Destination {
    /// Where to go once signed in.
    pub next: String,
}

#[derive(Deserialize)]
struct Credentials {
    token: String,
    #[serde(default)]
    next: String,
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage {
    frame: Frame,
    next: String,
    problem: Option<String>,
}

#[get("/sign-in")]
pub async fn page(request: HttpRequest, Query(to): Query<Destination>) -> Result<HttpResponse> {
    ask(&request, &to.next, None).await
}

#[post("/sign-in")]
pub async fn with_token(mut body: Body) -> Result<HttpResponse> {
    let Credentials { token, next } = body.form().await?;
    match session_for(&body.request, token.trim()).await {
        Ok(session) => signed_in(&body.request, &session, redirect(links::local(&next))),
        Err(error) => ask(&body.request, &next, Some(error)).await,
    }
}

/// Only a demo signs in by a link: elsewhere, one could put its reader into a stranger's account.
#[get("/demo/{token}")]
pub async fn to_demo(request: HttpRequest, token: web::Path<String>) -> Result<HttpResponse> {
    if !service(&request).config.demo {
        return Err(Code::NoDemo.error("this server is not a demo"));
    }
    match session_for(&request, &token).await {
        Ok(session) => signed_in(
            &request,
            &session,
            redirect(&Links { repo: demo::REPO.into() }.evolution(demo::FRONT_PAGE)),
        ),
        Err(error) => ask(&request, "/", Some(error)).await,
    }
}

#[post("/sign-out")]
pub async fn sign_out(request: HttpRequest, caller: Option<Caller>) -> Result<HttpResponse> {
    if let Some(caller) = caller {
        service(&request).end_session(&caller).await?;
    }
    let mut response = redirect("/sign-in");
    response.add_cookie(&SESSION.clear(&request)).map_err(Error::internal)?;
    Ok(response)
}

/// The sign-in page, with what went wrong if anything did.
pub async fn ask(request: &HttpRequest, next: &str, error: Option<Error>) -> Result<HttpResponse> {
    let (frame, next) = (Frame::of(request), links::local(next).to_owned());

    show_form(error, move |problem| SignInPage { frame, next, problem }).await
}

/// The cookie gets a session rather than the token, which would not expire.
pub async fn session_for(request: &HttpRequest, token: &str) -> Result<Session> {
    let caller = service(request).authenticate(token, client_address(request)).await?;
    if caller.user().is_none() {
        let advice = "the shared key is for programs; `ctxd user add EMAIL --admin` makes a token \
            that reaches as much";
        return Err(Code::Forbidden.error(advice));
    }
    service(request).start_session(&caller)
}

pub fn signed_in(
    request: &HttpRequest,
    session: &Session,
    mut response: HttpResponse,
) -> Result<HttpResponse> {
    let seconds = session.expires_at - chrono::Utc::now().timestamp();
    let cookie = SESSION.set(request, &session.access_token, seconds);
    response.add_cookie(&cookie).map_err(Error::internal)?;
    Ok(response)
}
