//! MCP over HTTP, for agents that have no checkout. Nothing is kept between two requests.

mod base;
mod greeting;
mod handler;
mod repo;
mod session;
mod writes;

use std::sync::Arc;

use actix_web::http::{StatusCode, header};
use actix_web::{HttpResponse, post};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;

use self::handler::Handler;
use super::config::Config;
use super::error::{Error, Result};
use super::http::body::{Body, SMALL_BODY_BYTES};
use super::http::extract::{Query, service};
use super::http::origin;
use super::http::router::Router;
use super::service::RepoAccess;
use crate::model::api::{Code, MAX_PAGE_BYTES};
use crate::tools::{Budget, Choice, Toolbox};

const SESSION: &str = "mcp-session-id";

/// JSON may double a page's text.
const MAX_BODY_BYTES: usize = 2 * MAX_PAGE_BYTES + SMALL_BODY_BYTES;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    tools: Choice,
}

pub fn routes(router: &mut Router) {
    router.service(mcp);
}

/// One message of the Model Context Protocol. The tools that write are for members and owners.
#[utoipa::path(
    tag = "agents",
    params(("tools" = Option<String>, Query, description = "`all` (the default), `core` or `read`")),
    request_body = Object,
    responses(
        (status = 200, body = Object),
        (status = 202),
        (status = 400, body = Object),
    )
)]
#[post("/v1/repos/{id}/mcp")]
async fn mcp(
    repo: RepoAccess,
    Query(options): Query<Options>,
    mut body: Body,
) -> Result<HttpResponse> {
    let Config { max_body_bytes, max_tokens, .. } = service(&body.request).config;
    if origin::is_foreign(&body.request) {
        return Err(
            Code::CrossSiteRequest.error("this origin is not among the server's cors_origins")
        );
    }
    let limit =
        if repo.may_write() { MAX_BODY_BYTES.min(max_body_bytes) } else { SMALL_BODY_BYTES };
    let message = Bytes::from(body.read(limit).await?);
    // Looked up again: sending the body may have taken long enough to lose a membership.
    let repo = repo.refreshed().await?;
    let toolbox =
        Toolbox { choice: options.tools, has_checkout: false, may_write: repo.may_write() };
    let session = body.request.headers().get(SESSION).and_then(|id| id.to_str().ok());
    let declared = session.map(greeting::recall).unwrap_or_default();
    let new_session = greeting::session_for(&message);
    let handler = Handler { repo, toolbox, budget: Budget::of_tokens(max_tokens), declared };

    let mut request = http::Request::post("/");
    let is_ours = |name: &header::HeaderName| {
        name.as_str().starts_with("mcp-") && name != SESSION || name == header::HOST
    };
    for (name, value) in body.request.headers().iter().filter(|(name, _)| is_ours(name)) {
        request = request.header(name.as_str(), value.as_bytes());
    }
    // The reply is always JSON, and as on every route, the body is read whatever it is called.
    let request = request
        .header("accept", "application/json, text/event-stream")
        .header("content-type", "application/json")
        .body(Full::new(message));
    let request = request.map_err(Error::internal)?;
    let (head, reply) = body.keeping_room(answer(handler, request)).await?;
    // Only the protocol's own errors are JSON, and those must reach the client as they are.
    if head.status.is_client_error() && !reply.starts_with(b"{") {
        return Err(Code::InvalidBody
            .error(format!("invalid MCP message: {:.500}", String::from_utf8_lossy(&reply))));
    }
    let status = StatusCode::from_u16(head.status.as_u16()).map_err(Error::internal)?;
    let mut response = HttpResponse::build(status);
    if let Some(id) = new_session {
        response.insert_header((SESSION, id));
    }
    Ok(response.content_type(header::ContentType::json()).body(reply))
}

async fn answer(
    handler: Handler,
    request: http::Request<Full<Bytes>>,
) -> Result<(http::response::Parts, Bytes)> {
    // The token is what keeps a rebound host name out, since no browser sends one by itself.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES)
        .disable_allowed_hosts();
    let sessions = Arc::new(NeverSessionManager::default());
    let transport = StreamableHttpService::new(move || Ok(handler.clone()), sessions, config);
    let (head, body) = transport.handle(request).await.into_parts();
    Ok((head, body.collect().await.map_err(Error::internal)?.to_bytes()))
}
