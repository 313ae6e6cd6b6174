use actix_web::{
    HttpRequest, HttpResponse, get,
    http::header::{ContentType, X_CONTENT_TYPE_OPTIONS},
    post, put,
    web::{self, ServiceConfig},
};
use percent_encoding::percent_decode_str;

use crate::{
    model::{RepoId, run::Digest, wire::PackDetail},
    server::{
        error::{Error, Result},
        http::{body, extract::Query, reply::Json},
        service::{
            Caller, RepoAccess, Service,
            packs::{DriftQuery, PackListQuery, StoredPack, Upload, UploadQuery},
        },
    },
};

pub fn register(config: &mut ServiceConfig) {
    config.service((list, pack_log, show, store, objects, object, drift));
}

/// The repo's packs, newest first.
#[get("/v1/repos/{id}/packs")]
async fn list(
    service: web::Data<Service>,
    repo: RepoAccess,
    Query(query): Query<PackListQuery>,
) -> Result<HttpResponse> {
    Ok(HttpResponse::Ok().json(service.list_packs(&repo, &query).await?))
}

/// Packs a log of any known format.
#[post("/v1/repos/{id}/packs")]
async fn pack_log(
    request: HttpRequest,
    service: web::Data<Service>,
    caller: Caller,
    id: RepoId,
    Query(query): Query<UploadQuery>,
    payload: web::Payload,
) -> Result<HttpResponse> {
    service.check_push(&caller, &id)?;
    let log = body::read(&request, payload, service.config.max_body_bytes).await?;
    service.check_space()?;
    Ok(HttpResponse::Ok().json(service.store_pack(&caller, &id, Upload::Log(log), query).await?))
}

/// A pack's manifest.
#[get("/v1/repos/{id}/packs/{pack}")]
async fn show(
    request: HttpRequest,
    service: web::Data<Service>,
    repo: RepoAccess,
) -> Result<HttpResponse> {
    let StoredPack { summary, pack } = service.pack(&repo, &segment(&request, "pack")).await?;
    let detail = PackDetail { hash: pack.hash, created: summary.created, manifest: &pack.manifest };
    Ok(HttpResponse::Ok().json(detail))
}

/// Stores a ready pack, after checking every hash in it.
#[put("/v1/repos/{id}/packs/{pack}")]
async fn store(
    request: HttpRequest,
    service: web::Data<Service>,
    caller: Caller,
    id: RepoId,
    Query(query): Query<UploadQuery>,
    payload: web::Payload,
) -> Result<HttpResponse> {
    service.check_push(&caller, &id)?;
    let upload = Upload::Ready(hash(&request, "pack")?, body::large_json(&request, payload).await?);
    Ok(HttpResponse::Ok().json(service.store_pack(&caller, &id, upload, query).await?))
}

/// A whole pack, in the form that `PUT` takes.
#[get("/v1/repos/{id}/packs/{pack}/objects")]
async fn objects(
    request: HttpRequest,
    service: web::Data<Service>,
    repo: RepoAccess,
) -> Result<HttpResponse> {
    let (frame, contents) = service.pack_bundle(&repo, &segment(&request, "pack")).await?;
    let mut response = HttpResponse::Ok();
    response.content_type(ContentType::json());
    Ok(match Json::with_list(&frame, contents).await? {
        Json::Whole(body) => response.body(body),
        Json::Streamed(chunks) => response.streaming(chunks),
    })
}

/// One prompt, result or file of a pack, as text.
#[get("/v1/repos/{id}/packs/{pack}/objects/{object}")]
async fn object(
    request: HttpRequest,
    service: web::Data<Service>,
    repo: RepoAccess,
) -> Result<HttpResponse> {
    let (pack, content) = (segment(&request, "pack"), hash(&request, "object")?);
    Ok(HttpResponse::Ok()
        .content_type(ContentType::plaintext())
        .insert_header((X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .body(service.pack_content(&repo, &pack, content).await?))
}

/// Where two packs differ.
#[get("/v1/repos/{id}/drift")]
async fn drift(
    service: web::Data<Service>,
    repo: RepoAccess,
    Query(query): Query<DriftQuery>,
) -> Result<HttpResponse> {
    Ok(HttpResponse::Ok().json(service.drift(&repo, &query).await?.drift.report))
}

fn segment(request: &HttpRequest, name: &str) -> String {
    percent_decode_str(request.match_info().query(name)).decode_utf8_lossy().into_owned()
}

fn hash(request: &HttpRequest, name: &str) -> Result<Digest> {
    segment(request, name).parse().map_err(|error| Error::invalid("invalid_hash", error))
}
