//! The JSON API. Each route only translates between HTTP and one use case of the service.

mod account;
mod advice;
mod auth;
mod health;
mod history;
mod lineage;
mod oauth;
mod openapi;
mod owner;
mod packs;
mod pages;
mod pictures;
mod reply;
mod repos;
mod review;
mod sync;
mod team;
mod usage;

use actix_web::web;

use crate::server::http::gate::Shortcut;
use crate::server::http::router::Router;

pub use reply::Replies;

/// Routes of another face, which the OpenAPI document lists too.
pub type Routes = fn(&mut Router);

pub fn register(app: &mut web::ServiceConfig, replies: &Replies, others: Routes) {
    let app = app.app_data(replies.clone()).app_data(Shortcut(reply::recall)).app_data(others);
    Router::Serving(app).configure(routes).configure(others);
}

/// The router tries these in order, so the busiest come first.
fn routes(router: &mut Router) {
    router
        .service(history::history)
        .service(history::diff)
        .service(history::evolution)
        .service(history::timeline)
        .service(pages::read_page)
        .service(pages::list_pages)
        .service(sync::pull)
        .service(sync::push)
        .service(sync::trace)
        .service(sync::outcome)
        .service(lineage::sections)
        .service(lineage::search)
        .service(lineage::changes)
        .service(history::commit)
        .service(history::undo)
        .service(pages::list_originals)
        .service(advice::freshness)
        .service(advice::brief)
        .service(advice::echoes)
        .service(review::review)
        .service(review::report_stale)
        .service(review::dismiss)
        .service(usage::report_use)
        .service(usage::show_use)
        .service(packs::list_packs)
        .service(packs::pack_log)
        .service(packs::show_pack)
        .service(packs::store_pack)
        .service(packs::read_pack)
        .service(packs::read_pack_object)
        .service(packs::drift)
        .service(pictures::list_pictures)
        .service(pictures::read_picture)
        .service(pictures::put_picture)
        .service(health::health)
        .service(health::metrics)
        .service(openapi::describe_api)
        .service(account::me)
        .service(account::mint_token)
        .service(account::list_tokens)
        .service(account::revoke_token)
        .service(account::start_session)
        .service(account::make_sign_in_link)
        .service(account::end_session)
        .service(auth::sign_in_with_google)
        .service(auth::sign_in)
        .service(auth::provider_info)
        .service(auth::invitation)
        .service(auth::sign_up)
        .service(auth::start_device_sign_in)
        .service(auth::claim_device_token)
        .configure(oauth::routes)
        .service(team::join)
        .service(team::mint_invite)
        .service(team::list_invites)
        .service(team::revoke_invite)
        .service(team::members)
        .service(team::change_role)
        .service(team::remove_member)
        .service(team::activity)
        .service(owner::list_protected)
        .service(owner::protect)
        .service(owner::unprotect)
        .service(owner::rename_repo)
        .service(owner::delete_repo)
        .service(owner::delete_pack)
        .service(repos::list_repos)
        .service(repos::create_repo)
        .service(repos::ensure_repo);
}
