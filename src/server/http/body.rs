//! Reads a JSON body within a size and a time, whatever its `Content-Type` says.

use std::{fmt::Display, sync::Arc, time::Duration};

use actix_web::{HttpMessage, HttpRequest, http::header, web::Payload};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout_at};

use super::{
    budget::{Budget, Room},
    extract::service,
    origin,
};
use crate::{
    model::{api::Code, decode},
    server::{
        blocking,
        blocking::to_completion,
        error::{Error, Kind, Result},
        service::Caller,
    },
};

/// The limit for every body but a push's. Up to here, parsing is cheaper than changing threads.
const SMALL_BODY_BYTES: usize = 64 << 10;
/// A body that trickles in slower than this runs out of time, as one that stops does.
const MIN_BYTES_PER_SECOND: f64 = 16_384.0;

pub async fn small_json<T: DeserializeOwned>(request: &HttpRequest, payload: Payload) -> Result<T> {
    let body = read(request, payload, SMALL_BODY_BYTES).await?;
    // `curl -X POST` with no data means "all defaults".
    parse(if body.is_empty() { b"{}" } else { &body })
}

pub async fn large_json<T: DeserializeOwned + Send + 'static>(
    request: &HttpRequest,
    payload: Payload,
) -> Result<T> {
    let body = read(request, payload, service(request).config.max_body_bytes).await?;
    // A large body is something to store. Refused any sooner, a client that is still sending
    // would see only a broken connection.
    service(request).check_space()?;
    if body.len() <= SMALL_BODY_BYTES {
        parse(&body)
    } else {
        blocking::write_of(body.len(), move || parse(&body)).await
    }
}

pub async fn read(request: &HttpRequest, mut payload: Payload, limit: usize) -> Result<Vec<u8>> {
    let too_large = || {
        Error::too_large(
            Code::BodyTooLarge,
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
    let patience = Duration::from_secs(service(request).config.body_timeout_seconds.get().into());
    let stalled =
        |_| Error::new(Kind::TimedOut, Code::BodyTimeout, "the request body arrived too slowly");
    let (mut body, mut deadline) = (Vec::new(), Instant::now() + patience);
    let (mut room, sender) = (Room::default(), sender(request));
    while let Some(chunk) = timeout_at(deadline, payload.next()).await.map_err(stalled)? {
        let chunk = chunk.map_err(|error| {
            Error::invalid(Code::InvalidBody, format!("cannot read the body: {error}"))
        })?;
        if body.len() + chunk.len() > limit {
            return Err(too_large());
        }
        if body.len() + chunk.len() > SMALL_BODY_BYTES {
            let asked = Instant::now();
            Budget::of(request).widen(&mut room, &sender, body.len() + chunk.len()).await?;
            deadline += asked.elapsed();
        }
        body.extend_from_slice(&chunk);
        let earned = Duration::from_secs_f64(chunk.len() as f64 / MIN_BYTES_PER_SECOND);
        deadline = (deadline + earned).min(Instant::now() + patience);
    }
    // The request keeps the room until it is answered, as its body lives that long.
    request.extensions_mut().insert(Arc::new(room));
    Ok(body)
}

/// Keeps the room of a request's body until `store` ends, which it does even if the client hangs up.
pub async fn keeping_room<T: Send + 'static>(
    request: &HttpRequest,
    store: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let room = request.extensions().get::<Arc<Room>>().cloned();
    to_completion(async move {
        let _kept = room;
        store.await
    })
    .await
}

/// A whole team may hold the shared key, so each of its addresses counts as a sender.
fn sender(request: &HttpRequest) -> String {
    let user = request.extensions().get::<Caller>().and_then(|it| Some(it.user()?.id.clone()));
    user.unwrap_or_else(|| origin::client_address(request).to_string())
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let invalid = |cause: &dyn Display| {
        Error::invalid(Code::InvalidJson, format!("invalid JSON body: {cause:.500}"))
    };
    let json = decode(body).map_err(|error| invalid(&error))?;
    serde_json::from_str(&json).map_err(|error| invalid(&error))
}
