use jsonwebtoken::{EncodingKey, Header};
use serde_json::{Value, json};

use crate::issuer::Issuer;
use crate::support::{Api, Reply, Server};

fn server_of(issuer: &str) -> Server {
    Server::start_with(&[
        ("CTXD_OIDC_ISSUER", issuer),
        ("CTXD_OIDC_CLIENT_ID", "ctx"),
        ("CTXD_OIDC_CLIENT_SECRET", "secret"),
        ("CTXD_OIDC_ALLOWED_DOMAINS", "example.com, example.org"),
    ])
}

fn start() -> (Issuer, Server) {
    let issuer = Issuer::start();
    let server = server_of(&issuer.url);
    (issuer, server)
}

fn present(server: &Server, proof: Value) -> Reply {
    server.with_token("").post("/v1/auth/oidc", &proof)
}

fn sign_in(server: &Server, token: &str) -> Reply {
    present(server, json!({"id_token": token}))
}

fn session(server: &Server, token: &str) -> Api {
    server.with_token(&sign_in(server, token).string(200, "access_token"))
}

#[test]
fn an_account_follows_the_subject_and_not_the_address() {
    let (issuer, server) = start();
    let ann = session(&server, &issuer.token(json!({})));
    ann.repo("team").save("a.md", "x");
    let renamed = issuer.token(json!({"email": "lee@example.org", "email_verified": "true"}));
    assert_eq!(session(&server, &renamed).user_id(), ann.user_id());
    sign_in(&server, &issuer.token(json!({"sub": "2"}))).refusal(409, "account_not_linked");
    assert_eq!(issuer.key_fetches(), 1);
    server.run(&["user", "disable", "ann@example.com"]);
    sign_in(&server, &renamed).refusal(403, "user_disabled");
}

#[test]
fn every_claim_is_checked() {
    let (issuer, server) = start();
    for (changes, cause) in [
        (json!({"iss": "https://id.invalid"}), "another issuer"),
        (json!({"aud": "other"}), "another application"),
        (json!({"aud": ["ctx", "other"], "azp": "other"}), "another application"),
        (json!({"azp": "other"}), "another application"),
        (json!({"aud": null}), "lacks a claim"),
        (json!({"exp": 1000}), "expired"),
        (json!({"exp": null}), "lacks a claim"),
        (json!({"nbf": 99_000_000_000_u64}), "not valid yet"),
        (json!({"sub": ""}), "lacks a claim"),
        (json!({"email_verified": false}), "no verified email"),
        (json!({"email_verified": null}), "no verified email"),
    ] {
        let text = sign_in(&server, &issuer.token(changes)).refusal(401, "unauthorized");
        assert!(text.contains(cause), "{text}");
    }
    for email in ["ann@badexample.com", "ann@example.com.invalid", "ann@example.com@other.invalid"]
    {
        sign_in(&server, &issuer.token(json!({"email": email}))).refusal(403, "domain_not_allowed");
    }
    assert_eq!(server.run(&["user", "list"]).lines().count(), 1);
}

#[test]
fn only_the_issuers_own_signature_counts() {
    let (issuer, server) = start();
    let forged = Issuer::start().token(json!({"iss": issuer.url}));
    assert!(sign_in(&server, &forged).refusal(401, "unauthorized").contains("signature"));
    let claims: Value = jsonwebtoken::dangerous::insecure_decode(&forged).unwrap().claims;
    let key = EncodingKey::from_secret(b"secret").unwrap();
    let symmetric = jsonwebtoken::encode(&Header::default(), &claims, &key).unwrap();
    let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", forged.split('.').nth(1).unwrap());
    for token in [&symmetric, &unsigned, "nonsense"] {
        sign_in(&server, token).refusal(401, "unauthorized");
    }
}

#[test]
fn a_rotated_key_is_fetched_and_the_old_one_dropped() {
    let (issuer, server) = start();
    let old = issuer.token(json!({}));
    sign_in(&server, &old).ok();
    issuer.rotate_key();
    sign_in(&server, &issuer.token(json!({}))).ok();
    for _ in 0..20 {
        sign_in(&server, &old).refusal(401, "unauthorized");
    }
    assert!(issuer.key_fetches() < 5);
}

#[test]
fn a_typed_address_links_only_on_the_operators_word_and_loses_its_tokens() {
    let (issuer, server) = start();
    let owner = server.add_user("owner");
    owner.repo("team").save("a.md", "x");
    let key = owner.post("/v1/repos/team/invite-keys", &json!({})).string(201, "token");
    let form = json!({"key": key, "email": "Ann@example.com"});
    let squatter = server.with_token(&owner.post("/v1/auth/signup", &form).string(201, "token"));
    let (id, token) = (squatter.user_id(), issuer.token(json!({})));
    sign_in(&server, &token).refusal(409, "account_not_linked");

    server.run(&["user", "link", "ann@example.com"]);
    assert_eq!(session(&server, &token).user_id(), id);
    squatter.get("/v1/me").refusal(401, "unauthorized");
    sign_in(&server, &issuer.token(json!({"sub": "2"}))).refusal(409, "account_not_linked");
}

