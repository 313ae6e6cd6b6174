//! What the faces on HTTP share: the server, sign-in, bodies and the shape of an error.

pub mod body;
mod discovery;
mod envelope;
pub mod extract;
pub mod gate;
pub mod hang_up;
pub mod multipart;
pub mod origin;
pub mod picture;
pub mod router;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use actix_web::dev::Server;
use actix_web::middleware::{Condition, from_fn};
use actix_web::web::{self, ServiceConfig};
use actix_web::{App, HttpServer};

use super::limits::connections;
use super::service::Service;

const KEEP_ALIVE: Duration = Duration::from_secs(120);
/// How long requests in flight get to finish after a signal to stop.
const DRAIN_SECONDS: u64 = 30;

/// Serves until `stop` resolves and the requests in flight have been answered.
pub fn serve(
    service: Arc<Service>,
    faces: impl Fn(&mut ServiceConfig) + Clone + Send + 'static,
    listener: TcpListener,
    stop: impl Future<Output = ()> + Send + 'static,
) -> io::Result<Server> {
    // Actix has no timeout for a client that stops reading, and its reply would keep its turn.
    #[cfg(target_os = "linux")]
    rustix::net::sockopt::set_tcp_user_timeout(
        &listener,
        service.config.body_timeout_seconds.get().saturating_mul(1000).min(i32::MAX as u32),
    )?;
    let app = move || {
        let origins = &service.config.cors_origins;
        App::new()
            .app_data(web::Data::from(service.clone()))
            .configure(&faces)
            .default_service(web::to(envelope::unknown_route))
            .wrap(from_fn(gate::authenticate))
            .wrap(Condition::new(!origins.is_empty(), origin::cors(origins.clone())))
            .wrap(from_fn(gate::finish))
    };
    let server = HttpServer::new(app)
        .on_connect(hang_up::note_socket)
        .max_connections(connections::per_worker())
        .keep_alive(KEEP_ALIVE)
        .tcp_nodelay(true);
    Ok(server.shutdown_signal(stop).shutdown_timeout(DRAIN_SECONDS).listen(listener)?.run())
}
