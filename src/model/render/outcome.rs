//! What was done to a page, in words.

use super::freshness::caution;
use super::history::by;
use super::{lines, one_line};
use crate::model::outcome::{Arranged, Caution, Displaced, Landing, LaterWork};
use crate::model::readable;

/// `verb` is what was done, as in `Removed`.
pub fn arranged(
    verb: &str,
    Arranged { path, moved_from, displaced: gone, dropped, landing }: &Arranged,
) -> String {
    let from = moved_from.as_ref().map(|from| format!("{from} to ")).unwrap_or_default();
    let place = if *landing == Landing::Local { " in this checkout" } else { "" };
    let work = dropped.iter().map(|LaterWork { heading, commit }| {
        format!("This drops what {} wrote in {heading}", by(commit))
    });
    let advice =
        dropped.first().map(|_| "'ctx revert SHA' undoes a commit and keeps later work".into());
    lines([format!("{verb} {from}{path}{place}")]) + &displaced(gone) + &lines(work.chain(advice))
}

pub fn caution_line(Caution { heading, stale, contested, .. }: &Caution) -> String {
    let (label, why) = caution(stale, contested.as_ref()).unwrap_or_default();
    one_line(&format!("[{label}] {:.200}: {why}", readable(heading)))
}

pub fn displaced(Displaced { kept, removed_sections, replaced_sections }: &Displaced) -> String {
    let sections =
        [("Sections removed", removed_sections), ("Text replaced in", replaced_sections)];
    let named = sections.into_iter().filter(|(_, names)| !names.is_empty());
    let kept = kept.iter().map(|copy| format!("Your unpushed text is kept in {copy}"));
    lines(named.map(|(what, names)| format!("{what}: {}", names.join(", "))).chain(kept))
}
