//! The server, over HTTP. No other part of the client knows a URL.

mod advice;
mod call;
mod history;
mod owner;
mod packs;
mod pages;
mod pictures;
mod review;
mod team;
mod tools;

use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::{Method, Uri};
use ureq::tls::{RootCerts, TlsConfig};

pub use pages::{Presence, ServerPage};
pub use tools::ToolReply;

use self::call::Call;
use super::error::{Error, Result};
use crate::model::RepoId;
use crate::model::api::{Health, VERSION};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// For silence, not for the whole transfer: a large pull may take as long as it needs.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(120);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// A server and a token for it. An empty token sends none.
#[derive(Clone)]
pub struct Server {
    pub url: String,
    token: String,
    agent: ureq::Agent,
    /// For each request that has none of its own.
    deadline: Option<Duration>,
}

/// A repo on a server.
pub struct Remote {
    pub server: Server,
    pub repo: RepoId,
}

impl Server {
    pub fn new(url: &str, token: &str) -> Result<Self> {
        if !token.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic()) {
            return Err(Error::auth("the token holds a character that no token has")
                .hint("copy it again and run 'ctx login'"));
        }
        let mut config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            // A redirect would turn a push into a GET, or take the token elsewhere.
            .max_redirects(0)
            .user_agent(format!("ctx/{VERSION}"))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(SILENCE_TIMEOUT))
            .timeout_per_write(Some(SILENCE_TIMEOUT));
        if is_loopback(url) {
            config = config.proxy(None).accept_encoding("identity");
        }
        let agent = config.build().new_agent();
        Ok(Self { url: url.to_owned(), token: token.to_owned(), agent, deadline: None })
    }

    /// The same, but it gives up on any request after this long.
    pub fn within(self, deadline: Duration) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    pub fn health(&self) -> Result<Health> {
        self.call("health", Method::GET, "/health").json()
    }

    /// A request to `target`, which starts with `/`. Errors call it `what`.
    fn call(&self, what: &'static str, method: Method, target: &str) -> Call<'_> {
        Call::new(self, what, method, format!("{}{target}", self.url))
    }
}

impl Remote {
    /// A request to a route under the repo, such as `timeline`. The route is percent-encoded here.
    fn call(&self, what: &'static str, method: Method, route: &str) -> Call<'_> {
        let route = utf8_percent_encode(route, RESERVED);
        self.server.call(what, method, &format!("/v1/repos/{}/{route}", self.repo))
    }

    fn get(&self, what: &'static str, route: &str) -> Call<'_> {
        self.call(what, Method::GET, route)
    }
}

fn is_loopback(url: &str) -> bool {
    let Ok(uri) = url.parse::<Uri>() else { return false };
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback())
}
