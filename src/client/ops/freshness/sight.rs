//! Records the code that sections cite, as it is when they are written or confirmed.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::json;

use super::lacking::lacking;
use super::locate::{Place, locate};
use super::subject::{Subject, Work, linked_files};
use super::{PATIENCE, branch, names};
use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::client::ops::ci::{Job, main_branch};
use crate::client::remote::Remote;
use crate::model::PagePath;
use crate::model::api::{Branch, MAX_SIGHTINGS_BYTES, SeenFile, Sighting};
use crate::model::citation::{Claim, name_hash};

/// Of one section.
const MAX_BRANCHES: usize = 4;

/// The sections of `text` that may cite something, and that `base` does not have as they are.
pub fn written_claims(base: &str, text: &str) -> Vec<Claim> {
    let (mut claims, is_shared) = (Claim::all_in(text), is_in(base));
    claims.retain(|it| (it.cites() || linked_files(it).next().is_some()) && !is_shared(it));
    claims
}

/// Tells whether `text` has a section just as it is. The text is not read until that is asked.
pub(super) fn is_in(text: &str) -> impl Fn(&Claim) -> bool {
    let key = |claim: &Claim| (claim.heading.clone(), claim.digest.clone());
    let known =
        LazyCell::new(move || HashSet::<_>::from_iter(Claim::outlines_in(text).iter().map(key)));
    move |claim| known.contains(&key(claim))
}

/// A page that is being pushed.
pub struct Writing {
    pub path: PagePath,
    /// Where the server has it, if it does.
    pub origin: Option<PagePath>,
    pub claims: Vec<Claim>,
}

/// As many as a push may carry. A section without one is judged by the project's history.
pub fn for_push(tree: &WorkTree, remote: &Remote, pages: &[Writing]) -> Result<Vec<Sighting>> {
    let shared = pages.iter().filter(|it| !it.claims.is_empty()).filter_map(|it| it.origin.clone());
    let known = remote.freshness(&Vec::from_iter(shared), PATIENCE).unwrap_or_default();
    let mut subjects = Vec::new();
    for Writing { path, origin, claims } in pages {
        let origin = origin.as_deref().unwrap_or_default();
        subjects.extend(claims.iter().map(|claim| (path, Subject::new(origin, claim, &known))));
    }
    let mut room = MAX_SIGHTINGS_BYTES - "[]".len();
    let fits = |sighting: &Sighting| {
        room = room.saturating_sub(json!(sighting).to_string().len() + 1);
        room > 0
    };
    let mut all = sightings(tree, &subjects)?;
    let subjects = Vec::from_iter(subjects.iter().map(|(_, subject)| *subject));
    let lacked = lacking(tree, &subjects, &HashMap::new())?;
    for ((sighting, subject), work) in all.iter_mut().zip(&subjects).zip(lacked) {
        keep_branches(sighting, subject, &work);
    }
    Ok(all
        .into_iter()
        .filter(|it| !it.files.is_empty() || !it.known_gone.is_empty() || !it.branches.is_empty())
        .take_while(fits)
        .collect())
}

/// One for each subject, under the name that its page is given. They hold only paths, hashes and a
/// branch's name.
pub(super) fn sightings(
    tree: &WorkTree,
    subjects: &[(&PagePath, Subject)],
) -> Result<Vec<Sighting>> {
    let (mut cited, mut located) = (Vec::new(), Vec::new());
    for (page, subject) in subjects {
        let (mut paths, mut places) = (BTreeSet::new(), Vec::new());
        for citation in &subject.claim.mentions.citations {
            let place = locate(tree, page, citation, subject.seen_files())?;
            if let Some(path) = &place.present
                && tree.is_tracked(path)?
            {
                paths.insert(path.clone());
            }
            places.push((citation, place));
        }
        // A link to a branch's new document would be dead for everyone else.
        for citation in linked_files(subject.claim) {
            let present = Some(format!("{}{}", tree.prefix, citation.tail()));
            places.push((citation, Place { present, ..Place::default() }));
        }
        cited.push(paths);
        located.push(places);
    }
    let hashes = tree.hashes(cited.iter().flatten().map(String::as_str))?;
    let main = if subjects.is_empty() { None } else { main_branch(tree, Job::current().as_ref()) };
    let trunk = main.as_ref().and_then(|main| tree.trunk(main));
    let mut branches = match main.as_ref().zip(trunk.as_ref()) {
        Some((main, (base, _))) => branch::work_on(tree, main, base, &located)?.into_iter(),
        None => Default::default(),
    };
    let on_trunk = |path: &str| Some(format!("{}:{path}", trunk.as_ref()?.0));
    let all_names =
        subjects.iter().flat_map(|(_, it)| &it.claim.mentions.names).map(String::as_str);
    let objects = hashes.keys().filter_map(|path| on_trunk(path)).collect();
    let found = names::in_objects(tree, objects, &all_names.collect())?;

    let sighting = |(&(page, subject), paths): (&(&PagePath, Subject), &BTreeSet<String>)| {
        let mentions = &subject.claim.mentions;
        let seen = |path: &String| {
            let had = on_trunk(path).and_then(|object| found.get(&object));
            let own = had.map(|had| had.iter().filter(|name| mentions.names.contains(**name)));
            let on_trunk = own.map(|names| names.map(|name| name_hash(name)).collect());
            Some(SeenFile {
                path: path.clone(),
                hash: hashes.get(path.as_str())?.clone(),
                on_trunk,
            })
        };
        let mut sighting = Sighting {
            files: paths.iter().filter_map(seen).collect(),
            trunk: trunk.as_ref().map(|(_, trunk)| trunk.clone()),
            branches: branches.next().flatten().into_iter().collect(),
            ..blank(page, subject.claim)
        };
        if let Some(earlier) = subject.sighting {
            keep_evidence(&mut sighting, earlier, &subject);
        }
        sighting
    };
    Ok(subjects.iter().zip(&cited).map(sighting).collect())
}

