//! Where pages live.

use crate::client::error::{Error, Result};
use crate::model::{PagePath, PageType};

impl PageType {
    /// Where the page with this slug is, or would be.
    pub fn path(self, slug: &str) -> Result<String> {
        let path = format!("{}/{}.md", self.folder(), slug.strip_suffix(".md").unwrap_or(slug));
        match path.parse::<PagePath>() {
            Ok(_) => Ok(path),
            Err(cause) => Err(Error::usage(format!("{slug:?} cannot be a slug: {cause}"))),
        }
    }
}

/// Whether a path is well formed and inside a page folder. Nothing else is read or written.
pub fn is_page(path: &str) -> bool {
    PageType::of(path).is_some() && path.parse::<PagePath>().is_ok()
}
