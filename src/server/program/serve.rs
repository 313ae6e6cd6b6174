use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener};

use actix_web::web::ServiceConfig;
use anyhow::{Context, Result};
use tokio::signal::unix::{SignalKind, signal};

use crate::server::config::{Config, reachable};
use crate::server::data_root::DataRoot;
use crate::server::service::Service;
use crate::server::{api, git, http, mcp, service, web};

const ADMINISTRATOR: &str = "admin@localhost";

pub async fn demo() -> Result<()> {
    let folder = tempfile::Builder::new().prefix("ctxd-demo-").tempdir()?;
    run(DataRoot::open(folder.path().join("data"))?, Config::demo()?).await
}

pub async fn run(root: DataRoot, config: Config) -> Result<()> {
    #[cfg(target_env = "gnu")]
    super::allocator::configure();
    let _log = super::log::start(&config.log)?;
    let service = Service::start(config, root.clone()).await?;
    let listen = &service.config.listen;
    let listener = TcpListener::bind(listen).with_context(|| {
        format!("cannot listen on {listen} (set PORT or CONTEXO_LISTEN_ADDR to choose another)")
    })?;
    let address = reachable(listener.local_addr()?);
    let stop = stop_signal()?;

    let mut greeting = format!("ctxd keeps its data in {}\n", root.path().display());
    if service.config.demo {
        greeting = service::demo::fill(&service, address).await?;
    } else if service.ensure_administrator(ADMINISTRATOR).await? {
        greeting += &first_steps(&service.config, &root, address);
    }
    let replies = api::Replies::new(service.config.cache_bytes / 2);
    let faces = move |app: &mut ServiceConfig| {
        api::register(app, &replies, mcp::routes);
        git::register(app);
        web::register(app);
    };
    let server = http::serve(service.clone(), faces, listener, stop)?;
    // Whether anyone reads this must not matter to serving.
    let _ = writeln!(io::stdout(), "{greeting}ctxd is listening on http://{address}");

    let recovery = tokio::spawn(service.clone().recover_all());
    let chores = tokio::spawn(service.clone().do_chores());
    let counting = tokio::spawn(service.clone().keep_counting());
    let erasing = tokio::spawn(service.clone().keep_erasing());
    let embedding = tokio::spawn(service.clone().keep_embedding());
    service.start_upkeep()?;
    server.await?;
    recovery.abort();
    chores.abort();
    counting.abort();
    // It may have some notes in hand, which the last save must not pass over.
    let _ = counting.await;
    erasing.abort();
    embedding.abort();
    service.stop().await;
    Ok(())
}

fn first_steps(config: &Config, root: &DataRoot, address: SocketAddr) -> String {
    let quoted = root.admin_token().display().to_string().replace('\'', r"'\''");
    let url = config.public_url.clone().unwrap_or_else(|| format!("http://{address}"));
    format!(
        "First start: made the administrator {ADMINISTRATOR}. Try its token:\n  \
         curl -H \"Authorization: Bearer $(cat '{quoted}')\" {url}/v1/me\n"
    )
}

/// Resolves on SIGTERM or SIGINT. Left to itself, actix would not drain on the second.
fn stop_signal() -> io::Result<impl Future<Output = ()> + Send + 'static> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping once the requests in flight are answered");
    })
}
