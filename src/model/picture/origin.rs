//! What tells where a page's or a picture's file was.

use std::collections::BTreeSet;

use serde::Deserialize;

/// The part of an import's record that decides which picture is shown. Any member can write one.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub file: String,
    /// The folder that the import put it under. 0.9.0 did not note that.
    pub into: Option<String>,
    /// For a picture, the blobs of the project's pictures of its name whose files were gone.
    pub replaces: BTreeSet<String>,
}

impl Origin {
    /// With the original's text.
    pub fn read(record: &str) -> Option<(Self, &str)> {
        let (head, text) = record.split_once('\n')?;
        Some((serde_json::from_str(head).ok()?, text))
    }

    /// Where the top of its project is in the repo: nothing, or a folder with its `/`.
    pub fn top(&self) -> Option<String> {
        let into = self.into.as_ref()?;
        Some(if into.is_empty() { String::new() } else { format!("{into}/") })
    }
}
