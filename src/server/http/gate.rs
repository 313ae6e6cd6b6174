//! What every request passes through: authentication, the common headers and the log.

use std::time::{Duration, Instant};

use actix_web::body::{BoxBody, MessageBody};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::header;
use actix_web::http::header::{HeaderName, HeaderValue};
use actix_web::middleware::Next;
use actix_web::{HttpMessage, HttpRequest};

use super::{extract, origin};
use crate::model::api::{CAPABILITIES, Code, VERSION};
use crate::server::error::Result;
use crate::server::metrics;
use crate::server::service::{Caller, Service};

const COMMON_HEADERS: [(HeaderName, HeaderValue); 3] = [
    (HeaderName::from_static("x-contexo-server-version"), HeaderValue::from_static(VERSION)),
    (HeaderName::from_static("x-contexo-capabilities"), HeaderValue::from_static(CAPABILITIES)),
    (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
];

const METHODS: [&str; 7] = ["GET", "POST", "HEAD", "PUT", "PATCH", "DELETE", "OPTIONS"];

pub async fn finish(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let started = Instant::now();
    let mut response = next.call(request).await?.map_into_boxed_body();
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
    match identify(&request).await {
        Ok(()) => next.call(request).await,
        Err(error) => Ok(request.error_response(error)),
    }
}

async fn identify(request: &ServiceRequest) -> Result<()> {
    // The path as the router will see it, with `%76` already read as `v`.
    if !needs_token(request.match_info().as_str()) {
        return Ok(());
    }
    let token = bearer_token(request.request()).ok_or_else(|| {
        Code::Unauthorized.error("missing token: send the header 'Authorization: Bearer <token>'")
    })?;
    let from = origin::client_address(request.request());
    let caller = extract::service(request.request()).authenticate(token, from).await?;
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
    let route = request.match_pattern().unwrap_or_else(|| "unknown".into());
    let labels = metrics::Request { method, route, status: status.as_u16() };
    service.metrics.observe(&labels, took);
    tracing::info!(
        method,
        route = labels.route,
        repo = request.match_info().get("id").filter(|_| status.is_success()),
        status = status.as_u16(),
        micros = u64::try_from(took.as_micros()).unwrap_or(u64::MAX),
        user = request
            .extensions()
            .get::<Caller>()
            .map(|caller| caller.user().map_or("shared key", |user| &user.email)),
        "request"
    );
}
