//! What the reports of `import` and `export` share.

use crate::client::error::{Error, Result};
use crate::client::ops::import::{Entry, Fate, ON_ANOTHER_HOST};

/// Pictures do not count.
pub fn count(entries: &[Entry], fate: Fate) -> usize {
    entries.iter().filter(|entry| entry.fate == fate && !entry.is_picture).count()
}

/// `None` if the pages show none.
pub fn pictures_line(entries: &[Entry]) -> Option<String> {
    let pictures = entries.iter().filter(|entry| entry.is_picture);
    let count = |fate| pictures.clone().filter(|entry| entry.fate == fate).count();
    let [new, updated, same, left_out] =
        [Fate::New, Fate::Updated, Fate::Same, Fate::LeftOut].map(count);
    let elsewhere = pictures.clone().filter(|entry| entry.reason == ON_ANOTHER_HOST).count();
    let rare = [(count(Fate::HeldBack), "held back"), (elsewhere, "on other hosts")];
    let rare = rare.iter().filter(|(count, _)| *count > 0);
    let rare = String::from_iter(rare.map(|(count, name)| format!(", {count} {name}")));
    let left_out = left_out - elsewhere;
    pictures.clone().next().map(|_| {
        format!(
            "Pictures: {new} new, {updated} updated, {same} unchanged, {left_out} left out{rare}"
        )
    })
}

/// `arrow` stands between a file and a page of another name.
pub fn line(Entry { file, path, fate, reason, .. }: &Entry, arrow: &str) -> Option<String> {
    let fate = match fate {
        Fate::Same => return None,
        _ if reason == ON_ANOTHER_HOST => return None,
        Fate::New => "new",
        Fate::Updated => "updated",
        Fate::Merged => "merged",
        Fate::Moved => "moved",
        Fate::Retired => "retired",
        Fate::Restored => "restored",
        Fate::Conflict => "conflict",
        Fate::Refused => "refused",
        Fate::HeldBack => "held back",
        Fate::LeftOut => "left out",
        Fate::NoOriginal => "kept",
    };
    let is_renamed = !file.is_empty() && !path.is_empty() && file != path;
    let name = if is_renamed { format!("{file} {arrow} {path}") } else { file.max(path).clone() };
    let gap = if reason.is_empty() { "" } else { ": " };
    Some(format!("  {fate:<9} {name}{gap}{reason}"))
}

/// Fails if a file conflicts or was refused. `forced` is whose text `--force` takes.
pub fn check(entries: &[Entry], forced: &str) -> Result<()> {
    match (count(entries, Fate::Conflict), count(entries, Fate::Refused)) {
        (0, 0) => Ok(()),
        (0, refused) => Err(Error::refused(format!("{refused} file(s) were refused"))),
        (conflicts, _) => Err(Error::conflict(format!(
            "{conflicts} file(s) conflict with their pages, which are as they were"
        ))
        .hint(format!("edit either so that those parts agree, or add --force to take {forced}"))),
    }
}
