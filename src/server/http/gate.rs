//! What every request passes through: authentication, the common headers and the log.

use std::time::Instant;

use actix_web::{
    HttpMessage, HttpResponse,
    body::{BoxBody, MessageBody},
    dev::{ServiceRequest, ServiceResponse},
    http::header::{self, HeaderName, HeaderValue},
    middleware::Next,
};

use super::{extract, origin};
use crate::{
    model::wire::{CAPABILITIES, VERSION},
    server::{
        error::{Error, Result},
        service::Caller,
    },
};

const COMMON_HEADERS: [(HeaderName, HeaderValue); 3] = [
    (HeaderName::from_static("x-contexo-server-version"), HeaderValue::from_static(VERSION)),
    (HeaderName::from_static("x-contexo-capabilities"), HeaderValue::from_static(CAPABILITIES)),
    (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
];

pub async fn gate(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let started = Instant::now();
    let mut response = if origin::is_preflight(request.request()) {
        request.into_response(HttpResponse::NoContent())
    } else {
        match authenticate(&request).await {
            Ok(()) => next.call(request).await?.map_into_boxed_body(),
            Err(error) => request.error_response(error),
        }
    };
    let request = response.request().clone();
    let service = extract::service(&request);
    if !service.config.cors_origins.is_empty() {
        origin::allow_cross_origin(&request, &service.config.cors_origins, response.headers_mut());
    }
    for (name, value) in COMMON_HEADERS {
        response.headers_mut().insert(name, value);
    }
    log(&response, started);
    Ok(response)
}

async fn authenticate(request: &ServiceRequest) -> Result<()> {
    // The path as the router will see it, with `%76` already read as `v`.
    let path = request.match_info().as_str();
    if !(path == "/v1" || path.starts_with("/v1/")) || path.starts_with("/v1/auth/") {
        return Ok(());
    }
    let token = bearer_token(request).ok_or_else(|| {
        Error::unauthenticated("missing token: send the header 'Authorization: Bearer <token>'")
    })?;
    let from = origin::client_address(request.request());
    let caller = extract::service(request.request()).authenticate(token, from).await?;
    request.extensions_mut().insert(caller);
    Ok(())
}

fn bearer_token(request: &ServiceRequest) -> Option<&str> {
    let value = str::from_utf8(request.headers().get(header::AUTHORIZATION)?.as_bytes()).ok()?;
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// Logs the route's pattern, never the URL: a token pasted into one must not reach the log.
fn log(response: &ServiceResponse, started: Instant) {
    let (request, status) = (response.request(), response.status());
    if let Some(error) = response.response().error().filter(|_| status.is_server_error()) {
        tracing::error!(%error, "request failed");
    }
    tracing::info!(
        method = request.method().as_str(),
        route = request.match_pattern(),
        repo = request.match_info().get("id").filter(|_| status.is_success()),
        status = status.as_u16(),
        micros = u64::try_from(started.elapsed().as_micros()).unwrap_or(u64::MAX),
        user = request
            .extensions()
            .get::<Caller>()
            .map(|caller| caller.user().map_or("shared key", |user| &user.email)),
        "request"
    );
}
