//! Gives files the names that their pages have on the server, so that an edit follows its page.

use std::collections::{BTreeMap, BTreeSet};

use super::fields::name_in_fields;
use super::incoming::{Effect, Planned, ServerChanges, Taken, carry_out};
use crate::client::checkout::{Checkout, Step, Tracked};
use crate::client::error::Result;
use crate::model::fold;

/// From where, to where.
pub type Moving<'a> = BTreeMap<&'a String, &'a String>;

impl ServerChanges {
    /// Leaves in `moving` those whose new names are in use here.
    pub(super) fn follow_moves(
        &self,
        checkout: &mut Checkout,
        moving: &mut Moving,
    ) -> Result<Vec<Taken>> {
        self.drop_second_copies(checkout, moving.values().copied())?;
        let mut taken = Vec::new();
        // One page may be waiting for the name of another.
        while let moves = free_moves(checkout, moving)
            && !moves.is_empty()
        {
            taken.extend(carry_out(checkout, moves)?);
        }
        taken.extend(swap_names(checkout, moving)?);
        Ok(taken)
    }

    /// A page whose move had to wait may have been fetched under its new name meanwhile.
    fn drop_second_copies<'a>(
        &self,
        checkout: &mut Checkout,
        targets: impl Iterator<Item = &'a String>,
    ) -> Result<()> {
        let planned = targets.filter_map(|to| {
            let entry = checkout.state.entries.get(to)?;
            let is_another = entry.sha.is_some() && self.deleted.contains_key(to);
            if is_another || entry.has_left() {
                return None;
            }
            let step = match checkout.project.page(to).ok()? {
                Some(file) => (entry.base == Some(file.digest)).then(|| Step::remove(&file))?,
                None => Step::default(),
            };
            Some((to.clone(), Ok((step.untrack(to), None))))
        });
        let planned = planned.collect();
        carry_out(checkout, planned).map(drop)
    }

    /// A move made here cannot end on a name that the server has given to another page. The file
    /// goes back, or if its old name is in use again, to a name like the one that it was to have.
    pub(super) fn undo_blocked_moves(&self, checkout: &mut Checkout) -> Result<Vec<Taken>> {
        let entries = &checkout.state.entries;
        if entries.values().all(|entry| entry.moved_to.is_none()) {
            return Ok(Vec::new());
        }
        let is_vacated =
            |to: &String| entries.get(to).is_some_and(|holder| holder.moved_to.is_some());
        let arriving = self.files.keys().filter(|path| !is_vacated(path));
        let arriving: BTreeSet<_> = arriving.map(|path| fold(path)).collect();
        let is_blocked = |to: &String| arriving.contains(&fold(to));
        let blocked =
            entries.iter().filter(|(_, entry)| entry.moved_to.as_ref().is_some_and(is_blocked));
        let blocked: Vec<_> = blocked.map(|(path, entry)| (path.clone(), entry.clone())).collect();
        let mut taken = Vec::new();
        for (origin, entry) in blocked {
            let from = entry.file(&origin).to_owned();
            let is_free = checkout.state.owner_of(&origin).is_none()
                && !checkout.project.file(&origin).exists();
            let path = if is_free { origin.clone() } else { spare_name(checkout, &from) };
            let entry =
                Tracked { moved_to: (!is_free).then(|| path.clone()), stamp: None, ..entry };
            if checkout.project.file(&from).exists() {
                checkout.apply_one(Step::rename(&from, &path).track(&origin, entry))?;
                checkout.apply_one(name_in_fields(&checkout.project.existing_page(&path)?))?;
            } else {
                checkout.apply_one(Step::default().track(&origin, entry))?;
            }
            taken.push(Taken { path, effect: Effect::Unmoved { from } });
        }
        Ok(taken)
    }
}

/// Takes out the moves whose new names are free, each with its step.
fn free_moves(checkout: &Checkout, moving: &mut Moving) -> Vec<(String, Result<Planned>)> {
    let (state, mut claimed) = (&checkout.state, BTreeSet::new());
    let free = moving.extract_if(.., |&from, &mut to| {
        !state.entries.contains_key(to)
            && (state.entries[from].has_left()
                || state.owner_of(to).is_none() && matches!(checkout.project.page(to), Ok(None)))
            && claimed.insert(to)
    });
    let plan = |(from, to): (&String, &String)| {
        let entry = &state.entries[from];
        let step = if entry.has_left() { Step::default() } else { carry(checkout, from, to) };
        let moved_to = entry.moved_to.clone().filter(|target| target != to);
        let step = step.untrack(from).track(to, Tracked { moved_to, stamp: None, ..entry.clone() });
        (to.clone(), Ok((step, Some(Effect::Moved { from: from.clone() }))))
    };
    free.map(plan).collect()
}

/// Takes out the moves that each wait for the next, in a ring. Their entries all move at once, and
/// their files by way of spare names. Between two steps, those are moves made here like any other.
fn swap_names(checkout: &mut Checkout, moving: &mut Moving) -> Result<Vec<Taken>> {
    let targets: BTreeSet<_> = moving.values().copied().collect();
    let is_at_home =
        |path: &String| checkout.state.entries.get(path).is_some_and(|entry| !entry.has_left());
    // A new file that has one of the names breaks the ring.
    let next = |from: &String| {
        let has_room = |to: &String| {
            !is_at_home(from) || is_at_home(to) || !checkout.project.file(to).exists()
        };
        moving.get(from).filter(|to| has_room(to))
    };
    let is_in_ring = |from: &String| {
        let mut onward = std::iter::successors(next(from), |&&to| next(to)).take(moving.len());
        targets.contains(from) && onward.any(|&to| to == from)
    };
    let ring: Vec<_> =
        moving.iter().map(|(&from, &to)| (from, to)).filter(|(from, _)| is_in_ring(from)).collect();
    if ring.is_empty() {
        return Ok(Vec::new());
    }
    let (mut rekey, mut carried) = (Step::default(), Vec::new());
    for &(from, to) in &ring {
        moving.remove(from);
        let mut entry = Tracked { stamp: None, ..checkout.state.entries[from].clone() };
        if !entry.has_left() {
            entry.moved_to = Some(from.clone());
            carried.push(to);
        }
        rekey = rekey.track(to, entry);
    }
    checkout.apply_one(rekey)?;
    for is_home in [false, true] {
        for &path in &carried {
            let entry = checkout.state.entries[path].clone();
            if is_home && checkout.project.file(path).exists() {
                continue;
            }
            let place = if is_home { path.clone() } else { spare_name(checkout, path) };
            let step = carry(checkout, entry.file(path), &place);
            checkout.apply_one(
                step.track(path, Tracked { moved_to: (!is_home).then_some(place), ..entry }),
            )?;
        }
    }
    let moved = |(from, to): (&String, &String)| Taken {
        path: to.clone(),
        effect: Effect::Moved { from: from.clone() },
    };
    Ok(ring.into_iter().map(moved).collect())
}

fn carry(checkout: &Checkout, from: &str, to: &str) -> Step {
    if checkout.project.file(from).exists() {
        Step::rename(from, to)
    } else {
        Step::default().departs(from, Some(to))
    }
}

/// `plan-2.md` for `plan.md`, or the first after it that nothing here has.
fn spare_name(checkout: &Checkout, path: &str) -> String {
    let is_free = |name: &String| {
        let state = &checkout.state;
        !state.entries.contains_key(name)
            && state.owner_of(name).is_none()
            && !checkout.project.file(name).exists()
    };
    let mut names = (2..).map(|number| format!("{}-{number}.md", path.trim_end_matches(".md")));
    names.find(is_free).unwrap_or_default()
}
