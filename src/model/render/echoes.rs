//! What a write brings back, and what it is close to.

use super::freshness::place;
use super::history::{by, reason};
use super::lineage::hit;
use super::lines;
use crate::model::api::Echo;

const ADVICE: &str = "Note: these sections are close to what you wrote. If one says the same, \
    merge the two. If one is no longer true, correct it, or give its page a Status section \
    that says \"Superseded by\" and links to yours.";

pub fn echoes(echoes: &[Echo]) -> String {
    let note = |Echo { path, removed_from, commit, .. }: &Echo| {
        let commit = commit.as_ref().map(|it| format!("{}: {:.300}", by(it), reason(it)))?;
        Some(match removed_from {
            Some(heading) => format!(
                "Note: this is much like text that was removed from {} by {commit}",
                place(path, heading)
            ),
            None => format!("Note: this largely repeats {path}, last changed by {commit}"),
        })
    };
    let notes = echoes.iter().filter(|echo| echo.neighbour.is_none()).filter_map(note);
    let neighbours = Vec::from_iter(echoes.iter().flat_map(|it| &it.neighbour).flat_map(hit));
    let advice = neighbours.first().map(|_| ADVICE.to_owned());
    lines(notes.chain(advice).chain(neighbours))
}
