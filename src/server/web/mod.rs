//! The web view: HTML made on the server, from the same service as the API.

pub mod demo;

pub fn register(_config: &mut actix_web::web::ServiceConfig) {}
