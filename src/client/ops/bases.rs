//! Puts right what the checkout believes about the server.

use std::collections::{BTreeSet, HashSet};

use super::incoming::ServerChanges;
use crate::client::checkout::{Checkout, TextId, Tracked};
use crate::client::error::{Kind, Result};
use crate::client::remote::{Presence, Remote, ServerPage};
use crate::model::Sha;

pub fn is_lacking(entry: &Tracked) -> bool {
    entry.sha.is_some() && entry.base.is_none() && entry.conflict.is_none()
}

/// Fetches the bases of the pages that Contexo synced, for which it keeps only a commit.
pub fn adopt(checkout: &mut Checkout, remote: &Remote) -> Result<()> {
    let entries = checkout.state.entries.iter().filter(|(_, entry)| is_lacking(entry));
    let lacking: Vec<_> = entries.map(|(path, entry)| (path.clone(), entry.clone())).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    let now = ServerChanges::from(remote.pull(None, &|_| {})?);
    let mut lost = BTreeSet::new();
    checkout.state.newest = None;
    for (path, entry) in lacking {
        let current = now.files.get(&path);
        let file = checkout.project.page(entry.file(&path)).ok().flatten().map(|file| file.digest);
        let base = match current {
            None if !now.deleted.contains_key(&path) => {
                checkout.state.entries.remove(&path);
                continue;
            }
            Some(current)
                if current.sha == entry.sha || file == Some(TextId::of(&current.text)) =>
            {
                Some(current.clone())
            }
            _ => entry.sha.map_or(Ok(None), |sha| as_of(remote, &path, sha, current))?,
        };
        match base {
            Some(ServerPage { sha, text }) => {
                let base = Some(checkout.store(&text)?);
                checkout.state.entries.insert(path, Tracked { sha, base, ..entry });
            }
            None => {
                lost.insert(path);
            }
        }
    }
    checkout.save()?;
    // With no base to merge from, a file that differs from the server's is a conflict.
    now.only(lost).take_into(checkout).map(drop)
}

fn as_of(
    remote: &Remote,
    path: &str,
    sha: Sha,
    current: Option<&ServerPage>,
) -> Result<Option<ServerPage>> {
    let found = match remote.page_that_was_at(path, sha) {
        Err(error) if error.kind == Kind::Unsupported => {
            remote.pull(Some(sha), &|_| {}).map(|since| {
                current.filter(|_| since.files.iter().all(|file| file.path != path)).cloned()
            })
        }
        found => found,
    };
    match found {
        Err(error) if error.status() == Some(400) => Ok(None),
        found => found,
    }
}

/// Makes sure that the server still has the commits that the checkout rests on. Says whether the
/// repo is there at all.
pub fn verify(checkout: &mut Checkout, remote: &Remote) -> Result<bool> {
    let state = &checkout.state;
    let is_sound = match remote.find(state.newest)? {
        Presence::NoRepo => return Ok(false),
        Presence::There => state.newest.is_some(),
        Presence::NoCommit | Presence::Unsaid => false,
    };
    if !is_sound {
        forget_lost_commits(checkout, remote)?;
    }
    Ok(true)
}

/// Drops each base whose commit the server does not have, as after a restore from a backup. The
/// file may then be the only copy of newer work, and must not pass for merely out of date.
pub fn forget_lost_commits(checkout: &mut Checkout, remote: &Remote) -> Result<()> {
    let state = &mut checkout.state;
    if state.entries.is_empty() && state.last_pull.is_none() {
        state.newest = None;
        return Ok(());
    }
    let commits = remote.shas()?;
    let known: HashSet<_> = commits.iter().collect();
    let is_lost = |sha: Option<Sha>| sha.is_some_and(|sha| !known.contains(&sha));
    let mut has_lost = is_lost(state.newest) || is_lost(state.last_pull);
    for (path, entry) in state.entries.extract_if(.., |_, entry| is_lost(entry.sha)) {
        has_lost = true;
        // The text may have been replaced here in the belief that the server had it.
        let file = checkout.project.page(entry.file(&path)).ok().flatten().map(|file| file.digest);
        let base = entry
            .base
            .filter(|&base| Some(base) != file)
            .and_then(|base| checkout.project.object(base));
        base.map(|text| checkout.project.keep_copy(&path, text.as_bytes())).transpose()?;
    }
    for entry in state.entries.values_mut() {
        has_lost |= entry.conflict.take_if(|theirs| is_lost(theirs.sha)).is_some();
    }
    if has_lost {
        state.last_pull = None;
    }
    state.newest = commits.first().copied();
    Ok(())
}
