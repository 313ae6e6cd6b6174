//! Which of a section's code names its files have lost.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::subject::Subject;
use crate::client::code::{History, WorkTree};
use crate::client::error::Result;
use crate::model::citation::name_hash;
use crate::model::in_parallel;

pub type Names<'n> = HashSet<&'n str>;

/// A file that a section cites, or cited before it moved, and the path that it has now.
pub struct Source {
    pub cited: String,
    pub now: String,
}

/// Those of the names that the code has as whole words.
pub fn among<'n>(code: &[u8], names: &Names<'n>) -> Names<'n> {
    // For each first byte, a bit for each length. That rules out most words without hashing them.
    let (mut lengths, bit) = ([0_u64; 256], |word: &[u8]| 1 << (word.len() % 64));
    let first = |word: &[u8]| word.first().map_or(0, |&byte| usize::from(byte));
    names.iter().for_each(|name| lengths[first(name.as_bytes())] |= bit(name.as_bytes()));
    let words =
        code.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_');
    let words = words.filter(|word| lengths[first(word)] & bit(word) != 0);
    words.filter_map(|word| names.get(str::from_utf8(word).ok()?).copied()).collect()
}

/// Those of the names that a folder of the project has, and which so still name something.
pub fn of_folders<'n>(tree: &WorkTree, names: Names<'n>) -> Result<Names<'n>> {
    if names.is_empty() {
        return Ok(names);
    }
    let folders = tree.tracked_files()?.flat_map(|path| path.rsplit('/').skip(1));
    Ok(folders.filter_map(|folder| names.get(folder).copied()).collect())
}

/// Those of the names that any of the project's code has. It reads all of that code.
pub fn in_project<'n>(tree: &WorkTree, names: &Names<'n>) -> Result<Names<'n>> {
    let files = Vec::from_iter(tree.tracked_files()?.filter(|_| !names.is_empty()));
    let found = in_parallel(&files, |file| tree.code(file).map(|code| among(&code, names)));
    Ok(found.into_iter().flatten().flatten().collect())
}

/// Each of these objects that git has, with those of the names that it has.
pub fn in_objects<'n>(
    tree: &WorkTree,
    objects: BTreeSet<String>,
    names: &Names<'n>,
) -> Result<HashMap<String, Names<'n>>> {
    let (objects, mut found) = (Vec::from_iter(objects), HashMap::new());
    tree.for_each_object(&objects, |at, code| {
        found.insert(objects[at].clone(), among(code, names));
    })?;
    Ok(found)
}

/// The section's names that none of the files has. If none of them is code, nothing is known.
pub fn lacked<'s, 'f>(
    tree: &WorkTree,
    subject: &Subject<'s>,
    files: impl IntoIterator<Item = &'f str>,
) -> Names<'s> {
    let mut names = Names::from_iter(subject.claim.mentions.names.iter().map(String::as_str));
    let mut is_known = false;
    for file in BTreeSet::from_iter(files) {
        if let Some(code) = (!names.is_empty()).then(|| tree.code(file)).flatten() {
            for name in among(&code, &names) {
                names.remove(name);
            }
            is_known = true;
        }
    }
    if is_known { names } else { Names::new() }
}

/// For each section, those of the names that it lacks which one of its sources had, each with
/// that file.
pub fn lost<'s>(
    tree: &WorkTree,
    history: &History,
    sections: &[(Subject<'s>, Names<'s>, Vec<Source>)],
) -> Result<Vec<BTreeMap<&'s str, String>>> {
    let versions = |subject: &Subject, path: &str, since| {
        let mut versions = history.sample(path, since, subject.written.unwrap_or(i64::MAX));
        versions.extend(subject.seen(path).and_then(|it| history.version(path, &it.hash)));
        versions
    };
    let (mut objects, mut names) = (BTreeSet::new(), Names::new());
    for (subject, lacked, sources) in sections {
        for Source { cited, .. } in sources {
            let all = [0, subject.history_counts_since(history, cited)];
            objects
                .extend(all.iter().flat_map(|&it| versions(subject, cited, it)).map(str::to_owned));
        }
        names.extend(lacked);
    }
    let found = in_objects(tree, objects, &names)?;

    let lost_by = |(subject, lacked, sources): &(Subject<'s>, Names<'s>, Vec<Source>)| {
        let by_hash = HashMap::<_, _>::from_iter(lacked.iter().map(|&it| (name_hash(it), it)));
        let mut lost = BTreeMap::new();
        for Source { cited, now } in sources {
            let had = |since| {
                let versions = versions(subject, cited, since).into_iter();
                let had = versions.filter_map(|version| found.get(version));
                Names::from_iter(had.flat_map(|had| had.intersection(lacked)).copied())
            };
            let hashes =
                subject.seen(cited).into_iter().flat_map(|it| it.on_trunk.iter().flatten());
            let (ever, lately) = (had(0), had(subject.history_counts_since(history, cited)));
            let on_trunk = hashes.filter_map(|hash| by_hash.get(hash).copied());
            let shared = on_trunk.filter(|it| ever.contains(it) || subject.trunk_counts_in(tree));
            for name in lately.into_iter().chain(shared) {
                lost.entry(name).or_insert_with(|| now.clone());
            }
        }
        lost
    };
    Ok(sections.iter().map(lost_by).collect())
}
