//! Knowing a purged text again, without keeping it.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::MASK;
use super::forms::forms;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Purged {
    salt: u32,
    /// The longest first, and those of one length in order of hint.
    forms: Vec<Form>,
}

/// One way of writing the text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
struct Form {
    bytes: usize,
    /// 24 bits of a rolling hash, which says where the digest is worth computing.
    hint: u32,
    /// SHA-256, in hex.
    digest: String,
    /// It is in UTF-16, as an imported file may be.
    is_wide: bool,
}

impl Purged {
    pub fn new(text: &str, salt: u32) -> Self {
        let mut purged = Self { salt, forms: Vec::new() };
        let narrow = forms(text).into_iter().map(|form| (form.into_bytes(), false));
        for (form, is_wide) in narrow.chain([(wide(text), true)]) {
            let (hint, digest) = (hint(purged.roll(0, &form)), purged.digest(&form));
            purged.forms.push(Form { bytes: form.len(), hint, digest, is_wide });
        }
        purged.forms.sort_by_key(|form| (Reverse(form.bytes), form.hint));
        purged.forms.dedup();
        purged
    }

    fn base(&self) -> u64 {
        (u64::from(self.salt) << 2 | 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    fn roll(&self, hash: u64, bytes: &[u8]) -> u64 {
        bytes
            .iter()
            .fold(hash, |hash, &byte| hash.wrapping_add(byte.into()).wrapping_mul(self.base()))
    }

    fn digest(&self, bytes: &[u8]) -> String {
        hex::encode(Sha256::new_with_prefix(self.salt.to_be_bytes()).chain_update(bytes).finalize())
    }

    /// `forms` are of one length.
    fn redact(&self, forms: &[Form], text: &[u8]) -> Option<Vec<u8>> {
        let length = forms.first()?.bytes;
        let first = text.get(..length).filter(|first| !first.is_empty())?;
        let (base, mut hash) = (self.base(), self.roll(0, first));
        let oldest = base.wrapping_pow(length as u32);
        let (mut redacted, mut done) = (Vec::new(), 0);
        for start in 0.. {
            let end = start + length;
            if start >= done
                && forms.binary_search_by_key(&hint(hash), |form| form.hint).is_ok()
                && let digest = self.digest(&text[start..end])
                && let Some(form) = forms.iter().find(|form| form.digest == digest)
            {
                redacted.extend(&text[done..start]);
                redacted.extend(if form.is_wide { wide(MASK) } else { MASK.into() });
                done = end;
            }
            let Some(&next) = text.get(end) else { break };
            let kept = hash.wrapping_sub(oldest.wrapping_mul(text[start].into()));
            hash = kept.wrapping_add(next.into()).wrapping_mul(base);
        }
        (done > 0).then(|| [&redacted, &text[done..]].concat())
    }
}

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn hint(hash: u64) -> u32 {
    (hash >> 40) as u32
}

/// `None` if the bytes hold none of these texts.
pub fn redact(purged: &[Purged], bytes: &[u8]) -> Option<Vec<u8>> {
    let forms = purged.iter().flat_map(|text| {
        text.forms.chunk_by(|a, b| a.bytes == b.bytes).map(move |alike| (text, alike))
    });
    forms.fold(None, |so_far, (text, alike)| {
        text.redact(alike, so_far.as_deref().unwrap_or(bytes)).or(so_far)
    })
}

pub fn redact_text(purged: &[Purged], text: &str) -> Option<String> {
    String::from_utf8(redact(purged, text.as_bytes())?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn redacting_is_replacing() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut some =
            |length| String::from_iter((0..length).map(|_| rng.choice(['a', 'é']).unwrap()));
        for round in 0..500 {
            let (key, text) = (some(1 + round % 6), some(round % 40));
            let redacted = redact_text(&[Purged::new(&key, round as u32)], &text);
            assert_eq!(
                redacted,
                text.contains(&key).then(|| text.replace(&key, MASK)),
                "{key} in {text}"
            );
        }
    }

    #[test]
    fn a_text_is_known_with_other_line_ends_and_escaped() {
        let text = "ä \"/1\nline";
        let purged = [Purged::new(text, 7)];
        let escaped = [r#"ä \"/1\nline"#, r#"\u00e4 \"/1\nline"#, r#"\\u00e4 \\\"/1\\r\\nline"#];
        for form in ["ä \"/1\r\nline", "%C3%A4%20%22/1%0Aline", "%C3%A4+%22%2F1%0Aline"]
            .iter()
            .chain(&escaped)
        {
            assert_eq!(redact_text(&purged, &format!("<{form}>")).unwrap(), "<[REDACTED]>");
        }
        assert_eq!(redact(&purged, &wide(&format!("<{text}>"))), Some(wide("<[REDACTED]>")));
    }

    #[test]
    fn a_private_key_is_known_by_each_line_when_it_is_indented() {
        let key = format!("BEGIN PRIVATE KEY\n{}\n{}\nEND", "a1".repeat(32), "b2".repeat(32));
        let redacted = redact_text(&[Purged::new(&key, 7)], &key.replace('\n', "\n  "));
        assert_eq!(redacted.unwrap(), "BEGIN PRIVATE KEY\n  [REDACTED]\n  [REDACTED]\n  END");
    }
}
