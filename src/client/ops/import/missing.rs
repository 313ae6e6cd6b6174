//! What has become of the originals that were imported before, and are not here.
//!
//! That a file is not here proves nothing: this may be another branch, an old commit or another
//! project. So one counts as deleted only if this tree's history shows that.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::here::Here;
use super::known::{Known, Last};
use super::originals::{Found, Original};
use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::client::files::{PathExt, fault_in_path};
use crate::model::api::PulledFile;
use crate::model::diff::alike_texts;
use crate::model::is_note;
use crate::model::lines::with_line_end;

pub struct Missing<'a> {
    pub last: &'a Last,
    /// `None` if the team has deleted it.
    pub page: Option<&'a PulledFile>,
    /// Whether the import names its file, or a folder above that.
    pub is_named: bool,
    /// It has moved, and another file has its name.
    pub is_replaced: bool,
    pub whereabouts: Whereabouts,
}

#[derive(PartialEq)]
pub enum Whereabouts {
    /// To this file, which the import may not name.
    Moved(String),
    Deleted,
    /// It has moved to this file, which the import passes over.
    PutAway(String),
    /// Its deletion is in no commit yet.
    Uncommitted,
    Unknown,
}

/// `newcomers` are the originals that have never been imported under their names.
pub fn find<'a>(
    here: &Here,
    known: &'a Known,
    found: &Found,
    newcomers: &[&Original],
) -> Result<Vec<Missing<'a>>> {
    let mut missing = Vec::new();
    for (last, page) in known.imports().filter(|(last, _)| last.record.names_a_note()) {
        let (record, named) = (&last.record, found.top_of(&last.record.file));
        // Any other matters only as the former name of a newcomer.
        let matters = named.is_some() && page.is_some() || !newcomers.is_empty();
        let is_of_this_import = match &record.into {
            Some(into) => into == found.into,
            None => found.paths_for(&record.file).iter().any(|path| {
                known.follow(path).map(|it| &it.1.path) == page.map(|it| &it.path)
                    && (page.is_some() || known.was_deleted(path))
            }),
        };
        if matters && is_of_this_import && !here.is_foreign(record) {
            let top = named.unwrap_or(here.root);
            let (is_there, has_changed) = match here.tree.as_ref().filter(|_| top == here.root) {
                Some(tree) => {
                    let path = format!("{}{}", tree.prefix, record.file);
                    let text = tree.contents(&path);
                    let forms = [record.text.clone(), with_line_end(&record.text, "\r\n")];
                    let is_other = |text: Vec<u8>| forms.iter().all(|it| it.as_bytes() != text);
                    (tree.has(&path)?, text.is_some_and(is_other))
                }
                // One that this system cannot hold is not gone for that.
                None if fault_in_path(&record.file).is_some() => (true, false),
                None => (top.below(&record.file).symlink_metadata().is_ok(), false),
            };
            missing.extend((!is_there || has_changed).then_some(Missing {
                last,
                page,
                is_named: named.is_some(),
                is_replaced: is_there,
                whereabouts: Whereabouts::Unknown,
            }));
        }
    }
    let mut open = Vec::from_iter(missing.iter_mut().filter(|it| !here.is_behind(&it.last.record)));
    if let Some(tree) = &here.tree {
        ask_git(here, tree, found, &mut open)?;
    }
    let is_gone = |it: &Missing| !it.is_replaced || matches!(it.whereabouts, Whereabouts::Moved(_));
    open.retain(|it| is_gone(it));
    pair_with_newcomers(here, known, found, open, newcomers);
    missing.retain(is_gone);
    Ok(missing)
}

fn ask_git(
    here: &Here,
    tree: &WorkTree,
    found: &Found,
    missing: &mut [&mut Missing],
) -> Result<()> {
    let path = |it: &Missing| format!("{}{}", tree.prefix, it.last.record.file);
    let mut missing = Vec::from_iter(missing.iter_mut().map(|it| (path(it), it)));
    missing.retain(|(_, it)| it.last.record.deleted.is_none());
    let paths = BTreeSet::from_iter(missing.iter().map(|(path, _)| path.as_str()));
    let (history, committed) = (tree.history(&paths)?, tree.in_head(paths.iter().copied())?);
    let mut removals = HashMap::new();
    for (path, it) in &mut missing {
        let record = &it.last.record;
        // Any later one took away another file of that name.
        let first = history
            .changes(path)
            .iter()
            .rfind(|change| change.hash.is_none() && here.is_after(record, change));
        let is_uncommitted = !it.is_replaced && committed.contains(path);
        // Without the last import's commit, nothing says which of the two files it was of.
        let first = first.filter(|_| !committed.contains(path) || record.source.is_some());
        if (first.is_some() || is_uncommitted) && here.is_own(record) {
            removals.extend(first.map(|first| (path.clone(), first)));
            it.whereabouts =
                if is_uncommitted { Whereabouts::Uncommitted } else { Whereabouts::Deleted };
        }
    }
    missing.retain(|(_, it)| it.whereabouts != Whereabouts::Unknown);
    let gone = missing.iter().map(|(path, _)| (path.clone(), None)).collect();
    let mut moves =
        tree.moves_from(&gone, &history, |path| removals.get(path).copied().cloned())?;
    // A file that was deleted and put back may have moved since.
    let mut rest = gone;
    rest.retain(|path, _| !moves.contains_key(path));
    moves.extend(tree.moves(&rest, &history)?);
    for (path, it) in missing {
        let to = moves.get(&path).filter(|to| **to != path);
        let to = to.and_then(|to| to.strip_prefix(&tree.prefix));
        match to.filter(|to| is_note(Path::new(to))) {
            Some(to) if !found.passes_over(to) => it.whereabouts = Whereabouts::Moved(to.into()),
            Some(to) if it.whereabouts == Whereabouts::Deleted => {
                it.whereabouts = Whereabouts::PutAway(to.into());
            }
            _ => {}
        }
    }
    Ok(())
}

