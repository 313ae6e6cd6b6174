//! What surrounds every view, and the ways to answer with one.

use std::future::{Ready, ready};

use actix_web::dev::Payload;
use actix_web::http::{StatusCode, header};
use actix_web::{FromRequest, HttpMessage, HttpRequest, HttpResponse, ResponseError};
use askama::Template;

use super::assets;
use super::cookies::CONSENT;
use super::links::{self, Links};
use crate::server::blocking;
use crate::server::error::{Error, Result};
use crate::server::http::extract::service;
use crate::server::http::origin::server_url;
use crate::server::secret;
use crate::server::service::{Caller, RepoAccess};

pub const HTML: &str = "text/html; charset=utf-8";
const ABOUT_PAGES: [&str; 11] = [
    "",
    "pages",
    "evolution",
    "diff",
    "edit",
    "new",
    "move",
    "delete",
    "restore",
    "protect",
    "deleted",
];

pub struct Frame {
    /// The name of who is signed in.
    pub user: Option<String>,
    /// Its repo is empty unless the URL names one that the user is in.
    pub to: Links,
    /// Where users reach it.
    pub server: String,
    /// Where the team's copy of the release is.
    pub release: Option<String>,
    pub is_demo: bool,
    pub may_write: bool,
    pub has_provider: bool,
    /// The consent page from which the visitor was sent to sign in.
    pub consent: Option<String>,
    pub assets: &'static str,
    section: String,
}

impl Frame {
    pub fn of(request: &HttpRequest) -> Self {
        let caller = request.extensions().get::<Caller>().cloned();
        let repo = (caller.as_ref().zip(request.match_info().get("id")))
            .and_then(|(caller, id)| service(request).repo(caller, id).ok());
        Self {
            user: caller.and_then(|caller| Some(caller.user()?.name.clone())),
            may_write: repo.as_ref().is_some_and(RepoAccess::may_write),
            has_provider: service(request).providers.main().is_ok(),
            to: Links { repo: repo.map(|repo| repo.id().to_string()).unwrap_or_default() },
            server: server_url(request),
            release: service(request).config.release_url.clone(),
            is_demo: service(request).config.demo,
            consent: CONSENT.read(request).map(|query| links::consent(&query)),
            assets: assets::version(),
            section: request.path().split('/').nth(3).unwrap_or_default().to_owned(),
        }
    }

    /// For a form that must be acted on only once.
    pub fn once(&self) -> String {
        secret::random_hex(16)
    }

    /// The repo's tabs: each one's name and URL, and whether this view is under it.
    pub fn tabs(&self) -> [(&'static str, String, bool); 6] {
        let tab = |name, sections: &[&str]| {
            (name, self.to.section(sections[0]), sections.contains(&self.section.as_str()))
        };
        [
            tab("Pages", &ABOUT_PAGES),
            tab("Changes", &["changes", "commits"]),
            tab("Search", &["search"]),
            tab("Review", &["review"]),
            tab("Runs", &["runs", "drift"]),
            tab("Team", &["team"]),
        ]
    }
}

impl FromRequest for Frame {
    type Error = Error;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Ok(Self::of(request)))
    }
}

/// Builds and renders a view off the async workers, since either may take long.
pub async fn show<T: Template>(build: impl FnOnce() -> T + Send + 'static) -> Result<HttpResponse> {
    let page = blocking::read(move || build().render().map_err(Error::internal)).await?;
    Ok(HttpResponse::Ok().content_type(HTML).body(page))
}

/// Shows a form, with the error of its last sending if that is one for its sender to mend.
pub async fn show_form<T: Template>(
    error: Option<Error>,
    build: impl FnOnce(Option<String>) -> T + Send + 'static,
) -> Result<HttpResponse> {
    let (status, problem) = match error {
        Some(error) if error.status_code().is_server_error() => return Err(error),
        Some(error) => (error.status_code(), Some(error.message)),
        None => (StatusCode::OK, None),
    };
    let mut response = show(|| build(problem)).await?;
    *response.status_mut() = status;
    Ok(response)
}

pub fn redirect(url: &str) -> HttpResponse {
    HttpResponse::SeeOther().insert_header((header::LOCATION, url)).finish()
}
