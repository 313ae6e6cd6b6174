//! What every request passes through: authentication, the common headers and the log.

use std::sync::Arc;
use std::time::{Duration, Instant};

use actix_web::body::{BoxBody, MessageBody};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::header::{HeaderName, HeaderValue};
use actix_web::http::{Method, StatusCode, header};
use actix_web::middleware::Next;
use actix_web::{HttpMessage, HttpRequest, HttpResponse};

use super::{discovery, extract, origin};
use crate::model::RepoId;
use crate::model::api::{CAPABILITIES, Code, VERSION};
use crate::server::error::Result;
use crate::server::service::{Caller, Service};
use crate::server::{metrics, oauth};

const COMMON_HEADERS: [(HeaderName, HeaderValue); 3] = [
    (HeaderName::from_static("x-contexo-server-version"), HeaderValue::from_static(VERSION)),
    (HeaderName::from_static("x-contexo-capabilities"), HeaderValue::from_static(CAPABILITIES)),
    (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
];

const METHODS: [&str; 7] = ["GET", "POST", "HEAD", "PUT", "PATCH", "DELETE", "OPTIONS"];

/// Lets a face answer a signed-in request from memory, before the router is asked.
pub struct Shortcut(pub fn(&HttpRequest, &Caller) -> Option<Recalled>);

pub type Recalled = (Arc<Routed>, HttpResponse);

/// What the router would have found, which the log needs.
pub struct Routed {
    pub pattern: String,
    pub repo: RepoId,
}

pub async fn finish(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let started = Instant::now();
    let is_open = discovery::is_open_to_any_page(request.path());
    let mut response = if is_open && request.method() == Method::OPTIONS {
        request.into_response(discovery::preflight())
    } else {
        next.call(request).await?.map_into_boxed_body()
    };
    if is_open {
        let any = HeaderValue::from_static("*");
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, any);
    }
    let request = response.request().clone();
    let service = extract::service(&request);
    for (name, value) in COMMON_HEADERS {
        response.headers_mut().insert(name, value);
    }
    record(&response, service, started.elapsed());
    Ok(response)
}

pub fn needs_token(path: &str) -> bool {
    (path == "/v1" || path.starts_with("/v1/")) && !path.starts_with("/v1/auth/")
}

pub async fn authenticate(
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let mcp_of = oauth::repo_at(request.match_info().as_str());
    let mut response = match identify(&request, mcp_of.as_ref()).await {
        Ok(()) => match take_shortcut(request.request()) {
            Some(response) => request.into_response(response),
            None => next.call(request).await?,
        },
        Err(error) => request.error_response(error),
    };
    if let Some(repo) = mcp_of.filter(|_| response.status() == StatusCode::UNAUTHORIZED) {
        discovery::challenge(&mut response, &repo);
    }
    Ok(response)
}

fn take_shortcut(request: &HttpRequest) -> Option<HttpResponse> {
    let Shortcut(answer) = request.app_data()?;
    let (routed, response) = answer(request, request.extensions().get()?)?;
    request.extensions_mut().insert(routed);
    Some(response)
}

/// `mcp_of` is the repo whose MCP address is asked for, if one is.
async fn identify(request: &ServiceRequest, mcp_of: Option<&RepoId>) -> Result<()> {
    // The path as the router will see it, with `%76` already read as `v`.
    if !needs_token(request.match_info().as_str()) {
        return Ok(());
    }
    let token = bearer_token(request.request()).ok_or_else(|| {
        Code::Unauthorized.error("missing token: send the header 'Authorization: Bearer <token>'")
    })?;
    let from = origin::client_address(request.request());
    let service = extract::service(request.request());
    let caller = match mcp_of {
        Some(repo) => service.authenticate_at(repo, token, from).await?,
        None => service.authenticate(token, from).await?,
    };
    request.extensions_mut().insert(caller);
    Ok(())
}

pub fn bearer_token(request: &HttpRequest) -> Option<&str> {
    let value = str::from_utf8(request.headers().get(header::AUTHORIZATION)?.as_bytes()).ok()?;
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// Logs the route's pattern, never the URL: a token pasted into one must not reach the log.
fn record(response: &ServiceResponse, service: &Service, took: Duration) {
    let (request, status) = (response.request(), response.status());
    if let Some(error) = response.response().error().filter(|_| status.is_server_error()) {
        tracing::error!(%error, "request failed");
    }
    // A made-up method or path must not add a time series.
    let method = METHODS.into_iter().find(|method| request.method() == *method).unwrap_or("other");
    let extensions = request.extensions();
    let (route, repo) = match extensions.get::<Arc<Routed>>() {
        Some(routed) => (Some(routed.pattern.clone()), Some(routed.repo.as_str())),
        None => (request.match_pattern(), request.match_info().get("id")),
    };
    let route = route.unwrap_or_else(|| "unknown".into());
    let labels = metrics::Request { method, route, status: status.as_u16() };
    service.metrics.observe(&labels, took);
    tracing::info!(
        method,
        route = labels.route,
        repo = repo.filter(|_| status.is_success()),
        status = status.as_u16(),
        micros = u64::try_from(took.as_micros()).unwrap_or(u64::MAX),
        user = extensions
            .get::<Caller>()
            .map(|caller| caller.user().map_or("shared key", |user| &user.email)),
        "request"
    );
}
