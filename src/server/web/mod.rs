//! The web view: HTML made on the server, from the same service as the API. It runs no script.

mod agents;
mod article;
mod assets;
mod cookies;
mod escape;
mod frame;
mod gate;
mod grid;
mod links;
mod markdown;
mod ornaments;
mod patch;
mod sections;
mod text;
mod views;
mod weeks;

use actix_web::guard::{self, GuardContext};
use actix_web::middleware::from_fn;
use actix_web::web::{ServiceConfig, scope};

/// Must come after the API's routes.
pub fn register(config: &mut ServiceConfig) {
    let views = scope("").guard(guard::fn_guard(is_ours)).configure(views::register);
    config.service(assets::style).service(assets::icon).service(views.wrap(from_fn(gate::gate)));
}

/// What programs call keeps its JSON errors, and never sees the cookie.
fn is_ours(request: &GuardContext<'_>) -> bool {
    !matches!(
        request.head().uri.path().split('/').nth(1),
        Some("v1" | "health" | "metrics" | "openapi.json")
    )
}