#[test]
fn a_browser_signs_in_with_a_code_and_a_nonce() {
    let (issuer, server) = start();
    let info = server.with_token("").get("/v1/auth/oidc");
    assert_eq!(info.string(200, "authorization_endpoint"), format!("{}/authorize", issuer.url));
    let redeem = |code: &str, nonce: &str| {
        present(
            &server,
            json!({"code": code, "nonce": nonce, "redirect_uri": "back", "code_verifier": "v"}),
        )
    };
    assert!(redeem("good", "other").refusal(401, "unauthorized").contains("nonce"));
    assert!(redeem("bad", "n").refusal(401, "unauthorized").contains("refused"));
    assert_eq!(redeem("good", "n").ok()["user"]["email"], "ann@example.com");
    present(&server, json!({})).refusal(400, "invalid_sign_in");
}

#[test]
fn a_missing_or_misconfigured_issuer_is_named_as_the_cause() {
    let issuer = Issuer::start();
    let server = server_of(&format!("{}/", issuer.url));
    sign_in(&server, &issuer.token(json!({}))).refusal(503, "issuer_unavailable");
    assert!(server.log().contains("it calls itself"));
    let google = server.with_token("").post("/v1/auth/google", &json!({"id_token": "x"}));
    google.refusal(503, "sign_in_not_configured");
    let plain = [("CTXD_OIDC_ISSUER", "http://id.invalid"), ("CTXD_OIDC_CLIENT_ID", "ctx")];
    assert!(Server::stopped(&plain).fail(&["serve"]).contains("must be https"));
}

fn by_code(issuer: &Issuer, server: &Server, claims: Value, user_info: Value) -> Reply {
    issuer.grant("grant_type=authorization_code&code=good", claims);
    issuer.tell_user_info(user_info);
    present(server, json!({"code": "good", "redirect_uri": "back"}))
}

#[test]
fn each_common_providers_shape_of_token_signs_in() {
    let (issuer, server) = start();
    let email = |name| format!("{name}@example.com");
    let verified = |name| json!({"sub": name, "email": email(name), "email_verified": true});
    for (name, claims, user_info) in [
        (
            "entra",
            json!({"sub": "entra", "email": email("entra"), "email_verified": null, "xms_edov": true}),
            Value::Null,
        ),
        (
            "okta",
            json!({"sub": "okta", "email": email("okta"), "email_verified": null}),
            verified("okta"),
        ),
        (
            "authelia",
            json!({"sub": "authelia", "email": null, "email_verified": null}),
            verified("authelia"),
        ),
    ] {
        assert_eq!(by_code(&issuer, &server, claims, user_info).ok()["user"]["email"], email(name));
        let nameless = json!({"sub": name, "email": null, "email_verified": null});
        assert_eq!(
            by_code(&issuer, &server, nameless, Value::Null).ok()["user"]["email"],
            email(name)
        );
    }

    let authentik = json!({"sub": "1", "email": email("ann"), "email_verified": false});
    let refusal = by_code(&issuer, &server, authentik.clone(), authentik.clone())
        .refusal(401, "unauthorized");
    assert!(refusal.contains("oidc_trust_emails"));
    let trusting = Server::start_with(&[
        ("CTXD_OIDC_ISSUER", &issuer.url),
        ("CTXD_OIDC_CLIENT_ID", "ctx"),
        ("CTXD_OIDC_CLIENT_SECRET", "secret"),
        ("CTXD_OIDC_TRUST_EMAILS", "true"),
    ]);
    by_code(&issuer, &trusting, authentik, Value::Null).ok();
}

#[test]
fn userinfo_vouches_only_for_its_own_subject_and_address() {
    let (issuer, server) = start();
    let sign_in = |told| by_code(&issuer, &server, json!({"email_verified": null}), told);
    let another = json!({"sub": "2", "email": "ann@example.com", "email_verified": true});
    assert!(sign_in(another).refusal(401, "unauthorized").contains("someone else"));
    sign_in(json!({"sub": "1", "email_verified": true})).refusal(401, "unauthorized");
    sign_in(json!({"sub": "1", "email": "ann@other.invalid", "email_verified": true}))
        .refusal(403, "domain_not_allowed");
}

#[test]
fn the_secret_goes_in_the_form_if_it_must_and_the_providers_error_is_logged() {
    let (issuer, server) = start();
    issuer.want_secret_in_form();
    by_code(&issuer, &server, json!({}), Value::Null).ok();
    present(&server, json!({"code": "bad", "redirect_uri": "back"})).refusal(401, "unauthorized");
    assert!(server.log().contains("invalid_grant"));
}
