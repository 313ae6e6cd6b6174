//! The secrets here are put together at run time, so that no scanner takes them for real ones.

use proptest::prelude::*;
use serde_json::json;

use super::{Run, seeded};
use crate::model::run::mask::Masker;

fn mask(text: &str) -> String {
    Masker::default().text(text.into())
}

fn noise(length: usize) -> String {
    "A1B2C3".chars().cycle().take(length).collect()
}

fn pem(edge: &str) -> String {
    format!("-----{edge} RSA PRIVATE {}-----", "KEY")
}

#[test]
fn each_shape_of_key_is_masked_and_the_text_around_it_stays() {
    let shapes = [
        ("sk-", 48),
        ("sk-ant-", 40),
        ("sk_live_", 24),
        ("AKIA", 16),
        ("ghp_", 36),
        ("github_pat_", 60),
        ("glpat-", 20),
        ("xoxb-", 30),
        ("AIza", 35),
        ("hf_", 34),
        ("ctxp_", 43),
    ];
    let keys = shapes.map(|(prefix, length)| format!("{prefix}{}", noise(length)));
    let token = format!("eyJ{0}.eyJ{0}.{0}", noise(20));
    let key_file = format!("{}\nProc-Type: 4\n{}\nAb==\n{}", pem("BEGIN"), noise(64), pem("END"));
    let cut_key_file = format!("{}\n  2\t{1}\n  3\t{1}", pem("BEGIN"), noise(64));
    for secret in keys.into_iter().chain([token, key_file, cut_key_file]) {
        for frame in ["é {} é", r#"{"out":"a\n{}\n"}"#, r#""private_key": "{}","#] {
            assert_eq!(mask(&frame.replace("{}", &secret)), frame.replace("{}", "[REDACTED]"));
        }
    }
}

#[test]
fn a_secret_is_known_by_what_stands_before_it() {
    for frame in [
        "curl -H 'Authorization: Bearer {}' x",
        "authorization: basic {}",
        "use Bearer {} here",
        "export DEPLOY_TOKEN={}\n",
        "aws_secret_access_key = {}",
        r#"{\"apiKey\": \"{}\"}"#,
        "postgres://app:{}@db/main",
    ] {
        assert_eq!(mask(&frame.replace("{}", &noise(20))), frame.replace("{}", "[REDACTED]"));
    }
}

#[test]
fn ordinary_text_and_code_stay() {
    for text in [
        "the task-management-and-scheduling-system",
        "sk-learn-compatible-estimator-interface",
        "Bearer authentication is required",
        "password = self.settings.password",
        "api_key = os.environ[\"API_KEY\"]",
        "max_tokens: 10000000, next_page_token: page12345678",
        "https://example.com:8080/a@b and postgres://app:${PASSWORD}@db",
        &format!("if line == \"{}\" {{ skip() }}", pem("BEGIN")),
    ] {
        assert_eq!(mask(text), text);
    }
}

#[test]
fn no_part_of_a_pack_holds_a_secret_and_the_hash_does_not_depend_on_it() {
    let log = |key: &str| {
        let log = json!({
            "model": {"identifier": key, "parameters": {"api_key": &key[4..9]}},
            "system_prompt": key,
            "prompts": [{"role": key, "content": key}],
            "inputs": [{"name": key, "content": {key: [key]}}],
            "steps": [{"type": key, "tool": key, "parameters": {"h": key}, "output": key, "timestamp": key}],
            "outputs": [{"name": key, "content": key}],
            "environment": {"os": key, "runtime": key, "tool_versions": {key: key}},
        });
        Run::of(log.to_string())
    };
    let [one, other] = [noise(36), noise(37)[1..].into()].map(|tail| log(&format!("ghp_{tail}")));
    assert_eq!(one.pack.hash, other.pack.hash);
    assert!(one.contents.values().all(|text| !text.contains("A1B2")));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn masking_twice_is_masking_once(
        text in "(password=|Bearer |://|:|@|é|à| |\n|\"|sk-|A1B2C3D4E5|\\\\n){0,20}",
    ) {
        let once = mask(&text);
        prop_assert_eq!(mask(&once), once);
    }
}
