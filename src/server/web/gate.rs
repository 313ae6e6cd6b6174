//! What every view passes through: the session, the check on forms, the headers and the error page.

use actix_web::body::{BoxBody, MessageBody};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::header::{self, HeaderName, HeaderValue};
use actix_web::middleware::Next;
use actix_web::{HttpMessage, HttpRequest, ResponseError};
use askama::Template;

use super::cookies::SESSION;
use super::frame::{Frame, HTML, redirect};
use super::{links, text};
use crate::model::api::Code;
use crate::server::error::{Error, Result};
use crate::server::http::extract::service;
use crate::server::http::origin::{client_address, is_own_origin};

/// `data:` is for the diagrams that we draw. An author's own never becomes an image.
pub const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self' data:; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// The part of it that a page must do without if its form leads to another site.
pub const OWN_FORMS_ONLY: &str = "form-action 'self'; ";

/// For every reply that does not set its own.
const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    // No path in a Referer, since it may hold an invite key. `no-referrer` would blank Origin too.
    (header::REFERRER_POLICY, "strict-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (header::CROSS_ORIGIN_RESOURCE_POLICY, "same-origin"),
];

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'e> {
    frame: Frame,
    title: &'static str,
    message: &'e str,
}

pub async fn gate(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let (response, is_stale) = match admit(request.request()).await {
        Ok(is_stale) => (next.call(request).await?.map_into_boxed_body(), is_stale),
        Err(error) => (request.error_response(error), false),
    };
    let mut response = explain(response);
    if is_stale && !response.headers().contains_key(header::SET_COOKIE) {
        let cleared = SESSION.clear(response.request());
        response.response_mut().add_cookie(&cleared)?;
    }
    for (name, value) in HEADERS {
        if !response.headers().contains_key(&name) {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
    }
    Ok(response)
}

/// Gives the request its caller, if it has one. Says whether its cookie has stopped working.
async fn admit(request: &HttpRequest) -> Result<bool> {
    if !request.method().is_safe() && !is_from_our_page(request) {
        let problem = "this form was not sent from this server's own page, so nothing was done";
        return Err(Code::CrossSiteRequest.error(problem));
    }
    let Some(session) = SESSION.read(request) else { return Ok(false) };
    match service(request).authenticate(&session, client_address(request)).await {
        Ok(caller) if caller.user().is_some() => {
            request.extensions_mut().insert(caller);
            Ok(false)
        }
        Err(error) if error.code != Code::Unauthorized => Err(error),
        _ => Ok(true),
    }
}

/// No page can forge either header. Browsers send the first over HTTPS and to loopback only.
fn is_from_our_page(request: &HttpRequest) -> bool {
    let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok());
    if let Some(site) = header("sec-fetch-site") {
        return site == "same-origin";
    }
    header("origin").is_some_and(|origin| is_own_origin(request, origin))
}

/// Turns the API's form of an error into a page, or into the way to sign in.
fn explain(response: ServiceResponse) -> ServiceResponse {
    let Some(error) = response.response().error().and_then(|error| error.as_error::<Error>())
    else {
        return response;
    };
    let request = response.request();
    let frame = Frame::of(request);
    let accepted = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
    let is_route = !matches!(error.code, Code::RouteNotFound | Code::MethodNotAllowed);
    if !is_route && !accepted.is_some_and(|types| types.contains("text/html")) {
        return response;
    }
    if error.code == Code::Unauthorized && frame.user.is_none() {
        let here = request.uri().path_and_query().filter(|_| request.method().is_safe());
        let sign_in = redirect(&links::sign_in(here.map_or("/", |here| here.as_str())));
        return response.into_response(sign_in);
    }
    let title = error.status_code().canonical_reason().unwrap_or("Error");
    let Ok(page) = (ErrorPage { frame, title, message: &error.message }).render() else {
        return response;
    };
    // The response keeps its error, which the log still has to see.
    response.map_body(|head, _| {
        head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(HTML));
        BoxBody::new(page)
    })
}
