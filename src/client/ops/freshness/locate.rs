//! Which file of the project a citation means.

use std::path::Path;

use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::model::api::SeenFile;
use crate::model::citation::{Citation, Form};

#[derive(Default)]
pub struct Place {
    /// The paths that it would rather mean, if they ever existed. Likeliest first.
    pub absent: Vec<String>,
    pub present: Option<String>,
    /// It gives only the end of a path.
    pub is_short: bool,
}

/// A whole path goes first. Else it is the end of one file's path, as `retry.rs` may be. Of
/// several, it means the one that its writer saw.
pub fn locate(
    tree: &WorkTree,
    page: &str,
    citation: &Citation,
    seen: &[SeenFile],
) -> Result<Place> {
    let candidates = match (&citation.form, tree.relative(Path::new(&citation.path))) {
        (Form::Hosted(repo), _) if !tree.is_clone_of(repo) => return Ok(Place::default()),
        (_, Some(inside)) if !inside.is_empty() => vec![inside],
        _ => citation.candidates(page, &tree.prefix),
    };
    let (mut place, is_prose) = (Place::default(), citation.form == Form::Prose);
    for path in candidates.into_iter().filter(|path| !path.is_empty()) {
        if tree.has(&path)? {
            let is_cited = !is_prose || tree.is_tracked(&path)?;
            return Ok(Place { present: is_cited.then_some(path), ..place });
        }
        place.absent.push(path);
    }
    let is_whole = is_prose || seen.iter().any(|file| place.absent.contains(&file.path));
    if is_whole || citation.path.starts_with('/') || matches!(citation.form, Form::Hosted(_)) {
        return Ok(place);
    }
    let seen = seen.iter().map(|file| &file.path);
    let seen = seen.filter(|path| Path::new(path).ends_with(citation.tail()));
    // Thousands of files may end alike, and two tell as much.
    let mut alike = Vec::new();
    for path in tree.ending_in(citation.tail())? {
        alike.extend(tree.has(path)?.then_some(path));
        if alike.len() > 1 {
            break;
        }
    }
    let only = alike.first().filter(|_| alike.len() == 1).map(|&path| path.to_owned());
    let (mut there, mut absent) = (Vec::new(), Vec::new());
    for path in seen {
        let is_there = tree.is_tracked(path)? && tree.has(path)?;
        if is_there { &mut there } else { &mut absent }.push(path.clone());
    }
    Ok(match (&there[..], &absent[..]) {
        ([], []) => Place { present: only, ..place },
        ([seen], _) => Place { absent, present: Some(seen.clone()), is_short: true },
        _ => Place { absent, present: only, is_short: true },
    })
}
