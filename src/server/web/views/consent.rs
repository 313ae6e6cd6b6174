//! Letting an OAuth client into a repo. Anyone can register any address, so nobody is sent to a
//! client's before they have read its host and pressed a button, even to report a fault.

use actix_web::http::header::{self, HeaderValue};
use actix_web::{HttpRequest, HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::model::api::{Code, parse_query};
use crate::server::error::{Error, Result};
use crate::server::http::body::Body;
use crate::server::http::extract::{Query, service};
use crate::server::http::origin::server_url;
use crate::server::oauth::{Ask, Client};
use crate::server::service::{Caller, RepoAccess};
use crate::server::web::cookies::CONSENT;
use crate::server::web::frame::{Frame, redirect, show_form};
use crate::server::web::gate::{OWN_FORMS_ONLY, POLICY};
use crate::server::web::{links, text};

const WAITING_SECONDS: i64 = 10 * 60;
/// Single sign-on keeps the way back in a cookie, in base64, and a cookie has 4,096 bytes.
const MAX_WAITING_BYTES: usize = 2900;

#[derive(Deserialize)]
struct Form {
    /// The client's query.
    ask: String,
    answer: Answer,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Read,
    Write,
    Deny,
}

#[derive(Template)]
#[template(path = "consent.html")]
struct ConsentPage {
    frame: Frame,
    email: String,
    client: Client,
    query: String,
    wants_to_write: bool,
    /// `None` if nothing can be allowed.
    repo: Option<RepoAccess>,
    problem: Option<String>,
}

#[get("/oauth/authorize")]
pub async fn offer(
    request: HttpRequest,
    caller: Option<Caller>,
    Query(ask): Query<Ask>,
) -> Result<HttpResponse> {
    let Some(caller) = caller else { return sign_in_first(&request, &ask) };
    let client = service(&request).clients.identify(&ask, &caller.require_user()?.id).await?;
    consent_page(&request, &caller, client, &ask, None).await
}

#[post("/oauth/authorize")]
pub async fn decide(caller: Option<Caller>, mut body: Body) -> Result<HttpResponse> {
    let (Form { ask, answer }, request) = (body.form().await?, &body.request);
    let ask: Ask = parse_query(&ask).map_err(|error| Code::InvalidForm.error(error))?;
    let Some(caller) = caller else { return sign_in_first(request, &ask) };
    let client = service(request).clients.identify(&ask, &caller.require_user()?.id).await?;
    let server = server_url(request);
    let outcome = if answer == Answer::Deny {
        // A repo that is absent, or closed to this person, is a plain denial.
        let fault = ask.repo(&server).err().map(|error| serde_json::json!(error.code));
        ("error", fault.as_ref().and_then(|it| it.as_str()).unwrap_or("access_denied").to_owned())
    } else {
        let allow = async {
            repo_of(request, &caller, &ask)?.allow(&client, &ask, answer == Answer::Write).await
        };
        match allow.await {
            Ok(code) => ("code", code),
            Err(error) => return consent_page(request, &caller, client, &ask, Some(error)).await,
        }
    };
    let arguments = [outcome, ("state", ask.state), ("iss", server)];
    Ok(redirect(&links::with_query(&ask.redirect_uri, &arguments)))
}

fn repo_of(request: &HttpRequest, caller: &Caller, ask: &Ask) -> Result<RepoAccess> {
    let found = service(request).repo(caller, ask.repo(&server_url(request))?.as_str());
    found.map_err(|error| match error.message.split_once("; run 'ctx") {
        Some((news, _)) => error.code.error(format!("{news}; put that in the client's address")),
        None => error,
    })
}

/// The cookie is for the ways of signing in that begin elsewhere, such as `ctx open` or an invite.
fn sign_in_first(request: &HttpRequest, ask: &Ask) -> Result<HttpResponse> {
    let query = query_of(ask)?;
    if query.len() > MAX_WAITING_BYTES {
        let advice = "this link is too long to be kept; sign in first, and then open it again";
        return Err(Code::InvalidRequest.error(advice));
    }
    let mut response = redirect(&links::sign_in(&links::consent(&query)));
    response.add_cookie(&CONSENT.set(request, &query, WAITING_SECONDS)).map_err(Error::internal)?;
    Ok(response)
}

async fn consent_page(
    request: &HttpRequest,
    caller: &Caller,
    client: Client,
    ask: &Ask,
    error: Option<Error>,
) -> Result<HttpResponse> {
    let (repo, error) = match repo_of(request, caller, ask) {
        Ok(repo) => (Some(repo), error),
        Err(error) => (None, Some(error)),
    };
    let (mut frame, email) = (Frame::of(request), caller.require_user()?.email.clone());
    frame.consent = None;
    let (query, wants_to_write) = (query_of(ask)?, ask.wants_to_write());
    let view =
        move |problem| ConsentPage { frame, email, client, query, wants_to_write, repo, problem };
    let mut response = show_form(error, view).await?;
    // Browsers hold each redirect after a form to `form-action`, even the client's own further ones.
    let policy = HeaderValue::try_from(POLICY.replace(OWN_FORMS_ONLY, ""));
    response
        .headers_mut()
        .insert(header::CONTENT_SECURITY_POLICY, policy.map_err(Error::internal)?);
    response.add_cookie(&CONSENT.clear(request)).map_err(Error::internal)?;
    Ok(response)
}

fn query_of(ask: &Ask) -> Result<String> {
    serde_urlencoded::to_string(ask).map_err(Error::internal)
}
