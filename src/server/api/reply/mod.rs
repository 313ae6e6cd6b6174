//! JSON replies to reads: short ones are kept for the next asker, long ones are streamed.

mod gzip;
mod turns;

use std::sync::Arc;

use actix_web::http::Method;
use actix_web::http::header::{ContentEncoding, HeaderValue, VARY};
use actix_web::{HttpMessage, HttpRequest, HttpResponse, HttpResponseBuilder};
use bytes::Bytes;
use futures_util::future::LocalBoxFuture;
use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt, TryStreamExt, stream};
use serde::Serialize;

pub use self::turns::in_turn;
use crate::model::PagePath;
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::http::extract;
use crate::server::http::gate::{Recalled, Routed};
use crate::server::service::{Batches, Caller, Generation, Note, RepoAccess, View};

/// A reply is streamed once it has grown past this, and is then not cached.
const WHOLE_REPLY_BYTES: usize = 2 << 20;

/// Between two pieces of a streamed reply, the worker's other connections get their turn.
const PIECE_BYTES: usize = 256 << 10;

/// The URL that was asked, and whether the asker takes gzip.
type Key = (String, bool);

/// Boxed, so that all routes share one copy of the code that waits for it.
type Making<'m> = LocalBoxFuture<'m, Result<Json>>;

/// A reply, and the use that is counted each time it is given.
type Noted<T> = (T, Option<Arc<Note>>);

/// Put among a request's extensions by a route that does more than reply, so that it is never skipped.
pub struct AlwaysRouted;

/// What a reply depends on.
#[derive(Clone)]
enum Source {
    Page(PagePath),
    Repo,
    RepoAndVectors,
}

impl Source {
    fn generation(&self, view: &View) -> Generation {
        match self {
            Self::Page(page) => view.generation(Some(page)),
            Self::Repo => view.generation(None),
            Self::RepoAndVectors => view.search_generation(),
        }
    }
}

/// A reply, which is right for as long as its source has this generation.
struct Kept {
    source: Source,
    generation: Generation,
    body: Bytes,
    note: Option<Arc<Note>>,
    /// `None` if it is [`AlwaysRouted`].
    routed: Option<Arc<Routed>>,
}

impl Kept {
    fn reply_in(&self, view: &View) -> Option<Noted<Json>> {
        (self.source.generation(view) == self.generation)
            .then(|| (Json::Whole(self.body.clone()), self.note.clone()))
    }
}

#[derive(Clone)]
pub struct Replies {
    bodies: moka::sync::Cache<Key, Arc<Kept>>,
}

impl Replies {
    pub fn new(bytes: u64) -> Self {
        const BOOKKEEPING: usize = 768;
        let weigh = |(url, _): &Key, kept: &Arc<Kept>| {
            let note = kept.note.as_ref().map_or(0, |note| note.bytes());
            // The page's path is in the URL and in the source.
            (BOOKKEEPING + 2 * url.len() + kept.body.len() + note).try_into().unwrap_or(u32::MAX)
        };
        let bodies = moka::sync::Cache::builder().max_capacity(bytes).weigher(weigh).build();
        Self { bodies }
    }

    pub(super) fn of(request: &HttpRequest) -> &Self {
        request.app_data().expect("the API is registered with a cache")
    }
}

pub enum Json {
    Whole(Bytes),
    Streamed(stream::BoxStream<'static, Result<Bytes>>),
}

impl Json {
    pub fn into_response(self, mut response: HttpResponseBuilder) -> HttpResponse {
        response.content_type(HeaderValue::from_static("application/json"));
        match self {
            Self::Whole(body) => response.body(body),
            Self::Streamed(chunks) => response.streaming(chunks.map_ok(pieces).try_flatten()),
        }
    }

    pub fn of(value: &impl Serialize) -> Result<Self> {
        Ok(Self::whole(serde_json::to_vec(value)?))
    }

    fn whole(body: Vec<u8>) -> Self {
        // Spare capacity would be memory that the cache does not count.
        Self::Whole(body.into_boxed_slice().into())
    }

    /// `frame`, whose last field is an empty list, with `items` in that list.
    pub async fn with_list<T: Serialize + Send + 'static>(
        frame: &impl Serialize,
        items: Batches<T>,
    ) -> Result<Self> {
        const END: &[u8] = b"]}";
        let mut body = serde_json::to_vec(frame)?;
        assert!(body.ends_with(b"[]}"));
        body.truncate(body.len() - END.len());
        let mut items = items.fuse();
        let mut next = items.try_next().await?;
        while body.len() <= WHOLE_REPLY_BYTES || body.ends_with(b"[") {
            let Some(batch) = next else {
                body.extend_from_slice(END);
                return Ok(Self::whole(body));
            };
            // Asked for first, the next batch is read on another core while this one is written.
            (next, body) = tokio::try_join!(items.try_next(), async { append(body, &batch) })?;
        }
        let rest = stream::iter(next.map(Ok)).chain(items);
        // The list has items by now, so no later batch is the first.
        let rest =
            rest.and_then(|batch| blocking::read(move || Ok(append(Vec::new(), &batch)?.into())));
        // The status has gone out by now, so a failure can only cut the reply short.
        let rest = rest.inspect_err(|error| tracing::error!(%error, "a streamed reply failed"));
        let (start, end) = (stream::iter([Ok(body.into())]), stream::iter([Ok(END.into())]));
        Ok(Self::Streamed(start.chain(rest).chain(end).boxed()))
    }
}

