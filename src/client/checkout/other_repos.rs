//! The list of the other repos that a project also searches, among a settings file's keys.

use serde_json::{Map, Value};

use crate::model::RepoId;

/// Each is one more request for every search and every prompt.
pub const MAX_OTHER_REPOS: usize = 5;
/// Earlier releases pass this key over, and keep it when they write the file.
const KEY: &str = "also";

/// `None` if there is no list. What is no repo's id is passed over, so that a slip in this list
/// stops nothing else.
pub(super) fn read(keys: &Map<String, Value>) -> Option<Vec<RepoId>> {
    let listed = keys.get(KEY)?;
    let names = listed.as_array().map_or(std::slice::from_ref(listed), Vec::as_slice);
    let mut repos = Vec::new();
    for repo in names.iter().filter_map(|name| name.as_str()?.trim().parse().ok()) {
        if repos.len() < MAX_OTHER_REPOS && !repos.contains(&repo) {
            repos.push(repo);
        }
    }
    Some(repos)
}

/// `None` takes the list out.
pub(super) fn write(keys: &mut Map<String, Value>, repos: Option<&[RepoId]>) {
    match repos.map(|repos| Value::from_iter(repos.iter().map(RepoId::as_str))) {
        Some(list) => keys.insert(KEY.into(), list),
        None => keys.shift_remove(KEY),
    };
}
