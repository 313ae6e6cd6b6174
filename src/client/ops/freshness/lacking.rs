//! Which of the branches' work that sections were written on this tree lacks.
//!
//! A squash or a rebase keeps no commit's id, so the work is looked for in the file's versions.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Instant;

use super::branch::shared_name;
use super::subject::{Subject, Work};
use super::trace;
use crate::client::code::{FileChange, History, Tip, WorkTree};
use crate::client::error::Result;
use crate::model::api::{Branch, BranchChange};

/// Of a file's versions since the branch began, this many of the first are read, and of the last.
const READ_VERSIONS: usize = 16;

/// One list for each subject. `moves` says where files that are gone are now.
pub fn lacking<'a>(
    tree: &WorkTree,
    subjects: &[Subject<'a>],
    moves: &HashMap<String, String>,
) -> Result<Vec<Vec<Work<'a>>>> {
    let mut all = Vec::from_iter(subjects.iter().map(Subject::branch_work));
    if all.iter().all(Vec::is_empty) {
        return Ok(all);
    }
    let start = Instant::now();
    let own = tree.branch().map(|name| shared_name(&name));
    for (subject, work) in subjects.iter().zip(&mut all) {
        let trunk = subject.sighting.and_then(|sighting| sighting.trunk.as_ref());
        let is_foreign = |branch: &Branch| {
            trunk.is_some_and(|it| !tree.may_be_of(it)) && tree.id_of(&branch.base).is_none()
        };
        work.retain(|(branch, _)| Some(&branch.name) != own.as_ref() && !is_foreign(branch));
    }

    // Many sections may cite one change.
    let key = |&(branch, change): &Work<'a>| (&branch.name, &branch.commit, change);
    let mut open = BTreeMap::from_iter(all.iter().flatten().map(|work| (key(work), *work)));
    let now = |change: &'a BranchChange| moves.get(&change.path).unwrap_or(&change.path).as_str();
    let hashes = tree.hashes(open.values().map(|(_, change)| now(change)))?;
    let present = |change: &'a BranchChange| {
        let path = now(change);
        hashes.get(path).map(|hash| Version { hash, code: tree.contents(path) })
    };
    open.retain(|_, (_, change)| match change.is_deletion() {
        true => tree.is_file(&change.path),
        false => !present(change).is_some_and(|version| version.shows(change)),
    });

    let since = open.values().map(|(branch, _)| branch.base_time).min().unwrap_or(0);
    let paths = open.values().flat_map(|(_, change)| [&change.path, now(change)]);
    let history = tree.history_since(&paths.collect(), since)?;
    let tips = LazyCell::new(|| Vec::from_iter(tree.tips().into_iter().chain(tree.former_tips())));
    let mut lacked = BTreeSet::new();
    for (key, (branch, change)) in open {
        // What there is no time to find out is not marked.
        if tree.is_out_of_time(start) || !history.reaches(branch.base_time) {
            continue;
        }
        let paths = BTreeSet::from([&change.path, now(change)]);
        let commits = paths.iter().flat_map(|it| commits_since(tree, &history, branch, it));
        let commits = Vec::from_iter(commits);
        let mut versions = versions(tree, &commits, change)?;
        versions.extend(present(change).filter(|it| Some(it.hash) != change.before.as_ref()));
        let has_had = |change: &BranchChange| match change.is_deletion() {
            true => commits.iter().any(|commit| commit.hash.is_none()),
            false => versions.iter().any(|version| version.shows(change)),
        };
        let has_later_work = || {
            let is_touched = !commits.is_empty() || !versions.is_empty();
            is_touched && later_changes(tree, &tips, branch, &change.path).any(|it| has_had(&it))
        };
        if !has_had(change) && !is_named_by(tree, &commits, change)? && !has_later_work() {
            lacked.insert(key);
        }
    }
    all.iter_mut().for_each(|work| work.retain(|work| lacked.contains(&key(work))));
    Ok(all)
}

struct Version<'h> {
    hash: &'h String,
    code: Option<Vec<u8>>,
}

