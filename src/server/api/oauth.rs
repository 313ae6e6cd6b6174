//! The routes that an OAuth client calls by itself. The consent page is the web view's.

use actix_web::http::header;
use actix_web::{HttpRequest, HttpResponse, get, post, web};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::model::RepoId;
use crate::model::api::Code;
use crate::server::error::{Error, Result};
use crate::server::http::body::Body;
use crate::server::http::extract::service;
use crate::server::http::origin::server_url;
use crate::server::http::router::Router;
use crate::server::oauth::{Description, SCOPES, mcp_path, repo_of_resource};
use crate::server::service::{Exchange, Proof, Tokens};

const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];

#[derive(Deserialize, ToSchema)]
struct TokenRequest {
    /// `authorization_code` or `refresh_token`.
    grant_type: String,
    client_id: Option<String>,
    code: Option<String>,
    code_verifier: Option<String>,
    redirect_uri: Option<String>,
    refresh_token: Option<String>,
    resource: Option<String>,
    /// `read` gives an access token that cannot write, even if the grant may.
    scope: Option<String>,
}

#[derive(Deserialize, ToSchema)]
struct Revocation {
    /// An access token or a refresh token.
    token: String,
}

pub fn routes(router: &mut Router) {
    router
        .service(describe_resource)
        .service(describe_issuer)
        .service(register_client)
        .service(issue_tokens)
        .service(revoke_grant);
}

/// A repo's MCP address as a protected resource (RFC 9728). It does not say if the repo exists.
#[utoipa::path(tag = "oauth", responses((status = 200, body = Object)))]
#[get("/.well-known/oauth-protected-resource/v1/repos/{id}/mcp")]
async fn describe_resource(request: HttpRequest, repo: RepoId) -> web::Json<Value> {
    let server = server_url(&request);
    web::Json(json!({
        "resource": format!("{server}{}", mcp_path(&repo)),
        "authorization_servers": [server],
        "scopes_supported": SCOPES,
        "bearer_methods_supported": ["header"],
    }))
}

/// This server as an authorization server (RFC 8414).
#[utoipa::path(tag = "oauth", responses((status = 200, body = Object)))]
#[get("/.well-known/oauth-authorization-server")]
async fn describe_issuer(request: HttpRequest) -> web::Json<Value> {
    let server = server_url(&request);
    web::Json(json!({
        "issuer": server,
        "authorization_endpoint": format!("{server}/oauth/authorize"),
        "token_endpoint": format!("{server}/v1/auth/oauth/token"),
        "registration_endpoint": format!("{server}/v1/auth/oauth/register"),
        "revocation_endpoint": format!("{server}/v1/auth/oauth/revoke"),
        "scopes_supported": SCOPES,
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": true,
        "client_id_metadata_document_supported": service(&request).config.oauth_client_documents,
    }))
}

/// Gives a client its id (RFC 7591). No client gets a secret.
#[utoipa::path(
    tag = "oauth",
    request_body = Object,
    responses((status = 201, body = Object), (status = 400, body = Object))
)]
#[post("/v1/auth/oauth/register")]
async fn register_client(mut body: Body) -> Result<HttpResponse> {
    let description = body.json::<Description>().await;
    let client = match description.and_then(|it| service(&body.request).clients.register(it)) {
        Ok(client) => client,
        Err(error) => return refuse(error),
    };
    Ok(HttpResponse::Created().json(json!({
        "client_id": client.id,
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    })))
}

/// Trades a code or a refresh token, which works once, for new tokens.
#[utoipa::path(
    tag = "oauth",
    request_body(content = TokenRequest, content_type = "application/x-www-form-urlencoded"),
    responses((status = 200, body = Object), (status = 400, body = Object))
)]
#[post("/v1/auth/oauth/token")]
async fn issue_tokens(mut body: Body) -> Result<HttpResponse> {
    let unstored = (header::CACHE_CONTROL, "no-store");
    let issued = exchange(&mut body).await;
    issued.map(|tokens| HttpResponse::Ok().insert_header(unstored).json(tokens)).or_else(refuse)
}

/// Ends the grant that a token is of (RFC 7009).
#[utoipa::path(
    tag = "oauth",
    request_body(content = Revocation, content_type = "application/x-www-form-urlencoded"),
    responses((status = 200), (status = 400, body = Object))
)]
#[post("/v1/auth/oauth/revoke")]
async fn revoke_grant(mut body: Body) -> Result<HttpResponse> {
    match body.form().await {
        Ok(Revocation { token }) => service(&body.request).give_up_grant(&token).await?,
        Err(error) => return refuse(error),
    }
    Ok(HttpResponse::Ok().finish())
}

async fn exchange(body: &mut Body) -> Result<Tokens> {
    fn given(field: &Option<String>) -> Option<&str> {
        field.as_deref().filter(|value| !value.is_empty())
    }
    let form: TokenRequest = body.form().await?;
    let needed = |name: &str, field| {
        given(field).ok_or_else(|| Code::InvalidRequest.error(format!("{name} is missing")))
    };
    let proof = match form.grant_type.as_str() {
        "authorization_code" => Proof::Code {
            code: needed("code", &form.code)?,
            verifier: needed("code_verifier", &form.code_verifier)?,
            redirect_uri: given(&form.redirect_uri),
        },
        "refresh_token" => Proof::Refresh(needed("refresh_token", &form.refresh_token)?),
        _ => {
            return Err(
                Code::UnsupportedGrantType.error(format!("use {}", GRANT_TYPES.join(" or ")))
            );
        }
    };
    let server = server_url(&body.request);
    let repo = given(&form.resource).map(|it| repo_of_resource(it, &server)).transpose()?;
    let client_id = needed("client_id", &form.client_id)?;
    let scopes = form.scope.as_deref().unwrap_or_default();
    service(&body.request).exchange(&Exchange { client_id, repo, proof }, scopes).await
}

/// OAuth has a shape of its own for what a client got wrong.
fn refuse(error: Error) -> Result<HttpResponse> {
    let code = match error.code {
        Code::InvalidJson => Code::InvalidClientMetadata,
        Code::InvalidForm | Code::InvalidBody => Code::InvalidRequest,
        code if code.status() == 400 => code,
        _ => return Err(error),
    };
    Ok(HttpResponse::BadRequest().json(json!({"error": code, "error_description": error.message})))
}