fn pieces(chunk: Bytes) -> impl Stream<Item = Result<Bytes>> {
    stream::unfold(chunk, async |mut rest| {
        if rest.is_empty() {
            return None;
        }
        tokio::task::yield_now().await;
        Some((Ok(rest.split_to(PIECE_BYTES.min(rest.len()))), rest))
    })
}

/// `body` ends with the list's `[` or its last item, or is empty if those have been sent.
fn append(mut body: Vec<u8>, items: &[impl Serialize]) -> Result<Vec<u8>> {
    for item in items {
        if !body.ends_with(b"[") {
            body.push(b',');
        }
        serde_json::to_writer(&mut body, item)?;
    }
    Ok(body)
}

/// Answers a read from the cache, or else with `make`.
///
/// `page` is the one page that the answer depends on. It must be `None` for a request that names
/// a sha, since any new commit can make a short one ambiguous.
pub async fn cached<F: Future<Output = Result<Json>>>(
    request: &HttpRequest,
    repo: &RepoAccess,
    page: Option<&PagePath>,
    make: impl Fn(Arc<View>) -> F,
) -> Result<HttpResponse> {
    let make = |view| make(view).map_ok(|json| (json, None)).boxed_local();
    answer(request, repo, page.cloned().map_or(Source::Repo, Source::Page), &make).await
}

/// [`cached`], for an answer that also depends on the repo's vectors.
pub async fn cached_search<F: Future<Output = Result<Noted<Json>>>>(
    request: &HttpRequest,
    repo: &RepoAccess,
    make: impl Fn(Arc<View>) -> F,
) -> Result<HttpResponse> {
    answer(request, repo, Source::RepoAndVectors, &|view| make(view).boxed_local()).await
}

async fn answer<'m>(
    request: &HttpRequest,
    repo: &RepoAccess,
    source: Source,
    make: &dyn Fn(Arc<View>) -> LocalBoxFuture<'m, Result<Noted<Json>>>,
) -> Result<HttpResponse> {
    let (cache, key) = (&Replies::of(request).bodies, key_of(request));
    let takes_gzip = key.1;
    let reply = repo.read(async |view| {
        if let Some(reply) = cache.get(&key).and_then(|kept| kept.reply_in(&view)) {
            return Ok(reply);
        }
        let generation = source.generation(&view);
        let (mut json, note) = make(view).await?;
        if takes_gzip {
            json = gzip::compress(json).await?;
        }
        if let Json::Whole(body) = &json {
            let pattern = request.match_pattern();
            let pattern = pattern.filter(|_| !request.extensions().contains::<AlwaysRouted>());
            let routed = pattern.map(|pattern| Routed { pattern, repo: repo.id().clone() }.into());
            let (source, body, note) = (source.clone(), body.clone(), note.clone());
            cache.insert(key.clone(), Arc::new(Kept { source, generation, body, note, routed }));
        }
        Ok((json, note))
    });
    Ok(respond(repo, reply.await?, takes_gzip))
}

/// The kept reply to this very request, if it is still right and the caller may read its repo. All
/// else, and so every refusal, is left to the route.
pub fn recall(request: &HttpRequest, caller: &Caller) -> Option<Recalled> {
    let key = (request.method() == Method::GET).then(|| key_of(request))?;
    let kept = Replies::of(request).bodies.get(&key)?;
    let routed = kept.routed.clone()?;
    let repo = extract::service(request).repo(caller, routed.repo.as_str()).ok()?;
    let reply = kept.reply_in(&*repo.ready_view()?)?;
    Some((routed, respond(&repo, reply, key.1)))
}

fn key_of(request: &HttpRequest) -> Key {
    let url = request.uri().path_and_query().map_or("", |url| url.as_str());
    (url.to_owned(), gzip::is_wanted(request))
}

fn respond(repo: &RepoAccess, (json, note): Noted<Json>, is_gzip: bool) -> HttpResponse {
    note.into_iter().for_each(|note| repo.note(note));
    let mut response = HttpResponse::Ok();
    if is_gzip {
        response.insert_header(ContentEncoding::Gzip).insert_header((VARY, "Accept-Encoding"));
    }
    json.into_response(response)
}

/// [`cached`], for a reply whose last field is a list of any length.
pub async fn cached_list<F, R: Serialize, T: Serialize + Send + 'static>(
    request: &HttpRequest,
    repo: &RepoAccess,
    page: Option<&PagePath>,
    make: impl Fn(Arc<View>) -> F,
) -> Result<HttpResponse>
where
    F: Future<Output = Result<(R, Batches<T>)>>,
{
    let start = async |view| {
        let (frame, items) = make(view).await?;
        Json::with_list(&frame, items).await
    };
    cached(request, repo, page, async |view| {
        in_turn(repo.id(), &|| start(view.clone()).boxed_local()).await
    })
    .await
}
