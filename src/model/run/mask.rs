//! Finds the common shapes of secrets, so that no pack holds them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::json::Json;

const MASK: &str = "[REDACTED]";

/// Keys whose maker gave them a shape of their own.
const KEYS: &[&str] = &[
    r"sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{16,}",
    r"sk-[[:alnum:]]{20,}",
    r"[sr]k_(?:live|test)_[[:alnum:]]{16,}",
    r"whsec_[[:alnum:]]{24,}",
    r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    r"gh[pousr]_[[:alnum:]]{30,}",
    r"github_pat_\w{22,}",
    r"glpat-[\w-]{20,}",
    r"xox[abeprs]-[\w-]{10,}",
    r"AIza[\w-]{35,}",
    r"(?:hf|npm|gsk)_[[:alnum:]]{30,}",
    r"pypi-AgE[\w-]{30,}",
    r"ctx[pi]_[\w-]{16,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
];

/// The endings of the names under which secrets are set.
const NAMES: &str = r"(?i:api[_-]?key|(?:secret|access|private)[_-]?key|secret|passw(?:or)?d|(?:access|auth|api|refresh|session|bot)[_-]?token)|_TOKEN";

/// Each alternative has one group, the secret. A text may itself be JSON, so quotes and line
/// breaks may come escaped.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let keys = KEYS.join("|");
    let pem = "[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";
    let is = r#"\\?["']?[ \t]*[:=][ \t]*\\?["']?"#;
    regex(&format!(
        r#"(?P<guess>(?:{NAMES}){is}|(?i:bearer)[ \t]+)[\w+/!@#%][\w+/=.~!@#%^&*-]{{7,}}|{}"#,
        [
            format!(r"(-----BEGIN {pem}(?:[^-]|-[^-])*-?-----END {pem})"),
            // A key that was cut short.
            format!(r"(-----BEGIN {pem}(?:(?:[^A-Za-z-]|\\[nr])+[[:alnum:]+/=]{{16,}})+)"),
            format!(r"(?:\b|\\[nrt])({keys})"),
            format!(r"(?i:authorization{is}(?:bearer|basic|token)[ \t]+)([\w+/=.~-]{{4,}})"),
            r#"://[^\s/:@"\\]*:([^\s/@"\\\[\]$]+)@"#.into(),
        ]
        .join("|")
    ))
});

static SECRET_NAME: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!("(?:{NAMES}|^(?i:authorization|cookie))$")));

fn regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the patterns are valid")
}

/// Each range begins and ends beside an ASCII byte, and so between characters.
fn secrets(text: &str) -> impl Iterator<Item = Range<usize>> {
    SECRET.captures_iter(text.as_bytes()).filter_map(|found| {
        let Some(name) = found.name("guess") else {
            return found.iter().skip(1).flatten().next().map(|secret| secret.range());
        };
        let value = name.end()..found.get_match().end();
        looks_random(&text[value.clone()]).then_some(value)
    })
}

/// Tells `password = hunter2hunter2` from `password = self.password`.
fn looks_random(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
        || value.split(['.', '_']).any(|word| word.len() >= 24)
        || (value.len() >= 16 && SECRET.is_match(value.as_bytes()))
}

pub fn holds_secret(text: &str) -> bool {
    secrets(text).next().is_some()
}

/// Masks secrets, and counts them.
#[derive(Default)]
pub(super) struct Masker {
    pub count: usize,
}

impl Masker {
    pub fn text(&mut self, text: String) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for secret in secrets(&text) {
            masked.extend([&text[done..secret.start], MASK]);
            done = secret.end;
            self.count += 1;
        }
        if done == 0 { text } else { masked + &text[done..] }
    }

    pub fn json(&mut self, value: Json) -> Json {
        match value {
            Json::String(text) => Json::String(self.text(text)),
            Json::Array(items) => Json::Array(items.into_iter().map(|v| self.json(v)).collect()),
            Json::Object(fields) => {
                Json::Object(fields.into_iter().map(|field| self.field(field)).collect())
            }
            other => other,
        }
    }

    fn field(&mut self, (key, value): (String, Json)) -> (String, Json) {
        let is_set = value.as_str().is_some_and(|text| !text.is_empty() && text != MASK);
        if is_set && SECRET_NAME.is_match(key.as_bytes()) {
            self.count += 1;
            return (self.text(key), Json::String(MASK.into()));
        }
        (self.text(key), self.json(value))
    }
}
