//! Finds out what became of pushes that got no answer, before anything else is synced.
//!
//! A text that landed is what the file and the server's page both descend from, whatever has been
//! done to either since. So it becomes the base, and the rest is an ordinary pull.

use std::collections::{BTreeMap, BTreeSet};

use super::fetch::fetch;
use super::incoming::{ServerChanges, Taken};
use crate::client::checkout::{Checkout, SentIn, Step, Tracked};
use crate::client::error::Result;
use crate::client::remote::Remote;
use crate::model::merge::merge;

pub fn settle(checkout: &mut Checkout, remote: &Remote) -> Result<Vec<Taken>> {
    let mut pushes = BTreeMap::<_, Vec<String>>::new();
    for (path, entry) in checkout.state.entries.iter().filter(|(_, entry)| entry.is_unanswered()) {
        let push_id = entry.sent_in.as_ref().map(|sent_in| sent_in.push_id.clone());
        pushes.entry(push_id).or_default().push(path.clone());
    }
    let mut taken = Vec::new();
    for (push_id, paths) in pushes {
        let landed = match push_id {
            Some(id) if remote.server.supports("sync.outcome")? => remote.outcome(&id)?.into(),
            _ => guess(checkout, remote, &paths)?,
        };
        taken.extend(record(checkout, paths, landed)?);
    }
    Ok(taken)
}

/// `landed` is what the push changed.
fn record(
    checkout: &mut Checkout,
    paths: Vec<String>,
    mut landed: ServerChanges,
) -> Result<Vec<Taken>> {
    let (mut steps, mut stored) = (Vec::new(), ServerChanges::default());
    if landed.head.is_some() {
        // That commit may be the newest that is recorded here, or may not.
        checkout.state.newest = None;
    }
    for path in paths {
        let Some(entry) = checkout.state.entries.get(&path).cloned() else { continue };
        let target = target_of(&path, &entry).to_owned();
        let step = Step::default().untrack(&path);
        steps.push(match (entry.sent, landed.files.remove(&target)) {
            (Some(sent), Some(version)) => {
                stored.files.insert(target.clone(), version);
                // It stays unanswered until the file has taken in what the server merged.
                let moved_to = Some(entry.file(&path).to_owned())
                    .filter(|file| *file != target && !entry.removed);
                let sent_in =
                    entry.sent_in.clone().map(|sent_in| SentIn { path: target.clone(), ..sent_in });
                step.track(
                    &target,
                    Tracked { base: Some(sent), moved_to, sent_in, stamp: None, ..entry },
                )
            }
            (None, _) if landed.deleted.contains_key(&path) => step,
            _ if entry.sha.is_none() => step,
            _ => step.track(&path, entry.answered()),
        });
    }
    checkout.apply(steps)?;
    stored.take_into(checkout)
}

fn target_of<'a>(path: &'a str, entry: &'a Tracked) -> &'a str {
    entry.sent_in.as_ref().map_or(path, |sent_in| &sent_in.path)
}

/// An older server keeps no push's id. All that can be asked is whether its text has the change.
fn guess(checkout: &mut Checkout, remote: &Remote, paths: &[String]) -> Result<ServerChanges> {
    let mut now = fetch(checkout, remote, false, &|_| {})?;
    let text = |digest: Option<_>| checkout.project.object(digest?);
    let has_landed = |path: &String| {
        let entry = checkout.state.entries.get(path)?;
        let (target, sent) = (target_of(path, entry), text(entry.sent)?);
        let theirs = &now.files.get(target)?.text;
        let has_change =
            |base: String| merge(&base, theirs, &sent).is_ok_and(|merged| merged == *theirs);
        let is_in_place = target == path || now.deleted.contains_key(path);
        (is_in_place && (sent == *theirs || text(entry.base).is_some_and(has_change)))
            .then(|| target.to_owned())
    };
    let landed: BTreeSet<_> = paths.iter().filter_map(has_landed).collect();
    now.files.retain(|path, _| landed.contains(path));
    now.deleted.retain(|_, gone| gone.moved_to.is_none());
    Ok(now)
}
