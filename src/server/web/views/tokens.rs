//! A user's personal tokens, and the OAuth clients that they have connected.

use actix_web::{HttpRequest, HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use super::sign_in::signed_out_by_revocation;
use crate::model::api::{Code, NewToken, TokenInfo};
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::extract::service;
use crate::server::service::{Caller, GrantInfo, RevocationRisk};
use crate::server::web::frame::{Frame, redirect, show};
use crate::server::web::text;

const HERE: &str = "/tokens";

#[derive(Deserialize)]
struct Revocation {
    id: String,
    /// The form is that of the warning.
    #[serde(default)]
    warned: bool,
    /// That warning said that it is the last token.
    #[serde(default)]
    warned_of_last: bool,
}

/// What a page has to say of a token or an invite that its form makes.
pub enum Minted {
    Nothing,
    Now(String),
    /// The form has come again, and the secret is not remembered.
    Earlier,
}

#[derive(Template)]
#[template(path = "tokens.html")]
struct TokensPage {
    frame: Frame,
    email: String,
    tokens: Vec<TokenInfo>,
    grants: Vec<GrantInfo>,
    minted: Minted,
    /// With a new token, the repos that it reaches.
    repos: Vec<String>,
    /// The id of the token that signed this browser in.
    current: Option<String>,
    notice: Option<String>,
}

#[derive(Template)]
#[template(path = "token_warning.html")]
struct WarningPage {
    frame: Frame,
    email: String,
    token: TokenInfo,
    risk: RevocationRisk,
}

#[get("/tokens")]
pub async fn list(request: HttpRequest, caller: Caller) -> Result<HttpResponse> {
    tokens_page(&request, &caller, Minted::Nothing).await
}

#[post("/tokens")]
pub async fn mint(caller: Caller, mut body: Body) -> Result<HttpResponse> {
    let (token, key) = body.single_form::<NewToken>().await?;
    let (minter, user) = (service(&body.request).clone(), caller.clone());
    let act = async move { Ok(((), minter.mint_token(&user, &token).await?.token)) };
    let ((), secret) = service(&body.request).sent_form(&caller, key).once_with_secret(act).await?;
    tokens_page(&body.request, &caller, secret.map_or(Minted::Earlier, Minted::Now)).await
}

#[post("/tokens/revoke")]
pub async fn revoke(caller: Caller, mut body: Body) -> Result<HttpResponse> {
    let Revocation { id, warned, warned_of_last } = body.form().await?;
    let service = service(&body.request);
    let tokens = service.tokens(&caller).await?.pats;
    let Some(token) = tokens.into_iter().find(|token| token.id == id) else {
        return Ok(redirect(HERE));
    };
    let risk = service.revocation_risk(&caller, &id).await?;
    if risk.is_last && !warned_of_last || risk.ends_session && !warned {
        let (frame, email) = (Frame::of(&body.request), caller.require_user()?.email.clone());
        return show(|| WarningPage { frame, email, token, risk }).await;
    }
    unless_gone(service.revoke_token(&caller, &id).await)?;
    if risk.ends_session {
        return signed_out_by_revocation(&body.request);
    }
    service.leave_notice(&caller, HERE, format!("Revoked {}.", name(&token)));
    Ok(redirect(HERE))
}

#[post("/tokens/disconnect")]
pub async fn disconnect(caller: Caller, mut body: Body) -> Result<HttpResponse> {
    let Revocation { id, .. } = body.form().await?;
    let service = service(&body.request);
    if let Some(grant) = service.grants(&caller).await?.into_iter().find(|grant| grant.id == id) {
        service.end_grant(&caller, &id).await?;
        let GrantInfo { client_host, repo_id, .. } = grant;
        let notice = format!("Disconnected the client at {client_host} from {repo_id}.");
        service.leave_notice(&caller, HERE, notice);
    }
    Ok(redirect(HERE))
}

fn name(token: &TokenInfo) -> String {
    match token.label.as_str() {
        "" => format!("the token of {}", text::moment(&text::unix(&token.created_at))),
        label => format!("the token “{label}”"),
    }
}

async fn tokens_page(
    request: &HttpRequest,
    caller: &Caller,
    minted: Minted,
) -> Result<HttpResponse> {
    let repos = if matches!(minted, Minted::Now(_)) {
        service(request).list_repos(caller).await?.repos
    } else {
        Vec::new()
    };
    let view = TokensPage {
        repos: repos.into_iter().map(|repo| repo.id).collect(),
        frame: Frame::of(request),
        email: caller.require_user()?.email.clone(),
        tokens: service(request).tokens(caller).await?.pats,
        grants: service(request).grants(caller).await?,
        minted,
        current: caller.token_behind_session().map(str::to_owned),
        notice: service(request).take_notice(caller, HERE),
    };
    show(|| view).await
}

/// Removing something twice, as a double click does, is no fault.
pub fn unless_gone(removal: Result<()>) -> Result<()> {
    let gone = [Code::TokenNotFound, Code::InviteNotFound, Code::MemberNotFound];
    removal.or_else(|error| if gone.contains(&error.code) { Ok(()) } else { Err(error) })
}
