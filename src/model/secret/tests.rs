//! The keys here are put together at run time, so that no scanner finds one in this file.

use proptest::prelude::*;
use proptest::strategy::Union;
use proptest::string::string_regex;

use super::randomness::is_wording;
use super::shapes::SHAPES;
use super::{Cue, MASK, holds_key, leaks, mask, mask_removed};

/// A key of any shape in the table, or a private one.
pub fn any_key() -> impl Strategy<Value = String> {
    let shapes = SHAPES.iter().map(|shape| {
        let ascii = format!("(?-u){}", shape.pattern());
        string_regex(&ascii).unwrap_or_else(|error| panic!("{}: {error}", shape.maker)).boxed()
    });
    Union::new(shapes.chain([Just(private(&random(64))).boxed()]))
}

fn random(length: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(length as u64);
    std::iter::repeat_with(|| rng.alphanumeric()).take(length).collect()
}

fn private(body: &str) -> String {
    format!("-----BEGIN RSA PRIVATE {0}-----\n{body}\n-----END RSA PRIVATE {0}-----", "KEY")
}

fn lines(old: &str, new: &str) -> Vec<usize> {
    leaks(new, || Ok::<_, ()>(old.into())).unwrap().map(|leak| leak.0).unwrap_or_default()
}

#[test]
fn a_key_is_found_whatever_stands_around_it() {
    let keys = [
        format!("sk-ant-api03-{}", random(80)),
        format!("ghp_{}", random(36)),
        format!("AKIA{}", random(16).to_uppercase()),
        format!("aws_secret_access_key = {}/", random(39)),
        format!("AWS Secret Access Key [None]: {}", random(40)),
        format!("aws-secret-access-key: {}", random(40)),
        format!("AWS_SECRET_KEY={}", random(40)),
        format!("os.environ[\"AWS_SECRET_ACCESS_KEY\"] = \"{}\"", random(40)),
        format!(":secret_access_key => '{}'", random(40)),
        format!("<SecretAccessKey>{}", random(40)),
        filled("MAILGUN_API_KEY=key-{32x}"),
        filled("curl --user api:key-{32x}"),
        format!("ghp\\_{}", random(36)),
        format!("ctxp_{}", random(48)),
        private(&random(64)),
        private(&format!("Proc-Type: 4,ENCRYPTED\nComment: ann@example.com\n\n{}", random(64))),
    ];
    for key in keys {
        for around in [
            "K",
            "`K`",
            "api_key = K",
            "https://me:K@host",
            "\"a\\nK\"",
            "密钥K。",
            "**K**",
            "key%3DK",
            "\x1b[1GK",
            "\x1b[2J\x1b[HK",
        ] {
            assert_eq!(
                lines("", &format!("\u{feff}one\r\n{}", around.replace('K', &key))),
                [2],
                "{key}"
            );
        }
    }
}

#[test]
fn examples_and_prose_pass() {
    for text in [
        "AKIAIOSFODNN7EXAMPLE",
        "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
        &format!("ghp_{}", "x".repeat(36)),
        "xoxb-your-bot-token sk-ant-api03-YOUR_KEY_GOES_HERE sk-live-session-handling-notes",
        &filled("idempotency-key-{32x} img/key-{32x}.png"),
        "npg_optimization npg_connectionID re_validate_authenticationcredential",
        "sk-admin-dashboard-redesign-v2 github_pat_rotation_schedule_2026",
        "glrt-runner-registration.md sk-ant-api03-REPLACE_WITH_REAL_KEY",
        &format!("task-{} password = hunter2hunter2", random(30)),
        &private("...\n(the key)"),
        &private("`. Put it in /etc/prometheus/secrets/tls/server"),
    ] {
        assert!(lines("", text).is_empty(), "{text}");
    }
}

#[test]
fn only_a_key_that_the_page_lacked_counts() {
    let [old, new] = [36, 37].map(|length| format!("ghp_{}", random(length)));
    assert_eq!(lines(&old, &format!("moved: {old}\n\n{new} {new}\n")), [3]);
    // Keys of one kind start alike.
    let [old, new] = [65, 66].map(|length| private(&format!("{}\n{}", random(64), random(length))));
    assert_eq!((lines(&old, &new), lines(&old, &old.replace('\n', "\r\n"))), (vec![1], vec![]));
}

/// `{n}` becomes so many random letters and digits, `{nx}` hexadecimal digits, and `{nd}` digits.
fn filled(template: &str) -> String {
    let mut rng = fastrand::Rng::with_seed(7);
    let blank = regex::Regex::new(r"\{(\d+)([xd]?)\}").unwrap();
    let fill = |blank: &regex::Captures| {
        let draw = |_| match &blank[2] {
            "x" => rng.digit(16),
            "d" => rng.digit(10),
            _ => rng.alphanumeric(),
        };
        String::from_iter((0..blank[1].parse().unwrap()).map(draw))
    };
    blank.replace_all(template, fill).into()
}

