//! Reads a JSON body within a size and a time, whatever its `Content-Type` says.

use std::time::Duration;

use actix_web::{HttpRequest, http::header, web::Payload};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;

use crate::server::{
    blocking,
    error::{Error, Kind, Result},
};

/// The limit for every body but a push's. Up to here, parsing is cheaper than changing threads.
const SMALL_BODY_BYTES: usize = 64 << 10;
/// The longest silence in the middle of a body.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn small_json<T: DeserializeOwned>(request: &HttpRequest, payload: Payload) -> Result<T> {
    let body = read(request, payload, SMALL_BODY_BYTES).await?;
    // `curl -X POST` with no data means "all defaults".
    parse(if body.is_empty() { b"{}" } else { &body })
}

pub async fn large_json<T: DeserializeOwned + Send + 'static>(
    request: &HttpRequest,
    payload: Payload,
) -> Result<T> {
    let body =
        read(request, payload, super::extract::service(request).config.max_body_bytes).await?;
    if body.len() <= SMALL_BODY_BYTES {
        parse(&body)
    } else {
        blocking::write(move || parse(&body)).await
    }
}

pub async fn read(request: &HttpRequest, mut payload: Payload, limit: usize) -> Result<Vec<u8>> {
    let too_large = || {
        Error::too_large(
            "body_too_large",
            format!("the request body is over the limit of {limit} bytes"),
        )
    };
    let declared = request
        .headers()
        .get(header::CONTENT_LENGTH)
        .and_then(|value| value.to_str().ok()?.parse::<usize>().ok());
    if declared.is_some_and(|length| length > limit) {
        return Err(too_large());
    }
    let mut body = Vec::new();
    let stalled =
        |_| Error::new(Kind::TimedOut, "body_timeout", "the request body stopped arriving");
    while let Some(chunk) =
        tokio::time::timeout(IDLE_TIMEOUT, payload.next()).await.map_err(stalled)?
    {
        let chunk = chunk.map_err(|error| {
            Error::invalid("invalid_body", format!("cannot read the body: {error}"))
        })?;
        if body.len() + chunk.len() > limit {
            return Err(too_large());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    // Windows editors put a BOM before the file that `curl -d @file` sends.
    let json = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    serde_json::from_slice(json)
        .map_err(|error| Error::invalid("invalid_json", format!("invalid JSON body: {error:.500}")))
}
