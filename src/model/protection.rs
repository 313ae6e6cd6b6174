//! Which pages a protected path stands for.

use super::{InvalidPath, PagePath, fold};

/// A page's path, or a folder's with a `/` at the end.
pub fn check(path: &str) -> Result<(), InvalidPath> {
    let page = if path.ends_with('/') { format!("{path}x.md") } else { path.to_owned() };
    page.parse::<PagePath>()
        .map(drop)
        .map_err(|_| InvalidPath::new(path, "name a page, or a folder with a / at its end"))
}

/// Those that would cover a page or a folder, folded: another spelling may be the same file.
pub fn covering(path: &str) -> Vec<String> {
    scopes(&fold(path)).map(str::to_owned).collect()
}

/// A path's folders from the top down, and then itself.
pub fn scopes(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..=at]).chain([path])
}
