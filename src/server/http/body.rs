//! Reads a body within a size and a time, whatever its `Content-Type` says.

use std::fmt::Display;
use std::future::{Ready, ready};
use std::sync::Arc;
use std::time::Duration;

use actix_web::dev::Payload;
use actix_web::http::header;
use actix_web::{FromRequest, HttpMessage, HttpRequest};
use futures_util::{FutureExt, StreamExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout_at};

use super::extract::service;
use super::multipart::{self, ChosenFile, Parts};
use super::origin;
use crate::model::api::{Code, MAX_PAGE_BYTES};
use crate::model::decode;
use crate::server::blocking;
use crate::server::blocking::{Pending, to_completion};
use crate::server::error::{Error, Result};
use crate::server::limits::Room;
use crate::server::secret;
use crate::server::service::Caller;

/// The limit for every body but a push's. Up to here, parsing is cheaper than changing threads.
pub const SMALL_BODY_BYTES: usize = 64 << 10;
const FORM_BYTES: usize = 16 << 10;
/// In a form a byte of a page may take three.
const PAGE_FORM_BYTES: usize = 3 * MAX_PAGE_BYTES + SMALL_BODY_BYTES;
/// A browser shows no answer until it has sent all, so this much of a form is read, if not kept.
const DRAINED_BYTES: usize = 1 << 30;
/// A body that trickles in slower than this runs out of time, as one that stops does.
const MIN_BYTES_PER_SECOND: f64 = 16_384.0;

/// A request's body, not yet read: a route first refuses what it can without it.
pub struct Body {
    pub request: HttpRequest,
    payload: Payload,
}

impl FromRequest for Body {
    type Error = Error;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        ready(Ok(Self { request: request.clone(), payload: payload.take() }))
    }
}

