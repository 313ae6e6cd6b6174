//! Finds out what became of pushes that got no answer, before anything else is synced.
//!
//! A text that landed is what the file and the server's page both descend from, whatever has been
//! done to either since. So it becomes the base, and the rest is an ordinary pull.

use std::collections::BTreeSet;

use super::apply::apply;
use super::effect::PageEffect;
use super::news::News;
use crate::client::checkout::{Base, Checkout, Location, Phase, Step, Tracked};
use crate::client::error::Result;
use crate::client::remote::Remote;

pub fn settle(checkout: &mut Checkout, remote: &Remote) -> Result<Vec<PageEffect>> {
    let sent = checkout.state.entries.values().filter_map(Tracked::sent);
    let mut effects = Vec::new();
    for push_id in BTreeSet::from_iter(sent.map(|sent| sent.push_id.clone())) {
        effects.extend(record(checkout, &push_id, News::of(remote.outcome(&push_id)?)?)?);
    }
    Ok(effects)
}

/// `landed` is what the push changed.
fn record(checkout: &mut Checkout, push_id: &str, mut landed: News) -> Result<Vec<PageEffect>> {
    let (mut steps, mut stored) = (Vec::new(), News::default());
    if landed.head.is_some() {
        // Which recorded commit is the newest is now unknown, so the next sync checks them all.
        checkout.state.newest = None;
    }
    for (path, entry) in checkout.state.entries.iter() {
        let Some(sent) = entry.sent().filter(|sent| sent.push_id == push_id) else { continue };
        let step = Step::default().untrack(path);
        steps.push(match (sent.text, landed.written.remove(&sent.path)) {
            (Some(text), Some(version)) => {
                // It stays unanswered, at its old commit, until the file has what the server merged.
                let base = Base::Version(entry.sha().unwrap_or(version.sha), text);
                let location = match entry.location {
                    Location::Removed => Location::Removed,
                    _ => Location::of(entry.file(path), &sent.path),
                };
                stored.written.insert(sent.path.clone(), version);
                step.track(&sent.path, Tracked { base, location, ..entry.clone() })
            }
            (None, _) if landed.gone.contains_key(path) => step,
            _ if entry.sha().is_none() => step,
            _ => step.track(path, Tracked { phase: Phase::Idle, ..entry.clone() }),
        });
    }
    checkout.apply(steps)?;
    apply(checkout, &stored)
}