#[test]
fn keys_as_their_makers_write_them_are_certain_and_masked_whole() {
    let templates = "ops_eyJ{600} pat{14}.{64x} ATATT3xFfGF0{80}_{90}={8} ABSKQmVkcm9ja0FQSUtleS{109}= \
        {52}JQQJ99BD{16}AZDO{4} {3}8Q~{20}.{13} AccountKey={86}== bkua_{40x} CCIPAT_{22}_{40x} cfut_{48} \
        cio{32} dapi{32x}-3 MTI{23}.{6}.{38} dp.st.dev.{43} gldt-{20} glpat-{50}.01.{9d} AQ.Ab8RN6{44} \
        ya29.c.{200} 1//0{100} glsa_{32}_{8x} HRKU-{60} cmVmd{59} lsv2_pt_{32x}_{10x} nfp_{36} ntn_{11d}{35} \
        pscale_pw_{43} r8_{37} sntryu_{64x} sntrys_eyJ{120}_{43} xoxc-{12d}-{13d}-{11d}-{64x} \
        sb_secret_{22}_{8} tskey-auth-{11}CNTRL-{32} {10d}:AA{33} {14}.atlasv1.{67} SK{32x} vcp_{56} \
        {44}AzFu{6}== {42}+ACR{6} hooks.slack.com/triggers/T{10d}/{13d}/{32x} nvapi-{64} tvly-dev-{32} \
        sk-lf-{8x}-{4x}-{4x}-{4x}-{12x} pat-na1-{8x}-{4x}-{4x}-{4x}-{12x} sk-None-{48} phx_{47} \
        xkeysib-{64x}-{16} squ_{40x} wandb_v1_{27}_{49} npg_{12}";
    for key in templates.split(' ').map(filled) {
        assert!(holds_key(&key), "{key}");
        assert_eq!(mask(&format!("Use {key}.")), "Use [REDACTED].", "{key}");
    }
}

