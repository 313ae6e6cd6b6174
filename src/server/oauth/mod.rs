//! OAuth for MCP: what a client may ask for, and how it says who it is.

mod client;
mod document;
mod redirect;
mod signer;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

pub use client::{Client, Clients, Description};
pub use signer::Signer;

use super::error::Result;
use crate::model::RepoId;
use crate::model::api::Code;

pub const SCOPES: [&str; 2] = ["read", "write"];

/// The query with which a client sends a person to the consent page.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ask {
    response_type: String,
    pub client_id: String,
    pub redirect_uri: String,
    pub state: String,
    scope: String,
    resource: String,
    pub code_challenge: String,
    code_challenge_method: String,
}

impl Ask {
    /// The repo that is asked for, if the request is well formed. `server` is our own address.
    pub fn repo(&self, server: &str) -> Result<RepoId> {
        if self.response_type != "code" {
            let rule = "the client must ask for response_type=code";
            return Err(Code::UnsupportedResponseType.error(rule));
        }
        let is_hash = BASE64.decode(&self.code_challenge).is_ok_and(|hash| hash.len() == 32);
        if self.code_challenge_method != "S256" || !is_hash {
            return Err(Code::InvalidRequest.error("the client must use PKCE, with S256"));
        }
        repo_of_resource(&self.resource, server)
    }

    pub fn wants_to_write(&self) -> bool {
        asks_to_write(&self.scope)
    }
}

/// Clients add scopes that mean nothing here. One that names neither of ours asks for both.
pub fn asks_to_write(scopes: &str) -> bool {
    let [read, write] = SCOPES.map(|ours| scopes.split(' ').any(|scope| scope == ours));
    write || !read
}

pub fn scope(may_write: bool) -> String {
    if may_write { SCOPES.join(" ") } else { SCOPES[0].into() }
}

/// PKCE's method S256.
pub fn challenge_of(verifier: &str) -> String {
    BASE64.encode(Sha256::digest(verifier))
}

pub fn mcp_path(repo: &RepoId) -> String {
    format!("/v1/repos/{repo}/mcp")
}

/// The repo whose MCP address has this path.
pub fn repo_at(path: &str) -> Option<RepoId> {
    path.strip_prefix("/v1/repos/")?.strip_suffix("/mcp")?.parse().ok()
}

/// A query, such as `?tools=core`, makes no other resource of an address.
pub fn repo_of_resource(resource: &str, server: &str) -> Result<RepoId> {
    let is_ours = |url: &Url| Url::parse(server).is_ok_and(|own| own.origin() == url.origin());
    let url = Url::parse(resource).ok().filter(|url| is_ours(url) && url.fragment().is_none());
    url.and_then(|url| repo_at(url.path())).ok_or_else(|| {
        let rule = "the client must name as its resource a repo's MCP address";
        Code::InvalidTarget.error(format!("{rule}, which is {server}/v1/repos/REPO/mcp"))
    })
}
