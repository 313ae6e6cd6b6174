//! Makes the recorded bases true: fetches those that are missing, and drops those that the server
//! no longer has.

use std::collections::{BTreeSet, HashSet};

use super::apply::apply;
use super::news::News;
use crate::client::checkout::{Base, Checkout, Phase, TextId, Tracked};
use crate::client::error::Result;
use crate::client::remote::{Presence, Remote, ServerPage};
use crate::model::Sha;

/// The commit of a base whose text is still to be fetched.
pub fn unfetched(entry: &Tracked) -> Option<Sha> {
    entry.sha().filter(|_| entry.base_text().is_none() && entry.conflict().is_none())
}

/// Fetches the bases of the pages that Contexo synced, for which it keeps only a commit.
pub fn fetch_missing(checkout: &mut Checkout, remote: &Remote) -> Result<()> {
    let entries = checkout.state.entries.iter();
    let lacking = entries.filter_map(|(path, it)| Some((unfetched(it)?, path.clone(), it.clone())));
    let lacking = Vec::from_iter(lacking);
    if lacking.is_empty() {
        return Ok(());
    }
    let now = News::of(remote.pull(None, &|_| {})?)?;
    let mut lost = BTreeSet::new();
    checkout.state.newest = None;
    for (sha, path, entry) in lacking {
        let file = checkout.project.page(entry.file(&path)).ok().flatten().map(|file| file.digest);
        let base = match now.written.get(&path) {
            None if !now.gone.contains_key(&path) => {
                checkout.state.entries_mut().remove(&path);
                continue;
            }
            Some(page) if page.sha == sha || file == Some(TextId::of(&page.text)) => {
                Some(page.clone())
            }
            _ => remote.page_that_was_at(&path, sha)?,
        };
        if let Some(ServerPage { sha, text }) = base {
            let base = Base::Version(sha, checkout.store(&text)?);
            checkout.state.entries_mut().insert(path, Tracked { base, ..entry });
        } else {
            lost.insert(path);
        }
    }
    checkout.save()?;
    // With no base to merge from, a file that differs from the server's is a conflict.
    apply(checkout, &now.only(lost)).map(drop)
}

/// Makes sure that the server still has the commits that the checkout rests on. Says whether the
/// repo is there at all.
pub fn verify(checkout: &mut Checkout, remote: &Remote) -> Result<bool> {
    let state = &checkout.state;
    let is_sound = match remote.find(state.newest)? {
        Presence::NoRepo => return Ok(false),
        Presence::There => state.newest.is_some(),
        Presence::NoCommit => false,
    };
    if !is_sound {
        forget_lost_commits(checkout, remote)?;
    }
    Ok(true)
}

/// Drops each base whose commit the server does not have, as after a restore from a backup. The
/// file may then be the only copy of newer work, and must not pass for merely out of date.
pub fn forget_lost_commits(checkout: &mut Checkout, remote: &Remote) -> Result<()> {
    checkout.widen()?;
    let state = &mut checkout.state;
    if state.entries.is_empty() && state.last_pull.is_none() {
        state.newest = None;
        return Ok(());
    }
    let commits = remote.shas()?;
    let known: HashSet<_> = commits.iter().collect();
    let is_lost = |sha: Option<Sha>| sha.is_some_and(|sha| !known.contains(&sha));
    let mut has_lost = is_lost(state.newest) || is_lost(state.last_pull);
    for (path, entry) in state.entries_mut().extract_if(.., |_, entry| is_lost(entry.sha())) {
        has_lost = true;
        // The text may have been replaced here in the belief that the server had it.
        let file = checkout.project.page(entry.file(&path)).ok().flatten().map(|file| file.digest);
        let base = entry
            .base_text()
            .filter(|&base| Some(base) != file)
            .and_then(|base| checkout.project.object(base));
        base.map(|text| checkout.project.keep_copy(&path, text.as_bytes())).transpose()?;
    }
    for entry in state.entries_mut().values_mut() {
        if is_lost(entry.conflict().map(|theirs| theirs.sha)) {
            (entry.phase, has_lost) = (Phase::Idle, true);
        }
    }
    if has_lost {
        state.last_pull = None;
    }
    state.newest = commits.first().copied();
    Ok(())
}
