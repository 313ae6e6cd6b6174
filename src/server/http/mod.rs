//! The HTTP face of the service.

pub mod body;
mod budget;
mod connections;
mod envelope;
pub mod extract;
mod gate;
pub mod hang_up;
mod openapi;
pub mod origin;
mod reply;
mod routes;

use std::{io, net::TcpListener, sync::Arc, time::Duration};

use actix_web::{App, HttpServer, dev::Server, middleware::from_fn, web};
use utoipa_actix_web::service_config::ServiceConfig;

use super::service::Service;

const KEEP_ALIVE: Duration = Duration::from_secs(120);
/// How long requests in flight get to finish after a signal to stop.
const DRAIN_SECONDS: u64 = 30;

/// Serves until `stop` resolves and the requests in flight have been answered.
pub fn serve(
    service: Arc<Service>,
    listener: TcpListener,
    stop: impl Future<Output = ()> + Send + 'static,
) -> io::Result<Server> {
    let replies = web::Data::new(reply::ReplyCache::new(service.config.cache_bytes / 2));
    let budget = web::Data::new(budget::Budget::new(service.config.body_memory_bytes));
    // Actix has no timeout for a client that stops reading, and its reply would keep its turn.
    #[cfg(target_os = "linux")]
    rustix::net::sockopt::set_tcp_user_timeout(
        &listener,
        service.config.body_timeout_seconds.get().saturating_mul(1000).min(i32::MAX as u32),
    )?;
    let app = move || {
        App::new()
            .app_data(web::Data::from(service.clone()))
            .app_data(replies.clone())
            .app_data(budget.clone())
            .configure(|config| routes::register(&mut ServiceConfig::new(config)))
            .configure(super::web::register)
            .default_service(web::to(routes::unknown))
            .wrap(from_fn(gate::gate))
    };
    let server = HttpServer::new(app)
        .on_connect(hang_up::note_socket)
        .max_connections(connections::per_worker())
        .keep_alive(KEEP_ALIVE)
        .tcp_nodelay(true);
    Ok(server.shutdown_signal(stop).shutdown_timeout(DRAIN_SECONDS).listen(listener)?.run())
}
