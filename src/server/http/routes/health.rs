use actix_web::{route, web};

use crate::{
    model::wire::{CAPABILITIES, Health, VERSION},
    server::{error::Result, service::Service},
};

/// Whether the server can store a push right now.
#[route("/health", method = "GET", method = "HEAD")]
pub async fn health(service: web::Data<Service>) -> Result<web::Json<Health>> {
    service.check_storage().await?;
    let capabilities = CAPABILITIES.split(',').map(str::to_owned).collect();
    Ok(web::Json(Health { status: "ok".into(), api: 1, version: VERSION.into(), capabilities }))
}