#[test]
fn a_random_word_near_a_cue_is_masked_but_holds_no_push_back() {
    for (frame, secret) in [
        ("the password is @. Try it", "{14}"),
        ("The password for the staging database is @, I think", "Summer2024!"),
        ("Remove password @", "hunter22"),
        ("sign in with the passphrase `@`", "correct horse battery"),
        ("@ is the admin's password", "{12}"),
        ("| User | Password |\n|--|--|\n| ann | @ |\n| bo | @ |", "{16}"),
        ("## Deploy token\n\n```text\n@\n```", "{32x}"),
        ("my apiKey is \x1b[1;32m@\x1b[0m", "{32}"),
        (r#"{"out":"your secret is\n@\n"}"#, "{24}"),
        ("数据库的密码是@。", "{12}"),
    ] {
        let text = frame.replace('@', &filled(secret));
        assert_eq!(mask(&text), frame.replace('@', MASK));
        assert!(!holds_key(&text), "{text}");
    }
}

#[test]
fn names_and_ids_near_a_cue_stay() {
    for template in [
        "the password is hashed with sha256 by createStringToSign, which throws SQLException",
        "the key is in src/auth/keys_v2.rs, under STORE_PASSWORD.toCharArray()",
        "{10x} Rotate the key at 2026-01-15T10:00:00Z",
        "the monkey at the keyboard typed {20}",
        "Original token count: 55\nOutput:\n{40x}",
        r#"{"input_tokens":12,"id":"msg_{24}"}"#,
        r#"{"key":"a","output_ref":"sha256:{64x}"}"#,
        "{30}Key{30}\n{64}",
        "a1b2c3d4 Fix password reset\n{40x} Add cache key\n{40x}",
        "password reset mail sent to user mia_li_3668",
        "test test_password_reset ... FAILED: expected Argon2id",
        "hash the password with argon2id, 2150858907u32 and 0x9e3779b9",
        "duplicate key: id {8x}-{4x}-{4x}-{4x}-{12x}",
        "let secret = base64.b64decode(x); use secret::Sha256Hasher;",
        "let private_key = Ed25519KeyPair::generate();",
        "arn:aws:secretsmanager:us-east-2:123456789012:secret:orders-db-2",
        "password: Option<String>, id: BigUint64",
        "password=${DB_PASSWORD_2} password: '{{ vault_pw1 }}' --password $PGPASSWORD2",
        "The password is incorrect. PWD=/home/user1/src",
    ] {
        let text = filled(template);
        assert_eq!(mask(&text), text);
    }
}

#[test]
fn a_private_key_can_be_masked_with_all_lines_in_their_places() {
    let text = format!("one\n{}\nfive", private(&random(64)));
    assert_eq!(mask_removed(&text, None), format!("one\n{MASK}\n{MASK}\n{MASK}\nfive"));
}

#[test]
fn a_value_is_masked_whole_whatever_punctuation_it_has() {
    let frames = [
        "DB_PASSWORD=§ ./run",
        "DB_PASS=§",
        "Server=db;Pwd=§",
        "password: '§' # new",
        r#"{\"password\": \"§\"}"#,
        "**Password:** `§`",
        "The password is §. Try it",
        "postgres://app:§@db/main?user=ann@example.com",
        "curl -s -u admin:§ https://example.com",
        "mysql -u root -p§ shop",
        "sshpass -p § ssh shop",
        "psql --password § shop",
    ];
    let values = [
        ")6MaDg;31W]v2x-O",
        "Xk9(mQ2;vL7?pR4",
        "Winter.2026!",
        "ab$9pzcH",
        "Qz1/Xk@9Lm",
        "Größe#12",
    ];
    for frame in frames {
        for value in values {
            assert_eq!(mask(&frame.replace('§', value)), frame.replace('§', MASK), "{value}");
        }
    }
}

#[test]
fn what_a_header_or_a_weak_name_gives_is_masked() {
    for (frame, secret) in [
        ("Cookie: §\nHost: a", "theme=dark; sessionid={32}"),
        (r#"{"auths":{"r.io":{"auth":"§"}}}"#, "{30}=="),
        ("https://a.example/b?sp=r&sig=§&se=2027", "{43}%3D"),
        ("token: §", "{40x}"),
        ("The API key is §.", "{8x}-{4x}-{4x}-{4x}-{12x}"),
        ("password = \"§\"", "my 2 dogs bark"),
    ] {
        assert_eq!(mask(&frame.replace('§', &filled(secret))), frame.replace('§', MASK));
    }
}

#[test]
fn a_private_key_is_certain_whatever_starts_its_lines() {
    let body = filled("{64}\n{64}\n[... truncated ...]\n{64}");
    let whole = private(&body);
    let (cut, _) = whole.rsplit_once('\n').unwrap();
    for prefix in ["# ", "// ", "-", "    12\t", "id_rsa-3-", "2026-01-15T10:00:00Z web-1  | "] {
        for key in [&whole, cut] {
            let text = format!("{prefix}{}\ndone", key.replace('\n', &format!("\n{prefix}")));
            assert!(holds_key(&text), "{text}");
            assert_eq!(mask(&text), format!("{prefix}{MASK}\ndone"));
        }
    }
}

#[test]
fn a_random_key_is_not_taken_for_words() {
    // These have the fewest random letters, and so the best chance.
    let mut rng = fastrand::Rng::with_seed(1);
    for (prefix, length, most) in [("npg_", 12, 5), ("sk-ant-", 16, 1), ("glpat-", 20, 0)] {
        let mut key =
            || String::from_iter(prefix.chars().chain((0..length).map(|_| rng.alphanumeric())));
        let missed = (0..20_000).filter(|_| is_wording(&key())).count();
        assert!(missed <= most, "{prefix}: {missed}");
    }
}

#[test]
fn masks_do_not_run_on_from_a_cue() {
    let text = filled(&format!("Fix password reset\n{}", "{20}\n".repeat(300)));
    assert!(mask(&text).matches(MASK).count() <= 10);
}

#[test]
fn a_long_line_is_read_in_linear_time() {
    let chinese = format!("密码{}App", "请".repeat(45));
    let dots = format!("password{}a,", ".".repeat(110));
    let telegram = filled("{10d}:AA{33}");
    for unit in [&chinese, &dots, &telegram, "mysql password=hunter22 ", "password"] {
        let (text, began) = (unit.repeat(500_000 / unit.len()), std::time::Instant::now());
        assert!(!holds_key(&mask(&text)) && !holds_key(&mask_removed(&text, None)));
        // In quadratic time, each takes many minutes.
        assert!(began.elapsed().as_secs() < 60, "{unit}");
    }
}

#[test]
fn removed_text_with_a_cue_anywhere_loses_every_suspect_word() {
    let far = "| development | dev-db.internal.example.com | see the vault |\n".repeat(3);
    for (around, frame, secret) in [
        (None, format!("| Name | Host | Password |\n{far}| staging | db | § |"), "{13}"),
        (None, format!("| Name | Host | Password |\n{far}|staging|db|§|"), "Winter.2026!"),
        (None, "The password for the\nstaging database is **§**".into(), "Summer2024!"),
        (None, "this API key:\n\n```sh\nexport STAGING=§\n```".into(), "{26}"),
        (None, "## Deploy token\n\n```text\n§\n```".into(), "{40x}"),
        (None, "**Password:** §".into(), "correct-horse-staple"),
        (Some(Cue::Password), "admin / §".into(), "Xk9(mQ2;vL7?pR4"),
    ] {
        let text = frame.replace('§', &filled(secret));
        assert_eq!(mask_removed(&text, around), frame.replace('§', MASK));
    }
    let without_cue = filled("Build {20} used postgres16");
    assert_eq!(mask_removed(&without_cue, None), without_cue);
}
