//! The made-up team of `ctxd serve --demo`.

use std::{net::SocketAddr, sync::Arc};

use crate::server::service::Service;

/// Returns what to tell the visitor.
pub async fn fill(_service: &Arc<Service>, _address: SocketAddr) -> anyhow::Result<String> {
    anyhow::bail!("this build has no demo")
}
