use actix_web::{HttpRequest, HttpResponse, delete, get, post, web};

use crate::model::api::{Code, MintedToken, NewToken, Profile, Session, SignInLink, TokenList};
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::origin::{client_address, server_url};
use crate::server::service::{Caller, Service};

/// The account that the token belongs to.
#[utoipa::path(tag = "account", responses((status = 200, body = Profile)))]
#[get("/v1/me")]
pub async fn me(caller: Caller) -> Result<web::Json<Profile>> {
    let user = caller
        .user()
        .ok_or_else(|| Code::Unauthorized.error("the shared key belongs to no user"))?;
    Ok(web::Json(user.profile()))
}

/// Makes a personal token, which is shown this once.
#[utoipa::path(
    tag = "account",
    request_body = NewToken,
    responses((status = 201, body = MintedToken))
)]
#[post("/v1/pats")]
pub async fn mint_token(
    service: web::Data<Service>,
    caller: Caller,
    mut body: Body,
) -> Result<HttpResponse> {
    let token = body.json().await?;
    Ok(HttpResponse::Created().json(service.mint_token(&caller, &token).await?))
}

/// The caller's personal tokens, newest first.
#[utoipa::path(tag = "account", responses((status = 200, body = TokenList)))]
#[get("/v1/pats")]
pub async fn list_tokens(
    service: web::Data<Service>,
    caller: Caller,
) -> Result<web::Json<TokenList>> {
    service.tokens(&caller).await.map(web::Json)
}

/// Revokes one of the caller's tokens, from the next request on.
#[utoipa::path(tag = "account", responses((status = 204)))]
#[delete("/v1/pats/{token_id}")]
pub async fn revoke_token(
    service: web::Data<Service>,
    caller: Caller,
    id: web::Path<String>,
) -> Result<HttpResponse> {
    service.revoke_token(&caller, &id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Trades a personal token for a session, which lasts 30 days or until that token is revoked.
#[utoipa::path(tag = "account", responses((status = 201, body = Session)))]
#[post("/v1/sessions")]
pub async fn start_session(service: web::Data<Service>, caller: Caller) -> Result<HttpResponse> {
    Ok(HttpResponse::Created().json(service.start_session(&caller)?))
}

/// Makes a link that gives a browser such a session, once and within two minutes.
#[utoipa::path(tag = "account", responses((status = 201, body = SignInLink)))]
#[post("/v1/sessions/links")]
pub async fn make_sign_in_link(
    request: HttpRequest,
    service: web::Data<Service>,
    caller: Caller,
) -> Result<HttpResponse> {
    let link = service.start_handover(&caller, client_address(&request), &server_url(&request))?;
    Ok(HttpResponse::Created().json(link))
}

/// Ends the session that this is sent with.
#[utoipa::path(tag = "account", responses((status = 204)))]
#[delete("/v1/sessions/current")]
pub async fn end_session(service: web::Data<Service>, caller: Caller) -> Result<HttpResponse> {
    service.end_session(&caller).await?;
    Ok(HttpResponse::NoContent().finish())
}
