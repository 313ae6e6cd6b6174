//! Records what the writer's branch has done to the files that sections cite.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::locate::Place;
use super::trace;
use crate::client::checkout::variable;
use crate::client::code::{FileChange, MainBranch, WorkTree};
use crate::client::error::Result;
use crate::client::ops::ci::Job;
use crate::model::api::{Branch, BranchChange};
use crate::model::citation::Citation;
use crate::model::file_name_of;
use crate::model::secret::mask;

/// Set in a pull request's job by GitHub and GitLab.
const PULL_REQUEST_BRANCH: [&str; 2] = ["GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"];
const MAX_NAME_CHARS: usize = 100;
/// A shorter subject, such as `fix tests`, may be anyone's.
const MIN_SUBJECT_WORDS: usize = 3;

/// A branch's name as the team is told it.
pub fn shared_name(name: &str) -> String {
    mask(name).chars().take(MAX_NAME_CHARS).collect()
}

/// For each section, given where its citations lead: the tree's branch, if that has changed any of
/// those files since it left the main branch at `base`.
pub fn work_on(
    tree: &WorkTree,
    main: &MainBranch,
    base: &str,
    sections: &[Vec<(&Citation, Place)>],
) -> Result<Vec<Option<Branch>>> {
    let Some((name, head)) = name(tree, main, base).zip(tree.head.as_ref()) else {
        return Ok(Vec::new());
    };
    let changed = tree.changed_since(base)?;
    let mut deleted = HashMap::<_, Vec<_>>::new();
    for path in changed.keys() {
        if !tree.has(path)? {
            deleted.entry(file_name_of(path)).or_default().push(path);
        }
    }
    let meant = |(citation, place): &(&Citation, Place)| {
        let gone = place.absent.iter().find(|path| changed.contains_key(*path));
        let named = deleted.get(file_name_of(citation.tail())).into_iter().flatten();
        let mut alike = named.filter(|path| Path::new(path).ends_with(citation.tail()));
        let only = alike.next().filter(|_| alike.next().is_none()).copied();
        gone.or(place.present.as_ref()).or(only).cloned()
    };
    let cited = sections.iter().map(|places| BTreeSet::from_iter(places.iter().filter_map(meant)));
    let cited = Vec::from_iter(cited);
    let changes = changes(tree, base, &changed, cited.iter().flatten().collect())?;
    let (base_time, time) = (tree.time(base)?, tree.time(head)?);
    let branch = |paths: &BTreeSet<String>| {
        let changes = Vec::from_iter(paths.iter().filter_map(|it| changes.get(&**it)).cloned());
        let (name, base, commit) = (shared_name(&name), base.to_owned(), head.clone());
        let branch = Branch { name, base, base_time, commit, time, changes };
        // The server would refuse the whole push for a path with a control character in it.
        (!branch.changes.is_empty() && branch.is_well_formed()).then_some(branch)
    };
    Ok(cited.iter().map(branch).collect())
}

/// `None` on the main branch.
fn name(tree: &WorkTree, main: &MainBranch, base: &str) -> Option<String> {
    let detached = || {
        let head = tree.head.as_deref().filter(|&head| head != base)?;
        let of_job = Job::current().and_then(|job| {
            let named = PULL_REQUEST_BRANCH.into_iter().find_map(variable);
            named.or_else(|| job.branch_of(head).map(str::to_owned))
        });
        let here = || Some(tree.tips().into_iter().find(|tip| tip.commit == head)?.branch);
        Some(of_job.or_else(here).unwrap_or_else(|| format!("(detached at {head:.7})")))
    };
    tree.branch().or_else(detached).filter(|name| !main.is_called(name))
}

/// Of those of the files that differ from `base`.
fn changes<'p>(
    tree: &WorkTree,
    base: &str,
    changed: &HashMap<String, Option<String>>,
    paths: BTreeSet<&'p String>,
) -> Result<BTreeMap<&'p str, BranchChange>> {
    let (mut tracked, mut untracked) = (BTreeSet::new(), Vec::new());
    for path in paths {
        if changed.contains_key(path) {
            tracked.insert(path.as_str());
        } else if tree.is_file(path) && !tree.is_tracked(path)? && !tree.is_left_out(path)? {
            untracked.push(path);
        }
    }
    let ignored = tree.ignored(untracked.iter().copied());
    // Of a file that git does not track yet, nothing is told but the path that the section gives.
    let added = |path: &'p String| (&**path, BranchChange { path: path.clone(), ..<_>::default() });
    untracked.retain(|path| !ignored.contains(*path));
    let mut changes = BTreeMap::from_iter(untracked.into_iter().map(added));
    if tracked.is_empty() {
        return Ok(changes);
    }

    let hashes = tree.hashes(tracked.iter().copied())?;
    let (history, subjects) = (tree.history_after(&tracked, base)?, tree.subjects()?);
    let mut steps = Vec::new();
    for path in tracked {
        let (before, after) = (changed[path].as_ref(), hashes.get(path));
        // What is there and has no hash is a link, or the like.
        if before == after || after.is_none() && tree.has(path)? {
            continue;
        }
        let newest = history.changes(path).first();
        let committed = newest.filter(|it| it.hash.as_ref() == after);
        let previous = committed.map_or(newest.map(|it| &it.hash), |it| Some(&it.before));
        let previous = previous.and_then(Option::as_ref).filter(|&it| Some(it) != before);
        steps.push((path, before, previous, after, committed));
    }
    let old = steps.iter().filter(|(path, ..)| tree.is_readable(path));
    let old =
        tree.objects(old.flat_map(|&(_, before, previous, ..)| [before, previous]).flatten())?;
    for (path, before, previous, after, committed) in steps {
        let code = tree.contents(path);
        let since = |versions: &[&String]| {
            let versions = versions.iter().map(|&hash| Some(old.get(hash)?.as_slice()));
            trace::of(code.as_ref()?, &versions.collect::<Option<Vec<_>>>()?)
        };
        let change = BranchChange {
            path: path.to_owned(),
            before: before.cloned(),
            after: after.cloned(),
            whole: before.and_then(|before| since(&[before])),
            last: previous.and_then(|it| since(&Vec::from_iter(before.into_iter().chain([it])))),
            message: committed.map(|it| message_lines(it, &subjects)).unwrap_or_default(),
        };
        changes.insert(path, change);
    }
    Ok(changes)
}

/// What the message of a squash may repeat of a commit. `git merge --squash` also gives its id.
fn message_lines(change: &FileChange, subjects: &HashMap<String, String>) -> BTreeSet<u32> {
    let is_telling = |subject: &&String| {
        subject.split_whitespace().count() >= MIN_SUBJECT_WORDS
            && subjects.values().filter(|other| other == subject).count() == 1
    };
    let subject = subjects.get(&change.commit).filter(is_telling).cloned();
    let lines = subject.into_iter().chain([format!("commit {}", change.commit)]);
    lines.map(|line| trace::of_message_line(&line)).collect()
}
