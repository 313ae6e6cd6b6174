//! A client that signs in by OAuth, and as much of its user as answers the consent page.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Api, Reply};

pub const CALLBACK: &str = "https://chat.example/callback?app=1";
pub const VERIFIER: &str = "a-verifier-that-has-the-forty-three-characters";

pub struct OAuthClient {
    pub id: String,
    /// With no token.
    pub api: Api,
    repo: String,
}

/// `changes` replace the fields of the same name.
fn encoded(fields: &[(&str, &str)], changes: &[(&str, &str)]) -> String {
    serde_urlencoded::to_string(BTreeMap::from_iter([fields, changes].concat())).unwrap()
}

impl OAuthClient {
    pub fn register(server: &str, repo: &str) -> Self {
        let uris = [CALLBACK, "http://127.0.0.1/back"];
        let description = json!({"client_name": "Chat <b>", "redirect_uris": uris});
        let api = Api::new(server, "");
        let id = api.post("/v1/auth/oauth/register", &description).string(201, "client_id");
        Self { id, api, repo: repo.into() }
    }

    /// The query of the consent page.
    pub fn ask(&self, changes: &[(&str, &str)]) -> String {
        let fields = [
            ("response_type", "code"),
            ("client_id", &self.id),
            ("redirect_uri", CALLBACK),
            ("state", "a b&c"),
            ("scope", "read write offline_access"),
            ("resource", &format!("{}/v1/repos/{}/mcp", self.api.url, self.repo)),
            ("code_challenge", &BASE64.encode(Sha256::digest(VERIFIER))),
            ("code_challenge_method", "S256"),
        ];
        encoded(&fields, changes)
    }

    /// The user presses the button `read`, `write` or `deny`.
    pub fn answer(&self, user: &Api, answer: &str, changes: &[(&str, &str)]) -> Reply {
        let session = user.post("/v1/sessions", &json!({})).string(201, "access_token");
        let headers = [("Origin", &*self.api.url), ("Cookie", &format!("ctx_session={session}"))];
        let form = encoded(&[("ask", &self.ask(changes)), ("answer", answer)], &[]);
        self.api.send("POST", "/oauth/authorize", &headers, form.as_bytes())
    }

    /// What the client is told at its own address.
    #[track_caller]
    pub fn told(reply: &Reply) -> BTreeMap<String, String> {
        assert_eq!(reply.status, 303, "{}", reply.text());
        serde_urlencoded::from_str(reply.header("location").split_once('?').unwrap().1).unwrap()
    }

    #[track_caller]
    pub fn code(&self, user: &Api, answer: &str) -> String {
        Self::told(&self.answer(user, answer, &[]))["code"].clone()
    }

    pub fn redeem(&self, code: &str, changes: &[(&str, &str)]) -> Reply {
        let proof = [("code", code), ("code_verifier", VERIFIER), ("redirect_uri", CALLBACK)];
        self.send("token", &[&[("grant_type", "authorization_code")], &proof[..], changes].concat())
    }

    pub fn refresh(&self, tokens: &Value) -> Reply {
        let token = tokens["refresh_token"].as_str().unwrap();
        self.send("token", &[("grant_type", "refresh_token"), ("refresh_token", token)])
    }

    pub fn send(&self, route: &str, fields: &[(&str, &str)]) -> Reply {
        let form = encoded(&[("client_id", &self.id)], fields);
        self.api.send("POST", &format!("/v1/auth/oauth/{route}"), &[], form.as_bytes())
    }

    /// The whole flow, which ends with the tokens.
    #[track_caller]
    pub fn connect(&self, user: &Api, answer: &str) -> Value {
        self.redeem(&self.code(user, answer), &[]).ok()
    }

    pub fn caller(&self, tokens: &Value) -> Api {
        Api::new(&self.api.url, tokens["access_token"].as_str().unwrap())
    }
}
