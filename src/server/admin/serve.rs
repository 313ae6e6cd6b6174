use std::{
    io::{self, Write},
    net::{SocketAddr, TcpListener},
};

use anyhow::{Context, Result};
use tokio::signal::unix::{SignalKind, signal};

use super::health::reachable;
use crate::server::{
    accounts::{NewUser, new_token},
    config::Config,
    data_root::{DataRoot, write_private},
    http,
    service::Service,
    web,
};

pub async fn demo() -> Result<()> {
    let folder = tempfile::Builder::new().prefix("ctxd-demo-").tempdir()?;
    run(Config::demo()?, DataRoot::open(folder.path().join("data"))?).await
}

pub async fn run(config: Config, root: DataRoot) -> Result<()> {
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
        greeting = web::demo::fill(&service, address).await?;
    } else if service.config.api_key.is_none() && !service.accounts.directory().await?.has_users() {
        greeting += &make_administrator(&service, &root, address).await?;
    }
    let server = http::serve(service.clone(), listener, stop)?;
    // Whether anyone reads this must not matter to serving.
    let _ = writeln!(io::stdout(), "{greeting}ctxd is listening on http://{address}");

    let recovery = tokio::task::spawn_local(service.clone().recover_all());
    let chores = tokio::task::spawn_local(service.clone().do_chores());
    service.start_upkeep()?;
    server.await?;
    recovery.abort();
    chores.abort();
    service.stop().await;
    Ok(())
}

/// Returns what to tell the operator.
async fn make_administrator(
    service: &Service,
    root: &DataRoot,
    address: SocketAddr,
) -> Result<String> {
    let (token, file) = (new_token(), root.admin_token());
    // The file first: an administrator whose token nobody has would lock everyone out.
    write_private(&file, &format!("{token}\n"))?;
    service.accounts.add_user(&NewUser::new("admin@localhost", "admin", true)?, &token).await?;
    let quoted = file.display().to_string().replace('\'', r"'\''");
    let url = service.config.public_url.clone().unwrap_or_else(|| format!("http://{address}"));
    Ok(format!(
        "First start: made the administrator admin@localhost. Try its token:\n  \
         curl -H \"Authorization: Bearer $(cat '{quoted}')\" {url}/v1/me\n"
    ))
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
