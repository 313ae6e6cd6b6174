//! Turns parts of a request into validated values, failing with our own errors.

use std::borrow::Cow;
use std::future::{Ready, ready};
use std::ops::Deref;
use std::sync::Arc;

use actix_web::dev::Payload;
use actix_web::{FromRequest, HttpMessage, HttpRequest, web};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;

use crate::model::api::{Code, parse_query};
use crate::model::{InvalidPath, PagePath, RepoId};
use crate::server::error::{Error, Result};
use crate::server::service::{Caller, RepoAccess, Service};

pub fn service(request: &HttpRequest) -> &Arc<Service> {
    request.app_data::<web::Data<Service>>().expect("the app is built with a service").deref()
}

/// A query string.
pub struct Query<T>(pub T);

macro_rules! extractor {
    ($type:ty, $extract:expr) => {
        impl FromRequest for $type {
            type Error = Error;
            type Future = Ready<Result<Self>>;

            fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
                ready($extract(request))
            }
        }
    };
}

extractor!(Caller, caller);
extractor!(RepoAccess, repo_access);
extractor!(RepoId, repo_id);
extractor!(PagePath, page_path);

impl<T: DeserializeOwned> FromRequest for Query<T> {
    type Error = Error;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let query = parse_query(request.query_string());
        ready(
            query
                .map(Query)
                .map_err(|error| Code::InvalidQuery.error(format!("invalid query: {error}"))),
        )
    }
}

fn caller(request: &HttpRequest) -> Result<Caller> {
    request
        .extensions()
        .get::<Caller>()
        .cloned()
        .ok_or_else(|| Code::Unauthorized.error("this needs a token"))
}

fn repo_access(request: &HttpRequest) -> Result<RepoAccess> {
    service(request).repo(&caller(request)?, &segment(request, "id"))
}

/// For the routes that may name a repo which does not exist yet.
fn repo_id(request: &HttpRequest) -> Result<RepoId> {
    Ok(segment(request, "id").parse()?)
}

fn page_path(request: &HttpRequest) -> Result<PagePath> {
    let path = segment(request, "path");
    // The router has replaced bad bytes already, so only the raw URL shows them.
    if !path.is_ascii() && percent_decode_str(request.path()).decode_utf8().is_err() {
        return Err(InvalidPath::new(&path, "it is not UTF-8").into());
    }
    // Old clients ask for these before a push, and must be told that they are new.
    if PagePath::is_nameless(&path) {
        return Err(Error::page_not_found());
    }
    Ok(path.parse()?)
}

/// The router leaves `%25`, `%2F` and `%2B` encoded, and decodes the rest.
pub fn segment<'r>(request: &'r HttpRequest, name: &str) -> Cow<'r, str> {
    let text = request.match_info().get(name).unwrap_or_default();
    if text.contains('%') { percent_decode_str(text).decode_utf8_lossy() } else { text.into() }
}
