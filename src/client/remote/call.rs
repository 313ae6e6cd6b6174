//! One request: its retries, and its failures in words.

use std::io::Read;
use std::slice::Chunks;
use std::thread;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use ureq::http::{HeaderMap, Method, Request, Response};
use ureq::{AsSendBody, Body};

use super::Server;
use crate::client::error::{Error, Kind, Refusal, Result};
use crate::model::api::{Code, ErrorBody};

/// The latest of the capabilities that `ctx` relies on. A server that has it has all the others.
const NEEDED_CAPABILITY: &str = "originals";
const MAX_RETRIES: u32 = 5;
const MAX_WAIT_SECONDS: u64 = 60;
const MAX_REPLY_BYTES: u64 = 2 << 30;

/// Cuts a list into parts that each fit in a body that is not a push.
pub(super) fn in_small_bodies<T>(items: &[T], bytes: impl Fn(&T) -> usize) -> Chunks<'_, T> {
    // Half of what a server takes, since JSON may double a path.
    const BODY_BYTES: usize = 32 << 10;
    items.chunks(BODY_BYTES.div_ceil(items.iter().map(bytes).max().unwrap_or(1)))
}

#[must_use]
pub struct Call<'a> {
    server: &'a Server,
    what: &'static str,
    method: Method,
    url: String,
    body: Option<Vec<u8>>,
    media_type: &'static str,
    accepted: Option<u16>,
    deadline: Option<Duration>,
    progress: Option<&'a dyn Fn(u64)>,
}

pub struct Reply {
    pub status: u16,
    pub body: Vec<u8>,
    headers: HeaderMap,
}

impl<'a> Call<'a> {
    pub(super) fn new(server: &'a Server, what: &'static str, method: Method, url: String) -> Self {
        Self {
            server,
            what,
            method,
            url,
            body: None,
            media_type: "application/json",
            accepted: None,
            deadline: server.deadline,
            progress: None,
        }
    }

    pub fn query(mut self, arguments: &impl Serialize) -> Result<Self> {
        let query = serde_urlencoded::to_string(arguments).map_err(Error::internal)?;
        if !query.is_empty() {
            self.url.push(if self.url.contains('?') { '&' } else { '?' });
            self.url += &query;
        }
        Ok(self)
    }

    pub fn body(self, value: &impl Serialize) -> Result<Self> {
        Ok(Self { body: Some(serde_json::to_vec(value).map_err(Error::internal)?), ..self })
    }

    pub fn bytes(self, bytes: Vec<u8>) -> Self {
        Self { body: Some(bytes), media_type: "application/octet-stream", ..self }
    }

    /// Treats one more status as an answer rather than a failure.
    pub fn accept(self, status: u16) -> Self {
        Self { accepted: Some(status), ..self }
    }

    /// Gives up on an attempt after this long, and waits out only a much shorter 429.
    pub fn within(self, deadline: impl Into<Option<Duration>>) -> Self {
        Self { deadline: deadline.into(), ..self }
    }

    /// Reports the bytes received so far.
    pub fn progress(self, report: &'a dyn Fn(u64)) -> Self {
        Self { progress: Some(report), ..self }
    }

    /// Sends the request and reads the reply as JSON.
    pub fn json<T: DeserializeOwned>(self) -> Result<T> {
        let (what, server) = (self.what, self.server);
        serde_json::from_slice(&self.send()?.body).map_err(|cause| {
            Error::network(format!("sync: {what}: the reply makes no sense: {cause}"))
                .hint(format!("check that {} is a ctxd server", server.url))
        })
    }

    pub fn send(self) -> Result<Reply> {
        let mut retries = 0;
        loop {
            let reply = self.attempt().map_err(|cause| {
                let Self { what, server, .. } = self;
                Error::network(format!("sync: {what}: no answer from {}: {cause}", server.url))
                    .hint("check that the server is up and 'ctx remote get' is right, then retry")
            })?;
            if reply.status == 429 && retries < MAX_RETRIES {
                let asked = reply.header("retry-after").and_then(|text| text.parse().ok());
                let wait: u64 = asked.unwrap_or(1 << retries);
                if wait < self.deadline.map_or(MAX_WAIT_SECONDS + 1, |limit| limit.as_secs() / 3) {
                    thread::sleep(Duration::from_secs(wait));
                    retries += 1;
                    continue;
                }
            }
            self.check_server(&reply)?;
            if !(200..300).contains(&reply.status) && self.accepted != Some(reply.status) {
                return Err(self.refusal(&reply));
            }
            return Ok(reply);
        }
    }

