use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs},
    time::Duration,
};

use anyhow::{Context, Result, ensure};

use crate::server::config::Config;

const TIMEOUT: Duration = Duration::from_secs(8);

pub fn run(config: &Config) -> Result<()> {
    let address = config.listen.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    let address = address.with_context(|| format!("{:?} is not an address", config.listen))?;
    let url = format!("http://{}/health", reachable(address));
    // No proxy: this asks about the server on this very host.
    let settings = ureq::Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .timeout_global(Some(TIMEOUT));
    let mut reply = settings
        .build()
        .new_agent()
        .get(&url)
        .call()
        .with_context(|| format!("no answer from {url}"))?;
    let body = reply.body_mut().read_to_string()?;
    ensure!(reply.status().is_success(), "{url} answered {}: {body}", reply.status());
    println!("ok");
    Ok(())
}

/// The address at which this host reaches a listener, which may be bound to all interfaces.
pub fn reachable(mut listener: SocketAddr) -> SocketAddr {
    if listener.ip().is_unspecified() {
        listener.set_ip(if listener.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    listener
}
