//! How an OAuth client finds its way in: the challenge of a 401, and the routes that any page may call.

use actix_web::HttpResponse;
use actix_web::dev::ServiceResponse;
use actix_web::http::header::{self, HeaderValue};

use super::origin::server_url;
use crate::model::RepoId;
use crate::server::oauth::{mcp_path, scope};

/// Tells whoever was refused at a repo's MCP address where to ask for a grant.
pub fn challenge(refusal: &mut ServiceResponse, repo: &RepoId) {
    let (server, path) = (server_url(refusal.request()), mcp_path(repo));
    let metadata = format!("{server}/.well-known/oauth-protected-resource{path}");
    let mut challenge =
        format!(r#"Bearer resource_metadata="{metadata}", scope="{}""#, scope(true));
    if refusal.request().headers().contains_key(header::AUTHORIZATION) {
        challenge += r#", error="invalid_token""#;
    }
    if let Ok(challenge) = HeaderValue::try_from(challenge) {
        refusal.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
    }
}

/// These take no cookie, so a page can do nothing there that its author could not.
pub fn is_open_to_any_page(path: &str) -> bool {
    path.starts_with("/.well-known/") || path.starts_with("/v1/auth/oauth/")
}

pub fn preflight() -> HttpResponse {
    HttpResponse::NoContent()
        .insert_header((header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST"))
        .insert_header((header::ACCESS_CONTROL_ALLOW_HEADERS, "*, Authorization"))
        .insert_header((header::ACCESS_CONTROL_MAX_AGE, 7200))
        .finish()
}
