//! The patterns that find secrets, and how certain each find is.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Captures, Regex};

use super::escapes::ESCAPE;
use super::randomness::{is_wording, looks_random};
use super::regex;
use super::shapes::{SHAPES, Shape};
use super::values::{is_literal, is_reference, value};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Certainty {
    /// A guess from what stands near it, or what looks like a manual's example of a key.
    Possible,
    /// A private key, or a key of a known shape.
    Certain,
}

use Certainty::{Certain, Possible};

/// The endings of the names under which secrets are set.
const NAMES: &str = r"(?i:(?:api|secret|access|private)[_ -]?key|secret|passw(?:or)?d|passphrase|(?:access|auth|api|refresh|session|bot)[_-]?token|db_?pass|;pwd)|\bPwd|_(?:TOKEN|PASS|PWD)";

/// Parts of the keys that their makers print in their manuals.
const DOCUMENTED: [&str; 8] = [
    "4eC39HqLyjWDarjtT1zdp7dc",
    "BQokikJOvBiI2HlWgH4olfQ2",
    "16C7e42F292c6912E7710c838347Ae178B4a",
    ".eyJzdWIiOiIxMjM0NTY3ODkw",
    "/T00000000/B00000000/",
    "bAqhcVzrhy5cRHkOlNTc0Ve6",
    "-abcDEF1CNTRL-",
    "=Eby8vdM02xNOcqFlqUwJPLlm",
];

pub static RULES: LazyLock<Vec<Rule>> =
    LazyLock::new(|| SHAPES.iter().map(Rule::of_shape).chain(other_rules()).collect());

pub struct Rule {
    /// Texts with spaces between, of which every match has one, in some letter case.
    pub marks: &'static str,
    /// A mark counts only as it is spelled, and at the start of a word.
    pub marks_are_prefixes: bool,
    /// The most that a find can have.
    pub certainty: Certainty,
    /// The group that takes part in a match is the secret.
    pattern: String,
    /// Most texts need few rules, and compiling all would hold up every prompt's hook.
    compiled: OnceLock<Regex>,
    /// Given a match's secret, and what follows it up to the next match.
    judge: Judge,
}

type Judge = fn(&str, &str) -> Option<Certainty>;

impl Rule {
    fn new(marks: &'static str, certainty: Certainty, pattern: String, judge: Judge) -> Self {
        let compiled = OnceLock::new();
        Self { marks, marks_are_prefixes: false, certainty, pattern, compiled, judge }
    }

    fn of_shape(shape: &Shape) -> Self {
        let (key, marks_are_prefixes) = (shape.pattern(), shape.before.is_empty());
        // Markdown's `_` is no part of a word.
        let pattern = match marks_are_prefixes {
            true => format!(r"(?:\b|_|{ESCAPE})({key})"),
            false => format!("({key})"),
        };
        Self { marks_are_prefixes, ..Self::new(shape.marks, Certain, pattern, judge_key) }
    }

    /// Each span begins and ends between characters.
    pub fn find(&self, text: &str) -> impl Iterator<Item = (Range<usize>, Certainty)> {
        let compiled = self.compiled.get_or_init(|| regex(&self.pattern));
        // Most texts have no match, and this finds that out without allocating.
        let matches =
            compiled.is_match(text.as_bytes()).then(|| compiled.captures_iter(text.as_bytes()));
        let secret = |found: Captures| Some(found.iter().skip(1).flatten().next()?.range());
        let spans = Vec::from_iter(matches.into_iter().flatten().filter_map(secret));
        (0..spans.len()).filter_map(move |at| {
            let (span, next) = (spans[at].clone(), spans.get(at + 1));
            let after = &text[span.end..next.map_or(text.len(), |next| next.start)];
            Some((span.clone(), (self.judge)(&text[span], after)?))
        })
    }
}

impl Shape {
    pub fn pattern(&self) -> String {
        let marks = regex::escape(self.marks).replace(' ', "|");
        format!("{}(?:{marks}){}", self.before, self.after)
    }
}

