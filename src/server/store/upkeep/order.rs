//! Sorting objects into groups. A delta's base is always in the same group.

use std::collections::{BTreeMap, HashMap, HashSet};

use git2::{ObjectType, Oid, Repository};

use crate::server::error::Result;

/// libgit2 has no setting for the length of delta chains, so a small group is what bounds them.
/// A page's first read undoes at most this many deltas.
const BLOBS_PER_GROUP: usize = 20;
/// Requests read only the newest trees and commits, so these can be packed for size.
const OTHERS_PER_GROUP: usize = 400;

/// Successive versions of one file or folder, newest first; or commits.
pub fn delta_groups(git: &Repository, objects: &HashSet<Oid>) -> Result<Vec<Vec<Oid>>> {
    let odb = git.odb()?;
    let mut commits = HashMap::new();
    for &id in objects {
        if odb.read_header(id)?.1 == ObjectType::Commit {
            let commit = git.find_commit(id)?;
            commits.insert(id, (commit.parent_ids().next(), commit.tree_id()));
        }
    }
    let commits = newest_first(commits);
    let mut unplaced = objects.clone();
    let mut versions = BTreeMap::<(bool, Vec<u8>), Vec<Oid>>::new();
    for &(commit, root) in &commits {
        unplaced.remove(&commit);
        // Only what is being packed is opened, so the rest of the history costs nothing.
        let mut folders = Vec::from_iter(unplaced.remove(&root).then(|| (Vec::new(), root)));
        while let Some((folder, tree)) = folders.pop() {
            for entry in git.find_tree(tree)?.iter().filter(|entry| unplaced.remove(&entry.id())) {
                let path = [&folder, &b"/"[..], entry.name_bytes()].concat();
                if entry.kind() == Some(ObjectType::Tree) {
                    folders.push((path, entry.id()));
                } else {
                    versions.entry((true, path)).or_default().push(entry.id());
                }
            }
            versions.entry((false, folder)).or_default().push(tree);
        }
    }
    let commits: Vec<_> = commits.into_iter().map(|(commit, _)| commit).collect();
    // What no commit here leads to: the start of a push in flight, or the rest of a failed one.
    let strays = Vec::from_iter(unplaced);
    let files = versions.iter().flat_map(|((is_blob, _), versions)| {
        versions.chunks(if *is_blob { BLOBS_PER_GROUP } else { OTHERS_PER_GROUP })
    });
    let groups =
        commits.chunks(OTHERS_PER_GROUP).chain(files).chain(strays.chunks(BLOBS_PER_GROUP));
    Ok(groups.map(<[Oid]>::to_vec).collect())
}

/// Each commit with its tree. By parents, not by time: many commits share a second.
fn newest_first(mut commits: HashMap<Oid, (Option<Oid>, Oid)>) -> Vec<(Oid, Oid)> {
    let parents: HashSet<_> = commits.values().filter_map(|(parent, _)| *parent).collect();
    let tips: Vec<_> = commits.keys().filter(|id| !parents.contains(id)).copied().collect();
    let mut ordered = Vec::new();
    for tip in tips {
        let mut next = Some(tip);
        while let Some((id, (parent, tree))) = next.and_then(|id| commits.remove_entry(&id)) {
            ordered.push((id, tree));
            next = parent;
        }
    }
    ordered
}
