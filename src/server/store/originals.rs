//! What imports have noted of the files that pages came from.

use super::{Handle, tree};
use crate::model::Sha;
use crate::server::error::Result;

/// Beside the pages and in the same commits. No page's path starts with a dot.
pub(super) const ORIGINALS: &str = ".ctx-originals";

impl Handle {
    /// Each page's path, and the blob of its original.
    pub fn originals(&self, commit: Sha) -> Result<Vec<(String, Sha)>> {
        let mut folders =
            Vec::from_iter(self.id_at(commit, ORIGINALS)?.map(|id| (String::new(), id)));
        let mut found = Vec::new();
        while let Some((folder, id)) = folders.pop() {
            for (name, entry) in tree::read(&self.tree(Some(id))?)? {
                let path = format!("{folder}{}", String::from_utf8_lossy(name));
                if entry.is_folder() {
                    folders.push((path + "/", entry.id));
                } else if entry.is_regular_file() {
                    found.push((path, entry.id));
                }
            }
        }
        Ok(found)
    }
}
