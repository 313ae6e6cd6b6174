//! Secrets in prose: words that look random, near a word such as "password".

use std::ops::Range;

use super::escapes::{leading_escape, starts_word};
use super::randomness::{SHORTEST, is_hex, is_id, looks_made_up, looks_random};

/// A word that says that a secret may be near. The greater makes more words suspect.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cue {
    /// It has other meanings in code, and a program made the secret.
    Key,
    /// It means little else, and a person may have thought the secret up.
    Password,
}

/// With spaces between. Only ASCII letters match in either case.
pub const CUES: [(Cue, &str); 2] = [
    (
        Cue::Password,
        "password passwd passphrase passcode passwort пароль Пароль 密码 密碼 パスワード",
    ),
    (Cue::Key, "key token secret credential ключ Ключ токен Токен 密钥 令牌 トークン"),
];

/// How far from a cue a secret may end or start, in bytes.
const REACH_BEFORE: usize = 40;
const REACH_AFTER: usize = 100;
/// How far before a cue a secret may start.
const LOOK_BACK: usize = 200;

impl Cue {
    /// Tells `apiKey` and `keys` from `monkey`, `keyboard` and a chance `Key` in base64. Several
    /// `tokens` are a model's.
    pub(super) fn is_word(self, text: &str, span: Range<usize>) -> bool {
        let (cue, after) = (&text[span.clone()], &text[span.end..]);
        if self == Self::Password || !cue.is_ascii() {
            return true;
        }
        let after = after.strip_prefix('s').filter(|_| !cue.ends_with("ken")).unwrap_or(after);
        !after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '+' || c == '/')
            && (cue.starts_with(|c: char| c.is_ascii_uppercase()) || starts_word(text, span.start))
    }

    pub(super) fn shortest(self) -> usize {
        if self == Self::Key { 12 } else { SHORTEST }
    }

    /// The suspect words near these places of the cue, which are in order. No word is read twice.
    pub(super) fn secrets_near(self, text: &str, places: &[Range<usize>]) -> Vec<Range<usize>> {
        let (mut found, mut read) = (Vec::new(), 0);
        for (at, cue) in places.iter().enumerate() {
            let next = places.get(at + 1).map_or(text.len(), |next| next.start);
            let start = start_of_reach(text, cue.start).max(read);
            let end = next.min(cue.end + REACH_AFTER + 1);
            // In code, a line about a key says nothing of the next, unless that starts with its value.
            let last = start_of_next_line(text, cue.end..end).filter(|_| self == Self::Key);
            for span in words(text, start..end) {
                read = span.end;
                if span.len() >= self.shortest() && self.makes_suspect(text, cue, span.clone()) {
                    found.push(span.clone());
                }
                if last.is_some_and(|last| span.start >= last) {
                    break;
                }
            }
        }
        found
    }

    fn makes_suspect(self, text: &str, cue: &Range<usize>, span: Range<usize>) -> bool {
        let (word, gap) = (&text[span.clone()], text.get(cue.end..span.start));
        let is_near = gap.is_some() || span.end < cue.start && cue.start - span.end <= REACH_BEFORE;
        let is_given = self == Self::Password && gap.is_some_and(leads_to_value);
        is_near
            && (looks_random(word) && !is_id(word)
                || is_given && looks_made_up(word) && !is_hex(word))
    }
}

/// On the cue's line.
fn start_of_reach(text: &str, cue: usize) -> usize {
    let least = cue.saturating_sub(LOOK_BACK);
    least + memchr::memrchr(b'\n', &text.as_bytes()[least..cue]).unwrap_or(0)
}

/// As what follows the cue does in `password hunter22`, `Passwort: hunter22` and `密码是hunter22`.
fn leads_to_value(gap: &str) -> bool {
    gap.chars().count() <= 2 && gap.chars().all(|c| c == ' ' || c == ':' || !c.is_ascii())
}

/// A line's end may be escaped.
fn start_of_next_line(text: &str, within: Range<usize>) -> Option<usize> {
    let after = &text.as_bytes()[within.start..];
    let reach = &after[..within.len().min(after.len())];
    memchr::memchr2_iter(b'\n', b'\\', reach).find_map(|at| match &after[at..] {
        [b'\n', ..] => Some(within.start + at + 1),
        [_, b'n', ..] => Some(within.start + at + 2),
        _ => None,
    })
}

/// Those that start in the range, without the punctuation and the marks of emphasis around them.
/// An escape, a code fence's language and a digest that names its kind are no words.
pub fn words(
    text: &str,
    Range { start: mut at, end }: Range<usize>,
) -> impl Iterator<Item = Range<usize>> {
    let (text, end) = (text.as_bytes(), end.min(text.len()));
    let is_inner =
        |byte: &u8| matches!(byte, b'_' | b'.' | b'~' | b'*' | b'-' | b'&' | b'^' | b'%');
    let is_outer = |byte: &u8| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'!' | b'@' | b'#' | b'$')
    };
    std::iter::from_fn(move || {
        while at < end {
            let (before, rest) = text.split_at(at);
            if !is_outer(&rest[0]) {
                at += leading_escape(rest).unwrap_or(1);
                continue;
            }
            let start = at;
            at += rest.iter().take_while(|byte| is_outer(byte) || is_inner(byte)).count();
            let is_language = before.ends_with(b"```") && at - start < SHORTEST;
            if !is_language && !before.ends_with(b"sha256:") {
                let closing =
                    text[start..at].iter().rev().take_while(|byte| b"._~*".contains(byte));
                return Some(start..at - closing.count());
            }
        }
        None
    })
}
