//! What imports have noted of the files that pages came from.

use super::{Handle, sha, tree};
use crate::model::Sha;
use crate::server::error::Result;

/// Beside the pages and in the same commits. No page's path starts with a dot.
pub(super) const ORIGINALS: &str = ".ctx-originals";

impl Handle {
    /// What was last noted for a path from the commit `first` on and before `until`, or else
    /// nothing. An earlier record is of another page.
    pub fn original_in(
        &self,
        page: &str,
        first: Option<Sha>,
        until: Option<Sha>,
    ) -> Result<String> {
        let parent = |commit| self.find_commit(commit)?.parent_ids().next().map(sha).transpose();
        let record = |commit: Option<Sha>| {
            commit.map_or(Ok(None), |commit| self.id_at(commit, &format!("{ORIGINALS}/{page}")))
        };
        let earlier = record(first.map_or(Ok(None), parent)?)?;
        let last = record(until.map_or_else(|| self.head(), parent)?)?;
        self.text(last.filter(|blob| Some(*blob) != earlier))
    }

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
