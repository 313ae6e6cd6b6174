//! The routes that need no token.

use actix_web::{HttpRequest, HttpResponse, get, post, web};

use crate::{
    model::api::{Join, Joined, ProviderInfo, Session, SignIn, SignUp, SignedUp},
    server::{
        error::Result,
        http::{body, origin::client_address},
        service::Service,
    },
};

/// Signs in with a Google ID token.
#[utoipa::path(
    tag = "sign-in",
    operation_id = "sign_in_with_google",
    request_body = SignIn,
    responses((status = 200, body = Session))
)]
#[post("/v1/auth/google")]
pub async fn google(
    request: HttpRequest,
    service: web::Data<Service>,
    payload: web::Payload,
) -> Result<web::Json<Session>> {
    let provider = service.providers.google()?;
    let proof = body::small_json(&request, payload).await?;
    service.sign_in(provider, &proof, client_address(&request)).await.map(web::Json)
}

/// Signs in with an ID token, or an authorization code, of the configured issuer.
#[utoipa::path(
    tag = "sign-in",
    operation_id = "sign_in",
    request_body = SignIn,
    responses((status = 200, body = Session))
)]
#[post("/v1/auth/oidc")]
pub async fn oidc(
    request: HttpRequest,
    service: web::Data<Service>,
    payload: web::Payload,
) -> Result<web::Json<Session>> {
    let provider = service.providers.main()?;
    let proof = body::small_json(&request, payload).await?;
    service.sign_in(provider, &proof, client_address(&request)).await.map(web::Json)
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
pub async fn invitation(
    request: HttpRequest,
    service: web::Data<Service>,
    payload: web::Payload,
) -> Result<web::Json<Joined>> {
    let Join { key } = body::small_json(&request, payload).await?;
    service.invitation(&key, client_address(&request)).await.map(web::Json)
}

/// Makes an account and its membership from an invite key.
#[utoipa::path(tag = "sign-in", request_body = SignUp, responses((status = 201, body = SignedUp)))]
#[post("/v1/auth/signup")]
pub async fn sign_up(
    request: HttpRequest,
    service: web::Data<Service>,
    payload: web::Payload,
) -> Result<HttpResponse> {
    let form = body::small_json(&request, payload).await?;
    Ok(HttpResponse::Created().json(service.sign_up(&form, client_address(&request)).await?))
}
