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
    after: Option<Leaving>,
}

/// How the last session ended. A URL can choose among these, but brings no words of its own.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Leaving {
    SignOut,
    Revocation,
    #[serde(other)]
    Unknown,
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
    after: Option<Leaving>,
    is_refused_account: bool,
    problem: Option<String>,
}

impl SignInPage {
    fn notice(&self) -> Option<&'static str> {
        match self.after? {
            Leaving::SignOut => Some("You are signed out."),
            Leaving::Revocation => Some("That token is revoked, which has signed you out."),
            Leaving::Unknown => None,
        }
    }

    /// Otherwise the provider would hand back the account that was just left, or refused.
    fn provider_link(&self) -> String {
        let afresh = self.after == Some(Leaving::SignOut) || self.is_refused_account;
        links::single_sign_on(&self.next, afresh)
    }
}

#[get("/sign-in")]
pub async fn page(request: HttpRequest, Query(to): Query<Destination>) -> Result<HttpResponse> {
    sign_in_page(&request, &to.next, to.after, None).await
}

#[post("/sign-in")]
pub async fn with_token(mut body: Body) -> Result<HttpResponse> {
    let Credentials { token, next } = body.form().await?;
    match session_for(&body.request, token.trim()).await {
        Ok(session) => signed_in(&body.request, &session, redirect(links::local(&next))),
        Err(error) => ask(&body.request, &next, Some(error)).await,
    }
}

/// Only a demo takes a token in a link: elsewhere, one could put its reader into a stranger's account.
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
pub async fn sign_out(caller: Option<Caller>, mut body: Body) -> Result<HttpResponse> {
    let Destination { next, .. } = body.form().await?;
    if let Some(caller) = caller {
        service(&body.request).end_session(&caller).await?;
    }
    signed_out(&body.request, &next, "sign-out")
}

/// For a session that has ended with its token.
pub fn signed_out_by_revocation(request: &HttpRequest) -> Result<HttpResponse> {
    signed_out(request, "/tokens", "revocation")
}

fn signed_out(request: &HttpRequest, next: &str, after: &str) -> Result<HttpResponse> {
    let sign_in = links::sign_in(links::local(next));
    let mut response = redirect(&links::with_query(&sign_in, &[("after", after)]));
    response.add_cookie(&SESSION.clear(request)).map_err(Error::internal)?;
    Ok(response)
}

/// The sign-in page, with what went wrong if anything did.
pub async fn ask(request: &HttpRequest, next: &str, error: Option<Error>) -> Result<HttpResponse> {
    sign_in_page(request, next, None, error).await
}

async fn sign_in_page(
    request: &HttpRequest,
    next: &str,
    after: Option<Leaving>,
    error: Option<Error>,
) -> Result<HttpResponse> {
    let (frame, next) = (Frame::of(request), links::local(next).to_owned());
    let after = after.filter(|_| frame.user.is_none());
    let refusals =
        [Code::AccountNotLinked, Code::DomainNotAllowed, Code::Unauthorized, Code::UserDisabled];
    let is_refused_account = error.as_ref().is_some_and(|error| refusals.contains(&error.code));
    show_form(error, move |problem| SignInPage { frame, next, after, is_refused_account, problem })
        .await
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
