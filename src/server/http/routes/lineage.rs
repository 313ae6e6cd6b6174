use actix_web::web::ServiceConfig;

pub fn register(_config: &mut ServiceConfig) {}
