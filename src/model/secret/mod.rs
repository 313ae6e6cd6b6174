//! What a secret looks like. Packs mask whatever might be one; a page is held back only for a key
//! of a well-known shape, since someone has to look at each.

mod forms;
mod leak;
mod purged;

use std::ops::Range;
use std::sync::LazyLock;

pub use leak::{Leak, leaks};
pub use purged::{Purged, redact, redact_text};
use regex::bytes::{Regex, RegexBuilder};

pub const MASK: &str = "[REDACTED]";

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
    r"glrt-[\w.-]{20,}",
    r"ya29\.[\w-]{50,}",
    r"xox[abeprs]-[\w-]{10,}",
    r"AIza[\w-]{35,}",
    r"(?:hf|npm|gsk)_[[:alnum:]]{30,}",
    r"pypi-AgE[\w-]{30,}",
    r"SG\.[\w-]{22}\.[\w-]{43}",
    r"xapp-\d-[\w-]{20,}",
    r"hooks\.slack\.com/services/T\w{8,}/B\w{8,}/\w{24}",
    r"GOCSPX-[\w-]{28}",
    r"(?:dop_v1|shpat|shpss|dckr_pat|lin_api)_[\w-]{27,}",
    r"xai-[[:alnum:]]{60,}",
    r"hvs\.[\w-]{24,}",
    r"AGE-SECRET-KEY-1[0-9A-Z]{58}",
    r"ctx[pi]_[\w-]{16,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
];

/// How the first and the last line of a private key end.
const PEM: &str = "[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";

/// The endings of the names under which secrets are set.
const NAMES: &str = r"(?i:api[_-]?key|(?:secret|access|private)[_-]?key|secret|passw(?:or)?d|(?:access|auth|api|refresh|session|bot)[_-]?token)|_TOKEN";

/// Each alternative has one group, the secret. A text may itself be JSON, so quotes and line
/// breaks may come escaped.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let keys = KEYS.join("|");

    let is = r#"\\?["']?[ \t]*[:=][ \t]*\\?["']?"#;
    regex(&format!(
        r#"(?P<guess>(?:{NAMES}){is}|(?i:bearer)[ \t]+)[\w+/!@#%][\w+/=.~!@#%^&*-]{{7,}}|{}"#,
        [
            format!(r"(-----BEGIN {PEM}(?:[^-]|-[^-])*-?-----END {PEM})"),
            // A key that was cut short.
            format!(r"(-----BEGIN {PEM}(?:(?:[^A-Za-z-]|\\[nr])+[[:alnum:]+/=]{{16,}})+)"),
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
pub fn secrets(text: &str) -> impl Iterator<Item = Range<usize>> {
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

pub fn is_secret_name(name: &str) -> bool {
    SECRET_NAME.is_match(name.as_bytes())
}
