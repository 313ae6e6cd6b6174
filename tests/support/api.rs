use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request, Response};

/// One caller. An empty token sends no `Authorization` header.
#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: String,
    agent: ureq::Agent,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// One caller in one repo.
#[derive(Clone)]
pub struct RepoApi {
    pub api: Api,
    pub id: String,
    author: String,
}

/// A page's path as part of a URL.
pub fn encode(path: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(path, RESERVED).to_string()
}

impl Api {
    pub fn new(url: &str, token: &str) -> Self {
        let config =
            ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
        let agent = config
            .accept_encoding("identity")
            .timeout_global(Some(Duration::from_secs(120)))
            .build()
            .new_agent();
        Self { url: url.into(), token: token.into(), agent }
    }

    fn request(
        &self,
        method: &str,
        target: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<Response<ureq::Body>, ureq::Error> {
        let mut request = Request::builder().method(method).uri(format!("{}{target}", self.url));
        if !self.token.is_empty() {
            request = request.header("Authorization", format!("Bearer {}", self.token));
        }
        let request =
            headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        if method == "GET" {
            self.agent.run(request.body(())?)
        } else {
            self.agent.run(request.body(body)?)
        }
    }

    /// Reads a reply to its end without keeping it, and returns its status.
    pub fn discard(&self, method: &str, target: &str, body: &[u8]) -> u16 {
        let mut response = self.request(method, target, &[], body).unwrap();
        std::io::copy(&mut response.body_mut().as_reader(), &mut std::io::sink()).unwrap();
        response.status().as_u16()
    }

    pub fn try_send(
        &self,
        method: &str,
        target: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<Reply, ureq::Error> {
        let (head, body) = self.request(method, target, headers, body)?.into_parts();
        Ok(Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body: body.into_with_config().read_to_vec()?,
        })
    }

    pub fn send(&self, method: &str, target: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        self.try_send(method, target, headers, body).unwrap()
    }

    pub fn get(&self, target: &str) -> Reply {
        self.send("GET", target, &[], b"")
    }

    pub fn post(&self, target: &str, body: &Value) -> Reply {
        self.send("POST", target, &[], body.to_string().as_bytes())
    }

    pub fn patch(&self, target: &str, body: &Value) -> Reply {
        self.send("PATCH", target, &[], body.to_string().as_bytes())
    }

    /// The id of the user whose token this is.
    #[track_caller]
    pub fn user_id(&self) -> String {
        self.get("/v1/me").string(200, "id")
    }

    pub fn delete(&self, target: &str) -> Reply {
        self.send("DELETE", target, &[], b"")
    }

    pub fn repo(&self, id: &str) -> RepoApi {
        RepoApi { api: self.clone(), id: id.into(), author: "dev".into() }
    }
}

impl Reply {
    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|_| panic!("{} {}", self.status, self.text()))
    }

    /// The body, if the status is this one.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        self.json()
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        self.expect(200)
    }

    /// One text field of the body, if the status is this one.
    #[track_caller]
    pub fn string(&self, status: u16, field: &str) -> String {
        self.expect(status)[field].as_str().unwrap().to_owned()
    }

    /// The error's text, if the status and the code are these.
    #[track_caller]
    pub fn refusal(&self, status: u16, code: &str) -> String {
        let body = self.expect(status);
        assert_eq!(body["code"], code, "{body}");
        body["error"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

impl RepoApi {
    /// With the shared key, pushes are then by `<name>@example.com`.
    pub fn by(&self, name: &str) -> Self {
        Self { author: name.into(), ..self.clone() }
    }

    pub fn target(&self, route: &str) -> String {
        format!("/v1/repos/{}/{route}", self.id)
    }

    pub fn get(&self, route: &str) -> Reply {
        self.api.get(&self.target(route))
    }

    pub fn push(&self, files: Value) -> Reply {
        self.push_with(files, json!({}))
    }

    /// `request` holds any further fields of the push.
    pub fn push_with(&self, files: Value, request: Value) -> Reply {
        let email = format!("{}@example.com", self.author);
        let mut body = json!({"author_name": self.author, "author_email": email, "files": files});
        body.as_object_mut().unwrap().extend(request.as_object().unwrap().clone());
        self.api.post(&self.target("sync/push"), &body)
    }

    /// Replaces a page whatever it held, and returns its sha.
    #[track_caller]
    pub fn save(&self, path: &str, content: &str) -> String {
        self.push_one(json!({"path": path, "content": content, "force": true}))
    }

    #[track_caller]
    pub fn remove(&self, path: &str) -> String {
        self.push_one(json!({"path": path, "delete": true, "parent_sha": self.sha_of(path)}))
    }

    #[track_caller]
    pub fn rename(&self, from: &str, to: &str) -> String {
        self.push_one(json!({"path": to, "moved_from": from, "parent_sha": self.sha_of(from)}))
    }

    #[track_caller]
    fn push_one(&self, file: Value) -> String {
        self.push(json!([file])).ok()["pushed"][0]["sha"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn sha_of(&self, path: &str) -> String {
        self.get(&format!("pages/{}", encode(path))).header("x-page-sha").to_owned()
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        let reply = self.get(&format!("pages/{}", encode(path)));
        assert_eq!(reply.status, 200, "{}", reply.text());
        reply.text().to_owned()
    }

    /// One text field of each item of a reply's list.
    #[track_caller]
    pub fn column(&self, route: &str, list: &str, field: &str) -> Vec<String> {
        let reply = self.get(route).ok();
        reply[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item[field].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    pub fn paths(&self) -> Vec<String> {
        self.column("pages", "pages", "path")
    }

    pub fn put_picture(&self, path: &str, bytes: &[u8]) -> Reply {
        self.api.send("PUT", &self.target(&format!("pictures/{}", encode(path))), &[], bytes)
    }

    #[track_caller]
    pub fn pictures(&self) -> Vec<String> {
        self.column("pictures", "pictures", "path")
    }

    /// The shas in a `history` or `timeline` reply.
    #[track_caller]
    pub fn shas(&self, route: &str) -> Vec<String> {
        self.column(route, "commits", "sha")
    }
}
