//! Invite links. Opening one changes nothing, since chat programs open links to preview them.

use actix_web::{HttpRequest, HttpResponse, get, post, web};
use askama::Template;
use serde::Deserialize;

use super::sign_in::signed_in;
use crate::model::api::{Joined, SignUp};
use crate::server::error::{Error, Result};
use crate::server::http::body::Body;
use crate::server::http::extract::service;
use crate::server::http::origin::client_address;
use crate::server::service::{Caller, Welcome};
use crate::server::web::frame::{Frame, show, show_form};
use crate::server::web::{links, text};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Acceptance {
    key: String,
    name: String,
    email: String,
}

#[derive(Template)]
#[template(path = "join.html")]
struct InvitationPage {
    frame: Frame,
    offer: Joined,
    typed: Acceptance,
    /// Of who is signed in.
    email: Option<String>,
    may_sign_up: bool,
    /// Its own address, to come back to after signing in.
    here: String,
    problem: Option<String>,
}

#[derive(Template)]
#[template(path = "joined.html")]
struct WelcomePage {
    frame: Frame,
    joined: Joined,
    /// Whether the form made an account.
    is_new: bool,
    /// That account's, unless the form was sent before.
    token: Option<String>,
}

#[get("/join/{key}")]
pub async fn invitation(
    request: HttpRequest,
    caller: Option<Caller>,
    key: web::Path<String>,
) -> Result<HttpResponse> {
    let blank = Acceptance { key: key.into_inner(), ..Acceptance::default() };
    offer(&request, caller, blank, None).await
}

#[post("/join")]
pub async fn accept(caller: Option<Caller>, mut body: Body) -> Result<HttpResponse> {
    let (typed, once) = body.single_form::<Acceptance>().await?;
    let (service, from) = (service(&body.request), client_address(&body.request));
    let (mut frame, joiner) = (Frame::of(&body.request), service.clone());
    let [key, email, name] = [&typed.key, &typed.email, &typed.name].map(String::clone);
    // The form of a new account may come again once its first sending has signed its sender in.
    if let Some(caller) = caller.clone().filter(|_| email.is_empty()) {
        let form = service.sent_form(&caller, once);
        let joined = form.once(async move { joiner.join(&caller, &key, from).await }).await?;
        return show(|| WelcomePage { frame, joined, is_new: false, token: None }).await;
    }
    // An account with a typed address would stand in the way of single sign-on.
    if frame.has_provider {
        return offer(&body.request, caller, typed, None).await;
    }
    let Welcome { joined, token, session } =
        match service.sign_up_once(SignUp { key, email, name }, once, from).await {
            Ok(welcome) => welcome,
            Err(error) => return offer(&body.request, caller, typed, Some(error)).await,
        };
    frame.user = session.as_ref().map(|session| session.user.name.clone()).or(frame.user);
    let page = show(|| WelcomePage { frame, joined, is_new: true, token }).await?;
    match session {
        Some(session) => signed_in(&body.request, &session, page),
        None => Ok(page),
    }
}

async fn offer(
    request: &HttpRequest,
    caller: Option<Caller>,
    typed: Acceptance,
    error: Option<Error>,
) -> Result<HttpResponse> {
    let offer = service(request).invitation(&typed.key, client_address(request)).await?;
    let (frame, may_sign_up) = (Frame::of(request), service(request).config.invite_signup);
    let here = format!("/join/{}", typed.key);
    let email = caller.and_then(|caller| Some(caller.user()?.email.clone()));
    let view =
        move |problem| InvitationPage { frame, offer, typed, email, may_sign_up, here, problem };
    show_form(error, view).await
}