impl Version<'_> {
    /// The branch may have gone on to rewrite some of its lines, so half of them will do. But a
    /// version that has nothing of its last step has only its earlier work.
    fn shows(&self, BranchChange { before, after, whole, last, .. }: &BranchChange) -> bool {
        let found = |trace| self.code.as_ref().map_or(0, |code| trace::found(trace, code));
        let has_most = || whole.as_ref().is_some_and(|it| 2 * found(it) >= it.hashes.len());
        Some(self.hash) == after.as_ref()
            || (before.is_none() || has_most()) && last.as_ref().is_none_or(|it| found(it) > 0)
    }
}

/// What this tree's history has done to a file since the branch left the main one.
fn commits_since<'h>(
    tree: &WorkTree,
    history: &'h History,
    Branch { base, base_time, .. }: &Branch,
    path: &str,
) -> Vec<&'h FileChange> {
    let is_later = |FileChange { commit, time, .. }: &&FileChange| match time == base_time {
        true => commit != base && tree.fork(commit, base).as_ref() != Some(commit),
        false => time > base_time,
    };
    history.changes(path).iter().filter(is_later).collect()
}

/// Those that the commits made or replaced, but for the one that the branch began with.
fn versions<'h>(
    tree: &WorkTree,
    commits: &[&'h FileChange],
    change: &BranchChange,
) -> Result<Vec<Version<'h>>> {
    let is_read = |at: usize| at < READ_VERSIONS || at + READ_VERSIONS >= commits.len();
    let has_trace = change.whole.is_some() || change.last.is_some();
    let (mut all, mut read) = (BTreeSet::new(), BTreeSet::new());
    for (at, commit) in commits.iter().enumerate() {
        for hash in commit.hash.iter().chain(&commit.before) {
            if Some(hash) != change.before.as_ref() {
                all.insert(hash);
                read.extend((has_trace && is_read(at)).then_some(hash));
            }
        }
    }
    let mut code = tree.objects(read)?;
    Ok(all.into_iter().map(|hash| Version { hash, code: code.remove(hash) }).collect())
}

/// Whether one of the commits says that it holds the one that made the change.
fn is_named_by(tree: &WorkTree, commits: &[&FileChange], change: &BranchChange) -> Result<bool> {
    let commits = commits.iter().filter(|_| !change.message.is_empty()).map(|it| &it.commit);
    let is_named = |line| change.message.contains(&trace::of_message_line(line));
    let commits = tree.objects(commits)?;
    let texts = Vec::from_iter(commits.values().map(|bytes| String::from_utf8_lossy(bytes)));
    Ok(texts.iter().flat_map(|text| text.lines()).any(is_named))
}

/// What the branch had done to the file by some later commit, if this clone has seen one.
fn later_changes<'t>(
    tree: &WorkTree,
    tips: &'t [Tip],
    branch: &'t Branch,
    path: &str,
) -> impl Iterator<Item = BranchChange> {
    const NEWEST: usize = 3;
    let mut seen = BTreeSet::from([&branch.commit]);
    let own = tips.iter().filter(|tip| tip.time >= branch.time);
    let own =
        own.filter(move |it| shared_name(&it.branch) == branch.name && seen.insert(&it.commit));
    own.take(NEWEST).filter_map(move |Tip { commit, time, .. }| {
        let is_later = *time > branch.time || tree.fork(commit, &branch.commit)? == branch.commit;
        let fork = tree.fork(is_later.then_some(commit)?, tree.revision())?;
        let start = if fork == *commit { &branch.base } else { &fork };
        let [before, after] = [start, commit].map(|it| tree.id_of(&format!("{it}:{path}")));
        let code = tree.objects(before.iter().chain(&after)).ok()?;
        let [old, new] = [&before, &after].map(|hash| code.get(hash.as_ref()?));
        let whole = old.zip(new).and_then(|(old, new)| trace::of(new, &[old]));
        (before != after).then_some(BranchChange { before, after, whole, ..<_>::default() })
    })
}
