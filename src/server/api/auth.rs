//! The routes that need no token.

use actix_web::{HttpResponse, get, post, web};

use crate::model::api::{
    DeviceClaim, DeviceCode, DeviceGrant, Join, Joined, NewToken, ProviderInfo, Session, SignIn,
    SignUp, SignedUp,
};
use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::origin::{client_address, server_url};
use crate::server::service::Service;

/// Signs in with a Google ID token.
#[utoipa::path(tag = "sign-in", request_body = SignIn, responses((status = 200, body = Session)))]
#[post("/v1/auth/google")]
pub async fn sign_in_with_google(
    service: web::Data<Service>,
    mut body: Body,
) -> Result<web::Json<Session>> {
    let provider = service.providers.google()?;
    let proof = body.json().await?;
    service.sign_in(provider, &proof, client_address(&body.request)).await.map(web::Json)
}

/// Signs in with an ID token, or an authorization code, of the configured issuer.
#[utoipa::path(tag = "sign-in", request_body = SignIn, responses((status = 200, body = Session)))]
#[post("/v1/auth/oidc")]
pub async fn sign_in(service: web::Data<Service>, mut body: Body) -> Result<web::Json<Session>> {
    let provider = service.providers.main()?;
    let proof = body.json().await?;
    service.sign_in(provider, &proof, client_address(&body.request)).await.map(web::Json)
}

/// The configured issuer, and where a browser starts to sign in with it.
#[utoipa::path(tag = "sign-in", responses((status = 200, body = ProviderInfo)))]
#[get("/v1/auth/oidc")]
pub async fn provider_info(service: web::Data<Service>) -> Result<web::Json<ProviderInfo>> {
    service.providers.main()?.info().await.map(web::Json)
}

/// What an invite key would grant. The key is not used up.
#[utoipa::path(tag = "sign-in", request_body = Join, responses((status = 200, body = Joined)))]
#[post("/v1/auth/invitation")]
pub async fn invitation(service: web::Data<Service>, mut body: Body) -> Result<web::Json<Joined>> {
    let Join { key } = body.json().await?;
    service.invitation(&key, client_address(&body.request)).await.map(web::Json)
}

/// Makes an account and its membership from an invite key.
#[utoipa::path(tag = "sign-in", request_body = SignUp, responses((status = 201, body = SignedUp)))]
#[post("/v1/auth/signup")]
pub async fn sign_up(service: web::Data<Service>, mut body: Body) -> Result<HttpResponse> {
    let form = body.json().await?;
    Ok(HttpResponse::Created().json(service.sign_up(&form, client_address(&body.request)).await?))
}

/// Begins a terminal's sign-in, for a person to approve in the web view.
#[utoipa::path(tag = "sign-in", request_body = NewToken, responses((status = 201, body = DeviceCode)))]
#[post("/v1/auth/device")]
pub async fn start_device_sign_in(
    service: web::Data<Service>,
    mut body: Body,
) -> Result<HttpResponse> {
    let token = body.json().await?;
    let (from, server) = (client_address(&body.request), server_url(&body.request));
    Ok(HttpResponse::Created().json(service.start_device_sign_in(&token, from, &server)?))
}

/// Asks whether that sign-in has been approved, and if so takes its token.
#[utoipa::path(tag = "sign-in", request_body = DeviceClaim, responses((status = 200, body = DeviceGrant)))]
#[post("/v1/auth/device/token")]
pub async fn claim_device_token(
    service: web::Data<Service>,
    mut body: Body,
) -> Result<web::Json<DeviceGrant>> {
    let DeviceClaim { device_code } = body.json().await?;
    service.claim_device_token(&device_code).await.map(web::Json)
}
