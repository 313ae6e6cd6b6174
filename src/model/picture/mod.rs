//! The pictures that pages show: what counts as one, and which one a page means.

mod kind;
mod origin;
mod path;
mod reference;
#[cfg(test)]
mod tests;
mod unfound;
mod urls;

pub use kind::{Kind, MAX_PICTURE_BYTES, check_size};
pub use origin::Origin;
pub use path::{PicturePath, has_picture_ending, key_of, may_name_picture};
pub use reference::{MAX_NAMESAKES, Pictures, Reference};
pub use unfound::Unfound;
pub use urls::picture_urls;

use super::Sha;
use super::secret::{MASK, Purged, redact_text};

/// A picture is purged as this text, which no file has. So a purge's record serves for both.
pub fn purge_text(blob: Sha) -> String {
    format!("ctx-picture:{blob}")
}

pub fn is_purged(purged: &[Purged], blob: Sha) -> bool {
    redact_text(purged, &purge_text(blob)).is_some_and(|left| left == MASK)
}
