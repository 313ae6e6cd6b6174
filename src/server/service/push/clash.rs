//! Refuses a new path that could not sit beside a live one on someone's disk.

use std::collections::{BTreeMap, HashSet};

use super::judge::Verdict;
use super::validate::ValidPush;
use crate::model::{InvalidPath, PagePath, folders_above};
use crate::server::error::Result;
use crate::server::service::View;
use crate::server::store::Edit;

pub async fn check_against_index(
    view: &View,
    push: &ValidPush,
    verdicts: &[Verdict],
    edits: &[Edit],
) -> Result<()> {
    let new: Vec<_> = std::iter::zip(&push.files, verdicts)
        .filter(|(_, verdict)| matches!(verdict, Verdict::Write { is_new: true, .. }))
        .map(|(file, _)| &file.path)
        .collect();
    if new.is_empty() {
        return Ok(());
    }
    let folded: Vec<_> = new.iter().map(|path| path.folded()).collect();
    // Of a path's folders, only one named like a page can clash with a page.
    let names: HashSet<_> = folded
        .iter()
        .flat_map(|path| {
            folders_above(path).filter(|name| name.ends_with(".md")).chain([path.as_str()])
        })
        .collect();
    let removed: HashSet<_> =
        edits.iter().filter(|edit| edit.content.is_none()).map(|edit| &edit.path).collect();
    let mut neighbours = view.index.live_pages_at_or_below(names.into_iter().collect()).await?;
    neighbours.retain(|path| !removed.contains(path));
    check(&neighbours, new.into_iter())
}

/// Checks each new path against the live ones and the new ones before it.
pub fn check<'p>(live: &'p [PagePath], new: impl Iterator<Item = &'p PagePath>) -> Result<()> {
    let mut taken: BTreeMap<String, &PagePath> =
        live.iter().map(|path| (path.folded(), path)).collect();
    for path in new {
        let folded = path.folded();
        let reason = if let Some(other) = taken.get(&folded) {
            format!("it differs from {other} only by case or Unicode normalisation")
        } else if let Some(other) = folders_above(&folded).find_map(|folder| taken.get(folder)) {
            format!("it needs a folder where the page {other} is")
        } else if let Some((_, other)) =
            taken.range(format!("{folded}/")..format!("{folded}0")).next()
        {
            format!("it is the name of the folder that holds {other}")
        } else {
            taken.insert(folded, path);
            continue;
        };
        return Err(InvalidPath::new(path.as_str(), reason).into());
    }
    Ok(())
}