/// For a section that is confirmed with no look at any code. What was known of its code stays.
pub(super) fn without_code(page: &PagePath, subject: &Subject) -> Sighting {
    let mut sighting = blank(page, subject.claim);
    if let Some(earlier) = subject.sighting {
        keep_evidence(&mut sighting, earlier, subject);
        keep_branches(&mut sighting, subject, &subject.branch_work());
    }
    sighting
}

fn blank(page: &PagePath, claim: &Claim) -> Sighting {
    Sighting {
        page: page.clone(),
        heading: claim.heading.clone(),
        namesakes: claim.namesakes,
        digest: claim.digest.clone(),
        files: Vec::new(),
        trunk: None,
        known_gone: BTreeSet::new(),
        branches: Vec::new(),
    }
}

/// An earlier sighting may be all that tells of what is gone, or is on another branch. So what it
/// knew of the files and names that are still mentioned goes into the new one.
fn keep_evidence(sighting: &mut Sighting, earlier: &Sighting, subject: &Subject) {
    let (mentions, is_cited) = (&subject.claim.mentions, subject.cited());
    let named = BTreeSet::from_iter(mentions.names.iter().map(|name| name_hash(name)));
    let known = earlier.known_gone.iter().filter(|it| is_cited(it) || mentions.names.contains(*it));
    sighting.known_gone.extend(known.cloned());
    sighting.trunk = sighting.trunk.take().or_else(|| earlier.trunk.clone());
    let mut unseen = named.clone();
    for name in sighting.files.iter().flat_map(|file| file.on_trunk.iter().flatten()) {
        unseen.remove(name);
    }
    for old in &earlier.files {
        let on_trunk = old.on_trunk.as_ref().map(|names| names & &named);
        match (sighting.files.iter_mut().find(|file| file.path == old.path), on_trunk) {
            (Some(SeenFile { on_trunk: Some(names), .. }), Some(more)) => names.extend(more),
            (Some(_), _) => {}
            (None, on_trunk) => {
                let had_a_name = on_trunk.as_ref().is_some_and(|names| !names.is_disjoint(&unseen));
                let is_wanted = had_a_name || is_cited(&old.path);
                sighting.files.extend(is_wanted.then(|| SeenFile { on_trunk, ..old.clone() }));
            }
        }
    }
}

/// An edit by someone who lacks a branch's work does not make the text true of their code.
fn keep_branches(sighting: &mut Sighting, subject: &Subject, lacked: &[Work]) {
    for work in lacked.chunk_by(|(one, _), (other, _)| one.name == other.name) {
        let changes = work.iter().map(|&(_, change)| change.clone()).collect();
        if sighting.branches.iter().all(|own| own.name != work[0].0.name) {
            sighting.branches.push(Branch { changes, ..work[0].0.clone() });
        }
    }
    sighting.branches.truncate(MAX_BRANCHES);
    // So it is still the branch's version of each file that a later change is measured from.
    let paths = HashSet::<_>::from_iter(lacked.iter().map(|(_, change)| &change.path));
    for file in sighting.files.iter_mut().filter(|file| paths.contains(&file.path)) {
        if let Some(earlier) = subject.seen(&file.path) {
            file.hash.clone_from(&earlier.hash);
        }
    }
}