/// The files that have changed, and look as if they were another document now: their old or new text
/// is most like that of another file, or git has the old one under another name.
pub fn mistakable<'a>(
    mut changed: Vec<(&'a Original, Option<&'a Last>)>,
    missing: &'a [Missing],
) -> HashSet<&'a str> {
    // Of twins, each is then paired with itself, which has the same place in the other list.
    changed.sort_by_key(|(_, last)| last.is_none());
    let gone = missing.iter().filter(|it| !it.is_replaced && it.last.record.deleted.is_none());
    let old = changed.iter().filter_map(|it| it.1).chain(gone.map(|it| it.last));
    let old = Vec::from_iter(old.map(|last| &last.record));
    let replaced = missing.iter().filter(|it| it.is_replaced);
    let mut files = HashSet::from_iter(replaced.map(|it| it.last.record.file.as_str()));
    let old_texts = Vec::from_iter(old.iter().map(|it| it.text.as_str()));
    let new_texts = Vec::from_iter(changed.iter().map(|it| it.0.text.as_str()));
    for (from, to) in alike_texts(&old_texts, &new_texts) {
        let (from, to) = (old[from].file.as_str(), changed[to].0.file.as_str());
        if from == to {
            files.remove(from);
        } else {
            files.extend([from, to]);
        }
    }
    files
}

/// Finds the moves that git does not see. A newcomer takes over the page that its name leads to, as
/// `a.mdx` does that of `a.md`, or else the page of an original that had much the same words.
fn pair_with_newcomers(
    here: &Here,
    known: &Known,
    found: &Found,
    mut missing: Vec<&mut Missing>,
    newcomers: &[&Original],
) {
    let mut taken = HashSet::new();
    missing.retain(|it| match &it.whereabouts {
        Whereabouts::Moved(to) => {
            taken.insert(to.clone());
            false
        }
        _ => true,
    });
    let free = |taken: &HashSet<String>| {
        Vec::from_iter(newcomers.iter().filter(|it| !taken.contains(&it.file)))
    };
    let is_outside_git = |it: &Missing| {
        let is_elsewhere = found.top_of(&it.last.record.file).is_some_and(|top| top != here.root);
        it.last.record.time.is_none() && (here.tree.is_none() || is_elsewhere)
    };
    let was_here = |it: &Missing| {
        it.whereabouts != Whereabouts::Unknown
            || here.tree.as_ref().is_some_and(|tree| tree.is_shallow)
            || here.descends_from(&it.last.record) == Some(true)
            || is_outside_git(it)
    };

    let leads = free(&taken).into_iter().filter_map(|it| Some((known.follow(&it.path)?, it)));
    let leads = HashMap::<_, _>::from_iter(leads.map(|((moves, to), it)| (&to.path, (moves, it))));
    missing.retain_mut(|it| {
        let Some(&(moves, heir)) = it.page.and_then(|page| leads.get(&page.path)) else {
            return true;
        };
        // The main branch takes back a move that was published from another.
        let is_heir = if moves == 0 { was_here(it) } else { it.last.record.is_unmerged };
        if is_heir {
            taken.insert(heir.file.clone());
            it.whereabouts = Whereabouts::Moved(heir.file.clone());
        }
        !is_heir
    });

    let mut free = free(&taken);
    free.retain(|it| !known.has(&it.path));
    missing.retain(|it| !free.is_empty() && was_here(it));
    let old = Vec::from_iter(missing.iter().map(|it| it.last.record.text.as_str()));
    for (old, new) in alike_texts(&old, &Vec::from_iter(free.iter().map(|it| it.text.as_str()))) {
        // Outside git, only the text itself shows that the two are of one project. And where git
        // has seen a deletion, two notes from one template are alike too.
        let it = &missing[old];
        let was_deleted = it.last.record.deleted.is_some()
            || matches!(it.whereabouts, Whereabouts::Deleted | Whereabouts::PutAway(_));
        if !is_outside_git(it) && !was_deleted || it.last.record.text == free[new].text {
            missing[old].whereabouts = Whereabouts::Moved(free[new].file.clone());
        }
    }
}