impl Body {
    pub async fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        let body = self.read(SMALL_BODY_BYTES).await?;
        // `curl -X POST` with no data means "all defaults".
        parse(if body.is_empty() { b"{}" } else { &body })
    }

    pub async fn form<T: DeserializeOwned>(&mut self) -> Result<T> {
        parse_form(&self.read(FORM_BYTES).await?)
    }

    /// Also gives what tells this sending from all others, if the form has a random `once` field.
    pub async fn single_form<T: DeserializeOwned>(&mut self) -> Result<(T, Option<String>)> {
        let body = self.read(FORM_BYTES).await?;
        parse_single_form(self.request.path(), &body)
    }

    /// The same for one that holds a page, and may hold a file. Only a sender who may store that
    /// is given `file_room`, in bytes. A file that does not fit costs none of the fields before it.
    pub async fn page_form<T: DeserializeOwned + Send + 'static>(
        &mut self,
        file_room: Option<usize>,
    ) -> Result<(T, Option<String>, Option<ChosenFile>)> {
        let (path, kind) =
            (self.request.path().to_owned(), self.request.headers().get(header::CONTENT_TYPE));
        let Some(boundary) = kind.and_then(|it| multer::parse_boundary(it.to_str().ok()?).ok())
        else {
            let body = self.read(PAGE_FORM_BYTES).await?;
            let (form, once) =
                blocking::write_of(body.len(), move || parse_single_form(&path, &body)).await?;
            return Ok((form, once, None));
        };
        let (kept, limit) = match file_room {
            Some(room) => (PAGE_FORM_BYTES + room, DRAINED_BYTES),
            None => (PAGE_FORM_BYTES, service(&self.request).config.max_body_bytes),
        };
        let (body, is_whole) = self.read_start(kept, limit.max(kept)).await?;
        blocking::write_of(body.len(), move || {
            let Parts { fields, file } = multipart::parse(body, &boundary, is_whole)?;
            let fields = serde_urlencoded::to_string(fields).map_err(Error::internal)?;
            let (form, once) = parse_single_form(&path, fields.as_bytes())?;
            Ok((form, once, file))
        })
        .await
    }

    /// Something to store.
    pub async fn upload(&mut self) -> Result<Vec<u8>> {
        let body = self.read(service(&self.request).config.max_body_bytes).await?;
        // Refused any sooner, a client that is still sending would see only a broken connection.
        service(&self.request).check_space()?;
        Ok(body)
    }

    pub async fn json_upload<T: DeserializeOwned + Send + 'static>(&mut self) -> Result<T> {
        match self.upload().await? {
            body if body.len() <= SMALL_BODY_BYTES => parse(&body),
            body => blocking::write_of(body.len(), move || parse(&body)).await,
        }
    }

    pub async fn read(&mut self, limit: usize) -> Result<Vec<u8>> {
        let too_large = || {
            Code::BodyTooLarge.error(format!("the request body is over the limit of {limit} bytes"))
        };
        let declared = self
            .request
            .headers()
            .get(header::CONTENT_LENGTH)
            .and_then(|value| value.to_str().ok()?.parse::<usize>().ok());
        if declared.is_some_and(|length| length > limit) {
            return Err(too_large());
        }
        let (body, is_whole) = self.read_start(limit, limit).await?;
        if is_whole { Ok(body) } else { Err(too_large()) }
    }

    /// The first `kept` bytes, and whether that was all. Reading stops after `limit`.
    async fn read_start(&mut self, kept: usize, limit: usize) -> Result<(Vec<u8>, bool)> {
        let Self { request, payload } = self;
        let patience =
            Duration::from_secs(service(request).config.body_timeout_seconds.get().into());
        let stalled = |_| Code::BodyTimeout.error("the request body arrived too slowly");
        let (mut body, mut length, mut deadline) = (Vec::new(), 0, Instant::now() + patience);
        let (mut room, sender) = (Room::default(), sender(request));
        while let Some(chunk) = timeout_at(deadline, payload.next()).await.map_err(stalled)? {
            let chunk = chunk.map_err(|error| {
                Code::InvalidBody.error(format!("cannot read the body: {error}"))
            })?;
            length += chunk.len();
            if length > limit {
                break;
            }
            let wanted = &chunk[..chunk.len().min(kept - body.len())];
            if body.len() + wanted.len() > SMALL_BODY_BYTES {
                let asked = Instant::now();
                room.widen(&service(request).body_kib, &sender, body.len() + wanted.len()).await?;
                deadline += asked.elapsed();
            }
            body.extend_from_slice(wanted);
            let earned = Duration::from_secs_f64(chunk.len() as f64 / MIN_BYTES_PER_SECOND);
            deadline = (deadline + earned).min(Instant::now() + patience);
        }
        // The request keeps the room until it is answered, as its body lives that long.
        request.extensions_mut().insert(Arc::new(room));
        Ok((body, length <= kept))
    }

    /// Keeps the body's room until `store` ends, which it does even if the client hangs up.
    pub fn keeping_room<T: Send + 'static>(
        &self,
        store: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Pending<T> {
        let room = self.request.extensions().get::<Arc<Room>>().cloned();
        to_completion(store.inspect(|_| drop(room)))
    }
}

/// A whole team may hold the shared key, so each of its addresses counts as a sender.
fn sender(request: &HttpRequest) -> String {
    let user = request.extensions().get::<Caller>().and_then(|it| Some(it.user()?.id.clone()));
    user.unwrap_or_else(|| origin::client_address(request).to_string())
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let invalid =
        |cause: &dyn Display| Code::InvalidJson.error(format!("invalid JSON body: {cause:.500}"));
    let json = decode(body).map_err(|error| invalid(&error))?;
    serde_json::from_str(&json).map_err(|error| invalid(&error))
}

fn parse_form<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_urlencoded::from_bytes(body)
        .map_err(|error| Code::InvalidForm.error(format!("invalid form: {error}")))
}

fn parse_single_form<T: DeserializeOwned>(path: &str, body: &[u8]) -> Result<(T, Option<String>)> {
    #[derive(Deserialize)]
    struct Marked {
        once: String,
    }
    let is_marked = parse_form(body).is_ok_and(|Marked { once }| once.len() >= 16);
    let key = || secret::digest(&format!("{path} {}", String::from_utf8_lossy(body)));
    Ok((parse_form(body)?, is_marked.then(key)))
}
