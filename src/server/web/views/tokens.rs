//! A user's personal tokens.

use actix_web::{HttpRequest, HttpResponse, get, post, web};
use askama::Template;
use serde::Deserialize;

use crate::{
    model::api::TokenInfo,
    server::{
        error::Result,
        http::extract::service,
        service::Caller,
        web::{
            frame::{Frame, form, redirect, show},
            links, text,
        },
    },
};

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
    server: String,
}

#[get("/tokens")]
pub async fn list(request: HttpRequest, caller: Caller) -> Result<HttpResponse> {
    tokens_page(&request, &caller, None).await
}

#[post("/tokens")]
pub async fn mint(
    request: HttpRequest,
    caller: Caller,
    body: web::Payload,
) -> Result<HttpResponse> {
    let minted = service(&request).mint_token(&caller, &form(&request, body).await?).await?;
    tokens_page(&request, &caller, Some(minted.token)).await
}

#[post("/tokens/revoke")]
pub async fn revoke(
    request: HttpRequest,
    caller: Caller,
    body: web::Payload,
) -> Result<HttpResponse> {
    let Revocation { id } = form(&request, body).await?;
    service(&request).revoke_token(&caller, &id).await?;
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
        server: links::server_url(request),
    };
    show(|| view).await
}