/// A text may itself be JSON, so quotes and line breaks may come escaped.
fn other_rules() -> [Rule; 10] {
    let is = r#"(?:\\*["']\]?|\*\*)?[ \t]*(?:=>|:=|:\*\* |[:=])[ \t]*"#;
    let opens = r#"\[?\\*["']?"#;
    // Up to the next URL.
    let in_url = r#"(?:[^\s"\\:]|:+[^\s"\\:/])"#;
    let always: Judge = |_, _| Some(Possible);
    let if_literal: Judge = |value, _| is_literal(value).then_some(Possible);
    [
        // AWS's secret has no prefix. Its prompt for one shows the end of the last in brackets.
        Rule::new(
            "secret",
            Certain,
            r#"(?i:(?:secret[_ -]?access|aws[_ -]?secret)[_ -]?key)(?:["'`\\*| \t:=>\]]|\[[\w*]{4,20}\])+([[:alnum:]+/]{40})"#
                .into(),
            judge_key,
        ),
        // Mailgun's prefix is a word that also stands before any MD5.
        Rule::new(
            "mailgun api:key-",
            Certain,
            r"(?:(?i:mailgun)[\w ]*\W+|\bapi:)(key-[0-9a-f]{32})".into(),
            judge_key,
        ),
        // A name before `::` is a module's, and `:secret:` is a part of an ARN.
        Rule::new(
            "key secret pass pwd token",
            Possible,
            format!(r"(?:{NAMES})::|:secret:|(?:(?:{NAMES}){is}|--[\w-]*(?:password|secret|api-key|token) +){}", value("")),
            if_literal,
        ),
        Rule::new(
            "mysql mariadb curl sshpass",
            Possible,
            format!(r#"(?:sshpass +-p *|(?:mysql|mariadb|curl).*? (?:-p|(?:-u ?|--user[ =])\\*["']?[\w.@-]+:)){}"#, value("")),
            if_literal,
        ),
        Rule::new(
            "password passphrase",
            Possible,
            format!(
                r"(?i:pass(?:word|phrase)(?: (?:for|of)(?: [\w-]+){{1,4}}?)? (?:is|was):?) {}",
                value(r#"[[:graph:]&&[^"'`\\.,;]]"#)
            ),
            if_literal,
        ),
        Rule::new(
            "password passphrase",
            Possible,
            r#"(?i:pass(?:word|phrase)(?: is| was)?)[:*]* (?:`(\w[^`\n]{7,99})`|["'](\w[^\s"'\\]{7,})["'])"#
                .into(),
            always,
        ),
        // These names say less, so the value must look random. It may look like a sha or a UUID.
        Rule::new(
            "key secret token auth sig",
            Possible,
            format!(
                r"(?:\b|\\u0026)(?i:api[_ ]?key|secret|token|auth|sig)(?:{is}| is ){opens}([\w+/=%-]{{16,}})"
            ),
            |value, _| looks_random(value).then_some(Possible),
        ),
        Rule::new("bearer", Possible, r"(?i:bearer)[ \t]+([\w+/=.~!@#%^&*-]+)".into(), if_literal),
        Rule::new(
            "authorization cookie",
            Possible,
            format!(
                r#"(?i:authorization{is}{opens}(?:bearer|basic|token))[ \t]+([\w+/=.~-]{{4,}})|(?i:cookie){is}{opens}([\w.-]+=[\w%+/=.:|~-]+(?:; ?[\w.-]+=[\w%+/=.:|~-]*)*)"#
            ),
            always,
        ),
        // The password ends before the first thing like a host, or else at the last `@`.
        Rule::new(
            "://",
            Possible,
            format!(r#"://[^\s/:@"\\\[]*:(?:({in_url}+?)@[a-z0-9.-]{{2,}}[:/]|({in_url}+)@)"#),
            |password, _| (!is_port_and_path(password) && !is_reference(password)).then_some(Possible),
        ),
    ]
}

/// As in `https://example.com:8080/a@b`.
fn is_port_and_path(text: &str) -> bool {
    text.split_once('/').is_some_and(|(port, _)| port.len() > 1 && port.parse::<u16>().is_ok())
}

fn judge_key(key: &str, after: &str) -> Option<Certainty> {
    /// `EXAMPLE`, `xxxxxxxx` or `your-key`.
    static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"(?i:example|placeholder|redacted|[_-]your[_-]?[a-z]|x{16}|[_-]x{8,}$|[_-]x{4,}[_-])|0{16}",
        )
    });
    let goes_on = after.starts_with(|c: char| c.is_ascii_alphanumeric()) && !key.ends_with('=');
    if goes_on || is_wording(key) {
        return None;
    }
    let is_example =
        STAND_IN.is_match(key.as_bytes()) || DOCUMENTED.iter().any(|part| key.contains(part));
    Some(if is_example { Possible } else { Certain })
}

/// Whether a field of this name holds a secret, whatever its value looks like.
pub fn is_secret_name(name: &str) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| regex(&format!("(?:{NAMES}|^(?i:authorization|cookie))$")));
    NAME.is_match(name.as_bytes())
}
