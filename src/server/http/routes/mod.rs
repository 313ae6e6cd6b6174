//! The routes. Each only translates between HTTP and one use case of the service.

mod account;
mod auth;
mod health;
mod history;
mod lineage;
mod packs;
mod pages;
mod repos;
mod sync;
mod team;

use actix_web::{HttpRequest, HttpResponse};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::server::error::{Error, Kind, Result};

/// The router tries these in order, so the busiest come first.
pub fn register(config: &mut ServiceConfig<'_>) {
    config
        .service(history::history)
        .service(history::diff)
        .service(history::evolution)
        .service(history::timeline)
        .service(pages::read)
        .service(pages::list)
        .service(sync::pull)
        .service(sync::push)
        .service(sync::trace)
        .service(sync::outcome)
        .service(lineage::sections)
        .service(lineage::search)
        .service(lineage::changes)
        .configure(packs::register)
        .service(health::health)
        .service(health::metrics)
        .service(health::openapi)
        .service(account::me)
        .service(account::mint_token)
        .service(account::list_tokens)
        .service(account::revoke_token)
        .service(account::start_session)
        .service(auth::google)
        .service(auth::oidc)
        .service(auth::provider_info)
        .service(auth::invitation)
        .service(auth::sign_up)
        .service(team::join)
        .service(team::mint_invite)
        .service(team::list_invites)
        .service(team::revoke_invite)
        .service(team::members)
        .service(team::change_role)
        .service(team::remove_member)
        .service(team::activity)
        .service(repos::list)
        .service(repos::create)
        .service(repos::ensure);
}

pub async fn unknown(request: HttpRequest) -> Result<HttpResponse> {
    Err(if request.resource_map().has_resource(request.path()) {
        Error::new(
            Kind::WrongMethod,
            "method_not_allowed",
            format!("this route does not take {}", request.method()),
        )
    } else {
        Error::not_found("route_not_found", "there is no such route")
    })
}
