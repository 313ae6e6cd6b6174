//! Compresses replies that will cross a network, off the async workers.

use std::io::Write;

use actix_web::http::header::{ACCEPT_ENCODING, AcceptEncoding, Encoding};
use actix_web::{HttpMessage, HttpRequest};
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::Json;
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::http::origin;

/// Within one host, compressing takes longer than sending.
pub fn is_wanted(request: &HttpRequest) -> bool {
    let prefers_gzip = |accepted: AcceptEncoding| {
        accepted.negotiate([Encoding::gzip(), Encoding::identity()].iter())
            == Some(Encoding::gzip())
    };
    request.headers().contains_key(ACCEPT_ENCODING)
        && !origin::client_address(request).is_loopback()
        && request.get_header().is_some_and(prefers_gzip)
}

pub async fn compress(json: Json) -> Result<Json> {
    let encoder = GzEncoder::new(Vec::new(), Compression::new(3));
    match json {
        Json::Whole(body) => blocking::read(move || finish(encoder, &body).map(Json::whole)).await,
        Json::Streamed(chunks) => {
            Ok(Json::Streamed(stream::try_unfold(Some((chunks, encoder)), next_chunk).boxed()))
        }
    }
}

type Encoder = GzEncoder<Vec<u8>>;
/// `None` once the trailer has been sent.
type Remaining = Option<(stream::BoxStream<'static, Result<Bytes>>, Encoder)>;

async fn next_chunk(remaining: Remaining) -> Result<Option<(Bytes, Remaining)>> {
    let Some((mut chunks, mut encoder)) = remaining else { return Ok(None) };
    let Some(chunk) = chunks.try_next().await? else {
        return Ok(Some((finish(encoder, b"")?.into(), None)));
    };
    blocking::read(move || {
        encoder.write_all(&chunk)?;
        // Also keeps the chunk from being empty, which would end the reply.
        encoder.flush()?;
        Ok(Some((std::mem::take(encoder.get_mut()).into(), Some((chunks, encoder)))))
    })
    .await
}

fn finish(mut encoder: Encoder, last: &[u8]) -> Result<Vec<u8>> {
    encoder.write_all(last)?;
    Ok(encoder.finish()?)
}
