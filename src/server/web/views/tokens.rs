//! A user's personal tokens.

use actix_web::{HttpRequest, HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::model::api::TokenInfo;
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::extract::service;
use crate::server::service::Caller;
use crate::server::web::frame::{Frame, redirect, show};
use crate::server::web::text;

#[derive(Deserialize)]
pub struct Revocation {
    pub id: String,
}

#[derive(Template)]
#[template(path = "tokens.html")]
struct TokensPage {
    frame: Frame,
    email: String,
    tokens: Vec<TokenInfo>,
    minted: Option<String>,
}

#[get("/tokens")]
pub async fn list(request: HttpRequest, caller: Caller) -> Result<HttpResponse> {
    tokens_page(&request, &caller, None).await
}

#[post("/tokens")]
pub async fn mint(caller: Caller, mut body: Body) -> Result<HttpResponse> {
    let token = body.form().await?;
    let minted = service(&body.request).mint_token(&caller, &token).await?;
    tokens_page(&body.request, &caller, Some(minted.token)).await
}

#[post("/tokens/revoke")]
pub async fn revoke(caller: Caller, mut body: Body) -> Result<HttpResponse> {
    let Revocation { id } = body.form().await?;
    service(&body.request).revoke_token(&caller, &id).await?;
    Ok(redirect("/tokens"))
}

async fn tokens_page(
    request: &HttpRequest,
    caller: &Caller,
    minted: Option<String>,
) -> Result<HttpResponse> {
    let view = TokensPage {
        frame: Frame::of(request),
        email: caller.require_user()?.email.clone(),
        tokens: service(request).tokens(caller).await?.pats,
        minted,
    };
    show(|| view).await
}
