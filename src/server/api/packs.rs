use actix_web::{
    HttpRequest, HttpResponse, get,
    http::header::{ContentType, X_CONTENT_TYPE_OPTIONS},
    post, put, web,
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::reply::Json;
use crate::{
    model::{
        RepoId,
        api::{
            Code, DriftQuery, PackBundle, PackDetail, PackList, PackListQuery, PackStored,
            UploadQuery,
        },
        run::Digest,
    },
    server::{
        error::{Error, Result},
        http::{
            body,
            extract::{Query, segment},
        },
        service::{
            Caller, RepoAccess, Service,
            packs::{StoredPack, Upload},
        },
    },
};

pub fn register(config: &mut ServiceConfig<'_>) {
    config
        .service(list)
        .service(pack_log)
        .service(show)
        .service(store)
        .service(objects)
        .service(object)
        .service(drift);
}

/// The repo's packs, newest first.
#[utoipa::path(
    tag = "packs",
    operation_id = "list_packs",
    params(PackListQuery),
    responses((status = 200, body = PackList))
)]
#[get("/v1/repos/{id}/packs")]
async fn list(
    service: web::Data<Service>,
    repo: RepoAccess,
    Query(query): Query<PackListQuery>,
) -> Result<HttpResponse> {
    Ok(HttpResponse::Ok().json(service.list_packs(&repo, &query).await?))
}

/// Packs a log of any known format.
#[utoipa::path(
    tag = "packs",
    params(UploadQuery),
    request_body = serde_json::Value,
    responses((status = 200, body = PackStored))
)]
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
    let stored = async move { service.store_pack(&caller, &id, Upload::Log(log), query).await };
    Ok(HttpResponse::Ok().json(body::keeping_room(&request, stored).await?))
}

/// A pack's manifest.
#[utoipa::path(tag = "packs", operation_id = "show_pack", responses((status = 200, body = Object)))]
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
#[utoipa::path(
    tag = "packs",
    operation_id = "store_pack",
    params(UploadQuery),
    request_body = PackBundle,
    responses((status = 200, body = PackStored))
)]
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
    let stored = async move { service.store_pack(&caller, &id, upload, query).await };
    Ok(HttpResponse::Ok().json(body::keeping_room(&request, stored).await?))
}

/// A whole pack, in the form that `PUT` takes.
#[utoipa::path(
    tag = "packs",
    operation_id = "read_pack",
    responses((status = 200, body = PackBundle))
)]
#[get("/v1/repos/{id}/packs/{pack}/objects")]
async fn objects(
    request: HttpRequest,
    service: web::Data<Service>,
    repo: RepoAccess,
) -> Result<HttpResponse> {
    let (frame, contents) = service.pack_bundle(&repo, &segment(&request, "pack")).await?;
    Ok(Json::with_list(&frame, contents).await?.into_response(HttpResponse::Ok()))
}

/// One prompt, result or file of a pack, as text.
#[utoipa::path(
    tag = "packs",
    operation_id = "read_pack_object",
    responses((status = 200, body = String))
)]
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
#[utoipa::path(tag = "packs", params(DriftQuery), responses((status = 200, body = Object)))]
#[get("/v1/repos/{id}/drift")]
async fn drift(
    service: web::Data<Service>,
    repo: RepoAccess,
    Query(query): Query<DriftQuery>,
) -> Result<HttpResponse> {
    Ok(HttpResponse::Ok().json(service.drift(&repo, &query).await?.drift.report))
}

fn hash(request: &HttpRequest, name: &str) -> Result<Digest> {
    segment(request, name).parse().map_err(|error| Error::invalid(Code::InvalidHash, error))
}