    /// Refuses the answer of a server that is too old, which may have passed over part of the request.
    fn check_server(&self, reply: &Reply) -> Result<()> {
        let capabilities = reply.header("x-contexo-capabilities").unwrap_or_default();
        // Other failures may come from a proxy, and say nothing of the server behind it.
        let is_servers_own = matches!(reply.status, 200..300 | 404 | 405);
        if !is_servers_own || capabilities.split(',').any(|name| name.trim() == NEEDED_CAPABILITY) {
            return Ok(());
        }
        Err(Error::unsupported(format!("{} is not a ctxd of 0.9.0 or later", self.server.url))
            .hint("check the address, or ask whoever runs that server to upgrade it"))
    }

    fn attempt(&self) -> Result<Reply, ureq::Error> {
        let response = match &self.body {
            Some(body) => self.run(body.as_slice()),
            None => self.run(()),
        };
        let (head, body) = response?.into_parts();
        let mut reader = body.into_with_config().limit(MAX_REPLY_BYTES).reader();
        let mut body = Vec::new();
        while (&mut reader).take(256 << 10).read_to_end(&mut body)? > 0 {
            if let Some(report) = self.progress {
                report(body.len() as u64);
            }
        }
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, body })
    }

    fn run(&self, body: impl AsSendBody) -> Result<Response<Body>, ureq::Error> {
        let Server { agent, token, .. } = self.server;
        let mut request = Request::builder()
            .method(self.method.clone())
            .uri(&self.url)
            .header("X-Contexo-Client", client_name());
        if !token.is_empty() {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        if self.body.is_some() {
            request = request.header("Content-Type", self.media_type);
        }
        agent
            .run(agent.configure_request(request.body(body)?).timeout_global(self.deadline).build())
    }

    fn refusal(&self, reply: &Reply) -> Error {
        let (said, ErrorBody { code, path, error: message }) =
            match serde_json::from_slice::<ErrorBody>(&reply.body) {
                Ok(body) => (json!({"error": body.error}).to_string(), body),
                Err(_) => {
                    let text = String::from_utf8_lossy(&reply.body);
                    (text.trim().chars().take(200).collect(), ErrorBody::default())
                }
            };
        let (kind, hint) = match (reply.status, code) {
            (300..400, _) => (Kind::Config, "give 'ctx remote set' the address it redirects to"),
            (401, _) => (Kind::Auth, "run 'ctx login' with a valid token"),
            (403, Code::Protected | Code::Secret | Code::PurgedText | Code::SignInDenied) => {
                (Kind::Refused, "")
            }
            (403, _) => (Kind::Auth, "ask an owner of the repo for access"),
            (404, Code::RepoNotFound) => {
                (Kind::NotFound, "check 'ctx remote get'; a new repo is made by its first push")
            }
            (404 | 410, _) => (Kind::NotFound, ""),
            (409, _) => (Kind::Conflict, ""),
            (400, _) => (Kind::Usage, ""),
            (408 | 429 | 500.., _) => (Kind::Network, "try again in a moment"),
            _ => (Kind::Refused, ""),
        };
        Error {
            hint: (!hint.is_empty()).then(|| hint.to_owned()),
            refusal: Some(Box::new(Refusal { status: reply.status, code, message, path })),
            ..Error::new(kind, format!("sync: {} ({}): {said}", self.what, reply.status))
        }
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

/// What the team's activity calls this program. One that runs it may give its own name.
fn client_name() -> String {
    let given = std::env::var("CONTEXO_CLIENT").unwrap_or_default();
    let name = String::from_iter(given.trim().chars().filter(|c| matches!(c, ' '..='~')));
    if name.is_empty() { "ctx".into() } else { name }
}
