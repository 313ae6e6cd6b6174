//! One list of routes, which is both served and described.

use actix_web::dev::HttpServiceFactory;
use actix_web::web;
use utoipa_actix_web::OpenApiFactory;
use utoipa_actix_web::service_config::ServiceConfig;

pub enum Router<'r, 'c> {
    /// Every worker adds the routes, and describing them too would cost each about 2 MiB.
    Serving(&'r mut web::ServiceConfig),
    Describing(&'r mut ServiceConfig<'c>),
}

impl Router<'_, '_> {
    pub fn service(
        &mut self,
        route: impl HttpServiceFactory + OpenApiFactory + 'static,
    ) -> &mut Self {
        match self {
            Self::Serving(config) => _ = config.service(route),
            Self::Describing(config) => _ = config.service(route),
        }
        self
    }

    pub fn configure(&mut self, routes: fn(&mut Router)) -> &mut Self {
        routes(self);
        self
    }
}
