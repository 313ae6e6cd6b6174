//! The keys that an edit adds to a page.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{KEYS, PEM, regex};

/// A message names this many lines.
const NAMED: usize = 5;

/// Parts of the keys that their makers print in their manuals.
const DOCUMENTED: [&str; 5] = [
    "4eC39HqLyjWDarjtT1zdp7dc",
    "BQokikJOvBiI2HlWgH4olfQ2",
    "16C7e42F292c6912E7710c838347Ae178B4a",
    ".eyJzdWIiOiIxMjM0NTY3ODkw",
    "/T00000000/B00000000/",
];

static KEY: LazyLock<Regex> = LazyLock::new(|| {
    let amazon = r#"(?i:secret[_ ]?access[_ ]?key)(?:["'` \t:=]|\[None\])+[[:alnum:]+/]{40}"#;
    let (lead, line) = (r#"(?:[\s>"',+]|\\[nr]|[A-Z][\w-]*: [^\n]*\n)*"#, "[[:alnum:]+/=]{20,}");
    // What stands in for a key in a manual has no such line. One that was cut short has no end.
    let private =
        format!(r"-----BEGIN {PEM}{lead}{line}(?:(?:[^-]|-[^-])*-?-----END {PEM}|(?:\s+{line})*)");
    // `keys` looks at what follows, since markdown's `_` is no part of a word.
    regex(&format!("{}|{amazon}|{private}", KEYS.join("|").replace(r"\b", "")))
});

/// `EXAMPLE`, `xxxxxxxx`, `your-key`, or words where the random part would be.
static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i:example|placeholder|redacted|[_-]your[_-]?[a-z]|x{16}|[_-]x{8,}$|[_-]x{4,}[_-])|0{16}|^[a-z]+(?:[_-][a-z]{1,15}){3,}$",
    )
});

/// An escape that ends in a letter or a digit: of JSON, of a URL, or a terminal's colour.
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?:\\[nrt]|%[[:xdigit:]]{2}|\[[0-9;]*m)$"));

/// The lines, counted from 1, on which a text has new keys. It never says what they are.
pub struct Leak(pub Vec<usize>);

/// `old` is asked for only if `new` has a key, and gives the text whose keys are no news.
pub fn leaks<E>(new: &str, old: impl FnOnce() -> Result<String, E>) -> Result<Option<Leak>, E> {
    let new = &*unescaped(new);
    let mut found = Vec::from_iter(keys(new));
    if !found.is_empty() {
        let known = HashSet::<_>::from_iter(keys(&unescaped(&old()?)).map(|(_, key)| key));
        found.retain(|(_, key)| !known.contains(key));
    }
    let (mut lines, mut line, mut counted) = (Vec::new(), 1, 0);
    for (at, _) in found {
        line += new[counted..at].matches('\n').count();
        counted = at;
        lines.push(line);
    }
    lines.dedup();
    Ok((!lines.is_empty()).then_some(Leak(lines)))
}

impl Leak {
    /// For a text with no earlier version.
    pub fn within(text: &str) -> Option<Self> {
        leaks(text, || Ok::<_, ()>(String::new())).ok()?
    }
}

/// Markdown's writers put a backslash before `_` and `-`.
fn unescaped(text: &str) -> Cow<'_, str> {
    if text.contains('\\') {
        text.replace("\\_", "_").replace("\\-", "-").into()
    } else {
        text.into()
    }
}

/// Each with where it starts, and without its line ends, which an editor may change.
fn keys(text: &str) -> impl Iterator<Item = (usize, String)> {
    let all = KEY.find_iter(text.as_bytes()).map(|key| (key.start(), &text[key.range()]));
    let real = all.filter(|&(at, key)| {
        let (before, after) =
            (&text.as_bytes()[at.saturating_sub(16)..at], &text[at + key.len()..]);
        if key.starts_with('-') {
            return !key.contains("EXAMPLE");
        }
        let is_a_word = (!before.last().is_some_and(u8::is_ascii_alphanumeric)
            || ESCAPE.is_match(before))
            && !after.starts_with(|c: char| c.is_ascii_alphanumeric());
        is_a_word
            && !STAND_IN.is_match(key.as_bytes())
            && !DOCUMENTED.iter().any(|it| key.contains(it))
    });
    real.map(|(at, key)| (at, key.replace(['\r', '\n'], "")))
}

impl fmt::Display for Leak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = Vec::from_iter(self.0.iter().take(NAMED).map(usize::to_string)).join(", ");
        match self.0.len() {
            1 => write!(f, "line {named} seems to hold a secret key"),
            ..=NAMED => write!(f, "lines {named} seem to hold secret keys"),
            count => write!(f, "lines {named} and {} more seem to hold secret keys", count - NAMED),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Put together here, so that no scanner finds a key in this file.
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
        let [old, new] =
            [65, 66].map(|length| private(&format!("{}\n{}", random(64), random(length))));
        assert_eq!((lines(&old, &new), lines(&old, &old.replace('\n', "\r\n"))), (vec![1], vec![]));
    }
}
