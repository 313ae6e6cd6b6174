//! Knowing a purged text again, without keeping it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::MASK;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Purged {
    salt: u32,
    /// The longest first.
    forms: Vec<Form>,
}

/// One way of writing the text.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
struct Form {
    bytes: usize,
    /// 24 bits of a rolling hash, which says where the digest is worth computing.
    hint: u32,
    /// SHA-256, in hex.
    digest: String,
}

impl Purged {
    /// With either line end, and as JSON, JSON within JSON and a URL would have it.
    pub fn new(text: &str, salt: u32) -> Self {
        const RESERVED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
        let escape = |text: &String| {
            let json = serde_json::Value::from(text.as_str()).to_string();
            json[1..json.len() - 1].to_owned()
        };
        let plain = text.replace("\r\n", "\n");
        let mut forms = vec![text.to_owned(), plain.replace('\n', "\r\n"), plain];
        for level in [0..3, 3..6] {
            forms.extend(Vec::from_iter(forms[level].iter().map(escape)));
        }
        forms.push(utf8_percent_encode(text, RESERVED).to_string());
        forms.sort_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
        forms.dedup();

        let mut purged = Self { salt, forms: Vec::new() };
        for form in forms.iter().map(String::as_bytes) {
            let (hint, digest) = (hint(purged.roll(0, form)), purged.digest(form));
            purged.forms.push(Form { bytes: form.len(), hint, digest });
        }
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

    fn redact(&self, form: &Form, text: &[u8]) -> Option<Vec<u8>> {
        let first = text.get(..form.bytes).filter(|first| !first.is_empty())?;
        let (base, mut hash) = (self.base(), self.roll(0, first));
        let oldest = base.wrapping_pow(form.bytes as u32);
        let (mut redacted, mut done) = (Vec::new(), 0);
        for start in 0.. {
            let end = start + form.bytes;
            if hint(hash) == form.hint
                && start >= done
                && self.digest(&text[start..end]) == form.digest
            {
                redacted.extend([&text[done..start], MASK.as_bytes()].concat());
                done = end;
            }
            let Some(&next) = text.get(end) else { break };
            let kept = hash.wrapping_sub(oldest.wrapping_mul(text[start].into()));
            hash = kept.wrapping_add(next.into()).wrapping_mul(base);
        }
        (done > 0).then(|| [&redacted, &text[done..]].concat())
    }
}

fn hint(hash: u64) -> u32 {
    (hash >> 40) as u32
}

/// `None` if the bytes hold none of these texts.
pub fn redact(purged: &[Purged], bytes: &[u8]) -> Option<Vec<u8>> {
    let forms = purged.iter().flat_map(|text| text.forms.iter().map(move |form| (text, form)));
    forms.fold(None, |so_far, (text, form)| {
        text.redact(form, so_far.as_deref().unwrap_or(bytes)).or(so_far)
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
        let purged = [Purged::new("p\"w/1\nline", 7)];
        for form in
            ["p\"w/1\r\nline", r#"p\"w/1\nline"#, r#"p\\\"w/1\\r\\nline"#, "p%22w%2F1%0Aline"]
        {
            assert_eq!(redact_text(&purged, &format!("<{form}>")).unwrap(), "<[REDACTED]>");
        }
    }
}
