//! An OpenID Connect issuer on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_SHA256};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use parking_lot::Mutex;
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Issuer {
    pub url: String,
    state: Arc<Mutex<State>>,
}

struct State {
    key: KeyPair,
    key_id: u32,
    key_fetches: usize,
    user_info: Value,
    wants_secret_in_form: bool,
    /// How the one good token request begins, and the claims that it gets.
    grant: (String, Value),
}

impl Issuer {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let form = "grant_type=authorization_code&code=good&redirect_uri=back&code_verifier=v";
        let grant = (form.into(), json!({"nonce": "n"}));
        let state = State {
            key: new_key(),
            key_id: 1,
            key_fetches: 0,
            user_info: Value::Null,
            wants_secret_in_form: false,
            grant,
        };
        let state = Arc::new(Mutex::new(state));
        let issuer = Self { url: format!("http://{}", listener.local_addr().unwrap()), state };
        let serving = issuer.clone();
        thread::spawn(move || {
            listener.incoming().for_each(|client| serving.answer(client.unwrap()))
        });
        issuer
    }

    pub fn rotate_key(&self) {
        let mut state = self.state.lock();
        (state.key, state.key_id) = (new_key(), state.key_id + 1);
    }

    pub fn grant(&self, form: &str, claims: Value) {
        self.state.lock().grant = (form.into(), claims);
    }

    pub fn tell_user_info(&self, claims: Value) {
        self.state.lock().user_info = claims;
    }

    pub fn want_secret_in_form(&self) {
        self.state.lock().wants_secret_in_form = true;
    }

    pub fn key_fetches(&self) -> usize {
        self.state.lock().key_fetches
    }

    /// A good token for ann@example.com, but for the claims in `changes`.
    pub fn token(&self, changes: Value) -> String {
        let mut claims = json!({
            "iss": self.url, "aud": "ctx", "sub": "1", "exp": chrono::Utc::now().timestamp() + 600,
            "email": "ann@example.com", "email_verified": true, "name": "Ann <Lee>",
        });
        let fields = claims.as_object_mut().unwrap();
        fields.extend(changes.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        let state = self.state.lock();
        let header = json!({"alg": "RS256", "kid": state.key_id.to_string()});
        let message = [header, claims].map(|part| BASE64.encode(part.to_string())).join(".");
        let mut signature = vec![0; state.key.public_modulus_len()];
        let random = SystemRandom::new();
        state.key.sign(&RSA_PKCS1_SHA256, &random, message.as_bytes(), &mut signature).unwrap();
        format!("{message}.{}", BASE64.encode(signature))
    }

    fn answer(&self, client: TcpStream) {
        let mut client = BufReader::new(client);
        let lines = client.by_ref().lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
        let mut form = vec![0; header("content-length: ").map_or(0, |n| n.parse().unwrap())];
        client.read_exact(&mut form).unwrap();
        let (good_form, claims) = self.state.lock().grant.clone();
        // The credentials are ctx:secret, and must come in one way only.
        let credentials =
            (header("authorization: "), String::from_utf8_lossy(&form).contains("client_id=ctx"));
        let is_our_client = match self.state.lock().wants_secret_in_form {
            true => credentials == (None, true) && form.ends_with(b"client_secret=secret"),
            false => credentials == (Some("Basic Y3R4OnNlY3JldA=="), false),
        };
        let (status, body) = match head[0].split(' ').nth(1).unwrap() {
            "/.well-known/openid-configuration" => (200, self.discovery()),
            "/keys" => (200, self.keys()),
            "/token" if !is_our_client => {
                (401, json!({"error": "invalid_client", "error_description": "not as registered"}))
            }
            "/token" if form.starts_with(good_form.as_bytes()) => {
                (200, json!({"id_token": self.token(claims), "access_token": "granted"}))
            }
            "/me" if header("authorization: ") == Some("Bearer granted") => {
                (200, self.state.lock().user_info.clone())
            }
            _ => (400, json!({"error": "invalid_grant"})),
        };
        let body = body.to_string();
        let head =
            format!("HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}", body.len());
        write!(client.get_mut(), "{head}\r\n\r\n{body}").unwrap();
    }

    fn discovery(&self) -> Value {
        let at = |path: &str| format!("{}{path}", self.url);
        json!({
            "issuer": self.url, "jwks_uri": at("/keys"),
            "authorization_endpoint": at("/authorize"), "token_endpoint": at("/token"), "userinfo_endpoint": at("/me"),
        })
    }

    fn keys(&self) -> Value {
        let mut state = self.state.lock();
        state.key_fetches += 1;
        let public = state.key.public_key();
        let [n, e] = [public.modulus(), public.exponent()]
            .map(|number| BASE64.encode(number.big_endian_without_leading_zero()));
        let key =
            json!({"kty": "RSA", "use": "sig", "kid": state.key_id.to_string(), "n": n, "e": e});
        json!({"keys": [{"kty": "from the future"}, key]})
    }
}

fn new_key() -> KeyPair {
    KeyPair::generate(KeySize::Rsa2048).unwrap()
}
