//! Puts right what the checkout believes about the server.

use std::collections::BTreeSet;

use super::incoming::Incoming;
use crate::client::{
    checkout::{Checkout, Digest, Entry},
    error::{Kind, Result},
    remote::{Remote, Version},
};

/// Fetches the bases of the pages that Contexo synced, for which it keeps only a commit.
pub fn adopt(checkout: &mut Checkout, remote: &Remote) -> Result<()> {
    let lacks_base =
        |entry: &Entry| !entry.sha.is_empty() && entry.base.is_none() && entry.conflict.is_none();
    let entries = checkout.state.entries.iter().filter(|(_, entry)| lacks_base(entry));
    let lacking: Vec<_> = entries.map(|(path, entry)| (path.clone(), entry.clone())).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    let now = Incoming::from(remote.pull("", &|_| {})?);
    let mut lost = BTreeSet::new();
    for (path, entry) in lacking {
        let current = now.files.get(&path);
        let file = checkout.project.page(entry.file(&path)).ok().flatten().map(|file| file.digest);
        let base = match current {
            None if !now.deleted.contains_key(&path) => {
                checkout.state.entries.remove(&path);
                continue;
            }
            Some(current)
                if current.sha == entry.sha || file == Some(Digest::of(&current.text)) =>
            {
                Some(current.clone())
            }
            _ => as_of(remote, &path, &entry.sha, current)?,
        };
        match base {
            Some(Version { sha, text }) => {
                let base = Some(checkout.store(&text)?);
                checkout.state.entries.insert(path, Entry { sha, base, ..entry });
            }
            None => drop(lost.insert(path)),
        }
    }
    checkout.save()?;
    // With no base to merge from, a file that differs from the server's is a conflict.
    now.only(lost).take_into(checkout).map(drop)
}

fn as_of(
    remote: &Remote,
    path: &str,
    sha: &str,
    current: Option<&Version>,
) -> Result<Option<Version>> {
    let found = match remote.page(path, Some(sha), None) {
        Err(error) if error.kind == Kind::Unsupported => remote.pull(sha, &|_| {}).map(|since| {
            current.filter(|_| since.files.iter().all(|file| file.path != path)).cloned()
        }),
        found => found,
    };
    match found {
        Err(error) if error.status == Some(400) => Ok(None),
        found => found,
    }
}

/// Drops each base whose commit the server does not have, as after a restore from a backup. The
/// file may then be the only copy of newer work, and must not pass for merely out of date.
pub fn forget_lost_commits(checkout: &mut Checkout, remote: &Remote) -> Result<()> {
    if checkout.state.entries.is_empty() {
        return Ok(());
    }
    let known = remote.shas()?;
    let state = &mut checkout.state;
    state.entries.retain(|_, entry| entry.sha.is_empty() || known.contains(&entry.sha));
    if !known.contains(&state.last_pull) {
        state.last_pull.clear();
    }
    Ok(())
}
