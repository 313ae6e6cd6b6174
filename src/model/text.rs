//! Text as people save it.

use std::borrow::Cow;

#[derive(Debug, thiserror::Error)]
#[error("it is not UTF-8")]
pub struct NotText;

/// Reads UTF-8, or the UTF-16 that a byte order mark announces, and leaves the mark out.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
    if had_errors { Err(NotText) } else { Ok(text) }
}

/// A page is stored byte for byte, so its text still has any mark that it was saved with.
pub fn split_bom(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches('\u{feff}').len())
}
