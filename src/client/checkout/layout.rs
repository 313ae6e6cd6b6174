//! Where pages live.

use crate::client::files::fault_in_path;
use crate::model::{PagePath, fold};

/// What `ctx` itself keeps at the top of `.contexo/`, beside its hidden files.
const OWN_FILES: [&str; 4] = ["config.json", "credentials.json", "index.md", "tags.md"];
/// For the server's pages that would be in their way. No page's path starts with a dot.
const APART: &str = ".server";

/// Whether a path is well formed. Nothing else is read or written.
pub fn is_page(path: &str) -> bool {
    PagePath::is_valid(path)
}

/// Why a page of the server's can have no file on this system, and what to do about that.
pub fn why_kept_out(path: &str) -> Option<String> {
    let fault = fault_in_path(path)?;
    Some(format!("{fault}; it stays on the server, and arrives once someone renames it"))
}

/// In any letter case, since a file system may not tell them apart.
pub(super) fn is_own(path: &str) -> bool {
    OWN_FILES.contains(&fold(path.split('/').next().unwrap_or(path)).as_str())
}

/// The folders and the name of a page's file, under `.contexo/`.
pub(super) fn segments(path: &str) -> impl Iterator<Item = &str> {
    is_own(path).then_some(APART).into_iter().chain(path.split('/'))
}

/// The reverse, for a path under `.contexo/`.
pub(super) fn page_at(file: &str) -> &str {
    file.strip_prefix(APART).and_then(|rest| rest.strip_prefix('/')).unwrap_or(file)
}
